"""A project in a folder of this machine. Hooks import its light modules, so this one is empty."""

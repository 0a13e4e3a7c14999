"""The guard in coding agents: their settings, and the hooks that they call."""

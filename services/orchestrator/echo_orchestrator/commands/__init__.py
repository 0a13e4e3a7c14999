"""What the commands do. `cli` imports each only when it is called, to keep `--help` quick."""

"""Where the services run. The orchestrator itself only knows their addresses."""

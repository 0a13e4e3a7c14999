"""The worlds, and how they are shown to an agent."""

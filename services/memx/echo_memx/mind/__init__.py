"""The agent and its memory. They know integers only: no environment, and no name of a thing."""

"""The `games` app: ARC-AGI-3's games, each in a process of its own."""

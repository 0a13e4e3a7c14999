"""MEMORIA-X: worlds, a memory of consequences, and an agent that acts on it."""

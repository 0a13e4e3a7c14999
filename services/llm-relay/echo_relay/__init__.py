"""The relay: the one way out to language models."""

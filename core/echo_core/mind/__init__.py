"""ECHO's core, and the explorers that play ARC-AGI-3 with it and with no model."""

"""The explorers that play ARC-AGI-3 with ECHO's core and with no model."""

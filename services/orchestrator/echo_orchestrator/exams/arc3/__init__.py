"""ARC-AGI-3: ECHO alone, and ECHO with a model that writes mini-programs."""

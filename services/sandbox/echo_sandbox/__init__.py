"""Whatever runs foreign code."""

"""The SWE-bench agent's containers."""

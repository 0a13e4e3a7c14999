"""The kit's time and memory, beside Inspect AI and lm-evaluation-harness."""

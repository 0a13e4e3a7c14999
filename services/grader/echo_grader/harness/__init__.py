"""Grading of patches by the official SWE-bench harness."""

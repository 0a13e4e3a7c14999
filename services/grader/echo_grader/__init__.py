"""The grader: deterministic grades for replies."""

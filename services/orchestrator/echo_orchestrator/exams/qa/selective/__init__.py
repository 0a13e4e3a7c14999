"""Verifiers put to the test on graded replies: calibrations, hypotheses and comparisons."""

"""Finds extracts for a question, in Wikipedia and in local corpora."""

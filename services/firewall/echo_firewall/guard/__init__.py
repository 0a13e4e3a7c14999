"""The code guard."""

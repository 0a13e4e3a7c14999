"""Reads the answer in a reply, and grades it against the gold."""

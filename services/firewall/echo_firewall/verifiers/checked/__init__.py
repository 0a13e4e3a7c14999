"""ECHO says only what it checked: of an accepted reply, the parts that the extracts support."""

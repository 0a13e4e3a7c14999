"""The `supports-1` policy: an extract must offer the answer to what was asked."""

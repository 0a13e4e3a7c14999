"""The `supports-2` policy: an extract must offer the answer to what was asked."""

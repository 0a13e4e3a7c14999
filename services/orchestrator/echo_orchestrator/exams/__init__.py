"""One folder an exam."""

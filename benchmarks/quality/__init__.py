"""Search, the policies and the grader on public data, each beside its baseline."""

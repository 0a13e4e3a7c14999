"""The check of "fixed": one verdict, from runs in copies of a folder or in containers."""

"""A run from its start to its seal, and all that is done with one afterwards."""

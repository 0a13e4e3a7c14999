"""A run as a stranger gets it: a sealed zip, and the images that made it."""

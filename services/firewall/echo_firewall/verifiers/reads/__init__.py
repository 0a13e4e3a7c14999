"""`reads`: from what the models found in the extracts to a score for one answer."""

"""ARC-AGI-2: does verifying a program raise the score, or do more attempts explain it?"""

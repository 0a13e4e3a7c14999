"""What a user brings to replies that exist: another checker's scores, and corrected grades."""

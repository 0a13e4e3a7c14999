"""What comes from outside as text: plan files, flags, rows, data sets, samples and replies."""

"""Other tools' files, turned into the rows of a file of replies."""

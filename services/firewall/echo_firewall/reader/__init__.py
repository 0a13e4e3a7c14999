"""Small public models read a question's extracts. They never see a reply."""

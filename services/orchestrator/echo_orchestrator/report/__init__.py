"""Reports: built from plan, items and receipts, and written as JSON, Markdown and HTML."""

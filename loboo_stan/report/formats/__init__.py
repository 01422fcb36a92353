"""A renderer for each file format. None knows what a document is about."""

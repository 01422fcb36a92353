"""The content of reports: each module turns one kind of result into blocks of a document."""

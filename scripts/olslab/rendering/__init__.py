"""Format values as Markdown, and convert Markdown to documents. No statistics are computed."""

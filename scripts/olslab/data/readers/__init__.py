"""One reader per file format. Each returns an Arrow table."""

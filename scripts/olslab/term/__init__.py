"""The gradebook of a term: the marks of all classes, joined by student and weighted."""

"""The textbook calculations, and their cross-check against lm()."""

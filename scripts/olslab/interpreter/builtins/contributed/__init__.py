"""Functions of packages that documents use beside lm() and glm()."""

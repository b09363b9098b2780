"""R's printed output: the `Printout` structure, its builders and its text renderer."""

"""Each step's figures, drawn from its saved results."""

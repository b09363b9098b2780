"""Results on disk: a step's inputs and outputs, their manifest, and old formats."""

"""Each step's computation, result record, template values and R checks."""

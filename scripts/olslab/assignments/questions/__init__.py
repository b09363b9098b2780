"""Question records, and the calculation of their answers, precision and tolerances."""

"""What a fit's methods return: a `table` of numbers that prints as its R counterpart does."""

"""The bootstrap, permutation tests and cross-validation, with R's random draws."""

"""The tidymodels packages, as far as they wrap lm() and glm()."""

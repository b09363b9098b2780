# What `questions: core` asks: the list of the first entry whose `when` holds for the model. A name
# is left out if the model has no such question, or if it stands for more than six answers. No list
# asks for one quantity twice, as `pre` and `r_squared` or a line's `t` and `f` would.

- when: generalized & has_ratio
  ask:
    - slope
    - odds_ratio
    - rate_ratio
    - odds_ratio_interval
    - rate_ratio_interval
    - interpretation
    - ratio_conclusion
    - prediction
    - dispersion
    - deviance_test

- when: generalized
  ask: [slope, interval, conclusion, linear_predictor, prediction, dispersion, deviance_test]

- when: "!has_slope"
  ask: [mean, sigma, std_error, t, p, interval, conclusion]

- when: has_compact
  ask: [slope, interval, prediction, sse_c, sse_a, pre, f, p, comparison]

- when: "!has_numbers & several_terms"
  ask: [means, contrasts, contrast_tests, r_squared, sigma, term_tests, prediction]

- when: "!has_numbers"
  ask: [means, contrasts, sse_c, sse_a, r_squared, f, p, comparison]

- when: has_product
  ask: [slope, simple_slopes, r_squared, sigma, term_tests, prediction]

- when: "!numeric_slope & has_groups"
  ask: [means, contrasts, contrast_tests, r_squared, sigma, term_tests, prediction]

- when: "!numeric_slope"
  ask: [change, sse_a, r_squared, sigma, curve, prediction, prediction_interval, influential]

- when: has_groups
  ask: [slope, interpretation, interval, means, contrasts, r_squared, term_tests]

- when: "TRUE"
  ask:
    - slope
    - intercept
    - percent_change
    - ten_percent
    - interpretation
    - r_squared
    - sigma
    - t
    - interval
    - conclusion
    - prediction

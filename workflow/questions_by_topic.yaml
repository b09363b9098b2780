# Questions on a linear model that a config must name: `auto` asks none of them. They are written
# as those of questions_by_model.yaml are, and are stored with each edition too. Each `for_each` is a
# topic of scripts/olslab/assignments/topics/, which calculates its inputs only if it is asked.
# `after` names a question that must come earlier on the worksheet, because this one refers to it.
# A multiple-choice question's slip lists the options that it `selects`. With `in_place_of`, it
# applies only where that option is the correct one.

# Reading R's output

# With a record, a quantity's tolerance allows for the rounding of its printout.
- { id: output_std_error, for_each: printout }
- { id: output_sigma, for_each: printout }
- { id: output_r_squared, for_each: printout }

- id: output_slope
  for_each: printout
  asked_as: output
  title: "R's output: the estimate"
  ask: In R's summary of your model, what is the estimate for {{ term | code }}?
  show: [summary]
  reads: true
  digits: 3 - floor(log10(std_error))
  working: |
    It is in the row {{ term | code }} and the column `Estimate`. Unrounded, it is {{ v.output_slope }}.
  slips:
    - name: wrong row or column
      advice: Each coefficient has a row. Its estimate comes first, and then its standard error, t and p.
      changes:
        - { output_slope: intercept }
        - { output_slope: output_std_error }
        - { output_slope: output_slope / output_std_error }

- id: output_margin
  for_each: printout
  after: output_slope
  asked_as: output
  title: "R's output: the margin of error"
  ask: Use R's summary and a table of $t$. How far does the {{ level | percent }} confidence interval for {{ term | code }} reach on each side of the estimate?
  answer: critical * output_std_error
  possible: output_margin > 0
  working: |
    The summary gives {{ v.df }} degrees of freedom beside the residual standard error, so the critical $t$ is {{ v.critical }}. The column `Std. Error` has the coefficient's standard error.

    Critical $t$ × standard error = {{ v.critical }} × {{ v.output_std_error }} = {{ v.output_margin }}
  slips:
    - name: t value for critical t
      advice: The column of t values tests each coefficient against zero. A critical value depends only on the level and the degrees of freedom.
      changes: [{ critical: abs(output_slope) / output_std_error }]
    - name: residual standard error for the coefficient's
      advice: The residual standard error is the scatter of single rows. Each coefficient has its own standard error.
      changes: [{ output_std_error: output_sigma }]

- id: output_lower
  for_each: printout
  after: output_margin
  asked_as: output
  title: "R's output: the interval"
  ask: What is the lower limit of that interval?
  answer: output_slope - output_margin
  working: |
    Estimate − margin = {{ v.output_slope }} − {{ v.output_margin }} = {{ v.output_lower }}

- id: output_variance
  for_each: printout
  after: output_slope
  asked_as: output
  title: "R's output: the errors"
  ask: According to R's summary, what is the estimated variance of the errors{{ " at weight 1" if weighted else "" }}?
  answer: output_sigma^2
  working: |
    R's residual standard error is the errors' standard deviation, so their variance is {{ v.output_sigma }}² = {{ v.output_variance }}.
  slips:
    - name: coefficient's standard error for the residual one
      advice: A coefficient's standard error says how precise its estimate is, not how far rows lie from the fit.
      changes: [{ output_sigma: output_std_error }]
    - name: standard deviation for variance
      advice: The residual standard error is a standard deviation. The variance is its square.
      changes: [{ output_sigma: sqrt(output_sigma) }]

- id: output_unexplained
  for_each: printout
  after: output_slope
  asked_as: output
  title: "R's output: the fit"
  ask: According to R's summary, what share of the {{ weighted_ }}sum of squares of {{ y.label }} about its mean is left in the residuals? Write it as a proportion, not a percentage.
  answer: 1 - output_r_squared
  digits: 4
  proportion: true
  working: |
    The model accounts for the share $R^2$, which R calls `Multiple R-squared`. That leaves 1 − {{ v.output_r_squared }} = {{ v.output_unexplained }}.
  slips:
    - name: adjusted for plain R squared
      advice: The adjusted value has a penalty for each coefficient, so it is not a share of this sample's sum of squares.
      changes: [{ output_r_squared: 1 - (1 - output_r_squared) * (n - 1) / df }]
    - name: explained for unexplained share
      advice: R squared is the share that the model accounts for. The residuals hold the rest.
      changes: [{ output_r_squared: 1 - output_r_squared }]

- id: output_p_meaning
  for_each: printout
  after: output_slope
  asked_as: output
  title: "R's output: the p-value"
  ask: In R's summary, what is the last number in the row {{ term | code }}? Choose one.
  answer: '"two_sided"'
  options:
    two_sided: The probability of a $t$ at least this far from zero, if the population's coefficient is zero.
    inverse: The probability that the population's coefficient is zero, given a $t$ at least this far from zero.
    one_sided: The probability of a $t$ of this sign and at least this size, if the population's coefficient is zero.
    replication: The probability of a $t$ at least this far from zero, if the population's coefficient equals the estimate.
  working: |
    The heading `Pr(>|t|)` names both tails of $t$. The probability is calculated on the assumption that the coefficient is zero, so it cannot be the probability of that assumption.
  slips:
    - name: p-value as the probability of the hypothesis
      advice: A p-value assumes the null hypothesis, and gives a probability of data. It gives no probability of the hypothesis.
      selects: [inverse]
    - name: p-value read as one-sided
      advice: The bars in R's heading stand for an absolute value, so both tails count.
      selects: [one_sided]
    - name: estimate for the null hypothesis
      advice: R tests each coefficient against zero, not against its own estimate.
      selects: [replication]

# Reading a residual plot

- id: residual_pattern
  for_each: residual_plot
  title: The residual plot
  ask: The plot shows your model's residuals against its fitted values. Which description fits it best? Choose one.
  show: [residuals]
  answer: ifelse(residual_pattern_code == 0, "none", ifelse(residual_pattern_code == 1, "curve", ifelse(residual_pattern_code == 2, "funnel", "outlier")))
  options:
    none: The residuals form an even band about zero, as the model assumes.
    curve: The residuals follow a curve, so the form of the model is wrong.
    funnel: The residuals form a funnel, so the errors' variance is not constant.
    outlier: One residual lies far outside an even band, so its row is an outlier.
  working: |
    Read the plot from left to right, and check the residuals' centre, their spread, and any single point.
    {% if answer.option == "curve" %}
    They lie on one side of zero at both ends, and on the other side in the middle. Try a transformation or a squared term.
    {% elif answer.option == "funnel" %}
    They stay centred on zero, but scatter over twice as widely at one end as at the other. Try a transformation, weights or robust standard errors.
    {% elif answer.option == "outlier" %}
    One is over twice as far from zero as any other, and the rest show no clear curve or funnel. Check that row, and compare the fits with and without it.
    {% else %}
    They stay centred on zero with a similar spread, and none stands apart. Small wiggles arise by chance. The plot gives no reason to change the model, though it cannot prove it right.
    {% endif %}
  slips:
    - name: chance read as a pattern
      advice: Even a correct model's residuals wiggle, and one of them is always the largest. Look for a pattern that would survive the loss of a point or two.
      selects: [curve, funnel, outlier]
      in_place_of: none
    - name: pattern overlooked
      advice: Residuals average zero in any such fit. Check their centre and their spread in each part of the plot, and look for a point that stands apart.
      selects: [none]
    - name: centre and spread confused
      advice: In a curve, the residuals' centre moves up or down. In a funnel, the centre stays at zero and the spread changes.
      selects: [funnel]
      in_place_of: curve
    - name: centre and spread confused
      advice: In a curve, the residuals' centre moves up or down. In a funnel, the centre stays at zero and the spread changes.
      selects: [curve]
      in_place_of: funnel
    - name: one point read as a pattern
      advice: A curve or a funnel involves many points. Cover the most extreme one, and look again.
      selects: [curve, funnel]
      in_place_of: outlier
    - name: pattern read as one point
      advice: An outlier stands apart from an otherwise even band. Here the pattern remains without the most extreme point.
      selects: [outlier]

# These two replace it where few samples have a clear pattern; see topics/plot_questions.py.
- &extreme_residual
  id: residual_pattern
  for_each: highest_residual
  title: The residual plot
  ask: The plot shows your model's residuals against its fitted values. Find the row whose response the model underestimates the most. Where is its point? Choose one.
  show: [residuals]
  answer: ifelse(extreme_residual_is_right, "above_right", "above_left")
  options:
    above_left: Above zero, and horizontally nearer the leftmost point than the rightmost.
    above_right: Above zero, and horizontally nearer the rightmost point than the leftmost.
    below_left: Below zero, and horizontally nearer the leftmost point than the rightmost.
    below_right: Below zero, and horizontally nearer the rightmost point than the leftmost.
  working: |
    A residual is the response minus the fitted value, so the model's largest {{ "underestimate is the highest" if answer.option.startswith("above") else "overestimate is the lowest" }} point. Its residual is {{ v.extreme_residual }} and its fitted value is {{ v.extreme_fitted }}. The middle of the range of fitted values is {{ v.middle_fitted }}.
  slips:
    - &residual_sign_reversed
      name: residual's sign reversed
      advice: A residual is the response minus the fitted value. It is positive where the model predicts too little.
      selects: [below_left, below_right]

- <<: *extreme_residual
  for_each: lowest_residual
  ask: The plot shows your model's residuals against its fitted values. Find the row whose response the model overestimates the most. Where is its point? Choose one.
  answer: ifelse(extreme_residual_is_right, "below_right", "below_left")
  slips: [{ <<: *residual_sign_reversed, selects: [above_left, above_right] }]

# The matrix form

- id: xtx_size
  for_each: matrix
  asked_as: matrix
  title: The size of X′X
  ask: Let $X$ be your model's design matrix, which is `model.matrix(fit)` in R. What are the rows and columns of $X'X$? Choose one.
  answer: '"coefficients"'
  options:
    coefficients: One row for each coefficient, and one column for each coefficient.
    cases: One row for each case, and one column for each case.
    design: One row for each case, and one column for each coefficient.
    transposed: One row for each coefficient, and one column for each case.
  working: |
    $X$ has {{ v.n }} rows and {{ coefficient_count }} columns. So $X'X$ is {{ coefficient_count }} by {{ coefficient_count }}, however many cases there are.
  slips:
    - name: product in the wrong order
      advice: That is the size of XX′. A product has the rows of its first matrix and the columns of its second.
      selects: [cases]
    - name: one matrix for the product
      advice: That is the size of X or of its transpose. Their product sums over the cases.
      selects: [design, transposed]

- id: xtx_entry
  for_each: matrix
  asked_as: matrix
  title: An entry of X′X
  ask: What is the entry of $X'X$ in the row and the column for {{ term | code }}?
  working: |
    Each entry of $X'X$ is the sum of the products of two columns of $X$. On the diagonal, that is a sum of squares: $\sum x^2$ = {{ v.xtx_entry }}.
  slips:
    - name: deviations for raw values
      advice: The design matrix holds the values themselves. Its column of ones accounts for the means.
      changes: [{ xtx_entry: centred_xtx_entry, xty_entry: centred_xty_entry }]

- id: xty_entry
  for_each: matrix
  asked_as: matrix
  title: An entry of X′y
  ask: What is the entry of $X'y$ for {{ term | code }}?
  working: |
    It is the sum of the products of that column with the response: $\sum x y$ = {{ v.xty_entry }}.

- id: inverse_entry
  for_each: matrix
  asked_as: matrix
  title: An entry of the inverse
  ask: What is the entry of $(X'X)^{-1}$ in the row and the column for {{ term | code }}?
  digits: 3 - floor(log10((std_error / sigma)^2))
  possible: inverse_entry > 0
  working: |
    Invert the whole matrix; in R, `solve(crossprod(X))`. Its diagonal entry for {{ term | code }} is {{ v.inverse_entry }}.
  slips:
    - name: reciprocal for the inverse
      advice: An inverse matrix does not hold the reciprocals of the entries. In R, use solve().
      changes:
        - { inverse_entry: 1 / xtx_entry }

- id: slope_variance
  for_each: matrix
  asked_as: matrix
  title: Variance of the estimate
  ask: The estimates' covariance matrix is $s^2 (X'X)^{-1}$. What is the estimated variance of the coefficient of {{ term | code }}?
  answer: sigma^2 * inverse_entry
  digits: 3 - floor(log10(std_error^2))
  working: |
    $s^2$ × the diagonal entry = {{ v.sigma }}² × {{ v.inverse_entry }} = {{ v.slope_variance }}. The standard error is its square root.
  slips:
    - name: s for its square
      advice: The covariance matrix uses the errors' variance, which is the square of the residual standard error.
      changes: [{ inverse_entry: inverse_entry / sigma }]

# Influence

- id: max_leverage
  for_each: influence
  asked_as: influence_measures
  title: Largest leverage
  ask: What is the largest leverage of any row?
  digits: 4
  working: |
    The leverages are the diagonal of the hat matrix; in R, `hatvalues(fit)`. They depend only on the predictors{{ " and the weights" if weighted else "" }}, and their mean is {{ coefficient_count }} / {{ v.n }}. The largest is {{ v.max_leverage }}.

- id: max_rstudent
  for_each: influence
  asked_as: influence_measures
  title: Largest studentized residual
  ask: What is the largest absolute value of a studentized residual? Estimate each row's $s$ from the other rows, as R's `rstudent()` does.
  digits: 3
  working: |
    Each {{ weighted_ }}residual is divided by $s$ × √(1 − $h$), where $h$ is its leverage and $s$ comes from the fit without it. The largest absolute value is {{ v.max_rstudent }}.
  slips:
    - name: standardized for studentized
      advice: R's rstandard() uses the s of all rows, which an outlier inflates. rstudent() leaves the row out.
      changes: [{ max_rstudent: max_rstandard }]
    - name: residual not scaled
      advice: A studentized residual is divided by its own standard error, which depends on its leverage.
      changes: [{ max_rstudent: max_residual }, { max_rstudent: max_residual / sigma }]

- id: max_cook
  for_each: influence
  asked_as: influence_measures
  title: Largest Cook's distance
  ask: What is the largest Cook's distance of any row?
  working: |
    Cook's distance grows with a row's error and with its leverage; in R, it is `cooks.distance(fit)`. The largest is {{ v.max_cook }}.
  slips:
    - name: leverage for influence
      advice: Leverage says how unusual a row's predictors are. Its influence also depends on its residual.
      changes: [{ max_cook: max_leverage }]

- id: slope_without_row
  for_each: deletion
  asked_as: deletion
  title: The fit without the most influential row
  ask: Leave out the row with the largest Cook's distance, and fit the model again. What is the coefficient of {{ term | code }} now?
  digits: &slope_decimals 2 - floor(log10(sigma / largest_x))
  working: |
    Row {{ influential_row.row }} has the largest Cook's distance, {{ influential_row.cook }}. Without it, the estimate for {{ term | code }} is {{ v.slope_without_row }}.
  slips:
    - name: leverage for influence
      advice: Leverage says how unusual a row's predictors are. Its influence also depends on its residual.
      changes: [{ slope_without_row: slope_without_max_leverage }]
    - name: residual for influence
      advice: A row with the largest residual may have little leverage, and so little influence.
      changes: [{ slope_without_row: slope_without_max_residual }]

- id: slope_shift
  for_each: deletion
  after: slope_without_row
  asked_as: deletion
  title: The change in the coefficient
  ask: By how much does leaving out that row change the coefficient of {{ term | code }}? Use a minus sign if it falls.
  answer: shift_sign * (slope_without_row - slope)
  digits: *slope_decimals
  working: |
    Without the row − with it = {{ v.slope_without_row }} − {{ a.slope }} = {{ v.slope_shift }}
  slips:
    - name: change reversed
      advice: That is the effect of adding the row, which R's dfbeta() gives. Leaving it out has the opposite sign.
      changes: [{ shift_sign: "-1" }]

# Collinearity

- id: auxiliary_r_squared
  for_each: collinearity
  asked_as: collinearity
  title: R squared of the predictor
  ask: Regress {{ term | code }} on the model's other terms. What is the $R^2$ of that regression? Write it as a proportion, not a percentage.
  digits: "{decimals}"
  possible: auxiliary_r_squared > 0 & auxiliary_r_squared < 1
  proportion: true
  working: |
    The response plays no part. The other terms account for a share of {{ v.auxiliary_r_squared }} of the variation in {{ term | code }}.
  slips:
    - name: response's R squared for the predictor's
      advice: Collinearity concerns the predictors alone. Make this predictor the response of a new regression.
      changes: [{ auxiliary_r_squared: response_r_squared }]

- id: vif
  for_each: collinearity
  asked_as: collinearity
  title: Variance inflation factor
  ask: What is the variance inflation factor, VIF, of {{ term | code }}?
  answer: ifelse(vif_inverted, 1 / (1 - auxiliary_r_squared), 1 - auxiliary_r_squared)
  possible: vif >= 1
  working: |
    With the $R^2$ of {{ term | code }} on the other terms, VIF = 1 / (1 − $R^2$) = 1 / (1 − {{ v.auxiliary_r_squared }}) = {{ v.vif }}.
  slips:
    - name: tolerance for VIF
      advice: 1 − R² is called the tolerance. The VIF is its reciprocal.
      changes: [{ vif_inverted: "0" }]

- id: std_error_inflation
  for_each: collinearity
  asked_as: collinearity
  title: Inflation of the standard error
  ask: By what factor is the standard error for {{ term | code }} larger than it would be if that predictor were uncorrelated with the others, with its spread and $s$ unchanged?
  answer: ifelse(vif_rooted, sqrt(vif), vif)
  working: |
    The VIF multiplies the estimate's variance, so its standard error is multiplied by √{{ v.vif }} = {{ v.std_error_inflation }}.
  slips:
    - name: variance for standard error
      advice: The VIF multiplies a variance, so a standard error grows by its square root.
      changes: [{ vif_rooted: "0" }]

- id: vif_meaning
  for_each: collinearity
  asked_as: collinearity
  title: Meaning of the VIF
  ask: What would a large VIF for {{ term | code }} tell you? Choose one.
  answer: '"imprecise"'
  options:
    imprecise: It can be predicted closely from the other predictors in the model.
    biased: Its coefficient is estimated with more bias than with uncorrelated predictors.
    unrelated: It is more weakly related to the response than the other predictors are.
    variance: The errors' variance is larger in the rows where this predictor is larger.
  working: |
    Little of such a predictor's variation is its own, so the data say little about its separate coefficient. The estimate stays unbiased, and the VIF involves neither the response nor the errors.
  slips:
    - name: bias for imprecision
      advice: Collinearity makes an estimate vary more between samples. It does not move its average.
      selects: [biased]
    - name: VIF read as about the response
      advice: The VIF is calculated from the predictors alone. The variance that it inflates is the estimate's, not the errors'.
      selects: [unrelated, variance]

# The bootstrap

- id: bootstrap_se
  for_each: bootstrap
  asked_as: bootstrap
  title: Bootstrap standard error
  ask: |
    With your rows in `mine`, in the order of your file, run this in R. It fits the model to {{ item.count }} resamples of the rows.

    {% set script %}
    fit <- {{ item.call | markdown }}
    set.seed({{ item.seed }})
    draws <- replicate({{ item.count }}, {
      rows <- sample(nrow(mine), replace = TRUE)
      resample <- mine[rows, {{ "" if has_slope else ", drop = FALSE" }}]
      coef(update(fit, data = resample))[{{ term | r_string | markdown }}]
    })
    {% endset %}
    {{ script | fenced("r") }}

    What is the bootstrap standard error of {% if has_slope %}the coefficient of {{ term | code }}{% else %}the mean{% endif %}?
  working: |
    The draws vary as the estimate would between samples, so the standard error is their standard deviation: `sd(draws)` = {{ v.bootstrap_se }}.
  slips:
    - name: formula for the bootstrap
      advice: That comes from the model's formula, which assumes one variance for all errors. The bootstrap uses the spread of the draws.
      changes:
        - bootstrap_se: std_error
          bootstrap_lower: slope - critical * std_error
          bootstrap_upper: slope + critical * std_error
    - name: draws' SD divided by root of their number
      advice: The draws' standard deviation is already the standard error. More resamples do not shrink it.
      changes: [{ bootstrap_se: "bootstrap_se / sqrt({count})" }]

- &bootstrap_limit
  id: bootstrap_lower
  for_each: bootstrap
  after: bootstrap_se
  asked_as: bootstrap
  title: Percentile interval, lower limit
  ask: What is the {{ question.rpartition("_")[2] }} limit of the {{ level | percent }} percentile interval from those draws? Use R's `quantile()`, with its default method.
  digits: *slope_decimals
  working: |
    {% set probability = (1 - level) / 2 if sign == "−" else (1 + level) / 2 %}
    The interval holds the middle {{ level | percent }} of the draws: {{ ("quantile(draws, " ~ probability | n(10) ~ ")") | code }} = {{ v[question] }}.
  slips:
    - name: one tail for two
      when: level > 0.5
      advice: An interval leaves half of the remaining probability in each tail.
      changes: [{ bootstrap_lower: one_tail_lower, bootstrap_upper: one_tail_upper }]

- <<: *bootstrap_limit
  id: bootstrap_upper
  title: Percentile interval, upper limit
  slips: []

- id: bootstrap_conclusion
  for_each: bootstrap
  after: bootstrap_upper
  when: has_slope
  asked_as: bootstrap
  title: Conclusion from the bootstrap
  ask: What does that percentile interval let you conclude about the population? Choose one.
  answer: ifelse(pmin(bootstrap_lower, bootstrap_upper) > 0, "positive", ifelse(pmax(bootstrap_lower, bootstrap_upper) < 0, "negative", "unclear"))
  options:
    positive: There is evidence that the slope is positive.
    negative: There is evidence that the slope is negative.
    unclear: The sample leaves the sign of the slope open.
    zero: There is evidence that the slope is zero.
  working: |
    The interval runs from {{ v.bootstrap_lower }} to {{ v.bootstrap_upper }}.
    {% if answer.option == "unclear" %}
    It includes zero, so the slope could have either sign. That does not show that it is zero.
    {% else %}
    All of it lies {{ "above" if answer.option == "positive" else "below" }} zero.
    {% endif %}
  slips:
    - name: no evidence read as evidence of none
      advice: An interval that includes the value of no association includes other values too. The sample cannot choose among them.
      selects: [zero]
      in_place_of: unclear
    - name: estimate for the interval
      advice: The estimate's direction is only this sample's. There is evidence of a direction only if the whole interval lies on that side.
      selects: [positive, negative]
      in_place_of: unclear
    - name: interval's evidence overlooked
      advice: The whole interval lies on one side of the value of no association, which is evidence of that direction.
      selects: [unclear, zero]

# Cross-validation

- id: cv_rmse
  for_each: cross_validation
  asked_as: cross_validation
  title: Cross-validated error
  ask: |
    With your rows in `mine`, in the order of your file, run this in R. It splits the rows into {{ item.count }} folds, and predicts each fold from a fit to the others.

    {% set script %}
    fit <- {{ item.call | markdown }}
    {% if item.has_missing %}
    mine <- mine[rownames(model.frame(fit)), ]
    {% endif %}
    set.seed({{ item.seed }})
    fold <- sample(rep(1:{{ item.count }}, length.out = nrow(mine)))
    errors <- model.response(model.frame(fit))
    for (k in 1:{{ item.count }}) {
      held <- fold == k
      trained <- update(fit, data = mine[!held, ])
      errors[held] <- errors[held] - predict(trained, mine[held, ])
    }
    {% endset %}
    {{ script | fenced("r") }}

    What is the root mean squared error, RMSE, of all those predictions together?
  digits: &response_decimals 3 - floor(log10(sigma))
  possible: cv_rmse > 0
  working: |
    Each of the {{ v.n }} rows has one error, from a fit that never saw it. `sqrt(mean(errors^2))` = {{ v.cv_rmse }}.
  slips:
    - name: training error for held-out error
      advice: A model is judged too kindly on the rows that it was fitted to. Use the errors of the held-out rows.
      changes:
        - { cv_rmse: sqrt(sse_a / n), compact_cv_rmse: sqrt(sse_c / n) }
        - { cv_rmse: sigma, compact_cv_rmse: sqrt(sse_c / (df + df_model)) }
    - name: root left out
      advice: That is the mean squared error. Its square root is in the response's units.
      changes: [{ cv_rmse: cv_rmse^2, compact_cv_rmse: compact_cv_rmse^2 }]
    - name: folds' RMSEs averaged
      advice: Average the squared errors of all rows, and take the root once.
      changes: [{ cv_rmse: fold_mean_cv_rmse, compact_cv_rmse: fold_mean_compact_cv_rmse }]

- id: compact_cv_rmse
  for_each: cross_validation
  after: cv_rmse
  asked_as: cross_validation
  title: Cross-validated error of the compact model
  ask: Repeat that with the same folds for {% if compact %}{{ the_rival }}{% else %}the compact model, which has only an intercept{% endif %}. What is its RMSE?
  digits: *response_decimals
  possible: compact_cv_rmse > 0
  working: |
    Change the formula in the code's first line, and keep the rows and the seed. `sqrt(mean(errors^2))` is then {{ v.compact_cv_rmse }}.

- id: cv_choice
  for_each: cross_validation
  after: compact_cv_rmse
  asked_as: cross_validation
  title: The choice by cross-validation
  ask: Which model would you expect to predict new cases better, and why? Choose one.
  answer: ifelse(cv_rmse < compact_cv_rmse, "larger", "compact")
  options:
    larger: The larger model, because it has the smaller error on the held-out rows.
    compact: The compact model, because it has the smaller error on the held-out rows.
    larger_fitted: The larger model, because it has the smaller error on the rows that it was fitted to.
    compact_fitted: The compact model, because it has the smaller error on the rows that it was fitted to.
  working: |
    On held-out rows, the RMSE is {{ v.cv_rmse }} for the larger model and {{ v.compact_cv_rmse }} for the compact one. On its own rows, a larger model never fits worse, so that error cannot decide.
  slips:
    - name: training error for held-out error
      advice: A model is judged too kindly on the rows that it was fitted to. Use the errors of the held-out rows.
      selects: [larger_fitted, compact_fitted]
    - name: larger error preferred
      advice: The RMSE measures error, so the model with the smaller one predicts better.
      selects: [larger, compact]

- id: press
  for_each: influence
  when: "!weighted"
  asked_as: leave_one_out
  title: PRESS
  ask: Predict each row from a fit to all the others. What is the sum of those squared errors, PRESS? With a row's residual $e$ and leverage $h$, its error is $e / (1 - h)$.
  possible: press > 0
  working: |
    PRESS = $\sum (e / (1 - h))^2$ = {{ v.press }}. In R, that is `sum((resid(fit) / (1 - hatvalues(fit)))^2)`.
  slips:
    - name: training error for held-out error
      advice: A model is judged too kindly on the rows that it was fitted to. Use the errors of the held-out rows.
      changes: [{ press: sse_a }]

- id: loo_rmse
  for_each: influence
  when: "!weighted"
  asked_as: leave_one_out
  title: Leave-one-out error
  ask: What is the root mean squared error when each row is predicted from a fit to all the others?
  answer: sqrt(press / n)
  digits: *response_decimals
  working: |
    √(PRESS / $n$) = √({{ v.press }} / {{ v.n }}) = {{ v.loo_rmse }}. No degrees of freedom are subtracted, as no row helped to predict itself.

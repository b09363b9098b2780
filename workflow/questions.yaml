# The built-in questions in the worksheet's order, and the intermediate steps, which have no `ask`.
# `Question` in scripts/olslab/assignments/questions/records.py declares and explains each key.
#
# Text is Markdown and Jinja, with the variables of assignments/worksheets/question_text.py. v.NAME
# is a variant's quantity, and a.NAME is the same in parentheses if negative. Both are substituted
# after the Markdown is converted, so keep them out of $math$. Square roots are plain text, because
# an LMS may have no math font.
#
# Stored editions hold text from questions_by_model.yaml, so these variables cannot be renamed:
#   v, a, answer.option, sign    only in `working`; sign is − for a lower limit, and otherwise +
#   entered                      only in `working`: the quantities that are a student's own entries,
#                                which a step must not derive. Empty in the key's working
#   question, item               the question's ID and its target
#   line, intercept, weighted    whether the model is one straight line, has an intercept, has weights
#   y, term, level, null_value   the response's label, unit and axis, and the config's settings
#   rival, the_rival             what the compact model predicts, and a phrase that names that model
#   weighted_, others            "weighted " and ", with the other predictors equal", or else empty

- id: slope
  when: has_slope
  suits: numeric_slope
  title: Slope
  ask: What is the slope{{ ", $b$" | markdown if line else "" }}?
  for_a_line: [sxy / sxx]
  digits: &slope_decimals 2 - floor(log10(sigma / largest_x))
  working: |
    {% if line %}
    $b = \dfrac{\sum (x - \bar x)(y - \bar y)}{\sum (x - \bar x)^2}$ = {{ v.sxy }} / {{ v.sxx }} = {{ v.slope }}
    {% else %}
    In the table of coefficients, the estimate for {{ term | code }} is {{ v.slope }}.
    {% endif %}
  slips:
    - name: x and y swapped
      when: line
      advice: The response is y and the predictor is x.
      changes: [{ mean_x: mean_y, mean_y: mean_x, sxx: sse_c, sse_c: sxx }]

- id: intercept
  when: has_intercept & has_slope
  suits: numeric_slope
  title: Intercept
  ask: What is the intercept{{ ", $a$" | markdown if line else "" }}?
  for_a_line: [mean_y - slope * mean_x]
  digits: &response_decimals 3 - floor(log10(sigma))
  working: |
    {% if line %}
    $a = \bar y - b \bar x$ = {{ v.mean_y }} − {{ a.slope }} × {{ a.mean_x }} = {{ v.intercept }}
    {% else %}
    In the table of coefficients, the estimate for `(Intercept)` is {{ v.intercept }}.
    {% endif %}

- id: sse_c
  title: Error of the compact model
  ask: The compact model {% if compact %}is {{ compact | code }}{% else %}predicts {{ rival }}{{ " of $y$" | markdown if intercept and has_slope else "" }} for every row{% endif %}. What is its sum of {{ weighted_ }}squared errors, SSE(C)?
  digits: &sum_of_squares_decimals 4 - floor(log10(df * sigma^2))
  possible: sse_c > 0
  working: |
    {% if compact %}
    Fit the compact model to the same rows, and add up its {{ weighted_ }}squared errors: SSE(C) = {{ v.sse_c }}
    {% elif not has_slope %}
    With $\mu$ = {{ v.null_value }}, SSE(C) = $\sum {{ weight_symbol }}(y - \mu)^2$ = {{ v.sse_c }}
    {% else %}
    SSE(C) = {% if intercept %}$\sum {{ weight_symbol }}(y - \bar y)^2${% else %}$\sum {{ weight_symbol }}y^2${% endif %} = {{ v.sse_c }}
    {% endif %}
  slips:
    - name: weights left out
      when: weighted
      advice: Each row's squared error counts by its weight, in the fit and in every sum.
      changes:
        - intercept: unweighted_intercept
          slope: unweighted_slope
          slope_factor: unweighted_slope_factor
          others: unweighted_others
          sse_c: unweighted_sse_c
          sse_a: unweighted_sse_a

- id: sse_a
  title: Error of the augmented model
  ask: The augmented model {% if has_slope %}is the {{ "line" if line else "model" }} that you fitted{% else %}predicts your sample's mean{% endif %}. What is its sum of {{ weighted_ }}squared errors, SSE(A)?
  for_a_line:
    # Σ(y − intercept − slope·x)² multiplied out, which holds for any line.
    - (sse_c - 2 * slope * sxy + slope^2 * sxx) + n * (mean_y - intercept - slope * mean_x)^2
    - sse_c - slope * sxy
  digits: *sum_of_squares_decimals
  possible: sse_a > 0
  working: |
    {% if line %}
    Each row's prediction is $\hat y$ = {{ v.intercept }} + {{ a.slope }} × $x$.
    {% elif has_slope %}
    Each row's prediction, $\hat y$, is its fitted value.
    {% endif %}
    SSE(A) = $\sum {{ weight_symbol }}(y - \hat y)^2$ = {{ v.sse_a }}

- id: pre
  title: PRE
  ask: What is the proportional reduction in error, PRE, from {{ "using " if compact else "" }}{{ the_rival }} to using your {{ "line" if line else "model" }}? Write it as a proportion, not a percentage.
  answer: (sse_c - sse_a) / sse_c
  digits: 3 - floor(log10(pmin(pmax(1 - pre, 1e-15), 0.5)))
  possible: pre < 1
  proportion: true
  working: |
    PRE = (SSE(C) − SSE(A)) / SSE(C) = ({{ v.sse_c }} − {{ v.sse_a }}) / {{ v.sse_c }} = {{ v.pre }}

- id: f
  title: F
  ask: What is the $F$ statistic that compares your {{ "line" if line else "model" }} with {{ the_rival }}?
  answer: (pre / df_model) / ((1 - pre) / df)
  or_else: [((sse_c - sse_a) / df_model) / (sse_a / df)]
  digits: 2
  working: |
    The augmented model has {{ coefficient_count | counted("coefficient") }}, {{ v.df_model }} more than the compact one. That leaves {{ v.n }} − {{ coefficient_count }} = {{ v.df }} degrees of freedom.

    $F$ = (PRE / {{ v.df_model }}) / ((1 − PRE) / {{ v.df }}) = ({{ v.pre }} / {{ v.df_model }}) / ((1 − {{ v.pre }}) / {{ v.df }}) = {{ v.f }}

- id: sigma
  usual: false
  title: Standard deviation of the errors
  ask: What is the estimated standard deviation of the errors, $s$, which R calls the residual standard error?
  answer: sqrt(sse_a / df)
  digits: *response_decimals
  possible: sigma > 0
  working: |
    $s$ = √(SSE(A) / degrees of freedom) = √({{ v.sse_a }} / {{ v.df }}) = {{ v.sigma }}

- { id: slope_factor, for_a_line: [1 / sqrt(sxx)] }

- id: std_error
  usual: false
  suits: numeric_slope | !has_slope
  title: Standard error
  ask: What is the standard error of the {{ "slope" if has_slope else "mean" }}?
  answer: sigma * slope_factor
  possible: std_error > 0
  working: |
    {% if line %}
    $s$ / √$S_{xx}$ = {{ v.sigma }} / √{{ v.sxx }} = {{ v.std_error }}
    {% elif entered and (has_slope or weighted) %}
    $s$ × a factor that comes from the design = {{ v.sigma }} × {{ v.slope_factor }} = {{ v.std_error }}
    {% elif has_slope or weighted %}
    In the table of coefficients, the standard error for {{ term | code }} is {{ v.std_error }}.
    {% else %}
    $s$ / √$n$ = {{ v.sigma }} / √{{ v.n }} = {{ v.std_error }}
    {% endif %}

- id: t
  when: has_slope
  suits: numeric_slope
  title: t
  ask: What is the $t$ statistic for the hypothesis that the population's slope is zero? Include its sign.
  answer: slope / std_error
  for_a_line: [sign(slope) * sqrt(abs(f))]
  digits: 2
  working: |
    {% if not (line or entered) %}
    In the table of coefficients, the standard error for {{ term | code }} is {{ v.std_error }}.
    {% elif "std_error" not in entered %}
    {% if "sigma" not in entered %}
    The errors' standard deviation is $s$ = √(SSE(A) / {{ v.df }}) = √({{ v.sse_a }} / {{ v.df }}) = {{ v.sigma }}.
    {% endif %}
    The slope's standard error is {% if line %}$s$ / √$S_{xx}$ = {{ v.sigma }} / √{{ v.sxx }}{% else %}$s$ × a factor that comes from the design = {{ v.sigma }} × {{ v.slope_factor }}{% endif %} = {{ v.std_error }}.
    {% endif %}

    $t$ = slope / standard error = {{ v.slope }} / {{ v.std_error }} = {{ v.t }}

- &slope_limit
  id: slope_lower
  when: has_slope
  suits: numeric_slope
  asked_as: interval
  title: Interval for the slope, lower limit
  ask: What is the {{ question.rpartition("_")[2] }} limit of the {{ level | percent }} confidence interval for the slope?
  answer: slope - critical * std_error
  digits: *slope_decimals
  working: |
    {% if not follows_lower_limit %}
    For {{ level | percent }} and {{ v.df }} degrees of freedom, the critical $t$ is {{ v.critical }}.
    {% if entered and "std_error" not in entered %}
    With $s$ = {{ v.sigma }} from your {{ "answer" if "sigma" in entered else "SSE(A)" }}, the standard error is {{ v.sigma }} {% if line %}/ √{{ v.sxx }}{% else %}× {{ v.slope_factor }}{% endif %} = {{ v.std_error }}.
    {% elif line and not entered and "t" not in points %}
    The standard error is √(SSE(A) / {{ v.df }} / $S_{xx}$) = √({{ v.sse_a }} / {{ v.df }} / {{ v.sxx }}) = {{ v.std_error }}.
    {% endif %}
    {% endif %}

    Slope {{ sign }} critical $t$ × standard error = {{ v.slope }} {{ sign }} {{ v.critical }} × {{ v.std_error }} = {{ v[question] }}
  slips:
    - name: z for t
      advice: σ is estimated from the sample, so the critical value comes from t.
      changes: [{ critical: qnorm((1 + level) / 2) }]
    - name: n − 1 for n − 2
      when: line
      advice: A line has two estimated coefficients, and each costs a degree of freedom.
      changes: &wrong_degrees_of_freedom
        - { df: n - 1, critical: "qt((1 + level) / 2, n - 1)" }
        - { df: n - 1 }
        - { critical: "qt((1 + level) / 2, n - 1)" }
    - name: n − 1 for n − p
      when: "!line"
      advice: Each of the p estimated coefficients costs a degree of freedom.
      changes: *wrong_degrees_of_freedom

- <<: *slope_limit
  id: slope_upper
  title: Interval for the slope, upper limit
  answer: slope + critical * std_error
  slips: []

- id: prediction
  when: has_slope
  suits: has_numbers
  title: Prediction
  ask: What {{ y.axis }} does your {{ "line" if line else "model" }} predict for a new case with {{ prediction_case }}?
  answer: intercept + slope * new_x + others
  for_a_line: [mean_y + slope * (new_x - mean_x)]
  digits: *response_decimals
  working: |
    {% if line %}
    $\hat y = a + b x$ = {{ v.intercept }} + {{ a.slope }} × {{ a.new_x }} = {{ v.prediction }}
    {% else %}
    {% set has_other_terms = coefficient_count > 1 + intercept %}
    Multiply each coefficient by the new case's value for it, and add them up. The first product is for {{ term | code }}{% if other_terms %}, and the others follow the table of coefficients{% elif has_other_terms %}, and the last number is the sum of the other products{% endif %}.

    $\hat y$ = {% if intercept %}{{ v.intercept }} + {% endif %}{{ a.slope }} × {{ a.new_x }}{% for estimate, value in other_terms %} + {{ estimate }} × {{ value }}{% endfor %}{% if has_other_terms and not other_terms %} + {{ a.others }}{% endif %} = {{ v.prediction }}
    {% endif %}

- { id: new_leverage, for_a_line: [1 / n + (new_x - mean_x)^2 / sxx] }
# `scatter` is a new case's error variance in units of σ²: 1, or 0 for the mean of such cases.
- { id: new_error, answer: sigma * sqrt(scatter + new_leverage) }

- &prediction_limit
  id: prediction_lower
  when: has_slope & !weighted # a new case's error variance would depend on its weight
  suits: has_numbers
  asked_as: prediction_interval
  title: Prediction interval, lower limit
  ask: What is the {{ question.rpartition("_")[2] }} limit of the {{ level | percent }} prediction interval for the {{ y.axis }} of one new case with {{ prediction_case }}?
  answer: prediction - critical * new_error
  digits: *response_decimals
  working: |
    {% if not follows_lower_limit %}
    {% if line %}
    The new case's leverage is $h = \dfrac{1}{n} + \dfrac{(x - \bar x)^2}{S_{xx}}$ = 1 / {{ v.n }} + ({{ v.new_x }} − {{ a.mean_x }})² / {{ v.sxx }} = {{ v.new_leverage }}.
    {% else %}
    The new case's leverage is $h$ = {{ v.new_leverage }}: the square of its fitted value's standard error, divided by $s^2$.
    {% endif %}
    With $s$ = {% if "sigma" not in entered %}√(SSE(A) / {{ v.df }}) = √({{ v.sse_a }} / {{ v.df }}) = {% endif %}{{ v.sigma }}, the standard error for one new case is $s$ × √(1 + $h$) = {{ v.sigma }} × √(1 + {{ v.new_leverage }}) = {{ v.new_error }}.
    {% endif %}

    Prediction {{ sign }} critical $t$ × standard error = {{ v.prediction }} {{ sign }} {{ v.critical }} × {{ v.new_error }} = {{ v[question] }}
  slips:
    - name: confidence interval for prediction interval
      advice: One new case also scatters about the mean, which adds 1 under the square root.
      changes: [{ scatter: "0" }]
    - name: one tail for two
      when: level > 0.5
      advice: An interval leaves half of the remaining probability in each tail.
      changes: [{ critical: "qt(level, df)" }]

- <<: *prediction_limit
  id: prediction_upper
  title: Prediction interval, upper limit
  answer: prediction + critical * new_error
  slips: []

- id: influential
  when: has_slope
  suits: has_numbers
  title: Most influential row
  ask: Which row has the largest Cook's distance? Give its entry in the first column of the data.
  largest: cook
  working: |
    Cook's distance combines a row's error $e${{ ", times the root of its weight," if weighted else "" }} with its leverage {% if line %}$h = \dfrac{1}{n} + \dfrac{(x - \bar x)^2}{S_{xx}}${% else %}$h${% endif %}. With $p$ = {{ coefficient_count | counted("coefficient") }} and $s^2$ = SSE(A) / {{ v.df }}, it is largest for row {{ influential_row.row }}:

    $D = \dfrac{e^2}{p s^2} \cdot \dfrac{h}{(1 - h)^2}$ = {{ influential_row.sq_error_a }} / ({{ coefficient_count }} × {{ v.sigma }}²) × {{ influential_row.leverage }} / (1 − {{ influential_row.leverage }})² = {{ influential_row.cook }}
    {% if unit_leverage_rows %}

    Row {{ unit_leverage_rows }} has leverage 1: the fit must pass through it, and without it a coefficient could not be estimated. Its Cook's distance is 0 / 0, yet no row has more influence, so it is accepted too.
    {% endif %}

- id: interpretation
  when: has_slope
  suits: numeric_slope & !has_product
  title: Meaning of the slope
  ask: What does the slope tell you? Choose one.
  answer: '"difference"'
  options: # none may hold a number from the sample
    difference: |
      {% if is_term_separable %}
      How much the predicted {{ y.label }} differs between cases that are {{ x.unit | one }} apart in {{ x.label }}{{ others }}.
      {% else %}
      How much the term {{ x.label }} adds to the predicted {{ y.label }} for each unit of its value.
      {% endif %}
    causal: How much the {{ y.label }} of each single case changes when its own {{ x.label }} is raised by {{ x.unit | one }}{{ others }}.
    reversed: How much the predicted {{ x.label }} differs between cases that are {{ y.unit | one }} apart in {{ y.label }}{{ others }}.
    level: How large a share of the variation in {{ y.label }} goes together with the variation in {{ x.label }}{{ others }}.
  working: |
    {% if is_term_separable %}
    Of two cases that are {{ x.unit | one }} apart in {{ x.label }}{{ " and alike in the other predictors" if coefficient_count > 1 + intercept else "" }}, the predicted {{ y.label }} of the higher one differs by {{ v.slope }}{{ " " ~ y.unit if y.unit else "" }}.
    {% else %}
    The prediction is a sum of terms, of which this one is {{ v.slope }} × {{ x.label }}.
    {% endif %}
    {% if design == "experiment" %}
    In an experiment that is an effect on average, which need not hold for any one case.
    {% else %}
    That describes an association. The fit alone cannot say what would happen if {{ x.label }} were changed.
    {% endif %}

- id: conclusion
  when: has_slope
  suits: numeric_slope
  title: Conclusion
  ask: What does the {{ level | percent }} confidence interval for the slope let you conclude about the population? Choose one.
  answer: ifelse(pmin(slope_lower, slope_upper) > 0, "positive", ifelse(pmax(slope_lower, slope_upper) < 0, "negative", "unclear"))
  options:
    positive: There is evidence that the slope is positive.
    negative: There is evidence that the slope is negative.
    unclear: The sample leaves the sign of the slope open.
    zero: There is evidence that the slope is zero.
  working: |
    The interval runs from {{ v.slope_lower }} to {{ v.slope_upper }}.
    {% if answer.option == "unclear" %}
    It includes zero, so the slope could have either sign. That does not show that it is zero.
    {% else %}
    All of it lies {{ "above" if answer.option == "positive" else "below" }} zero, which is evidence of a {{ answer.option }} association, if the model's assumptions hold.
    {% endif %}

# Questions that a config asks for by name, or with `questions: auto`. They are written as those of
# questions.yaml are, with two more keys:
#   for_each  one question for each group, term and so on that targets.py finds in the model.
#             {NAME} in an id, a title or an expression, and item.NAME in its text, describe it.
#   before    the question that it precedes under `questions: auto`. Default: it comes last.
# With no `digits`, an answer gets about four significant digits. These records are stored with
# each edition, so their keys, quantity names and Jinja variables are part of the stored format.

# The mean as a model, and paired differences

- id: mean
  when: "!has_slope"
  before: sse_c
  title: Mean
  ask: What is the {{ weighted_ }}mean of {{ y.axis }} in your sample?
  digits: &response_decimals 3 - floor(log10(sigma))
  working: |
    The mean is {% if weighted %}$\sum w y / \sum w${% else %}$\sum y / n${% endif %} = {{ v.mean }}.

- id: t
  when: "!has_slope"
  title: t
  ask: What is the $t$ statistic for the hypothesis that the population's mean is {{ null_value | n(10) }}? Include its sign.
  answer: (mean - null_value) / std_error
  or_else: [sign(mean - null_value) * sqrt(abs(f))]
  digits: 2
  working: |
    $t$ = (mean − hypothesis) / standard error = ({{ v.mean }} − {{ a.null_value }}) / {{ v.std_error }} = {{ v.t }}
  slips:
    - name: SD for standard error
      advice: The mean varies less than one row does, so divide the standard deviation by √n.
      changes: [{ slope_factor: "1" }]
    - name: test against zero
      advice: Subtract the hypothesis's value from the mean first.
      changes: [{ null_value: "0" }]

- &mean_limit
  id: mean_lower
  when: "!has_slope"
  asked_as: interval
  title: Interval for the mean, lower limit
  ask: What is the {{ question.rpartition("_")[2] }} limit of the {{ level | percent }} confidence interval for the mean?
  answer: mean - critical * std_error
  digits: *response_decimals
  working: |
    Mean {{ sign }} critical $t$ on {{ v.df }} degrees of freedom × standard error = {{ v.mean }} {{ sign }} {{ v.critical }} × {{ v.std_error }} = {{ v[question] }}
  slips:
    - name: z for t
      advice: σ is estimated from the sample, so the critical value comes from t.
      changes: [{ critical: qnorm((1 + level) / 2) }]
    - name: one tail for two
      when: level > 0.5
      advice: An interval leaves half of the remaining probability in each tail.
      changes: [{ critical: "qt(level, df)" }]
    - name: n for n − 1
      advice: Estimating the mean costs a degree of freedom.
      changes: [{ df: n }, { df: n, critical: "qt((1 + level) / 2, n)" }]

- <<: *mean_limit
  id: mean_upper
  title: Interval for the mean, upper limit
  answer: mean + critical * std_error
  slips: []

- id: conclusion
  when: "!has_slope"
  title: Conclusion
  ask: What does the {{ level | percent }} confidence interval let you conclude about the population's mean? Choose one.
  answer: ifelse(pmin(mean_lower, mean_upper) > null_value, "above", ifelse(pmax(mean_lower, mean_upper) < null_value, "below", "unclear"))
  options:
    above: There is evidence that it is above {{ null_value | n(10) }}.
    below: There is evidence that it is below {{ null_value | n(10) }}.
    unclear: The sample leaves open on which side of {{ null_value | n(10) }} it lies.
    equal: There is evidence that it equals {{ null_value | n(10) }}.
  working: |
    The interval runs from {{ v.mean_lower }} to {{ v.mean_upper }}.
    {% if answer.option == "unclear" %}
    It includes {{ v.null_value }}, but also values on both sides of it.
    {% else %}
    All of it lies {{ answer.option }} {{ v.null_value }}.
    {% endif %}

# How well a model fits

- id: r
  when: line
  before: sse_c
  title: Correlation
  ask: What is the correlation, $r$, between $x$ and $y$? Include its sign.
  answer: sxy / sqrt(sxx * sse_c)
  or_else: [slope * sqrt(sxx / sse_c), sign(slope) * sqrt(abs(pre))]
  digits: 4
  possible: abs(r) < 1
  working: |
    $r$ = $S_{xy}$ / √($S_{xx}$ × $S_{yy}$) = {{ v.sxy }} / √({{ v.sxx }} × {{ v.sse_c }}) = {{ v.r }}

- &r_squared
  id: r_squared
  when: has_slope & !has_compact
  before: f
  title: R squared
  ask: What is your {{ "line" if line else "model" }}'s $R^2$? Write it as a proportion, not a percentage.
  answer: 1 - sse_a / sse_c
  or_else: [pre]
  for_a_line: [r^2]
  digits: 4
  possible: r_squared < 1
  proportion: true
  working: |
    $R^2$ is the PRE against predicting {{ rival }}: 1 − {{ v.sse_a }} / {{ v.sse_c }} = {{ v.r_squared }}

- <<: *r_squared
  when: has_compact
  answer: 1 - sse_a / ss_total
  or_else: []
  for_a_line: []
  working: |
    $R^2$ compares the model with predicting {{ "the mean" if intercept else "zero" }}, whose SSE is {{ v.ss_total }}: 1 − {{ v.sse_a }} / {{ v.ss_total }} = {{ v.r_squared }}

- id: adj_r_squared
  when: has_slope & has_intercept
  suits: "!line & has_numbers"
  before: f
  title: Adjusted R squared
  ask: What is the adjusted $R^2$? Write it as a proportion, not a percentage.
  answer: 1 - (1 - r_squared) * (n - 1) / df
  digits: 4
  proportion: true
  working: |
    Adjusted $R^2$ = 1 − (1 − $R^2$) × ($n$ − 1) / {{ v.df }} = 1 − (1 − {{ v.r_squared }}) × ({{ v.n }} − 1) / {{ v.df }} = {{ v.adj_r_squared }}

- id: p
  before: sigma
  title: p-value
  ask: What is the $p$-value of the $F$ test that compares your {{ "line" if line else "model" }} with {{ the_rival }}? A very small one rounds to 0.0000.
  answer: pf(f, df_model, df, lower.tail = FALSE) * tails / 2
  for_a_line: ["pt(-abs(t), df) * tails"]
  digits: 4
  possible: p > 0 & p <= 1
  proportion: true
  working: |
    If the compact model were right, the chance of an $F$ of {{ v.f }} or more, on {{ v.df_model }} and {{ v.df }} degrees of freedom, would be $p$ = {{ v.p }}.
  slips:
    - name: one-sided p
      when: line | !has_slope
      advice: The test counts a departure in either direction, so p holds both tails of t.
      changes: [{ tails: "1" }]

- id: comparison
  when: has_slope
  suits: "!line"
  before: sigma
  title: Which model
  ask: Your model is tested against {{ the_rival }}, at the {{ (1 - level) | percent }} level. What can you conclude about the population? Choose one.
  answer: ifelse(p < {alpha}, "better", "unclear")
  options:
    better: There is evidence that the larger model predicts better than the compact one.
    unclear: The sample leaves open whether the larger model predicts better.
    equal: There is evidence that the compact model predicts as well as the larger one.
    every: There is evidence that the larger model meets its assumptions.
  working: |
    The test gives $p$ = {{ v.p }}, which is {{ "" if answer.option == "better" else "not " }}below {{ item.alpha | n }}. It can give evidence against the compact model, but never that either model is right.

# Groups

- id: mean_{k}
  for_each: group
  asked_as: means
  before: slope
  title: "{kind} for {factor} = {name}"
  ask: What is the {{ weighted_ if not item.held else "" }}{{ item.kind | lower }} of {{ y.axis }} in the group with {{ item.factor }} = {{ item.name }}?{{ " Take the model's prediction, with " ~ item.held ~ "." if item.held else "" }}
  digits: *response_decimals
  working: |
    {% if item.held %}
    With {{ item.held }}, the model predicts {{ v[question] }} for this group. The group's own rows have the mean {{ v["raw_" ~ question] }}.
    {% else %}
    The model predicts each group's own {{ weighted_ }}mean, which here is {{ v[question] }}.
    {% endif %}
  slips:
    - name: plain mean for the model's
      advice: The plain mean of a group's rows takes no account of the rest of the model.
      changes: [{ "mean_{k}": "raw_mean_{k}" }]

- id: contrast_{k}
  for_each: contrast
  asked_as: contrasts
  before: slope
  title: "Contrast: {name}"
  ask: Take the {{ weighted_ if not item.held else "" }}{{ item.kind | lower }}s for {{ item.factor }} = {{ item.levels | listing(30) }}{{ ", with " ~ item.held if item.held else "" }}. Multiply them by {{ item.shown | listing(30) }}, in that order. What is the sum?
  answer: "{sum}"
  digits: *response_decimals
  working: |
    {% for weight in item.shown %}{{ "(" ~ weight ~ ")" if weight[0] == "−" else weight }} × {{ a["mean_" ~ loop.index] }}{{ "" if loop.last else " + " }}{% endfor %} = {{ v[question] }}

- id: contrast_t_{k}
  for_each: contrast
  asked_as: contrast_tests
  before: slope
  title: "t for the contrast: {name}"
  ask: What is the $t$ statistic for the contrast that gives {{ item.factor }} = {{ item.levels | listing(30) }} the weights {{ item.shown | listing(30) }}? Use the model's pooled error, make no adjustment for other tests, and include the sign.
  answer: contrast_{k} / (sigma * contrast_{k}_factor)
  digits: 2
  working: |
    {% set own = "contrast_" ~ item.k %}
    The errors' standard deviation is $s$ = {{ v.sigma }}. The contrast's standard error is $s$ times {{ v[own ~ "_factor"] }}, {% if item.held or weighted %}a factor that comes from the design{% else %}which is √(Σ weight² / rows in the group){% endif %}.

    $t$ = {{ v[own] }} / ({{ v.sigma }} × {{ v[own ~ "_factor"] }}) = {{ v[question] }}
  slips:
    - name: separate variances for pooled
      advice: The model pools the error of all groups. Welch's test, R's default in t.test(), does not.
      changes: [{ "contrast_{k}_factor": "separate_{k} / sigma" }]

# Several terms

- id: term_f_{k}
  for_each: term
  suits: has_groups | has_product
  asked_as: term_tests
  title: "F for {name}"
  ask: What is the $F$ statistic for the term {{ item.name | code }}? Use {{ item.sums }}.
  answer: (ss_{k} / {df}) / (sse_a / df)
  digits: 2
  working: |
    The term's sum of squares is {{ v["ss_" ~ item.k] }}, on {{ item.df | counted("degree") }} of freedom.

    $F$ = ({{ v["ss_" ~ item.k] }} / {{ item.df }}) / ({{ v.sse_a }} / {{ v.df }}) = {{ v[question] }}
  slips:
    - name: terms tested in order
      advice: R's anova() credits each term with what it adds to those before it, and no others.
      changes: [{ "ss_{k}": "sequential_ss_{k}" }]

- id: simple_slope_{k}
  for_each: simple_slope
  asked_as: simple_slopes
  before: sse_c
  title: "Slope at {moderator} = {name}"
  ask: In your model, what is the slope of {{ item.label }} at {{ item.moderator }} = {{ item.name }}?
  answer: "{coefficient} + gain_{k}"
  working: |
    The coefficient of {{ item.along | code }} is {{ v[item.coefficient] }}. At {{ item.moderator }} = {{ item.name }}, the product adds {{ v["gain_" ~ item.k] }} to it, which gives {{ v[question] }}.
  slips:
    - name: product left out
      advice: With a product in the model, a predictor's own coefficient is its slope in one place only.
      changes: [{ "gain_{k}": "0" }]

# Logarithms

- id: percent_change
  for_each: logged_response
  before: sse_c
  title: Effect in per cent
  ask: By what percentage does the predicted {{ item.response }} differ {{ item.between }}{{ others }}? Use the exact formula, and a minus sign if it is lower.
  answer: 100 * ifelse(compounded, exp({rate} * slope) - 1, {rate} * slope)
  working: |
    The natural log of the prediction differs by {% if item.rate != 1 %}{{ item.rate | n }} × {{ a.slope }}{% else %}the slope, {{ v.slope }}{% endif %}.

    100 × (exp({% if item.rate != 1 %}{{ item.rate | n }} × {{ a.slope }}{% else %}{{ v.slope }}{% endif %}) − 1) = {{ v.percent_change }}
  slips:
    - name: log difference read as a percentage
      advice: That is close only for small differences. Undo the logarithm first.
      changes: [{ compounded: "0" }]

- id: ten_percent
  for_each: logged_predictor
  before: sse_c
  title: Effect of 10% more
  ask: By how much does the predicted {{ y.axis }} differ {{ item.between }}{{ others }}? Use a minus sign if it is lower.
  answer: "{rate} * slope"
  working: |
    10% more adds {{ item.rate | n }} to {{ term | code }}, and {{ item.rate | n }} × {{ a.slope }} = {{ v.ten_percent }}.

# Curves

- id: change
  for_each: curve
  before: sse_c
  title: Change along the curve
  ask: By how much does the predicted {{ y.axis }} change as {{ item.label }} goes from {{ item.low | n(10) }} to {{ item.high | n(10) }}{{ item.others }}? Use a minus sign if it falls.
  answer: at_high - at_low
  digits: *response_decimals
  working: |
    {{ "With the other predictors at any fixed values, the change is the same. For one such case, the" if item.others else "The" }} model predicts {{ v.at_low }} and then {{ v.at_high }}: {{ v.at_high }} − {{ a.at_low }} = {{ v.change }}

- id: sse_line
  for_each: bend
  asked_as: curve
  title: Error of a straight line
  ask: Fit the model again, with a straight line in {{ item.label }} in place of the curve. What is its sum of {{ weighted_ }}squared errors?
  digits: 4 - floor(log10(df * sigma^2))
  possible: sse_line > 0
  working: |
    With a straight line, SSE = {{ v.sse_line }}.

- id: curve_f
  for_each: bend
  asked_as: curve
  title: F for the curve
  ask: What is the $F$ statistic that compares the curve with that straight line?
  answer: ((sse_line - sse_a) / {df}) / (sse_a / df)
  digits: 2
  working: |
    The curve has {{ item.df | counted("more coefficient") }}.

    $F$ = (({{ v.sse_line }} − {{ v.sse_a }}) / {{ item.df }}) / ({{ v.sse_a }} / {{ v.df }}) = {{ v.curve_f }}

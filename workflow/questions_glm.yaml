# The questions of a class with a `family`, in place of those in the other files. They are written
# as those of questions_by_model.yaml are, and are stored with each edition too.
#
# Further variables of the conditions and the text:
#   binomial, quasi              whether the family is (quasi)binomial, and has an estimated dispersion
#   logit, probit, cloglog       the link; none is true for the log link
#   binary, has_offset           whether every response is 0 or 1, and the formula has an offset
#   outcome                      only in text: a success or the count, as a phrase
#   link_scale                   only in text: the linear predictor's name, such as "log odds"
# `summarize_population` in assignments/questions/precision.py gives the variables of `digits`.

- id: slope
  title: Coefficient
  ask: What is the coefficient of {{ term | code }}?
  digits: &slope_decimals pmax(2 - floor(log10(std_error)), 1 - floor(log10(sigma / largest_x)))
  working: |
    In the table of coefficients, the estimate for {{ term | code }} is {{ v.slope }}. It is on the scale of the {{ link_scale }}.
  slips:
    - name: family left out
      advice: Without a family, the software fits a straight line to the response itself.
      changes: [{ intercept: gaussian_intercept, slope: gaussian_slope, others: gaussian_others }]
    - name: success and failure swapped
      when: logit | probit
      advice: Modelling the other outcome changes the sign of every coefficient. Check which one your software counts as a success.
      changes:
        - intercept: -intercept
          slope: -slope
          others: -others
    - name: offset left out
      when: has_offset
      advice: The offset allows for each row's exposure. Without it, the model is of counts and not of rates.
      changes:
        - intercept: no_offset_intercept
          slope: no_offset_slope
          others: no_offset_others
          new_offset: "0"

- id: intercept
  title: Intercept
  ask: What is the intercept?
  digits: &link_decimals 2 - floor(log10(sigma))
  working: |
    In the table of coefficients, the estimate for `(Intercept)` is {{ v.intercept }}.

- &dispersion
  id: dispersion
  when: "!binary | quasi"
  title: Dispersion
  ask: What is the estimated dispersion, Pearson's $X^2$ divided by the residual degrees of freedom?
  answer: pearson / df
  possible: dispersion > 0
  working: |
    $X^2$ is the sum of the squared Pearson residuals; in R, `sum(residuals(fit, type = "pearson")^2)`.

    $X^2$ / degrees of freedom = {{ v.pearson }} / {{ v.df }} = {{ v.dispersion }}

    A {{ "binomial" if binomial else "Poisson" }} response has a dispersion of 1. More means that the rows vary more than that family allows.
  slips:
    - name: deviance for Pearson's statistic
      advice: The residual deviance is often similar, but the dispersion is estimated from Pearson's residuals.
      changes: [{ pearson: residual_deviance }]
    - name: n for the residual degrees of freedom
      advice: Each estimated coefficient costs a degree of freedom.
      changes: [{ pearson: pearson * df / n }]
    - name: dispersion taken as 1
      advice: The plain binomial and Poisson families assume a dispersion of 1, and do not estimate it.
      changes: [{ pearson: df }]

- id: std_error
  title: Standard error
  ask: What is the standard error of the coefficient of {{ term | code }}?
  possible: std_error > 0
  working: |
    In the table of coefficients, the standard error for {{ term | code }} is {{ v.std_error }}.
  slips:
    - name: overdispersion ignored
      when: quasi
      advice: A quasi family multiplies each standard error by the root of the estimated dispersion.
      changes: [{ std_error: std_error / sqrt(pearson / df) }]

- id: adjusted_std_error
  when: "!binary & !quasi"
  title: Standard error, allowing for the dispersion
  ask: What is the standard error of the coefficient of {{ term | code }} once you allow for the estimated dispersion, as a quasi{{ "binomial" if binomial else "-Poisson" }} model does?
  answer: std_error * dispersion^(1 - dispersion_rooted / 2)
  working: |
    Standard error × √dispersion = {{ v.std_error }} × √{{ v.dispersion }} = {{ v.adjusted_std_error }}
  slips:
    - name: dispersion for its root
      advice: The dispersion multiplies a variance, so a standard error grows by its square root.
      changes: [{ dispersion_rooted: "0" }]

- &wald_statistic
  id: z
  when: "!quasi"
  title: z
  ask: What is the Wald statistic, {{ ("$" ~ question ~ "$") | markdown }}, for the hypothesis that the coefficient of {{ term | code }} is zero? Include its sign.
  answer: slope / std_error
  digits: 2
  working: |
    Coefficient / standard error = {{ v.slope }} / {{ v.std_error }} = {{ v[question] }}

- { <<: *wald_statistic, id: t, when: quasi, title: t }

- &slope_limit
  id: slope_lower
  asked_as: interval
  title: Interval for the coefficient, lower limit
  ask: What is the {{ question.rpartition("_")[2] }} limit of the {{ level | percent }} Wald interval for the coefficient of {{ term | code }}? Use the normal critical value, as R's `confint.default()` does.
  answer: slope - critical * std_error + lower_shift
  digits: *slope_decimals
  working: |
    Coefficient {{ sign }} critical $z$ × standard error = {{ v.slope }} {{ sign }} {{ v.critical }} × {{ v.std_error }} = {{ v[question] }}
  slips:
    - name: profile interval for Wald's
      advice: R's confint() gives the profile-likelihood interval. The Wald interval comes from confint.default().
      changes: [{ lower_shift: profile_lower_shift, upper_shift: profile_upper_shift }]
    - name: one tail for two
      when: level > 0.5
      advice: An interval leaves half of the remaining probability in each tail.
      changes: [{ critical: qnorm(level) }]

- <<: *slope_limit
  id: slope_upper
  title: Interval for the coefficient, upper limit
  answer: slope + critical * std_error + upper_shift
  slips: []

# Odds ratios and rate ratios

- id: "{ratio}"
  for_each: ratio
  title: "{title}"
  ask: What is the {{ item.name }} {{ item.between }}{{ others }}?
  answer: ifelse(exponentiated, exp({step}^step_applied * slope), {step}^step_applied * slope)
  possible: "{ratio} > 0"
  working: |
    The coefficient of {{ term | code }} is a difference in the {{ link_scale }}{{ " for each unit" if item.step != 1 else "" }}, so the ratio is exp({% if item.step != 1 %}{{ item.step | n(10) }} × {{ a.slope }}{% else %}{{ v.slope }}{% endif %}) = {{ v[question] }}.
  slips:
    - name: logarithm for the ratio
      advice: A coefficient is the logarithm of a ratio. Take its exponential.
      changes: [{ exponentiated: "0" }]
    - name: ratio for one unit
      advice: Multiply the coefficient by the difference that the question names, and then take the exponential.
      changes: [{ step_applied: "0" }]
    - name: ratio inverted
      advice: That ratio compares the two in the opposite order.
      changes: [{ slope: -slope }]

- &ratio_limit
  id: "{ratio}_lower"
  for_each: ratio
  asked_as: "{ratio}_interval"
  title: Interval for the {name}, lower limit
  ask: What is the {{ question.rpartition("_")[2] }} limit of the {{ level | percent }} Wald interval for the {{ item.name }} {{ item.between }}? Use the normal critical value, as R's `confint.default()` does.
  answer: ifelse(exponentiated, exp({step}^step_applied * slope_lower), {step}^step_applied * slope_lower)
  or_else: ["{ratio} * exp(-{step} * critical * std_error)"]
  possible: "{ratio}_lower > 0"
  working: |
    {% set limit = "slope_" ~ question.rpartition("_")[2] %}
    {% if limit not in entered %}
    The coefficient's limit is estimate {{ sign }} critical $z$ × standard error = {{ v.slope }} {{ sign }} {{ v.critical }} × {{ v.std_error }} = {{ v[limit] }}.
    {% endif %}
    The ratio's limit is exp({% if item.step != 1 %}{{ item.step | n(10) }} × {{ a[limit] }}{% else %}{{ v[limit] }}{% endif %}) = {{ v[question] }}.

- <<: *ratio_limit
  id: "{ratio}_upper"
  title: Interval for the {name}, upper limit
  answer: ifelse(exponentiated, exp({step}^step_applied * slope_upper), {step}^step_applied * slope_upper)
  or_else: ["{ratio} * exp({step} * critical * std_error)"]
  possible: "{ratio}_upper > 0"

- id: interpretation
  for_each: ratio
  title: Meaning of the {name}
  ask: What does the {{ item.name }} {{ item.between }} tell you? Choose one.
  answer: '"ratio"'
  options:
    ratio: The factor by which the predicted {{ "odds of " ~ outcome ~ " are" if binomial else item.mean ~ " is" }} multiplied.
    other_ratio: The factor by which the predicted {{ "probability of " ~ outcome if binomial else "log of the " ~ item.mean }} is multiplied.
    difference: The amount that is added to the predicted {{ "odds of " ~ outcome if binomial else item.mean }}.
    other_difference: The amount that is added to the predicted {{ "probability of " ~ outcome if binomial else "log of the " ~ item.mean }}.
  working: |
    The coefficient adds to the {{ link_scale }}, so its exponential multiplies the {{ "odds" if binomial else item.mean }}.
    {% if binomial %}
    The probability changes by no fixed factor or amount. Its ratio is near the odds ratio only where the outcome is rare.
    {% else %}
    The amount that this adds depends on where it starts.
    {% endif %}
  slips:
    - name: odds ratio read as a ratio of probabilities
      when: binomial
      advice: The odds are p / (1 − p). Multiplying them does not multiply the probability by the same factor.
      selects: [other_ratio]
    - name: ratio applied to the logarithm
      when: "!binomial"
      advice: The coefficient adds to the logarithm. Its exponential multiplies the expected value itself.
      selects: [other_ratio]
    - name: ratio read as a difference
      advice: The coefficient is a difference on the link's scale. Its exponential is a factor, and 1 means no change.
      selects: [difference, other_difference]

- id: conclusion
  title: Conclusion
  ask: What does the {{ level | percent }} Wald interval let you conclude about the coefficient of {{ term | code }} in the population? Choose one.
  answer: ifelse(pmin(slope_lower, slope_upper) > 0, "positive", ifelse(pmax(slope_lower, slope_upper) < 0, "negative", "unclear"))
  options:
    positive: There is evidence that the coefficient is positive.
    negative: There is evidence that the coefficient is negative.
    unclear: The sample leaves the sign of the coefficient open.
    zero: There is evidence that the coefficient is zero.
  working: |
    The interval runs from {{ v.slope_lower }} to {{ v.slope_upper }}.
    {% if answer.option == "unclear" %}
    It includes zero, so the coefficient could have either sign. That does not show that it is zero.
    {% else %}
    All of it lies {{ "above" if answer.option == "positive" else "below" }} zero, which is evidence of a {{ answer.option }} association, if the model's assumptions hold.
    {% endif %}
  slips:
    - &evidence_of_none
      name: no evidence read as evidence of none
      advice: An interval that includes the value of no association includes other values too. The sample cannot choose among them.
      selects: [zero]
      in_place_of: unclear
    - &estimate_for_interval
      name: estimate for the interval
      advice: The estimate's direction is only this sample's. There is evidence of a direction only if the whole interval lies on that side.
      selects: [positive, negative]
      in_place_of: unclear
    - &evidence_overlooked
      name: interval's evidence overlooked
      advice: The whole interval lies on one side of the value of no association, which is evidence of that direction.
      selects: [unclear, zero]

- id: ratio_conclusion
  for_each: ratio
  suits: "FALSE" # `conclusion` asks the same of the coefficient
  title: Conclusion
  ask: What does the {{ level | percent }} Wald interval let you conclude about the population's {{ item.name }} {{ item.between }}? Choose one.
  answer: ifelse(pmin({ratio}_lower, {ratio}_upper) > 1, "above", ifelse(pmax({ratio}_lower, {ratio}_upper) < 1, "below", "unclear"))
  options:
    above: There is evidence that the ratio is above 1.
    below: There is evidence that the ratio is below 1.
    unclear: The sample leaves open on which side of 1 the ratio lies.
    equal: There is evidence that the ratio equals 1.
  working: |
    The interval runs from {{ v[item.ratio ~ "_lower"] }} to {{ v[item.ratio ~ "_upper"] }}, and a ratio of 1 means no association.
    {% if answer.option == "unclear" %}
    It includes 1, but also values on both sides of it.
    {% else %}
    All of it lies {{ answer.option }} 1, which is evidence of an association, if the model's assumptions hold.
    {% endif %}
  slips:
    - { <<: *evidence_of_none, selects: [equal] }
    - { <<: *estimate_for_interval, selects: [above, below] }
    - name: ratio compared with zero
      advice: A ratio is always positive. Compare its whole interval with 1, which means no association.
      selects: [above]
    - { <<: *evidence_overlooked, selects: [unclear, equal] }

# Predictions

- id: linear_predictor
  title: Linear predictor
  ask: What is the linear predictor, on the scale of the {{ link_scale }}{{ " and with the offset" if has_offset else "" }}, for a new case with {{ prediction_case }}?
  answer: intercept + slope * new_x + others + new_offset
  digits: *link_decimals
  working: &linear_predictor_working |
    {% if question == "linear_predictor" or "linear_predictor" not in points %}
    Multiply each coefficient by the new case's value for it, and add them up{{ ", with the offset last" if has_offset else "" }}. The first product is for {{ term | code }}.

    $\eta$ = {{ v.intercept }} + {{ a.slope }} × {{ a.new_x }}{% for estimate, value in other_terms %} + {{ estimate }} × {{ value }}{% endfor %}{% if has_offset %} + {{ a.new_offset }}{% endif %} = {{ v.linear_predictor }}

    {% endif %}
    {% if question == "prediction" %}
    {% if logit %}
    Probability = 1 / (1 + exp(−$\eta$)) = 1 / (1 + exp(−{{ a.linear_predictor }})) = {{ v.prediction }}
    {% elif probit %}
    Probability = $\Phi(\eta)$, the normal distribution function at {{ v.linear_predictor }}, which is {{ v.prediction }}.
    {% elif cloglog %}
    Probability = 1 − exp(−exp($\eta$)) = 1 − exp(−exp({{ v.linear_predictor }})) = {{ v.prediction }}
    {% else %}
    Expected count = exp($\eta$) = exp({{ v.linear_predictor }}) = {{ v.prediction }}
    {% endif %}
    {% endif %}
  slips:
    - name: exposure left out
      when: has_offset
      advice: That is for one unit of exposure. Add the new case's offset to the linear predictor.
      changes: [{ new_offset: "0" }]

- &probability
  id: prediction
  when: logit
  title: Predicted probability
  ask: What probability of {{ outcome }} does your model predict for a new case with {{ prediction_case }}? Write it as a proportion, not a percentage.
  answer: ifelse(link_inverted, 1 / (odds_converted + exp(-linear_predictor)), linear_predictor)
  proportion: true
  working: *linear_predictor_working
  slips:
    - &link_not_inverted
      name: linear predictor for the prediction
      advice: R's predict() stays on the link's scale unless you give it type = "response".
      changes: [{ link_inverted: "0" }]
    - name: odds for probability
      advice: The exponential of the log odds is the odds. The probability is odds / (1 + odds).
      changes: [{ odds_converted: "0" }]

- <<: *probability
  when: probit
  answer: ifelse(link_inverted, pnorm(linear_predictor), linear_predictor)
  slips: [*link_not_inverted]

- <<: *probability
  when: cloglog
  answer: ifelse(link_inverted, 1 - exp(-exp(linear_predictor)), linear_predictor)
  slips: [*link_not_inverted]

- id: prediction
  when: "!binomial"
  title: Expected count
  ask: What count of {{ outcome }} does your model expect for a new case with {{ prediction_case }}?
  answer: ifelse(link_inverted, exp(linear_predictor), linear_predictor)
  working: *linear_predictor_working
  slips: [*link_not_inverted]

# The deviance test

- id: compact_deviance
  asked_as: deviance_test
  title: Deviance of the compact model
  ask: The compact model {% if compact %}is {{ compact | code }}{% else %}has only the intercept{{ " and the offset" if has_offset else "" }}{% endif %}. What is its deviance?
  digits: &deviance_decimals pmax(1, 4 - floor(log10(deviance)))
  possible: compact_deviance > 0
  working: |
    {% if compact %}
    Fit the compact model to the same rows, with the same family. Its residual deviance is {{ v.compact_deviance }}.
    {% else %}
    R prints it as the null deviance: {{ v.compact_deviance }}.
    {% endif %}

- id: residual_deviance
  asked_as: deviance_test
  title: Deviance of your model
  ask: What is your model's residual deviance?
  digits: *deviance_decimals
  possible: residual_deviance > 0
  working: |
    The residual deviance is {{ v.residual_deviance }}, on {{ v.df }} degrees of freedom. It has the role that SSE has in least squares.
  slips:
    - name: deviances swapped
      advice: The larger model fits at least as well, so its deviance is the smaller one.
      changes: [{ residual_deviance: compact_deviance, compact_deviance: residual_deviance }]

- id: chi_squared
  when: "!quasi"
  asked_as: deviance_test
  title: Drop in deviance
  ask: What is the likelihood-ratio statistic, $\chi^2$, that compares your model with {{ the_rival }}?
  answer: compact_deviance - residual_deviance
  digits: 2
  possible: chi_squared > 0
  working: |
    $\chi^2$ = the drop in deviance = {{ v.compact_deviance }} − {{ v.residual_deviance }} = {{ v.chi_squared }}

- id: f
  when: quasi
  asked_as: deviance_test
  title: F
  ask: What is the $F$ statistic that compares your model with {{ the_rival }}? Use your model's estimated dispersion.
  answer: (compact_deviance - residual_deviance) / df_model / dispersion
  digits: 2
  possible: f > 0
  working: |
    $F$ = the drop in deviance / added coefficients / dispersion = ({{ v.compact_deviance }} − {{ v.residual_deviance }}) / {{ v.df_model }} / {{ v.dispersion }} = {{ v.f }}

- &deviance_p
  id: p
  when: "!quasi"
  asked_as: deviance_test
  title: p-value
  ask: What is the $p$-value of the {{ "$F$" | markdown if quasi else "likelihood-ratio" }} test of your model against {{ the_rival }}? A very small one rounds to 0.0000.
  answer: abs(upper_tail - pchisq(chi_squared, df_model))
  digits: 4
  possible: p > 0 & p <= 1
  proportion: true
  working: |
    The coefficients that your model adds give the test's degrees of freedom: {{ v.df_model }}.
    If the compact model were right, the chance of {% if quasi %}an $F$ of {{ v.f }} or more, on {{ v.df_model }} and {{ v.df }} degrees of freedom,{% else %}a $\chi^2$ of {{ v.chi_squared }} or more{% endif %} would be $p$ = {{ v.p }}.
  slips:
    - name: lower tail for upper
      advice: The p-value is the chance of a statistic at least as large, so it is the upper tail.
      changes: [{ upper_tail: "0" }]
    - name: residual degrees of freedom for the test's
      advice: The test has one degree of freedom for each coefficient that the larger model adds.
      changes: [{ df_model: df }]

- { <<: *deviance_p, when: quasi, answer: "abs(upper_tail - pf(f, df_model, df))" }

- id: comparison
  title: Which model
  ask: Your model is tested against {{ the_rival }} by the drop in deviance, at the {{ (1 - level) | percent }} level. What can you conclude about the population? Choose one.
  answer: ifelse(p < {alpha}, "better", "unclear")
  options:
    better: There is evidence that the larger model predicts better than the compact one.
    unclear: The sample leaves open whether the larger model predicts better.
    equal: There is evidence that the compact model predicts as well as the larger one.
    every: There is evidence that the larger model meets its assumptions.
  working: |
    The test gives $p$ = {{ v.p }}, which is {{ "" if answer.option == "better" else "not " }}below {{ item.alpha | n }}. It can give evidence against the compact model, but never that either model is right.
  slips:
    - name: large p read as evidence for the compact model
      advice: A large p-value may come from too small a sample. It does not show that the added coefficients are zero.
      selects: [equal]
      in_place_of: unclear
    - name: p-value's direction reversed
      advice: A p-value below the test's level is evidence against the compact model. One above it leaves the question open.
      selects: [better, unclear, equal]
    - name: test read as a check of assumptions
      advice: The test compares two models, and takes the larger one's assumptions for granted.
      selects: [every]

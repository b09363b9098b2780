{% include "analysis_header.R" %}

fit <- {{ r_code.lm }}
print(summary(fit))
level <- {{ levels.coefficients }}
limits <- rbind(suppressMessages(confint(fit, level = level)))  # from the profile likelihood
print(limits)

# The compact model, on the same rows.
compact <- {{ r_code.compact }}
print(anova(compact, fit))

{% if r_code.quasi %}
# The counts are overdispersed, so the remaining results use the quasi family.
quasi <- {{ r_code.quasi }}
print(summary(quasi))
quasi_limits <- rbind(suppressMessages(confint(quasi, level = level)))
print(quasi_limits)

{% endif %}
{% set model = "quasi" if r_code.quasi else "fit" %}
{% if r_code.can_predict %}
new <- {{ r_code.cases }}
link <- {{ r_code.link_predictions }}
{% if r_code.has_estimated_dispersion %}
margin <- qt((1 + {{ levels.bands }}) / 2, df.residual(fit)) * link$se.fit
{% else %}
margin <- qnorm((1 + {{ levels.bands }}) / 2) * link$se.fit
{% endif %}
prediction <- cbind(
  link_fit = link$fit, link_std_error = link$se.fit,
  link_lower = link$fit - margin, link_upper = link$fit + margin,
  fit = {{ r_code.response_predictions }}
)
print(prediction)
{% else %}
# No predictions: with this formula, R would not reuse the fitted centres or limits on new rows.
{% endif %}

measures <- data.frame(
  hat = hatvalues({{ model }}), rstandard = rstandard({{ model }}), cooks_distance = cooks.distance({{ model }})
)
print(head(measures[order(-measures$cooks_distance), ]))
{% include "analysis_checks.R" %}

{% include "analysis_header.R" %}

fit <- {{ r_code.lm }}
print(summary(fit))
level <- {{ levels.coefficients }}
print(confint(fit, level = level))

# The compact model, on the same rows.
compact <- {{ r_code.format_compact_model("fit") }}
print(anova(compact, fit))

{% if r_code.can_predict %}
new <- {{ r_code.cases }}
confidence <- {{ r_code.format_predict_call(', interval = "confidence", level = ' ~ levels.bands) }}
prediction <- {{ r_code.format_predict_call(', interval = "prediction", level = ' ~ levels.bands ~ r_code.weights_argument) }}
print(confidence)
print(prediction)
{% else %}
# No predictions: with this formula, R would not reuse the fitted centres or limits on new rows.
{% endif %}

measures <- data.frame(
  hat = hatvalues(fit), rstandard = rstandard(fit), rstudent = rstudent(fit),
  cooks_distance = cooks.distance(fit), dffits = dffits(fit), covratio = covratio(fit)
)
print(head(measures[order(-measures$cooks_distance), ]))
{% include "analysis_checks.R" %}

# Random unbalanced designs, with the results of car, emmeans, sandwich and others for each.
# Usage: Rscript toolbox.R SEED COUNT. `Rscript toolbox.R 7 10 > toolbox.jsonl` remakes the record.

source("describe.R")
suppressMessages({library(car); library(emmeans); library(sandwich); library(splines)})
arguments <- as.integer(commandArgs(trailingOnly = TRUE))
set.seed(arguments[1])
pick <- function(values, ...) values[[sample(length(values), 1, ...)]]

generate_data <- function(n) {
  draw <- function(levels) factor(sample(levels, n, TRUE, runif(length(levels), 0.4, 1)), levels)
  data <- data.frame(
    x = rnorm(n, 5, 2), z = runif(n, 1, 9), u = rnorm(n), g = draw(c("b", "a", "c")),
    h = draw(c("low", "high")), k = sample(c(2, 4, 8), n, TRUE), w = runif(n, 0.2, 3),
    firm = sample(letters[1:9], n, TRUE)
  )
  data$twice <- 2 * data$x
  data$y <- exp(rnorm(n, data$x / 9 + (data$g == "a") / 2, 0.3)) * 10^pick(c(0, 0, 1, 3, -2))
  if (runif(1) < 0.2) data$h[data$g == "c"] <- "low"  # an empty cell
  if (runif(1) < 0.3) data$y[sample(n, 3)] <- NA
  data
}

predictors <- c(
  "g + x", "g * x", "g * h + x", "g * h * x", "x * z + g", "g + h + x + z + u", "g * x + factor(k)",
  "g + x + twice", "g * log(x + 9) + h", "g + poly(x, 2)", "g * h + ns(x, 3)", "g + bs(x, df = 5)",
  "g + ns(x, knots = c(4, 6)) + bs(z, degree = 2)", "g + poly(x, z, degree = 2)", "h / g + x",
  "g + C(h, contr.sum) + x", "g + C(factor(k), helmert) + x", "0 + g + x", "g + x + cut(k, c(0, 5, 9))", "g + x + I(x^2) + offset(u / 9)"
)
codings <- list(
  NULL, NULL, "contr.sum", "contr.helmert", "contr.poly", "contr.SAS", "contr.treatment",
  list(first = c(-2, 1, 1), second = c(0, -1, 1))
)
new <- data.frame(x = c(-3, 5, 14), z = c(2, 5, 11), u = 0, g = "a", h = "low", k = 4, twice = c(-6, 10, 28))
summarize_grid <- function(grid) summary(grid, infer = TRUE, type = "link")

# MASS::boxcox() leaves the weights off the response, so a weighted fit gets the likelihood itself.
profile_box_cox <- function(fit, powers) {
  if (is.null(weights(fit))) return(MASS::boxcox(fit, powers, plotit = FALSE))
  y <- model.response(model.frame(fit))
  stopifnot(y > 0)
  z <- outer(y, powers + 1e-7, function(y, power) expm1(power * log(y)) / power)
  rss <- colSums(weights(fit) * lm.wfit(model.matrix(fit), z, weights(fit))$residuals^2)
  list(x = powers, y = -length(y) / 2 * log(rss) + powers * sum(log(y)))
}

for (i in seq_len(arguments[2])) {
  data <- generate_data(pick(c(45, 60, 90, 200)))
  formula <- paste(pick(c("y", "y", "log(y)")), "~", pick(predictors))
  weights <- pick(list(NULL, "w"))
  coding <- pick(codings)
  coded <- if (!is.null(coding)) list(g = if (is.list(coding)) do.call(cbind, coding) else coding)
  fit <- eval(bquote(lm(.(as.formula(formula)), data, weights = .(if (length(weights)) quote(w)), contrasts = .(coded))))
  # Within `by` groups of a nested factor, emmeans reorders rows and miscounts Tukey's family.
  is_nested <- grepl("h / g", formula)
  by <- if ("h" %in% all.vars(formula(fit)) && !is_nested) "h"
  same <- paste(tail(names(na.omit(coef(fit))), 2), collapse = " = 2 * ")
  means <- function(...) emmeans(fit, "g", by = by, ...)
  refit_with_sum_contrasts <- function() {
    factors <- names(fit$xlevels)
    update(fit, contrasts = setNames(as.list(rep("contr.sum", length(factors))), factors))
  }

  calls <- alist(
    coefficients = coef(summary(fit)),
    predictions = with(predict(fit, new, se.fit = TRUE, rankdeficient = "NA"), cbind(fit, se.fit)),
    type_2 = Anova(fit),
    type_3 = Anova(refit_with_sum_contrasts(), type = 3),
    robust_type_2 = Anova(fit, vcov. = vcovHC(fit)),
    # effectsize takes the number of rows from the table's degrees of freedom.
    effect_sizes = if (sum(Anova(fit)$Df) + 1 == nobs(fit)) cbind(
      effectsize::eta_squared(Anova(fit), ci = NULL)[[2]], effectsize::omega_squared(Anova(fit), ci = NULL)[[2]]
    ),
    hypothesis = linearHypothesis(fit, same, singular.ok = TRUE),
    robust_hypothesis = linearHypothesis(fit, same, vcov. = vcovHC(fit)),
    means = means(),
    means_at = if (!is_nested) emmeans(fit, "x", by = "g", at = list(x = c(3, 6)), level = 0.9),
    robust_means = means(vcov. = vcovHC(fit, "HC1")),
    tukey = pairs(means()),
    holm = pairs(means(), adjust = "holm"),
    bonferroni = pairs(means(), adjust = "bonferroni"),
    contrast = contrast(means(), list(own = c(-1, 0.5, 0.5))),
    slopes = emtrends(fit, "g", var = "x"),
    slope_pairs = if (grepl("g \\* (h \\* )?(x|log)", formula)) pairs(emtrends(fit, "g", var = "x")),
    clustered = lmtest::coeftest(fit, vcovCL(fit, ~firm))[, ],
    newey_west = lmtest::coeftest(fit, NeweyWest(fit, lag = 3, prewhite = FALSE))[, ],
    update = coef(summary(update(fit, . ~ . - x + k:u))),
    drop1 = drop1(fit, test = "F"),
    add1 = add1(fit, ~ . + w + u:z, test = "F"),
    step = coef(summary(step(fit, trace = 0))),
    step_both = coef(summary(step(fit, ~ . + w + g:u + u, k = 1, trace = 0))),
    standardized = if (!grepl("log|offset|factor|cut", formula)) coef(summary(effectsize::standardize(fit))),
    boxcox = if (!grepl("offset", formula)) with(profile_box_cox(fit, seq(-4, 4, 0.002)), {
      stopifnot(abs(x[which.max(y)]) < 4)
      cbind(c(x[which.max(y)], range(x[y > max(y) - qchisq(0.95, 1) / 2])))
    })
  )
  results <- lapply(calls, function(call) tryCatch(suppressMessages(suppressWarnings({
    result <- eval(call)
    stopifnot(!is.null(result))
    text <- capture.output(print(result))
    if (is(result, "emmGrid")) result <- as.data.frame(summarize_grid(result))
    numbers <- as.matrix(Filter(is.numeric, as.data.frame(result)))
    list(rows = I(as.character(rownames(numbers))), numbers = unname(numbers), text = I(text))
  })), error = function(error) NULL))

  emit_data(i, data)
  cat(jsonlite::toJSON(list(
    data = i, formula = formula, weights = weights, coding = coding, by = by, same = same,
    results = Filter(length, results)
  ), digits = 13, na = "null", null = "null", auto_unbox = TRUE), "\n", sep = "")
}

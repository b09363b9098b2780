# A student with R, on the questions of questions_glm.yaml and questions_by_topic.yaml.
# `Rscript advanced_student.R TASKS.json` draws each variant's rows from its seed, and writes R's own
# value of every answer, and the result of rounding each step and reusing answers as written.
suppressMessages(library(jsonlite))

create_sheet <- function(task) {
  sheet <- new.env()
  sheet$exact <- sheet$rounded <- list()
  sheet$round_step <- function(x) signif(x, task$digits)
  sheet$record <- function(id, by_r, by_steps = by_r) {
    decimals <- task$decimals[[id]]
    sheet$exact[[id]] <- unname(by_r)
    sheet$rounded[[id]] <- unname(if (is.null(decimals)) signif(by_steps, task$digits) else round(by_steps, decimals))
  }
  sheet$choose <- function(id, words) sheet$rounded[[id]] <- words
  sheet
}

describe_sign <- function(lower, upper) if (lower > 0) "is positive" else if (upper < 0) "is negative" else "leaves"

answer_glm <- function(task, mine, fit, compact, sheet) {
  record <- sheet$record; r <- sheet$round_step
  about <- summary(fit); row <- coef(about)[task$term, ]; df <- df.residual(fit)
  is_quasi <- startsWith(fit$family$family, "quasi")
  b <- record("slope", row[1]); a <- record("intercept", coef(fit)[1]); se <- record("std_error", row[2])
  record(if (is_quasi) "t" else "z", row[3], b / se)
  pearson <- sum(residuals(fit, type = "pearson")^2)
  dispersion <- record("dispersion", if (is_quasi) about$dispersion else pearson / df, r(pearson) / df)
  record("adjusted_std_error", row[2] * sqrt(pearson / df), se * r(sqrt(dispersion)))
  limits <- confint.default(fit, level = task$level)[task$term, ]
  margin <- r(round(qnorm((1 + task$level) / 2), 3) * se)
  lower <- record("slope_lower", limits[1], b - margin); upper <- record("slope_upper", limits[2], b + margin)
  sheet$choose("conclusion", describe_sign(lower, upper))
  if (!is.null(task$step)) {
    ratio <- if (fit$family$link == "logit") "odds_ratio" else "rate_ratio"
    record(ratio, exp(task$step * row[1]), exp(task$step * b))
    lower <- record(paste0(ratio, "_lower"), exp(task$step * limits[1]), exp(task$step * lower))
    upper <- record(paste0(ratio, "_upper"), exp(task$step * limits[2]), exp(task$step * upper))
    sheet$choose("ratio_conclusion", if (lower > 1) "is above" else if (upper < 1) "is below" else "leaves")
    sheet$choose("interpretation", paste("factor by which the predicted", task$multiplied))
  }
  new <- as.data.frame(task$new_case)
  eta <- predict(fit, new)
  x <- model.matrix(delete.response(terms(fit)), new, xlev = fit$xlevels)[1, task$term]
  eta <- record("linear_predictor", eta, a + r(b * x) + r(eta - coef(fit)[1] - row[1] * x))
  record("prediction", predict(fit, new, type = "response"), fit$family$linkinv(eta))
  test <- anova(compact, fit, test = if (is_quasi) "F" else "Chisq")
  drop <- record("compact_deviance", deviance(compact)) - record("residual_deviance", deviance(fit))
  p <- if (is_quasi) {
    pf(record("f", test$F[2], r(drop / test$Df[2]) / dispersion), test$Df[2], df, lower.tail = FALSE)
  } else {
    pchisq(record("chi_squared", test$Deviance[2], drop), test$Df[2], lower.tail = FALSE)
  }
  p <- record("p", test[2, ncol(test)], p)
  sheet$choose("comparison", if (p < 1 - task$level) "evidence that the larger model predicts better" else "leaves")
}

run_recipe <- function(code, mine) {
  scope <- list2env(list(mine = mine))
  eval(parse(text = code), scope)
  scope
}

answer_topics <- function(task, mine, fit, compact, sheet, variant) {
  record <- sheet$record; r <- sheet$round_step; term <- task$term
  is_asked <- function(id) id %in% task$asked
  X <- model.matrix(fit); y <- model.response(model.frame(fit))
  b <- record("slope", coef(fit)[term]); s <- record("sigma", sigma(fit))
  if (is_asked("output_slope")) {
    about <- summary(fit); lines <- capture.output(print(about))
    read_number <- function(start, index) as.numeric(sub(",", "", scan(text = lines[startsWith(lines, start)], what = "", quiet = TRUE)[index]))
    record("output_slope", coef(fit)[term])
    estimate <- sheet$rounded$output_slope <- read_number(paste0(term, " "), 2)
    limits <- confint(fit)[term, ]
    margin <- record("output_margin", diff(limits) / 2, round(qt(0.975, df.residual(fit)), 3) * read_number(paste0(term, " "), 3))
    record("output_lower", limits[1], estimate - margin)
    record("output_variance", sigma(fit)^2, read_number("Residual standard error", 4)^2)
    record("output_unexplained", 1 - about$r.squared, 1 - read_number("Multiple R-squared", 3))
    sheet$choose("output_p_meaning", "this far from zero, if the population's coefficient is zero")
  }
  if (is_asked("residual_pattern")) {
    # Tests, which share no statistic or threshold with olslab's description of the plot.
    pattern <- if (lmtest::resettest(fit, power = 2)$p.value < 1e-4) "follow a curve"
      else if (max(abs(rstudent(fit))) > 2 * sort(abs(rstudent(fit)), TRUE)[2]) "One residual"
      else if (cor.test(fitted(fit), abs(resid(fit)))$p.value < 0.015) "funnel" else "as the model assumes"
    sheet$choose("residual_pattern", pattern)
  }
  if (is_asked("xtx_entry")) {
    sheet$choose("xtx_size", "coefficient, and one column for each coefficient")
    record("xtx_entry", crossprod(X)[term, term], sum(r(X[, term]^2)))
    record("xty_entry", crossprod(X, y)[term, ], sum(r(X[, term] * y)))
    entry <- record("inverse_entry", summary(fit)$cov.unscaled[term, term])
    record("slope_variance", vcov(fit)[term, term], r(s^2) * entry)
  }
  if (is_asked("max_cook")) {
    record("max_leverage", max(hatvalues(fit))); record("max_rstudent", max(abs(rstudent(fit))))
    record("max_cook", max(cooks.distance(fit)))
  }
  if (is_asked("slope_shift")) {
    kept <- mine[rownames(mine) != names(which.max(cooks.distance(fit))), ]
    refitted <- coef(update(fit, data = kept))[term]
    record("slope_shift", refitted - coef(fit)[term], record("slope_without_row", refitted) - b)
  }
  if (is_asked("vif")) {
    explained <- summary(lm(X[, term] ~ X[, colnames(X) != term]))$r.squared
    by_car <- as.matrix(car::vif(fit))[term, 1]
    vif <- record("vif", by_car, 1 / r(1 - record("auxiliary_r_squared", explained)))
    record("std_error_inflation", sqrt(by_car), sqrt(vif))
    sheet$choose("vif_meaning", "predicted closely")
  }
  if (is_asked("press")) {
    errors <- rstandard(fit, type = "predictive")
    press <- record("press", sum(errors^2), sum(r(r(r(resid(fit)) / (1 - r(hatvalues(fit))))^2)))
    record("loo_rmse", sqrt(mean(errors^2)), sqrt(r(press / nobs(fit))))
  }
  if (is_asked("bootstrap_se")) {
    # The worksheet's code takes a second, so most variants solve the same resamples directly.
    draws <- if (variant == 1 || !task$is_plain) run_recipe(task$recipes$bootstrap, mine)$draws else {
      set.seed(1); index <- match(term, colnames(X)); X <- unname(X); y <- unname(y)
      resamples <- matrix(sample(nrow(X), 999 * nrow(X), replace = TRUE), nrow(X))
      apply(resamples, 2, function(rows) .lm.fit(X[rows, , drop = FALSE], y[rows])$coefficients[index])
    }
    record("bootstrap_se", sd(draws))
    lower <- record("bootstrap_lower", quantile(draws, 0.025)); upper <- record("bootstrap_upper", quantile(draws, 0.975))
    sheet$choose("bootstrap_conclusion", describe_sign(lower, upper))
  }
  if (is_asked("cv_rmse")) {
    compute_rmse <- function(code) sqrt(mean(run_recipe(code, mine)$errors^2))
    code <- task$recipes$cross_validation
    larger <- compute_rmse(code)
    smaller <- compute_rmse(sub("set.seed", sprintf("fit <- lm(%s, mine)\nset.seed", deparse(formula(compact))), code))
    record("cv_rmse", larger); record("compact_cv_rmse", smaller)
    sheet$choose("cv_choice", paste(if (larger < smaller) "larger" else "compact", "model, because it has the smaller error on the held"))
  }
}

for (task in read_json(commandArgs(TRUE)[1])) {
  population <- if (!is.null(task$data)) read.csv(task$data, stringsAsFactors = TRUE)
  sheets <- lapply(seq_along(task$seeds), function(variant) {
    set.seed(task$seeds[[variant]]); n <- task$n
    if (is.null(population)) {
      for (name in names(task$simulate)) assign(name, eval(parse(text = task$simulate[[name]])))
      mine <- as.data.frame(mget(unlist(task$columns), inherits = TRUE))
    } else {
      mine <- population[sample(nrow(population), n), unlist(task$columns), drop = FALSE]
    }
    fit <- eval(parse(text = task$fit))
    compact <- update(fit, as.formula(task$compact), data = mine[rownames(model.frame(fit)), , drop = FALSE])
    sheet <- create_sheet(task)
    if (inherits(fit, "glm")) answer_glm(task, mine, fit, compact, sheet) else answer_topics(task, mine, fit, compact, sheet, variant)
    sheet
  })
  for (way in c("exact", "rounded")) {
    ids <- intersect(unlist(task$asked), names(sheets[[1]][[way]]))
    columns <- sapply(ids, function(id) sapply(sheets, function(sheet) sheet[[way]][[id]]), simplify = FALSE)
    write.csv(c(list(variant = seq_along(sheets)), columns), file.path(task$directory, paste0(way, ".csv")), row.names = FALSE)
  }
}

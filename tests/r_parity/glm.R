# Random GLMs of every family and link, with R's results, for glm_comparison.py.
# Usage: Rscript glm.R SEED COUNT [ROWS]. `Rscript glm.R 1 30 24` remakes glm.jsonl.

source("describe.R")

# Whether further iterations keep moving the linear predictor, as they do only under separation.
is_divergent <- function(fit) {
  continued <- attempt(glm.fit(
    model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE], fit$y, fit$prior.weights,
    etastart = fit$linear.predictors, offset = fit$offset, family = fit$family,
    control = list(epsilon = 1e-300, maxit = 30)
  ))
  max(0, abs(continued$linear.predictors - fit$linear.predictors)[fit$prior.weights > 0]) > 0.4
}

describe_glm <- function(case, data) {
  family <- call(case$family)
  family$link <- case$link
  given <- lapply(Filter(Negate(is.null), case[c("weights", "subset")]), str2lang)
  fit_call <- as.call(c(
    quote(glm), str2lang(case$formula), family = if (is.null(case$link)) family[[1]] else family,
    data = quote(data), given
  ))
  if (!is.null(case$sum_coded)) fit_call$contrasts <- str2lang("list(g = 'contr.sum')")
  assign("data", data, globalenv()) # where step() and update() evaluate the call
  fit <- attempt(eval(fit_call, globalenv()))
  if (is.null(fit) || !fit$converged || fit$boundary) return(c(case, failed = TRUE))
  if (is_divergent(fit)) return(c(case, list(separated = TRUE, coef = numbers(coef(fit)))))

  test <- if (case$family %in% c("binomial", "poisson")) "Chisq" else "F"
  small <- attempt(update(fit, case$reduction))
  robust <- attempt(sandwich::vcovHC(fit, "HC1"))
  is_regular <- !anyNA(coef(fit)) && all(fit$prior.weights > 0)
  equation <- paste(tail(names(coef(fit)), 1), "= 0.1")
  # Each entry is named after its counterpart in glm_comparison.py.
  tables <- list(
    anova = attempt(anova(fit)),
    anova_chisq = attempt(anova(fit, test = "Chisq")),
    anova_f = attempt(anova(fit, test = "F")),
    type2 = attempt(car::Anova(fit)),
    type2_f = attempt(car::Anova(fit, test.statistic = "F")),
    type3 = if (!is.null(case$sum_coded) && is_regular) attempt(car::Anova(fit, type = 3)),
    type3_f = if (!is.null(case$sum_coded) && is_regular) attempt(car::Anova(fit, type = 3, test.statistic = "F")),
    type2_robust = if (is_regular) attempt(car::Anova(fit, test.statistic = "Wald", vcov. = robust)),
    nested = attempt(anova(small, fit)),
    wald = if (is_regular) attempt(waldtest(small, fit, vcov = robust)),
    wald_chisq = if (is_regular) attempt(waldtest(small, fit, vcov = robust, test = "Chisq")),
    hypothesis = if (is_regular) attempt(car::linearHypothesis(fit, equation)),
    drop1 = attempt(drop1(fit, test = test)),
    drop1_chisq = attempt(drop1(fit, test = "Chisq", k = 3)),
    add1 = attempt(add1(fit, ~ . + extra, test = test))
  )
  tables <- Filter(Negate(is.null), tables)
  predict_rows <- function(type) lapply(predict(fit, type = type, se.fit = TRUE)[1:2], head, 3)
  values <- list(
    tidy = coef(summary(fit)),
    glance = c(fit[c("null.deviance", "df.null", "deviance", "df.residual", "iter")], summary(fit)$dispersion),
    likelihood = c(logLik(fit), AIC(fit), BIC(fit)),
    confint = attempt(confint(fit)),
    confint_normal = confint.default(fit, level = 0.9),
    residuals = lapply(c("deviance", "pearson", "working", "response"), function(type) head(residuals(fit, type))),
    influence = lapply(list(hatvalues, rstandard, rstudent, cooks.distance, dffits, covratio), function(f) head(f(fit))),
    dfbetas = head(dfbetas(fit), 2),
    predict_link = predict_rows("link"),
    predict_response = predict_rows("response"),
    robust = if (is_regular) unclass(coeftest(fit, robust)),
    step = attempt(deviance(step(fit, ~ . + extra, trace = 0)))
  )
  printouts <- c(list(print = fit, summary = summary(fit)), tables)
  if (is.infinite(fit$aic)) { # R counts rows of weight 0 in a gaussian likelihood
    printouts[c("print", "summary", "drop1", "drop1_chisq", "add1")] <- NULL
    values[c("likelihood", "step")] <- NULL
  }
  c(case, list(
    equation = equation,
    values = lapply(Filter(Negate(is.null), values), numbers),
    p_values = lapply(tables, function(table) numbers(table[[ncol(table)]])),
    text = lapply(printouts, function(x) capture.output(print(x)))
  ))
}

links <- list(
  binomial = c("logit", "probit", "cloglog", "cauchit", "log", "identity"),
  quasibinomial = c("logit", "probit", "cloglog", "cauchit", "log", "identity"),
  poisson = c("log", "identity", "sqrt"), quasipoisson = c("log", "identity", "sqrt"),
  gaussian = c("identity", "log", "inverse", "sqrt"), Gamma = c("inverse", "log", "identity", "sqrt"),
  inverse.gaussian = c("1/mu^2", "inverse", "log", "identity")
)
combinations <- data.frame(family = rep(names(links), lengths(links)), link = unlist(links))

generate_data <- function(n) {
  data <- data.frame(
    x = round(runif(n, -1, 1), 2), year = sample(1990:2020, n, TRUE), extra = round(rnorm(n), 2),
    g = sample(rep_len(c("a", "B", "é"), n)), exposure = round(runif(n, 1, 1.2), 2),
    trials = sample(8:30, n, TRUE), w = sample(1:4, n, TRUE)
  )
  effect <- 0.25 * data$x + 0.2 * (data$g == "B")
  data$successes <- rbinom(n, data$trials, plogis(effect - 0.3))
  data$binary <- rbinom(n, 1, plogis(2 * effect - 0.3))
  data$answer <- c("no", "Yes")[data$binary + 1]
  data$count <- rpois(n, 9 * exp(effect))
  data$amount <- round(rgamma(n, 30, 10 / exp(effect)), 3)
  if (runif(1) < 0.3) data$x[sample(n, 2)] <- NA
  data
}

generate_case <- function(index) {
  pick <- function(...) sample(list(...), 1)[[1]]
  case <- as.list(combinations[(index - 1) %% nrow(combinations) + 1, ])
  response <- if (grepl("poisson", case$family)) "count" else "amount"
  case$weights <- pick(NULL, NULL, "w", "w - 1")
  if (grepl("binomial", case$family)) {
    grouped <- list("cbind(successes, trials - successes)", "successes / trials")
    binary <- list("binary", "binary == 1", "factor(answer)")
    response <- do.call(pick, c(grouped, if (!case$link %in% c("log", "identity")) binary))
    if (response == "successes / trials") case$weights <- "trials"
  }
  terms <- pick("g", "g", "g + year", "g + x:g", "g + I(2 * x)", "g + I(x^2)", "0 + g", "cut(year, 3) + g")
  if (case$link %in% c("log", "logit") && runif(1) < 0.5) terms <- paste(terms, "+ offset(log(exposure))")
  if (case$link == links[[case$family]][1] && runif(1) < 0.5) case$link <- NULL
  case$subset <- pick(NULL, NULL, "year > 1992")
  case$sum_coded <- if (!grepl("cut", terms)) pick(NULL, TRUE)
  c(case, formula = paste(response, "~ x +", terms), reduction = ". ~ . - g - x:g")
}

if (sys.nframe() == 0) {
  arguments <- as.integer(commandArgs(trailingOnly = TRUE))
  set.seed(arguments[1])
  for (index in seq_len(arguments[2])) {
    data <- generate_data(if (is.na(arguments[3])) sample(c(20, 60, 200), 1) else arguments[3])
    emit_data(paste0("data", index), data)
    emit(describe_glm(c(generate_case(index), data = paste0("data", index)), data))
  }
}

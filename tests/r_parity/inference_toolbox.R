# Random linear and generalized linear models, with R's results for resampling, contrasts,
# marginal effects and robust errors. Usage: Rscript inference_toolbox.R SEED COUNT.
# `Rscript inference_toolbox.R 5 9 > inference_toolbox.jsonl` remakes the record.

source("describe.R")
suppressMessages({library(emmeans); library(sandwich); library(splines)})
arguments <- as.integer(commandArgs(trailingOnly = TRUE))
pick <- function(values) values[[sample(length(values), 1)]]

generate_data <- function(n) {
  draw <- function(levels) factor(sample(levels, n, TRUE, runif(length(levels), 0.6, 1)), levels)
  data <- data.frame(
    x = round(runif(n, 1, 9), 2), z = round(rnorm(n), 2), b = rbinom(n, 1, 0.4),
    g = draw(c("b", "a", "d", "c")), h = draw(c("low", "high")), w = sample(1:3, n, TRUE),
    firm = sample(letters[1:9], n, TRUE), year = sample(6, n, TRUE), trials = sample(4:9, n, TRUE)
  )
  eta <- data$x / 12 + (data$g == "a") / 3 + data$z / 8 - 0.5
  transform(
    data, y = round(rgamma(n, 12, 4 / exp(eta)), 3), count = rpois(n, 8 * exp(eta)),
    successes = rbinom(n, trials, plogis(eta)), outcome = rbinom(n, 1, plogis(eta))
  )
}

# The response, family and link. Model i has entry i, in a cycle whose start depends on the seed.
binomial_response <- "cbind(successes, trials - successes)"
kinds <- list(
  "y", c("outcome", "binomial", "logit"), "log(y)", c("count", "poisson", "log"), "sqrt(y)",
  c(binomial_response, "binomial", "probit"), c("y", "Gamma", "inverse"),
  c("count", "quasipoisson", "log"), c("y", "gaussian", "log"), "scale(y)", c("y", "Gamma", "log"),
  c(binomial_response, "quasibinomial", "logit"), c("count", "poisson", "sqrt"), "log(y + 1)",
  c(binomial_response, "binomial", "cloglog"), c("count", "poisson", "identity"),
  c("y", "gaussian", "identity"), c(binomial_response, "binomial", "cauchit"), "log10(y)",
  c("y", "inverse.gaussian", "log"), c("sqrt(y)", "Gamma", "log")
)
predictors <- c(
  "g + x + h", "g * x + h + z", "g + h + log(x) + b", "g + h * x + factor(year)",
  "g + h + poly(x, 2)", "g + h + ns(x, 2) + scale(z)", "0 + g + h + x", "g + h * b + x + offset(z / 50)"
)

# The average of a difference of predictions, with its delta-method error.
compute_average_effect <- function(fit, data, before, after, step) {
  link <- family(fit)
  evaluate_side <- function(cases) {
    terms <- delete.response(terms(fit))
    x <- model.matrix(terms, model.frame(terms, cases, xlev = fit$xlevels))
    eta <- predict(fit, cases)
    colMeans(cbind(link$linkinv(eta), link$mu.eta(eta) * x))
  }
  change <- (evaluate_side(modifyList(data, after)) - evaluate_side(modifyList(data, before))) / step
  c(change[1], sqrt(change[-1] %*% vcov(fit) %*% change[-1]))
}

permute_residuals <- function(fit, term, seed) {
  null <- update(fit, as.formula(paste(". ~ . -", term)))
  root <- sqrt(if (is.null(weights(fit))) 1 else weights(fit))
  set.seed(seed)
  draws <- replicate(19, {
    p <- cbind(data, permuted = c(fitted(null)) + sample(root * resid(null)) / root)
    anova(update(null, permuted ~ ., data = p), update(fit, permuted ~ ., data = p))$F[2]
  })
  cbind(c(anova(null, fit)$F[2], draws))
}

for (i in seq_len(arguments[2])) {
  seed <- 1000 * arguments[1] + i
  set.seed(seed)
  kind <- kinds[[(i + arguments[1] - 6) %% length(kinds) + 1]]
  is_glm <- length(kind) > 1
  data <- generate_data(if (kind[1] == "outcome") 200 else pick(c(90, 120)))
  formula <- paste(kind[1], "~", pick(predictors))
  weights <- pick(list(NULL, "w"))
  call <- bquote(lm(.(as.formula(formula)), data = data, weights = .(if (length(weights)) quote(w))))
  if (is_glm) {
    call[[1]] <- quote(glm)
    call$family <- call(kind[2], kind[3])
  }
  fit <- eval(call)
  link_means <- suppressMessages(emmeans(fit, "g", type = "link"))
  means <- suppressMessages(emmeans(fit, "g", type = "response"))
  robust <- function(covariance) coeftest(fit, covariance)[, ]

  calls <- alist(
    link_means = link_means,
    response_means = means,
    proportional = emmeans(fit, "g", weights = "proportional", type = "link"),
    proportional_at = emmeans(fit, "h", weights = "proportional", at = list(g = c("a", "d"), x = c(2, 5)), type = "link"),
    robust_means = emmeans(fit, "g", by = "h", vcov. = vcovHC(fit, "HC4"), type = "response"),
    # With both a link and sqrt(y), emtrends() inverts neither but prints a note about the scale.
    slopes = if (!is_glm || kind[1] != "sqrt(y)") emtrends(fit, "h", var = "x", weights = "proportional"),
    pairs = pairs(means),
    scheffe = pairs(link_means, adjust = "scheffe"),
    sidak = contrast(link_means, "revpairwise", adjust = "sidak"),
    dunnettx = contrast(link_means, "trt.vs.ctrl", ref = 2),
    dunnett = contrast(means, "trt.vs.ctrlk", adjust = "mvt"),
    consec = contrast(link_means, "consec"),
    poly = contrast(link_means, "poly"),
    eff = contrast(means, "eff"),
    del_eff = contrast(link_means, "del.eff", adjust = "holm"),
    marginal_effects = rbind(
      compute_average_effect(fit, data, list(x = data$x - 1e-5), list(x = data$x + 1e-5), 2e-5),
      t(sapply(c("a", "d", "c"), function(g) compute_average_effect(fit, data, list(g = "b"), list(g = g), 1)))
    ),
    hc1 = robust(vcovHC(fit, "HC1")),
    hc3 = robust(vcovHC(fit, "HC3")),
    hc4 = robust(vcovHC(fit, "HC4")),
    clustered = robust(vcovCL(fit, ~firm)),
    two_way = cbind(diag(vcovCL(fit, ~ firm + year))),
    newey_west = robust(NeweyWest(fit, lag = 3, prewhite = FALSE)),
    bootstrap = {
      set.seed(seed)
      draws <- replicate(20, coef(update(fit, data = data[sample(nrow(data), replace = TRUE), ])))
      stopifnot(is.matrix(draws), !anyNA(draws))
      cbind(apply(draws, 1, sd), t(apply(draws, 1, quantile, c(0.05, 0.95))))
    },
    cross_validation = {
      set.seed(seed)
      fold <- sample(rep(1:4, length.out = nrow(data)))
      p <- numeric(nrow(data))
      for (k in 1:4) p[fold == k] <- predict(update(fit, data = data[fold != k, ]), data[fold == k, ], type = "response")
      y <- if (is_glm) fit$y else c(model.response(model.frame(fit)))
      w <- if (is.null(weights(fit))) 1 else weights(fit)
      log_loss <- if (grepl("binomial", kind[2])) -weighted.mean(y * log(p) + (1 - y) * log(1 - p), w)
      cbind(c(sqrt(mean((y - p)^2)), mean(abs(y - p)), mean(family(fit)$dev.resids(y, p, w)), log_loss))
    },
    permutation = if (!is_glm) permute_residuals(fit, if (grepl("g \\* x", formula)) "g:x" else "g", seed)
  )
  results <- lapply(calls, function(call) attempt({
    result <- eval(call)
    stopifnot(!is.null(result))
    if (!is(result, "emmGrid")) {
      list(numbers = unname(result))
    } else {
      table <- as.data.frame(summary(result, infer = TRUE))
      table$null <- NULL
      list(numbers = unname(as.matrix(table[ncol(table) - 6:0])), text = capture.output(print(result)))
    }
  }))

  emit_data(i, data)
  cat(jsonlite::toJSON(list(
    data = i, seed = seed, formula = formula, weights = weights, family = if (is_glm) kind[2],
    link = if (is_glm) kind[3], results = Filter(length, results)
  ), digits = I(11), na = "string", null = "null", auto_unbox = TRUE), "\n", sep = "")
}

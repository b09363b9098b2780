# Everything that R says about one model, as a line of JSON for comparison.py.

suppressPackageStartupMessages(library(lmtest))
options(useFancyQuotes = FALSE, warn = -1)
stopifnot("run under LC_ALL=en_US.UTF-8" = identical(sort(c("B", "a", "é")), c("a", "B", "é")))

emit <- function(x, digits = 13) {
  writeLines(jsonlite::toJSON(x, digits = I(digits), na = "null", null = "null"), useBytes = TRUE)
}

emit_data <- function(name, data) {
  columns <- lapply(data, function(column) list(
    class = setdiff(class(column), "AsIs")[1], levels = levels(column), values = column
  ))
  emit(list(table = name, rows = rownames(data), columns = columns), digits = 17)
}

attempt <- function(value) tryCatch(suppressMessages(value), error = function(error) NULL)
numbers <- function(...) as.numeric(unlist(list(...)))

fit_model <- function(case, data) {
  given <- lapply(Filter(Negate(is.null), case[c("subset", "weights")]), str2lang)
  eval(as.call(c(quote(lm), str2lang(case$formula), data = quote(data), given)))
}

# Summaries that list a residual of 1e-17, or attributes of scale(y), or the miscounts of y ~ 0.
prints_noise <- function(fit) {
  listed <- fit$df.residual %in% 1:5
  e <- abs(weighted.residuals(fit))
  listed && (min(e) < 1e-9 * max(e) || is.matrix(fit$model[[1]])) || fit$rank == 0 && length(c(fit$na.action, fit$weights))
}

printed <- function(case, data) {
  fit <- fit_model(case, data)
  text <- list(print = fit, summary = summary(fit), anova = attempt(anova(fit)))
  if (prints_noise(fit)) text$summary <- NULL
  if (!is.null(case$smaller)) {
    smaller <- modifyList(case, list(formula = case$smaller))
    smaller <- attempt(fit_model(smaller, data))
    comparable <- identical(rownames(smaller$model), rownames(fit$model)) && smaller$rank != fit$rank
    if (comparable) text$nested <- anova(smaller, fit)
  }
  lapply(Filter(Negate(is.null), text), function(x) capture.output(print(x)))
}

# A line that changes when the response moves in its 12th digit shows a tie or rounding noise.
settled_text <- function(case, data) {
  text <- printed(case, data)
  response <- all.vars(str2lang(case$formula))[1]
  if (!is.numeric(data[[response]])) return(text)
  for (sign in c(-1, 1)) {
    moved <- data
    moved[[response]] <- data[[response]] * (1 + sign * 1e-12 * sin(seq_len(nrow(data))^2))
    text <- Map(function(a, b) if (length(a) == length(b)) ifelse(a == b, a, NA), text, printed(case, moved))
  }
  text
}

# lmtest, car and sandwich differ on weights, zero weights and offsets, so they get the equivalent
# plain regression: counted rows only, the offset taken off, and each row scaled by its root weight.
assumptions <- function(fit, w) {
  counted <- w > 0
  root <- sqrt(w[counted])
  x <- model.matrix(fit)[counted, !is.na(coef(fit)), drop = FALSE]
  offset <- if (is.null(fit$offset)) 0 else fit$offset[counted]
  y <- root * (model.response(fit$model)[counted] - offset)
  wx <- root * x
  fitted <- fitted(fit)[counted]
  plain <- do.call(lm, list(y ~ 0 + wx, data = data.frame(y, wx = I(wx), fitted, row.names = NULL)))
  varies <- function(v) diff(range(v)) > 1e-9 * max(abs(y / root))
  z <- fitted - offset
  z <- if (attr(fit$terms, "intercept")) z - mean(z) else z
  curved <- anova(plain, lm(y ~ 0 + wx + I(root * z^2) + I(root * z^3)))[2, ]
  spread <- cbind(1, x)
  spread <- spread[, !is.na(lm.fit(spread, y)$coefficients), drop = FALSE]
  test <- function(result) numbers(result[c("statistic", "parameter", "p.value")])
  list(
    shapiro_wilk = test(shapiro.test(residuals(plain))),
    breusch_pagan = attempt(test(bptest(plain, ~ 0 + spread, data = list(spread = spread)))),
    breusch_pagan_fitted = if (varies(fitted)) numbers(car::ncvTest(plain, ~fitted)[c("ChiSquare", "Df", "p")]),
    durbin_watson = test(dwtest(plain, order.by = c(2, 1, seq_along(y)[-(1:2)]), iterations = 40)),
    # lmtest's exact p-value loses digits past 50 rows, and errs if every column sums to zero.
    durbin_watson_sound = length(y) >= 100 || length(y) <= 50 && max(abs(colSums(qr.Q(plain$qr)))) > 1e-4,
    reset = if (varies(z) && curved$Df > 0) numbers(curved[c("F", "Df", "Res.Df", "Pr(>F)")]),
    outlier_test = attempt(numbers(car::outlierTest(plain, cutoff = Inf, n.max = 1)[1:3])),
    variance_inflation = attempt(as.numeric(as.matrix(car::vif(fit))[, 1])),
    # sandwich takes a residual for zero if its product with x is below 2e-16, whatever the units,
    # and loses twice as many digits to collinear columns as lm() does.
    robust = if (max(hatvalues(plain)) < 1 - 1e-6 && max(abs(wx * residuals(plain))) > 1e-8 &&
                 kappa(scale(wx, center = FALSE), exact = TRUE) < 1e4) {
      sapply(paste0("HC", 0:3), simplify = FALSE, function(type) {
        covariance <- sandwich::vcovHC(plain, type = type)
        numbers(diag(covariance), covariance[1, ])
      })
    }
  )
}

results <- function(case, data) {
  fit <- fit_model(case, data)
  w <- if (is.null(weights(fit))) rep(1, nrow(fit$model)) else weights(fit)
  summary <- summary(fit)
  kept <- seq_len(fit$rank)
  # A few rows stand for all, to keep the record small.
  some <- unique(round(seq(1, sum(w > 0), length.out = 6)))
  rows <- rownames(fit$model)[w > 0][some]
  found <- list(
    names = as.character(names(coef(fit))), coef = numbers(coef(fit)), rows = rows,
    residuals = numbers(residuals(fit)[rows]), fitted = numbers(fitted(fit)[rows]),
    df_residual = fit$df.residual, text = settled_text(case, data)
  )
  if (fit$rank == 0) return(found)
  found$qr <- numbers(diag(qr.R(fit$qr))[kept], qr.R(fit$qr)[1, kept])
  # After a pivot of zero, the signs of the later rows are decided by rounding.
  found$signed_rows <- min(fit$rank, setdiff(which(abs(fit$qr$qraux[kept] - 1) < 1e-9), 1) - 1)
  found$effects <- numbers(fit$effects[kept])
  found$condition <- kappa(scale(qr.R(fit$qr)[kept, kept, drop = FALSE], center = FALSE), exact = TRUE)
  if (fit$df.residual == 0) return(found)

  # On all the rows, so that a mean() in the formula is the one that was fitted.
  predicted <- function(...) attempt(numbers(predict(fit, data, weights = 1, ...)[rows, ]))
  c(found, list(
    tests = numbers(summary$coefficients[, 2:3]), p_values = numbers(summary$coefficients[, 4]),
    glance = numbers(summary[c("r.squared", "adj.r.squared", "sigma")], logLik(fit), AIC(fit), BIC(fit), nobs(fit)),
    confint = numbers(confint(fit, level = 0.9)), confint_normal = numbers(confint.default(fit)),
    vcov = numbers(vcov(fit, complete = FALSE)[1, ]),
    confidence = predicted(interval = "confidence", level = 0.99), prediction = predicted(interval = "prediction"),
    influence = if (fit$df.residual > 1) attempt(lapply(
      list(hat = hatvalues, rstandard = rstandard, rstudent = rstudent, cooks_distance = cooks.distance,
           dffits = dffits, covratio = covratio),
      function(measure) numbers(measure(fit)[some])
    )),
    dfbetas = if (fit$df.residual > 1) numbers(dfbetas(fit)[some[1:2], ]),
    assumptions = if (fit$df.residual > 4) assumptions(fit, w)
  ))
}

emit_case <- function(table, data, formula, weights = NULL, subset = NULL, smaller = NULL) {
  case <- list(formula = formula, weights = weights, subset = subset, smaller = smaller)
  refusal <- tryCatch({ fit_model(case, data); NULL }, error = conditionMessage)
  emit(c(list(data = table), case, if (is.null(refusal)) results(case, data) else list(error = refusal)))
}

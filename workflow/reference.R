# Runs the analysis.R in the current directory, and saves R's results for the parity report:
#   Rscript reference.R OUTPUT_DIRECTORY
# OUTPUT_DIRECTORY gets each table as names in NAME.txt and full-precision numbers in NAME.bin.

output_directory <- commandArgs(trailingOnly = TRUE)[1]
invisible(capture.output(source("analysis.R")))

save_table <- function(name, values) {
  values <- as.matrix(values)
  labels <- gsub("[\r\n]", " ", enc2utf8(c(ncol(values), colnames(values), rownames(values))))
  writeLines(labels, file.path(output_directory, paste0(name, ".txt")), useBytes = TRUE)
  writeBin(as.double(values), file.path(output_directory, paste0(name, ".bin")), endian = "little")
}

fit_summary <- summary(fit)
tests <- matrix(NA, length(coef(fit)), 4, dimnames = list(names(coef(fit)), NULL))
tests[!is.na(coef(fit)), ] <- coef(fit_summary)
colnames(tests) <- c("estimate", "std_error", "statistic", "p_value")
save_table("coefficients", tests)
save_table("diagnostics", as.matrix(measures, rownames.force = TRUE))

if (inherits(fit, "glm")) {
  limits <- cbind(limits, get0("quasi_limits"))
  columns <- c("lower", "upper", "quasi_lower", "quasi_upper")
  dimnames(limits) <- list(names(coef(fit)), columns[seq_len(ncol(limits))])
  save_table("confint", limits)

  save_table("model", rbind(model = c(
    nobs = nobs(fit), df_residual = fit$df.residual, deviance = deviance(fit),
    null_deviance = fit$null.deviance, compact_deviance = deviance(compact), aic = AIC(fit),
    dispersion = fit_summary$dispersion, pearson = sum(residuals(fit, type = "pearson")^2)
  )))
  save_table("fitted", cbind(
    link = fit$linear.predictors, fitted = fitted(fit), residual = residuals(fit)
  ))
  if (exists("prediction")) {
    rownames(prediction) <- seq_len(nrow(prediction))
    save_table("predictions", prediction)
  }
} else {
  limits <- cbind(confint(fit, level = level), confint.default(fit, level = level))
  colnames(limits) <- c("t_lower", "t_upper", "normal_lower", "normal_upper")
  save_table("confint", limits)

  save_table("model", rbind(model = c(
    nobs = nobs(fit), df_residual = fit$df.residual, sigma = fit_summary$sigma,
    r_squared = fit_summary$r.squared, adj_r_squared = fit_summary$adj.r.squared,
    log_lik = logLik(fit), aic = AIC(fit), bic = BIC(fit),
    sse_c = deviance(compact), sse_a = deviance(fit), f = max(0, anova(compact, fit)$F[2], na.rm = TRUE)
  )))
  save_table("fitted", cbind(fitted = fitted(fit), residual = residuals(fit)))

  if (exists("prediction")) {
    intervals <- cbind(confidence, prediction[, -1, drop = FALSE])
    dimnames(intervals) <- list(
      seq_len(nrow(intervals)),
      c("fit", "confidence_lwr", "confidence_upr", "prediction_lwr", "prediction_upr")
    )
    save_table("predictions", intervals)
  }
}

# Each of the lesson's other results as a table of numbers, or the reason why there is none.
extract_numbers <- function(x) {
  if (inherits(x, "chisqTest")) return(cbind(statistic = x$ChiSquare))
  if (inherits(x, "htest")) return(cbind(statistic = x$statistic))
  if (is.data.frame(x) || is.matrix(x)) return(as.matrix(x)[, , drop = FALSE])
  if (is.numeric(x)) return(cbind(value = x))
  # emmeans takes weights this many digits below the largest for zero, which spoils its errors.
  options(digits = 22)
  table <- as.data.frame(summary(x, infer = TRUE))
  table <- as.matrix(table[ncol(table) - 6:0])
  colnames(table) <- c("estimate", "std_error", "df", "lower", "upper", "statistic", "p_value")
  table
}
for (index in seq_along(get0("shown"))) {
  if (is.character(shown[[index]])) {
    writeLines(shown[[index]], file.path(output_directory, paste0("shown_", index, ".skipped")))
  } else {
    table <- extract_numbers(shown[[index]])
    rownames(table) <- seq_len(nrow(table))
    save_table(paste0("shown_", index), table)
  }
}
writeLines(R.version.string, file.path(output_directory, "version"))

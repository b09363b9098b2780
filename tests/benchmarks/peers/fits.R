# Usage: Rscript fits.R FORMULA CALLS ROUNDS RESAMPLES TASK...
# Prints the median seconds of one call of each task, on table.parquet.
arguments <- commandArgs(trailingOnly = TRUE)
formula <- as.formula(arguments[1])
call_count <- as.integer(arguments[2])
round_count <- as.integer(arguments[3])
resample_count <- as.integer(arguments[4])
data <- as.data.frame(nanoparquet::read_parquet("table.parquet"))
thread_count <- parallel::detectCores()

run_bootstrap <- function(fit_matrix) {
  x <- model.matrix(formula, data)
  draws <- replicate(resample_count, {
    rows <- sample(nrow(x), replace = TRUE)
    fit_matrix(x[rows, ], data$y[rows])$coefficients
  })
  cbind(apply(draws, 1, sd), t(apply(draws, 1, quantile, c(0.025, 0.975))))
}

run_cross_validation <- function() {
  x <- model.matrix(formula, data)
  rownames(x) <- NULL
  folds <- sample(rep_len(seq_len(resample_count), nrow(x)))
  errors <- unlist(lapply(seq_len(resample_count), function(fold) {
    is_held_out <- folds == fold
    estimates <- lm.fit(x[!is_held_out, ], data$y[!is_held_out])$coefficients
    data$y[is_held_out] - x[is_held_out, ] %*% estimates
  }))
  c(rmse = sqrt(mean(errors^2)), mae = mean(abs(errors)))
}

tasks <- list(
  lm = function() summary(lm(formula, data)),
  glm = function() summary(glm(formula, binomial, data)),
  feols = function() summary(fixest::feols(formula, data, nthreads = thread_count)),
  feglm = function() summary(fixest::feglm(formula, data, binomial, nthreads = thread_count)),
  bootstrap_lm = function() run_bootstrap(lm.fit),
  bootstrap_glm = function() run_bootstrap(function(x, y) glm.fit(x, y, family = binomial())),
  cross_validate = run_cross_validation
)

time_task <- function(run_task) {
  sink(nullfile())
  on.exit(sink())
  print(run_task())
  seconds <- replicate(round_count, {
    system.time(for (i in seq_len(call_count)) print(run_task()))[["elapsed"]]
  })
  median(seconds) / call_count
}

cat(vapply(tasks[arguments[-(1:4)]], time_task, numeric(1)))

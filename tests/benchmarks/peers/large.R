# Usage: Rscript large.R. Fits large.csv, and writes its influence measures and four plots.
data <- data.table::fread("large.csv", nThread = parallel::detectCores())
fit <- lm(y ~ ., data)
print(summary(fit))
shared <- lm.influence(fit, do.coef = FALSE)
measures <- list(
  hat = shared$hat, rstandard = rstandard(fit, shared), rstudent = rstudent(fit, shared),
  cooks_distance = cooks.distance(fit, shared)
)
data.table::fwrite(measures, "influence.csv", nThread = parallel::detectCores())
png("panels.png", 990, 800)
par(mfrow = c(2, 2))
plot(fitted(fit), residuals(fit))
qqnorm(measures$rstandard)
plot(fitted(fit), sqrt(abs(measures$rstandard)))
plot(measures$hat, measures$rstandard)
invisible(dev.off())

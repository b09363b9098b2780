# Remakes drawn.json, R's values for what the figures show. In this folder: Rscript record.R

cars32 <- transform(mtcars, am = factor(am))
bands <- function(fit, new, level) {
  both <- lapply(c("confidence", "prediction"), function(kind) predict(fit, new, interval = kind, level = level))
  list(x = new[[1]], fit = both[[1]][, 1], confidence = t(both[[1]][, 2:3]), prediction = t(both[[2]][, 2:3]))
}
grid <- function(...) seq(min(...), max(...), length.out = 101)

line <- lm(dist ~ speed, cars)
several <- lm(mpg ~ wt * am + hp, cars32)
manual <- data.frame(wt = grid(cars32$wt[cars32$am == 1]), am = "1", hp = median(cars32$hp))
held <- transform(cars32, wt = median(wt), am = factor(0, 0:1))
others <- model.matrix(several)[, -4]
standardized <- rstandard(line)

jsonlite::write_json(digits = 12, path = "drawn.json", list(
  smooth = bands(line, data.frame(speed = grid(cars$speed)), 0.95),
  bands = bands(line, data.frame(speed = grid(cars$speed, 30)), 0.95),
  predictions = predict(line, data.frame(speed = c(10, 20, 30))),
  effect = bands(several, manual, 0.95),
  partial = predict(several, held) + residuals(several),
  added = list(x = lm.fit(others, cars32$hp)$residuals, y = lm.fit(others, cars32$mpg)$residuals),
  several = list(fitted = fitted(several), mpg = cars32$mpg, hp = cars32$hp),
  rows = list(
    position = 1:50, speed = cars$speed, dist = cars$dist, fitted = fitted(line), residual = residuals(line),
    hat = hatvalues(line), rstudent = rstudent(line), rstandard = standardized, cook = cooks.distance(line),
    root = sqrt(abs(standardized)), qq = qqnorm(residuals(line), plot.it = FALSE)$x,
    qq_standardized = qqnorm(standardized, plot.it = FALSE)$x,
    dffits = dffits(line), dfbetas = dfbetas(line)[, 2]
  )
))

# Made-up data with every kind of column that lm() takes, and the awkward names and levels.

made_up <- function(n, missing = 0) {
  draw <- function(values) sample(values, n, replace = TRUE)
  data <- data.frame(
    y = rnorm(n), x = rnorm(n, 5, 2), z = runif(n, 0.5, 9), k = draw(1:5),
    `body mass` = rnorm(n, 70, 9), größe = rnorm(n), nc.score = rexp(n),
    big = rnorm(n) * 10^sample(4:14, 1), tiny = rnorm(n) * 10^-sample(4:14, 1),
    g = draw(c("b", "a", "C")),
    h = draw(sample(c("_z", "10", "9", "A", "a", "é", "f", "None", "x y", "x-y", "Éa", "中文", "ß"), 3)),
    f = factor(draw(c("low", "high")), levels = c("unused", "low", "high")),
    o = ordered(draw(c("S", "M", "L", "XL")), levels = c("S", "M", "L", "XL")),
    flag = draw(c(TRUE, FALSE)), w = runif(n, 0.2, 3), w0 = c(1, draw(0:4)[-1]),
    day = as.Date("2020-01-01") + draw(0:900),
    check.names = FALSE
  )
  data$y <- (data$y + sample(c(0, 0.3, 20), 1) * data$x + (data$g == "a")) * 10^sample(c(0, 0, 0, -9:9), 1)
  for (column in c("y", "z", "g", "flag", "w")) data[runif(n) < missing, column] <- NA
  data
}

# Remakes the recorded results. In this directory: LC_ALL=en_US.UTF-8 Rscript record.R

source("describe.R")
source("made_up.R")
folder <- c(commandArgs(trailingOnly = TRUE), ".")[1]
set.seed(2024)

sink(file.path(folder, "models.jsonl"))
on_table <- function(name, data) {
  emit_data(name, data)
  function(...) emit_case(name, data, ...)
}

model <- on_table("cars", cars)
model("dist ~ speed", smaller = "dist ~ 1")
model("dist ~ 1", smaller = "dist ~ 0")
model("dist ~ 0")
model("dist ~ speed - 1")
model("sqrt(dist) ~ poly(speed, 3)", smaller = "sqrt(dist) ~ speed")
model("dist ~ speed + I(speed^2)", weights = "1/speed", subset = "speed > 7")
model("dist ~ speed", subset = "c(1, 12, 20, 35, 49)")
model("dist ~ speed", subset = "c(1, 50)", smaller = "dist ~ 1")
model("dist ~ cut(speed, 3) + offset(2 * speed)")

model <- on_table("mtcars", mtcars)
model("mpg ~ .", smaller = "mpg ~ wt + hp")
model("mpg ~ . - disp - carb", smaller = "mpg ~ wt")
model("mpg ~ wt * factor(am, labels = c('automatic', 'manual')) + log(hp, 2)", smaller = "mpg ~ wt")
model("mpg ~ (wt + hp + qsec)^2", smaller = "mpg ~ wt + hp + qsec")
model("mpg ~ factor(cyl) * factor(gear)")
model("mpg ~ wt + factor(carb)")
model("mpg ~ ordered(cyl) + scale(wt) + I(hp > 150)")
model("mpg ~ 0 + wt:factor(vs) + factor(am)")
model("mpg ~ wt + hp", subset = "cyl == 6")

model <- on_table("warpbreaks", warpbreaks)
model("breaks ~ wool * tension", smaller = "breaks ~ wool + tension")
model("breaks ~ wool/tension")
model("breaks ~ wool:tension")
model("breaks ~ tension + wool %in% tension - 1")
model("breaks ~ relevel(tension, ref = 'H')", subset = "tension != 'M'")
model("breaks ~ interaction(wool, tension)")

model <- on_table("airquality", airquality[1:4])
model("log(Ozone) ~ Solar.R + Wind * Temp")
model("Wind ~ Temp - Ozone")

model <- on_table("longley", longley)
model("Employed ~ .")

model <- on_table("made_up", made_up(45, missing = 0.05))
model("y ~ x + I(2 * x) + z")
model("y ~ h + f + flag")
model("y ~ o * x", weights = "w")
model("y ~ x + g", weights = "w0", smaller = "y ~ x")
model("y ~ 0 + x + größe", weights = "w")
model("y ~ `body mass` * größe + log(nc.score)")
model("y ~ big + tiny + day")
model("y ~ x + offset(größe)", weights = "w0", subset = "z > 2")
model("y ~ flag:x + flag:g")
model("y ~ poly(x, 2, raw = TRUE):ifelse(größe > 0, 'above the usual size', 'below the usual size')")
model("y ~ poly(x, 2, TRUE)")
model("y ~ poly(z, 2)")
model("y ~ g", subset = "g == 'a'")
model("y ~ x", weights = "-w")

sink()
sink(file.path(folder, "values.jsonl"))
data <- data.frame(
  x = c(0.15, 0.25, 0.35, 2.675, -2.5, 1250, 0, NA), k = c(3, 1, 2, 3, -7, 10, 2, 1),
  g = c("b", "A", "a", NA, "10", "9", "é", "_z"), flag = c(TRUE, FALSE, NA, TRUE, FALSE, NA, TRUE, TRUE),
  price = rep(c(100000L, 250000L), 4), o = ordered(c("S", "L", "M", "S", "L", NA, "M", "S"), c("S", "M", "L"))
)
emit_data("values", data)
for (text in c(
  "round(x)", "round(x, 1)", "round(x, d = 2)", "round(x, -2)", "-k^2", "2^-k^2", "k**2", "-k %% 4", "x %/% 0.1",
  "1e5*k+100000L+1.5L+.50", "!k > 2 & flag", "flag | x > 0", "flag + 1", "k/0", "k %in% -7:2", "x %in% c(0, NA)",
  "g %in% c('a', \"é\")", "g < 'b'", "g == 9", "o >= 'M'", "o == 'L'", "log(k)", "log(base = 3, 9 * abs(k))",
  "pmin(x, k, 1)", "x - mean(x, na.rm = TRUE)", "x - mean(x)", "k/sd(k) + var(k) - median(k)", "sin(pi * k/7)",
  "ifelse(flag, x, NA)", "ifelse(k > 1, g, 'other')", "ifelse(flag, 'yes', 0)", "is.na(g)", "as.numeric(o)",
  "as.integer(x)", "as.numeric(factor(g))", "factor(price)",
  "factor(g)", "factor(x)", "factor(k * 1e5/3)", "factor(k * 1e5)",
  "factor(k, 3:1, c('hi', 'lo', 'lo'))", "factor(flag, labels = 'v')", "as.ordered(k)", "ordered(g, c('b', 'a'))",
  "relevel(factor(k), ref = '10')", "relevel(factor(k), 2)", "interaction(o, flag)", "cut(x, 4)",
  "cut(k, c(1, 2, 3), include.lowest = TRUE)", "cut(k, c(3, 1, 2), right = FALSE, include.lowest = T)",
  "cut(k, c(-Inf, 1.0001, 1.0002, 1e5))", "cut(x, c(0, 1000, 2000), dig.lab = 4)", "cut(k, 2, labels = FALSE)",
  "cut(k, quantile(k, seq(0, 1, 0.5)), c('low', 'high'), ordered_result = TRUE)", "scale(x)", "scale(k, FALSE)",
  "scale(k, 1, 2)", "poly(k, 2)", "poly(x, 2, raw = TRUE)", "g == 'a\\tb\\\\\\\"\\001' | g == '\\u00e9'"
)) {
  value <- eval(str2lang(text), data)
  emit(list(
    expression = text, spelt = deparse(str2lang(text), 500), levels = levels(value), ordered = is.ordered(value),
    value = if (is.factor(value) || is.character(value)) as.character(value) else as.character(as.numeric(value))
  ))
}

for (draw in list(c(6, 6, 7, 0), c(8239, 12, 1, 0), c(65537, 9, -3, 0), c(5, 20, 0, 1), c(2e7, 5, 42, 0), c(2e9, 4, 9, 1))) {
  set.seed(draw[3])
  emit(list(sample = draw, drawn = sample(draw[1], draw[2], replace = draw[4] == 1)))
}

set.seed(1)
for (letters in list(intToUtf8(32:126, TRUE), c("a", "A", "b", "1", " ", "-"), strsplit("aAäÄeéÉoøßszZ中1 _", "")[[1]])) {
  emit(list(sorted = sort(unique(replicate(80, paste(sample(letters, sample(3, 1), TRUE), collapse = ""))))))
}
for (i in 1:60) {
  x <- signif(rnorm(3) * 10^(sample(-12:12, 1) + sample(0:4, 3)), sample(c(1, 2, 8), 1))
  p <- 10^-runif(3, 0, sample(c(1, 5, 25), 1))
  digits <- sample(3:5, 1)
  emit(list(numbers = x, p = p, digits = digits, formatted = format(x, digits = digits),
            formatted_p = format.pval(p, digits = digits)), digits = 17)
}
for (points in list(cars, cars[1:3, ], mtcars[c("cyl", "mpg")], data.frame(rexp(250), rt(250, 2)))) {
  emit(list(x = points[[1]], y = points[[2]], lowess = lowess(points)$y), digits = 17)
}
sink()

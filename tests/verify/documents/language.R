# language.Rout is made by: R --vanilla --quiet < language.R > language.Rout
rmse <- function(fit, data = cars, digits = n - 46) {
  n <- nrow(data)
  if (missing(data)) cat("rows:", n, "\n")
  round(sqrt(mean((data$dist - predict(fit, data))^2)), digits)
}
fit <- lm(dist ~ speed, cars)
rmse(fit)
rmse(dig = 2, fit, cars[1:10, ])
`%+-%` <- function(a, b) c(lower = a - b, upper = a + b)
42.98 %+-% 1.5
average <- function(x, ...) mean(x, ...)
average(airquality$Ozone, na.rm = TRUE)
make_counter <- function() { n <- 0; function(by = 1) { n <<- n + by; n } }
counter <- make_counter()
invisible(counter())
counter(2.5)
(\(x, y = x * 2) x + y)(1.5)
cars$dist |> (\(x) x / 7)() |> max()
fibonacci <- function(n) if (n < 2) n else fibonacci(n - 1) + fibonacci(n - 2)
fibonacci(12)
first_above <- function(x, limit) { for (v in x) if (v > limit) return(v); NA }
first_above(cars$dist, 70)
describe <- function(x, type = c("mean", "median", "middle")) {
  type <- match.arg(type)
  cat(deparse(substitute(x)), type, switch(type, mean = mean(x), middle = , median = median(x)), "\n")
}
describe(cars$dist)
describe(cars$dist, "mid")
for (degree in 1:3) {
  model <- lm(dist ~ poly(speed, degree), cars)
  plot(model)
  if (degree == 2) next
  print(summary(model)$r.squared)
}
for (name in c("wt", "hp")) print(coef(lm(as.formula(paste("mpg ~", name)), mtcars)))
for (i in 1:3) { cat(i); cat(i * 2.5, "") }; cat("\n")
k <- 0
while (TRUE) { k <- k + 1.5; if (k > 7) break }
k
repeat { k <- k / 2; if (k < 1 && k > 0) break }
k
fits <- list()
for (v in c("wt", "qsec")) fits[[v]] <- lm(mtcars$mpg ~ mtcars[[v]])
sapply(fits, AIC)
lapply(fits, function(m) unname(coef(m)))
sapply(c("mpg", "wt"), function(v) c(mean = mean(mtcars[[v]]), sd = sd(mtcars[[v]])))
vapply(cars, function(x) max(x) / 7, numeric(1))
mapply(function(a, b) a / b, c(x = 1, y = 2), c(3, 7))
do.call(rbind, Map(function(a, b) c(a, b / 3), 1:2, 4:5))
Reduce(`+`, 1:5, accumulate = TRUE)
Filter(function(x) x > 90, cars$dist)
apply(as.matrix(cars[2:4, ]), 1, function(row) row["dist"] / row["speed"])
tapply(mtcars$mpg, mtcars$cyl, function(x) sd(x) / sqrt(length(x)))
outer(1:2, 1:3, function(a, b) a / b)
sweep(as.matrix(cars[1:2, ]), 2, c(1.5, 2.5))
m <- matrix(NA, 2, 2)
for (i in 1:2) for (j in 1:2) m[i, j] <- i / (j + 2)
m
totals <- c()
for (v in names(cars)) totals[v] <- sum(cars[[v]])
totals
results <- data.frame(k = numeric(), value = numeric())
for (i in 1:2) results[i, ] <- c(i, i / 3)
results
local({ k <- 100; k / 3 })
set.seed(1)
slopes <- replicate(20, { y <- 2 * cars$speed + rnorm(50); coef(lm(y ~ cars$speed))[[2]] })
mean(slopes)
sum(rexp(500, 2))
sum(rbinom(500, 20, 0.7) * 1:500)
sum(rbinom(2000, c(100, 5000), c(0.4, 0.9)) * 1:2000)
sum(rpois(500, 3.5) * 1:500)
sum(rpois(3000, c(10, 25, 400)) * 1:3000)
sum(rgamma(4000, c(0.4, 1, 5, 20), 2))
sum(rt(200, 4)) + sum(rchisq(200, 3)) + sum(rlnorm(5))
sample(6, 12, TRUE, prob = c(1, 1, 2, 2, 1, 3))
sample(9, 7, prob = c(1, 1, 2, 2, 1, 3, 1, 2, 1))
runif(1)

suppressPackageStartupMessages({library(dplyr); library(class); library(aod)})
labels <- data.frame(cyl = c(8, 4, 5, 8), weight = c(0.5, 0.25, 0.75, 0.125))
engines <- mtcars[, c("mpg", "cyl")]
merge(engines, labels)$mpg
merge(labels, engines)$mpg
merge(engines, labels, all.x = TRUE)$mpg
merge(engines, labels, all = TRUE)$weight
merge(labels, engines, all.y = TRUE)$mpg
set.seed(1); left <- data.frame(k = sample(12, 200, TRUE), a = 1:200); right <- data.frame(k = sample(3:15, 130, TRUE), b = 1:130)
joined <- merge(left, right, all = TRUE); sum(seq_len(nrow(joined)) * joined$a / joined$b, na.rm = TRUE)
joined <- merge(left, right); sum(seq_len(nrow(joined)) * joined$a / joined$b)
tensions <- data.frame(tension = factor(c("L", "M", "H"), c("L", "M", "H")), load = 1:3)
merge(warpbreaks, tensions)$breaks
merge(warpbreaks, tensions[-2, ], all.x = TRUE)$breaks
speed <- 20; column <- "dist"; name <- "double"; speeds <- c(4, 7)
nrow(filter(cars, speed > !!speed))
nrow(filter(cars, !!sym(column) > 50 & speed < !!speed))
sum(filter(cars, speed %in% !!speeds)$dist)
summarise(cars, m = mean(!!sym(column)), s = sum(!!speed - speed - 1))
cars %>% mutate(!!name := (!!as.name(column)) * 2) %>% select(!!name, speed) %>% head(2)
sapply(c(10, 20), function(speed) nrow(filter(cars, speed > !!speed)))
fit <- glm(am ~ wt + hp, binomial, mtcars)
wald.test(Sigma = vcov(fit), b = coef(fit), Terms = 2:3)
wald.test(vcov(fit), coef(fit), L = cbind(0, 1, -1), H0 = -2)
fit <- lm(mpg ~ wt + hp, mtcars)
wald.test(vcov(fit), coef(fit), Terms = 2)
wald.test(vcov(fit), coef(fit), Terms = 3)$result$chi2
printCoefmat(coef(summary(fit)))
printCoefmat(coef(summary(fit)), digits = 3)
s <- summary(fit); s$coefficients[, 2] <- 2 * s$coefficients[, 2]
s
s$coefficients <- cbind(coef(s)[, 1], confint(fit), coef(s)[, 2:4])
s
coef(s)[2, 3]
rows <- seq(1, 32, 2); predictors <- scale(mtcars[, c("wt", "qsec", "hp")])
table(knn(predictors[rows, ], predictors[-rows, ], mtcars$am[rows]), mtcars$am[-rows])
mean(knn(predictors[rows, ], predictors[-rows, ], mtcars$am[rows], k = 5) == mtcars$am[-rows])
as.integer(knn(trees[1:20, ], trees[21:31, ] / 1.2, gl(2, 1, 20), 3))
formatC(pi, digits = 3, format = "f", drop0trailing = FALSE)
knitr::kable(head(cars, 2), escape = FALSE)
nrow(merge(left, right, all.x = TRUE))
nrow(merge(left, right, all.y = TRUE))

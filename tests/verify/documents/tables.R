# The calls on vectors, matrices and tables. Every output must agree.
x <- c(a = 3.5, b = -1.25, c = 8, d = 3.5, e = 0.125)
order(x)
order(-x, c(5, 4, 3, 2, 1))
order(x, decreasing = TRUE)
rev(x)
unique(x)
which.min(x)
cumsum(x)
cumprod(x)
diff(x)
signif(c(123456.789, 0.00123456, -9.995), 3)
seq_len(4) * 1.5
seq_along(x) / 2
setNames(c(1.5, 2.5), c("low", "high"))
as.vector(x)
unlist(list(p = 1.5, q = c(2, 3), r = c(s = 4, t = 5)))
x[-c(1, 3)]
x[x > 1]
x[c("e", "a")]
x[c(2, 7)]
x[x < 1] <- 0
x
x["b"] <- 2.25
x
any(x > 7) + all(x > 7)
IQR(mtcars$wt)
weighted.mean(mtcars$mpg, mtcars$wt)
cor(mtcars$mpg, mtcars$cyl, method = "spearman")

g <- gl(3, 2, 12, labels = c("one", "two", "three"))
as.numeric(g)
levels(g) <- c("first", "rest", "rest")
table(g)
table(droplevels(iris$Species[1:60]))
table(cut(mtcars$mpg, c(10, 20, 30, 40)))
as.numeric(as.character(factor(c("2.5", "10", "2.5"))))

pnorm(c(-1.5, 2), mean = 1, sd = 2)
pnorm(3, lower.tail = FALSE)
dnorm(0.5, 1, 2)
dt(1.2, 7)
df(1.2, 3, 9)
pchisq(7.5, 3, lower.tail = FALSE)
qchisq(0.95, 4)

X <- cbind(1, mtcars$wt, mtcars$hp)
crossprod(X)
crossprod(X, mtcars$mpg)
head(hat(X[, -1]))
X[2, ] <- c(1, 2, 3)
X[1:3, 2:3]
rbind(top = c(1.5, 2), bottom = c(3, 4.25))

grid <- expand.grid(wt = c(2, 3.5), hp = c(100, 150, 200))
grid
as.data.frame(cor(mtcars[1:3]))
round(head(mtcars[c("wt", "qsec")], 3), 1)
log(head(trees, 2))
small <- head(mtcars[c("mpg", "wt")], 3)
colnames(small) <- c("miles", "weight")
rownames(small) <- c("p", "q", "r")
small["q", ]
small[["ratio"]] <- small[["miles"]] / small[[2]]
small[2, "miles"] <- 30.5
small$weight[small$miles > 22] <- NA
small
rbind(head(cars, 2), data.frame(speed = 30, dist = 99.5))
cbind(head(cars, 2), double = head(cars$dist, 2) * 2)
print(head(trees, 3), row.names = FALSE)
format(c(1234.5678, 0.5), nsmall = 2)
format(pi, digits = 3)

fit <- lm(mpg ~ wt + hp, mtcars)
predict(fit, grid)
confint.default(fit, level = 0.9)
lmtest::coefci(fit, vcov. = sandwich::vcovHC(fit, type = "HC1"))
sandwich::vcovCL(fit, ~cyl)
lmtest::coeftest(fit, sandwich::vcovCL(fit, cluster = mtcars$carb))
broom::tidy(fit)$std.error
coef(lm(mpg ~ cbind(wt, power = hp), mtcars))
coef(lm(mpg ~ C(factor(cyl), contr.treatment, base = 2), mtcars))
coef(lm(mpg ~ C(factor(cyl), base = 3), mtcars))
coef(lm(mpg ~ C(factor(cyl), contr.SAS), mtcars))
coef(lm(mpg ~ C(factor(cyl), contr.treatment, 1), mtcars))
coef(lm(mpg ~ C(factor(cyl), sum, 1), mtcars))
coef(lm(mpg ~ cut(wt, c(1, 3, 6), labels = FALSE) + log(hp, 2), mtcars))
coef(lm(mpg ~ cbind(wt, log(hp)), mtcars))
coef(lm(mpg ~ cut(wt, quantile(wt), include.lowest = TRUE), mtcars))
coef(lm(mpg ~ 0 + factor(cyl), mtcars))
coef(step(lm(Ozone ~ Wind + Day, na.omit(airquality)), ~ . + Temp + Solar.R, trace = 0))
cells <- lm(mpg ~ factor(am) * factor(vs), mtcars,
            contrasts = list("factor(am)" = "contr.sum", "factor(vs)" = "contr.sum"))
car::Anova(cells, type = 3, vcov. = sandwich::vcovCL(cells, ~carb))

suppressMessages(library(dplyr))
heavy <- mtcars %>% filter(wt > 3, cyl != 6) %>% mutate(load = wt / hp, twice = 2 * load)
coef(lm(mpg ~ ., select(heavy, mpg, twice, qsec)))
dim(select(heavy, -mpg))

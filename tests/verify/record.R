# Remakes pastes.jsonl. In this directory: LC_ALL=en_US.UTF-8 Rscript record.R

source("../parity/describe.R")
options(useFancyQuotes = TRUE)
sink("pastes.jsonl")

air <- airquality[1:60, 1:4]
units <- data.frame(y = cars$dist * 1e5 + 1 / 3, `speed (mph)` = cars$speed * 1e-7, check.names = FALSE)
dotted <- data.frame(units)
balanced <- data.frame(y = c(1, 2, 4, 4, 2, 1, 2, 5, 5, 2), x = c(-2:2, -2:2))
# As a CSV file has it: the order of the levels is lost.
plain <- data.frame(lapply(warpbreaks, as.vector), loom = rep(c(30, 4, 12), 18))
looms <- transform(warpbreaks, loom = factor(plain$loom))
for (name in c("cars", "mtcars", "air", "units", "balanced", "plain")) emit_data(name, get(name))

paste_of <- function(name, table, printing) {
  emit(list(name = name, data = table, lines = capture.output(printing)))
}
summary_of <- function(name, table, fit, ...) paste_of(name, table, print(summary(fit), ...))

summary_of("console", "cars", lm(dist ~ speed, cars))
summary_of("dollars", "cars", lm(cars$dist ~ cars$speed, weights = 1 / cars$speed))
summary_of("subset", "mtcars", lm(mpg ~ wt * factor(am), mtcars, subset = cyl != 6 & hp > 60, weights = gear))
summary_of("wrapped call", "mtcars", lm(mpg ~ wt + hp + qsec + drat + log(disp) + I(wt^2) + ifelse(am == 1, "by hand", "auto"), mtcars))
summary_of("wrapped table", "mtcars", lm(mpg ~ wt * factor(am, labels = c("automatic gears", "manual 1")), mtcars))
summary_of("wrapped stars", "mtcars", lm(mpg ~ wt + ifelse(am == 1, "man", "automatic"), mtcars, offset = hp / 99))
summary_of("missing rows", "air", lm(Ozone ~ ., air))
summary_of("aliased", "cars", lm(dist ~ speed + I(2 * speed), cars))
summary_of("few residuals", "mtcars", lm(mpg ~ wt, mtcars, subset = cyl == 6))
summary_of("no df", "cars", lm(dist ~ speed, cars, subset = c(1, 50)))
summary_of("mean only", "cars", lm(dist ~ 1, cars))
summary_of("no intercept", "cars", lm(dist ~ 0 + speed, cars), signif.stars = FALSE)
summary_of("3 digits", "mtcars", lm(mpg ~ wt + hp, mtcars), digits = 3)
summary_of("7 digits", "mtcars", lm(mpg ~ wt + disp, mtcars), digits = 7)
summary_of("data = subset()", "air", lm(Wind ~ poly(Temp, 2), subset(air, Ozone > 10)))
summary_of("data = na.omit()", "air", lm(Wind ~ scale(Temp), na.omit(air)))
summary_of("data = rows", "cars", lm(dist ~ speed, cars[-c(23, 49), ]))
summary_of("data = condition", "air", lm(Wind ~ Temp, air[air$Ozone > 10, ]))
summary_of("units and dotted names", "units", lm(y ~ speed..mph., dotted))
summary_of("lost levels", "plain", lm(breaks ~ wool * tension + loom, looms))
summary_of("relevel", "plain", lm(breaks ~ relevel(wool, "B"), warpbreaks))
summary_of("zero slope", "balanced", lm(y ~ x, balanced))
summary_of("perfect", "cars", lm(I(speed / 3 + 1) ~ speed, cars))
summary_of("glm", "cars", glm(dist ~ speed, poisson, cars))
paste_of("print", "cars", print(lm(dist ~ speed, cars)))
paste_of("anova", "cars", print(anova(lm(dist ~ speed, cars))))
paste_of("knitr", "cars", cat(knitr::knit(text = c("```{r}", "summary(lm(log(dist) ~ speed, cars))", "```"), quiet = TRUE)))
sink()

# Marginal means of computed and nested factors, slopes along expressions, and their pairs.
# `Rscript means_toolbox.R > means_toolbox.json` remakes the record.

suppressMessages(library(emmeans))
set.seed(3)
row_count <- 70
data <- data.frame(
  site = sample(paste0("s", 1:7), row_count, TRUE), h = sample(c("p", "q"), row_count, TRUE),
  x = sample(1:9, row_count, TRUE), w = round(runif(row_count, 0.3, 3), 2),
  grade = factor(sample(c("g1", "g2", "g3"), row_count, TRUE, c(1, 2, 5)))
)
data$g <- unname(c(s1 = "a", s2 = "a", s3 = "b", s4 = "b", s5 = "b", s6 = "c", s7 = "c")[data$site])
data$plot <- unname(c(s1 = "i", s2 = "j", s3 = "i", s4 = "j", s5 = "k", s6 = "i", s7 = "j")[data$site])
data$y <- round(rnorm(row_count, data$x / 2 + as.integer(factor(data$site))), 2)

record <- function(formula, names, by = NULL, at = NULL, along = NULL) {
  lapply(list(NULL, "w"), function(weights) {
    fit <- eval(bquote(lm(.(as.formula(formula)), data, weights = .(if (length(weights)) quote(w)))))
    specs <- if (grepl("~", names)) as.formula(names) else names
    grid <- suppressMessages(
      if (is.null(along)) emmeans(fit, specs, by = by, at = as.list(at))
      else emtrends(fit, specs, var = along, at = as.list(at))
    )
    get_numbers <- function(x) {
      table <- as.data.frame(summary(x, infer = TRUE))
      unname(as.matrix(table[ncol(table) - c(6, 5, 0)]))
    }
    list(
      formula = formula, weights = weights, names = names, by = by, at = at, along = along,
      means = get_numbers(grid), pairs = get_numbers(suppressMessages(pairs(grid)))
    )
  })
}

cases <- c(
  record("y ~ h * factor(x > 3)", "h"),
  record("y ~ h + factor(x %% 2)", "h"),
  record("y ~ h + ordered(x %/% 4) + x", "h"),
  record("y ~ interaction(h, x > 3)", "h"),
  record("y ~ h * cut(x, c(0, 2, 9))", "h"),
  record("y ~ h * I(x > 3)", "h"),
  record("y ~ h + as.numeric(grade)", "h"),
  record("y ~ h * log(x)", "h", along = "log(x)"),
  record("y ~ h * x", "h", along = "sqrt(x)", at = list(x = c(2, 7))),
  record("y ~ g * h", "~ g | h"),
  record("y ~ g * h", "~ h * g"),
  record("y ~ g / site", "g"),
  record("y ~ g / site", "site"),
  record("y ~ g / site", "site", by = "g"),
  record("y ~ g / plot + x", "g"),
  record("y ~ g + site + h", "h"),
  record("y ~ g + site", "g", at = list(site = c("s1", "s3", "s5", "s6", "s7"))),
  record("y ~ g * x + site", "g", along = "x"),
  record("y ~ g * plot + h", "h")
)
to_json <- function(x) jsonlite::toJSON(
  x, digits = 11, na = "null", null = "null", auto_unbox = TRUE, dataframe = "columns"
)
cat('{"data": ', to_json(data), ',\n"cases": [\n', paste(sapply(cases, to_json), collapse = ",\n"), "\n]}\n", sep = "")

# Usage: Rscript worksheets.R PARTS KNITTED TOTAL
# Knits a worksheet and a solution for KNITTED students, and prints the seconds that TOTAL would
# take. Starting R and the first student, who loads the packages, are not scaled.
counts <- setNames(as.integer(commandArgs(trailingOnly = TRUE)), c("parts", "knitted", "total"))
parts <- head(n = counts[["parts"]], list(
  list(data = cars, formula = dist ~ speed, n = 12),
  list(data = trees, formula = Volume ~ Girth, n = 14),
  list(data = mtcars, formula = mpg ~ wt + hp, n = 20)
))

elapsed <- numeric(counts[["knitted"]])
for (student in seq_along(elapsed)) {
  set.seed(student)
  fits <- lapply(parts, function(part) lm(part$formula, part$data[sample(nrow(part$data), part$n), ]))
  for (is_solution in c(FALSE, TRUE)) {
    rmarkdown::render("worksheet.Rmd", output_file = paste0(student, is_solution), quiet = TRUE)
  }
  elapsed[student] <- proc.time()[["elapsed"]]
}
cat(elapsed[1] + (counts[["total"]] - 1) * mean(diff(elapsed)))

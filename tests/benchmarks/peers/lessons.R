# Usage: Rscript lessons.R DATA_DIRECTORY COUNT. Knits the first COUNT lessons in one process.
arguments <- commandArgs(trailingOnly = TRUE)
lessons <- list(c("cars", "speed", "dist"), c("students", "height", "weight"))
for (lesson in head(lessons, as.integer(arguments[2]))) {
  data <- read.csv(file.path(arguments[1], paste0(lesson[1], ".csv")))
  data <- data.frame(x = data[[lesson[2]]], y = data[[lesson[3]]])
  if (lesson[1] == "students") data <- data[sample(nrow(data), 12), ] # as in config.yaml
  rmarkdown::render("lesson.Rmd", output_file = lesson[1], quiet = TRUE)
}

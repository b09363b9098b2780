# Usage: Rscript course.R DATA_DIRECTORY. Knits each lesson of course.json in one process.
data_directory <- commandArgs(trailingOnly = TRUE)[1]
analyses <- jsonlite::read_json("course.json", simplifyVector = TRUE)
for (name in names(analyses)) {
  entry <- analyses[[name]]
  data <- read.csv(file.path(data_directory, paste0(entry$data, ".csv")), stringsAsFactors = TRUE)
  data$X <- NULL # the row names
  set.seed(1)
  if (!is.null(entry[["sample"]])) data <- data[sample(nrow(data), entry[["sample"]]$n), ]
  is_glm <- !is.null(entry$family)
  model_arguments <- entry[intersect(c("formula", "family", "weights", "subset"), names(entry))]
  fit <- do.call(if (is_glm) "glm" else "lm", c(lapply(model_arguments, str2lang), data = quote(data)))
  has_section <- function(section) is.null(entry$sections) || section %in% entry$sections
  has_focus <- function(focus) identical(entry$focus, focus)
  rmarkdown::render("course.Rmd", output_file = name, quiet = TRUE)
}

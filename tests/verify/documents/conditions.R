tryCatch(sqrt(2), error = function(e) NA)
tryCatch(stop("no fit for group 3"), error = function(e) conditionMessage(e), finally = cat(1.5, "\n"))
safe_log <- function(x) tryCatch({ if (x <= 0) stop("negative"); log(x) }, error = function(e) -1)
sapply(c(2, -2), safe_log)
result <- try(mean(cars$dist), silent = TRUE)
if (inherits(result, "try-error")) 0 else result
failed <- try(stop("bad"), silent = TRUE)
c(1.5, inherits(failed, "try-error"))
new_fit <- function(x, y) structure(list(slope = cov(x, y) / var(x), n = length(x)), class = "line")
print.line <- function(x, ...) cat("Slope", x$slope, "from", x$n, "rows\n")
predict.line <- function(object, x, ...) object$slope * x
describe <- function(x, ...) UseMethod("describe")
describe.line <- function(x, ...) x$slope / 2
describe.default <- function(x, ...) range(x)
line <- new_fit(cars$speed, cars$dist)
line
print(line)
predict(line, 1:3)
describe(line)
describe(cars$dist)
other <- list(slope = 1.25, n = 3)
class(other) <- c("steep", "line")
other

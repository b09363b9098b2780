{% if checks %}

# The lesson's other results. R works out `result` only when it is used.
shown <- list()
show_result <- function(name, packages, result) {
  cat("\n##", name, "\n")
  absent <- Filter(function(package) !requireNamespace(package, quietly = TRUE), packages)
  shown[[name]] <<- if (length(absent)) paste("it needs the package", absent[1]) else {
    tryCatch(result, error = function(error) paste("R says:", conditionMessage(error)))
  }
  print(shown[[name]])
}
{% for check in checks if check.r %}
show_result({{ check.name | r_string }}, c({{ check.packages | map("r_string") | join(", ") }}), {{ check.r }})
{% endfor %}
{% endif %}

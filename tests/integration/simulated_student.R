# A student with R. `Rscript simulated_student.R TASKS.json` writes two tables for each class: R's own value
# of every answer, and what comes of rounding each step and reusing answers as they were written.
suppressMessages({ library(jsonlite); library(emmeans); library(splines) })
emm_options(msg.interaction = FALSE)

answer <- function(task, data) {
  exact <- rounded <- list()
  r <- function(x) signif(x, task$digits)
  write <- function(id, by_r, by_steps = by_r) {
    exact[[id]] <<- unname(by_r)
    places <- task$places[[id]]
    rounded[[id]] <<- unname(if (is.null(places)) r(by_steps) else round(by_steps, places))
  }
  choose <- function(id, words) rounded[[id]] <<- words
  fit <- eval(parse(text = task$fit))
  compact <- eval(parse(text = task$compact))
  about <- summary(fit); df <- df.residual(fit); n <- nobs(fit); df_model <- df.residual(compact) - df
  test <- anova(compact, fit); critical <- round(qt(0.975, df), 3)

  sse_c <- write("sse_c", deviance(compact)); sse_a <- write("sse_a", deviance(fit))
  pre <- write("pre", 1 - deviance(fit) / deviance(compact), r(sse_c - sse_a) / sse_c)
  f <- write("f", test$F[2], r(pre / df_model) / r((1 - pre) / df))
  p <- write("p", test$`Pr(>F)`[2], pf(f, df_model, df, lower.tail = FALSE))
  choose("comparison", if (p < 0.05) "evidence that the larger model predicts better" else "leaves open")
  s <- write("sigma", sigma(fit), sqrt(r(sse_a / df)))
  row <- coef(about)[task$term, ]; limits <- confint(fit)[task$term, ]
  se <- write("std_error", row[2], s * r(row[2] / sigma(fit)))
  name <- if (task$term == "(Intercept)") "mean" else "slope"
  b <- write(name, row[1])
  write("t", (row[1] - task$null) / row[2], r(b - task$null) / se)
  lower <- write(paste0(name, "_lower"), limits[1], b - r(critical * se))
  upper <- write(paste0(name, "_upper"), limits[2], b + r(critical * se))
  sides <- if (name == "mean") c("is above", "is below") else c("is positive", "is negative")
  choose("conclusion", if (lower > task$null) sides[1] else if (upper < task$null) sides[2] else "leaves")
  if (name == "mean") return(list(exact = exact, rounded = rounded))

  write("intercept", coef(fit)[1])
  total <- deviance(fit) / (1 - about$r.squared)
  r2 <- write("r_squared", about$r.squared, 1 - r(sse_a / if (task$own_compact) r(total) else sse_c))
  write("adj_r_squared", about$adj.r.squared, 1 - r((1 - r2) * (n - 1) / df))
  if ("r" %in% task$asked) write("r", cor(model.frame(fit))[1, 2], sign(b) * sqrt(pre))
  new <- as.data.frame(task$new_case)
  band <- suppressWarnings(predict(fit, new, interval = "prediction", se.fit = TRUE))
  predicted <- write("prediction", band$fit[1])
  margin <- r(critical * r(s * sqrt(r(1 + (band$se.fit / sigma(fit))^2))))
  write("prediction_lower", band$fit[2], predicted - margin)
  write("prediction_upper", band$fit[3], predicted + margin)
  exact$influential <- choose("influential", names(which.max(cooks.distance(fit))))
  choose("interpretation", task$interpretation)

  if (!is.null(task$groups)) {
    grid <- emmeans(fit, task$groups, data = data[rownames(model.frame(fit)), ], cov.keep = character(0))
    means <- mapply(write, paste0("mean_", seq_along(predict(grid))), predict(grid))
    tested <- summary(contrast(grid, lapply(task$weights, unlist)))
    for (k in seq_along(task$weights)) {
      estimate <- write(paste0("contrast_", k), tested$estimate[k], sum(unlist(task$weights[[k]]) * means))
      write(paste0("contrast_t_", k), tested$t.ratio[k], estimate / r(s * r(tested$SE[k] / sigma(fit))))
    }
  }
  if ("term_f_1" %in% task$asked) {
    table <- eval(parse(text = task$anova))
    table <- table[!rownames(table) %in% c("(Intercept)", "Residuals"), ]
    for (k in seq_len(nrow(table))) {
      write(paste0("term_f_", k), table$`F value`[k], r(table$`Sum Sq`[k] / table$Df[k]) / r(sse_a / df))
    }
  }
  for (id in names(task$more)) {
    expression <- parse(text = task$more[[id]])
    write(id, eval(expression, exact), eval(expression, rounded))
  }
  list(exact = exact, rounded = rounded)
}

for (task in read_json(commandArgs(TRUE)[1])) {
  files <- file.path(task$folder, "handouts", paste0(seq_len(task$variants), ".csv"))
  found <- lapply(files, function(file) answer(task, read.csv(file, row.names = 1)))
  for (way in c("exact", "rounded")) {
    rows <- lapply(found, function(one) as.data.frame(one[[way]][unlist(task$asked)[task$asked %in% names(one[[way]])]]))
    write.csv(cbind(variant = seq_along(rows), do.call(rbind, rows)), file.path(task$folder, paste0(way, ".csv")), row.names = FALSE)
  }
}

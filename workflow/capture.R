# Runs a document for `olslab verify --run-r`, and records each lm(), aov() and glm() that it fits.
# scripts/olslab/verify/refit/capture.py sets the OLSLAB_* variables, and reads OLSLAB_OUTPUT:
#   PID.jsonl     one line for each model, written as soon as it is fitted
#   PID-N.bin     a column, as little-endian doubles
#   omitted       one byte for each fit past a limit
#   location      the statement, chunk or cell that is running
#   failure       the error that stopped the document
# Nothing here is visible to the document, draws a random number, or evaluates its code twice.

local(envir = new.env(parent = baseenv()), {
  output_directory <- Sys.getenv("OLSLAB_OUTPUT")
  limits <- as.numeric(strsplit(Sys.getenv("OLSLAB_LIMITS"), ",")[[1]])
  names(limits) <- c("call", "location", "total", "bytes")
  state <- list2env(list(location = "", bytes = 0, column_count = 0, recent_columns = list()))
  fit_counts <- new.env()

  write_text <- function(name, text, mode = "wb") {
    connection <- file(file.path(output_directory, name), mode)
    on.exit(close(connection))
    writeBin(charToRaw(enc2utf8(text)), connection)
  }

  set_location <- function(location) write_text("location", state$location <- location)

  # A named list is an object. Another list, or a vector in I(), is an array.
  format_json <- function(x) {
    if (is.null(x)) return("null")
    items <- if (is.list(x)) {
      vapply(x, format_json, "")
    } else if (is.character(x)) {
      text <- gsub("([\"\\\\])", "\\\\\\1", enc2utf8(x), useBytes = TRUE)
      sprintf("\"%s\"", gsub("\n", "\\n", text, fixed = TRUE, useBytes = TRUE))
    } else if (is.logical(x)) {
      ifelse(x, "true", "false")
    } else {
      ifelse(is.na(x), "NaN", sub("Inf", "Infinity", sprintf("%.17g", as.double(x))))
    }
    Encoding(items) <- "UTF-8"
    if (is.list(x) && length(names(x))) {
      return(paste0("{", paste0("\"", names(x), "\":", items, collapse = ","), "}"))
    }
    if (is.list(x) || inherits(x, "AsIs")) paste0("[", paste(items, collapse = ","), "]") else items
  }

  format_code <- function(x) paste(deparse(x, 500L, backtick = TRUE, control = NULL), collapse = " ")

  # Data

  # Saves a vector, unless a recent model had the same one, as the fits of a loop do.
  save_column <- function(name, x) {
    if (is.character(x)) x <- factor(as.vector(x))  # the order of levels depends on R's locale
    values <- as.double(unclass(x))
    entry <- Find(function(entry) identical(entry$values, values), state$recent_columns)
    if (is.null(entry)) {
      state$column_count <- state$column_count + 1
      state$bytes <- state$bytes + 8 * length(values)
      entry <- list(values = values, file = sprintf("%d-%d.bin", Sys.getpid(), state$column_count))
      writeBin(values, file.path(output_directory, entry$file), endian = "little")
      entries <- c(list(entry), state$recent_columns)
      sizes <- vapply(entries, function(entry) max(length(entry$values), 1e5), 0)
      state$recent_columns <- entries[cumsum(sizes) <= 2e7]
    }
    type <- if (is.factor(x)) "factor" else if (inherits(x, "Date")) "date" else typeof(x)
    list(
      name = name, file = entry$file, type = type,
      levels = I(paste0(levels(x))), ordered = is.ordered(x)
    )
  }

  is_plain_vector <- function(x) {
    (is.numeric(x) || is.logical(x) || is.character(x) || inherits(x, c("factor", "Date"))) &&
      all(oldClass(x) %in% c("factor", "ordered", "Date", "AsIs", "ts", "numeric", "table")) &&
      NCOL(x) == 1
  }

  # Whether `head` names R's own function, and not one that the document or a package defines.
  is_standard_function <- function(head, scope) {
    if (is.call(head)) return(identical(head[[1]], quote(`::`)))
    definition <- get0(as.character(head), scope, mode = "function")
    is.primitive(definition) || is.function(definition) &&
      environmentName(environment(definition)) %in% c("base", "stats", "splines")
  }

  # Rewrites a variable in terms of columns and constants. Returns NULL if it needs anything else.
  resolve_variable <- function(expression, inputs) {
    columns <- list()
    is_reference <- function(x) {
      is.name(x) || is.call(x) && identical(x[[1]], quote(`$`)) && is_reference(x[[2]])
    }
    resolve_node <- function(node) {
      if (is_reference(node)) {
        value <- eval(node, inputs$data, inputs$scope)
        name <- if (is.name(node)) as.character(node) else format_code(node)
        if (is.function(value) && startsWith(name, "contr.")) return(node)
        stopifnot(is_plain_vector(value))
        if (length(value) == inputs$row_count) {
          # Text is saved as a factor, which these functions would treat differently.
          coercions <- c("as.numeric", "as.integer", "as.double", "ifelse")
          stopifnot(!is.character(value) || !any(coercions %in% all.names(expression)))
          columns[[name]] <<- value
          return(as.name(name))
        }
        stopifnot(!is.object(value), length(value) <= 100)
        return(if (name %in% c("T", "F", "pi") && identical(value, get(name))) node else unname(value))
      }
      if (!is.call(node)) return(node)
      stopifnot(is_standard_function(node[[1]], inputs$scope))
      as.call(c(node[[1]], lapply(as.list(node)[-1], resolve_node)))
    }
    resolved <- tryCatch(resolve_node(expression), error = function(error) NULL)
    if (is.null(resolved)) return(NULL)
    is_rewritten <- !identical(resolved, expression)
    control <- if (is_rewritten) "digits17" else "keepInteger"
    code <- paste(deparse(resolved, 500L, backtick = TRUE, control = control), collapse = " ")
    list(code = code, is_rewritten = is_rewritten, columns = columns)
  }

  describe_contrasts <- function(coding, x) {
    if (is.null(coding)) return(NULL)
    if (is.character(coding)) {
      standard_names <- paste0("contr.", c("treatment", "SAS", "sum", "helmert", "poly"))
      if (coding %in% standard_names && is_standard_function(as.name(coding), globalenv())) {
        return(coding)
      }
      coding <- get(coding, globalenv(), mode = "function")(levels(as.factor(x)), contrasts = TRUE)
    }
    describe_table(t(as.matrix(coding)))
  }

  describe_variable <- function(label, expression, value, contrasts, inputs) {
    resolved <- if (!is.null(expression)) resolve_variable(expression, inputs)
    values <- if (NCOL(value) == 1) {
      list(save_column("", value))
    } else {
      suffixes <- paste0(if (is.null(colnames(value))) seq_len(ncol(value)) else colnames(value))
      lapply(seq_along(suffixes), function(j) save_column(suffixes[j], unclass(value)[, j]))
    }
    list(
      label = label, code = resolved$code, is_rewritten = isTRUE(resolved$is_rewritten),
      columns = unname(Map(save_column, names(resolved$columns), resolved$columns)),
      values = values, contrasts = contrasts
    )
  }

  # Returns what model.frame() had before it applied `subset` and `na.action`, or else `frame`.
  get_frame_inputs <- function(frame) {
    inputs <- state$frame_inputs
    state$frame_inputs <- NULL
    if (!is.null(inputs$variables) && identical(inputs$frame, frame)) {
      inputs$row_count <- NROW(inputs$variables[[1]])
      if (is.array(inputs$data)) inputs$data <- as.data.frame(inputs$data)  # as a time series is
      rows <- seq_len(inputs$row_count)
      if (is.character(inputs$subset)) names(rows) <- inputs$row_names
      if (!is.null(inputs$subset)) rows <- inputs$rows <- as.vector(stats::na.omit(rows[inputs$subset]))
      values <- Filter(Negate(is.null), c(inputs$variables, inputs$extras))
      if (sum(do.call(stats::complete.cases, unname(values))[rows]) == nrow(frame)) return(inputs)
    }
    variable_count <- length(attr(attr(frame, "terms"), "variables")) - 1
    list(
      variables = as.list(frame)[seq_len(variable_count)], data = frame, scope = baseenv(),
      extras = list(weights = frame[["(weights)"]], offset = frame[["(offset)"]]),
      row_count = nrow(frame), is_model_frame = TRUE
    )
  }

  # Replaces variable i by the name .vi. model.frame() has already expanded a dot.
  build_formula_template <- function(node, expressions) {
    index <- Position(function(expression) identical(expression, node), expressions)
    if (!is.na(index)) return(as.name(paste0(".v", index)))
    if (identical(node, quote(.))) return(1)
    if (!is.call(node)) return(node)
    as.call(c(node[[1]], lapply(as.list(node)[-1], build_formula_template, expressions)))
  }

  # Results

  describe_table <- function(x) {
    labels <- if (is.null(rownames(x))) seq_len(nrow(x)) else rownames(x)
    lapply(seq_len(nrow(x)), function(i) list(paste0(labels[i]), I(as.double(x[i, ]))))
  }

  describe_results <- function(fit, is_aov) {
    is_glm <- inherits(fit, "glm")
    fit_summary <- if (is_glm) stats::summary.glm(fit) else stats::summary.lm(fit)
    estimates <- fit$coefficients
    tests <- matrix(NA_real_, length(estimates), 4, dimnames = list(names(estimates), NULL))
    if (fit$rank) tests[fit$qr$pivot[seq_len(fit$rank)], ] <- fit_summary$coefficients
    statistics <- list(nobs = stats::nobs(fit), df_residual = fit$df.residual)
    if (is_glm) {
      statistics <- c(statistics, list(
        null_deviance = fit$null.deviance, df_null = fit$df.null, deviance = fit$deviance,
        dispersion = fit_summary$dispersion, aic = if (fit$family$family != "quasi") as.double(fit$aic)
      ))
    } else {
      statistics <- c(statistics, list(
        sigma = fit_summary$sigma, r_squared = fit_summary$r.squared,
        adj_r_squared = fit_summary$adj.r.squared, statistic = fit_summary$fstatistic[[1]],
        log_lik = c(stats::logLik(fit)), aic = stats::AIC(fit), bic = stats::BIC(fit)
      ))
    }
    list(
      coefficients = describe_table(tests), statistics = Filter(Negate(is.null), statistics),
      anova = if (is_aov) describe_table(as.matrix(stats::anova(fit))[, -3, drop = FALSE])
    )
  }

  # quasi() with one of these variances gives that family's fit, from other starting values.
  quasi_families <- c(
    constant = "gaussian", "mu(1-mu)" = "quasibinomial", mu = "quasipoisson", "mu^2" = "Gamma",
    "mu^3" = "inverse.gaussian"
  )

  # Returns one record for each response of `fit`. `locals` is the frame of lm() or glm().
  describe_fit <- function(fit, locals, call_text, is_aov) {
    terms <- attr(locals$mf, "terms")
    if (is.unsorted(attr(terms, "order"))) stop("terms(keep.order = TRUE) is not supported")
    is_glm <- inherits(fit, "glm")
    if (is_glm && !identical(fit$method, "glm.fit")) stop("a `method` of glm() is not supported")
    if (!is_glm && fit$rank && is.null(fit$qr)) stop("with qr = FALSE, R has no standard errors")
    inputs <- get_frame_inputs(locals$mf)
    expressions <- as.list(attr(terms, "variables"))[-1]
    labels <- rownames(attr(terms, "factors"))
    if (is.null(labels)) labels <- vapply(expressions, format_code, "")
    variables <- lapply(seq_along(expressions), function(i) {
      expression <- expressions[[i]]
      # A terms object from another fit brings that fit's knots and centres.
      has_fixed_basis <- !is.null(inputs$predvars) && !identical(inputs$predvars[[i + 1]], expression)
      if (has_fixed_basis || isTRUE(inputs$is_model_frame) && is.call(expression)) expression <- NULL
      contrasts <- describe_contrasts(fit$contrasts[[names(locals$mf)[i]]], locals$mf[[i]])
      describe_variable(labels[i], expression, inputs$variables[[i]], contrasts, inputs)
    })
    save_extra <- function(name, x) if (!is.null(x)) save_column(name, as.double(x))
    family <- if (is_glm) fit$family$family
    is_quasi <- identical(family, "quasi") && fit$family$varfun %in% names(quasi_families)
    if (is_quasi) family <- quasi_families[[fit$family$varfun]]
    has_start <- is_quasi || is_glm && any(c("start", "etastart", "mustart") %in% names(fit$call))
    record <- list(
      call = call_text, location = state$location, variables = variables,
      formula = format_code(build_formula_template(as.call(as.list(unclass(terms))), expressions)),
      weights = save_extra("(weights)", inputs$extras$weights),
      offset = save_extra("(offset)", inputs$extras$offset),
      subset = save_extra("(subset)", inputs$rows),
      tol = if (!is_glm) fit$qr$tol,
      family = family, link = if (is_glm) fit$family$link,
      is_converged = !isFALSE(fit$converged), has_start = has_start,
      epsilon = fit$control$epsilon, maxit = fit$control$maxit
    )
    if (!inherits(fit, "mlm")) return(list(c(record, list(results = describe_results(fit, is_aov)))))
    response <- expressions[[1]]
    is_cbind <- is.call(response) && identical(response[[1]], quote(cbind)) &&
      length(response) - 1 == ncol(fit$residuals)
    lapply(seq_len(ncol(fit$residuals)), function(j) {
      single_fit <- structure(fit, class = "lm")
      for (name in c("residuals", "fitted.values", "effects")) single_fit[[name]] <- fit[[name]][, j]
      single_fit$coefficients <- stats::setNames(fit$coefficients[, j], rownames(fit$coefficients))
      label <- if (is_cbind) format_code(response[[j + 1]]) else sprintf("%s[, %d]", labels[1], j)
      expression <- if (is_cbind) response[[j + 1]]
      value <- unclass(inputs$variables[[1]])[, j]
      record$variables[[1]] <- describe_variable(label, expression, value, NULL, inputs)
      record$call <- paste0(call_text, ", response ", label)
      c(record, list(results = describe_results(single_fit, is_aov)))
    })
  }

  # Tracing

  format_call <- function(call, function_name) {
    # do.call() puts whole tables and functions in the call.
    arguments <- lapply(as.list(call)[-1], function(x) {
      if (is.language(x) || is.null(x) || is.atomic(x) && length(x) == 1) x else as.name(class(x)[1])
    })
    substr(gsub("  +", " ", format_code(as.call(c(as.name(function_name), arguments)))), 1, 2000)
  }

  # Counts this fit, and returns whether it is within every limit.
  reserve_fit <- function(call_text) {
    keys <- c(paste(state$location, call_text), paste("at", state$location), "total")
    counts <- unlist(mget(keys, fit_counts, ifnotfound = 0))
    if (any(c(counts, state$bytes) >= limits)) return(FALSE)
    list2env(as.list(counts + 1), fit_counts)
    TRUE
  }

  record_fit <- function(fit, locals, function_name) {
    if (!inherits(fit, "lm")) return()  # an error, or method = "model.frame"
    # aov() evaluates a call of lm() that it has built, two frames of eval() above.
    aov_index <- Position(function(frame) identical(frame, locals), sys.frames()) - 3
    is_aov <- aov_index > 0 && identical(sys.function(aov_index), stats::aov)
    aov_locals <- if (is_aov) sys.frame(aov_index)
    call_text <- if (is_aov) format_call(aov_locals$Call, "aov") else format_call(fit$call, function_name)
    if (!reserve_fit(call_text)) return(write_text("omitted", ".", "ab"))
    records <- tryCatch(suppressWarnings({
      if (!is.null(aov_locals$indError)) stop("the strata of Error() are not supported")
      vapply(describe_fit(fit, locals, call_text, is_aov), format_json, "")
    }), error = function(error) {
      format_json(list(call = call_text, location = state$location, error = conditionMessage(error)))
    })
    write_text(sprintf("%d.jsonl", Sys.getpid()), paste0(records, "\n", collapse = ""), "ab")
  }

  record_frame <- function(frame, locals) {
    state$frame_inputs <- list(
      frame = frame, variables = locals$variables, extras = locals$extras, scope = locals$env,
      subset = if (!is.null(frame) && !is.null(locals$variables)) locals$subset,
      row_names = if (length(locals$rownames) != 2 || is.character(locals$rownames)) locals$rownames
    )
  }

  # The method overwrites `formula` and `data`, but the generic still has their evaluated promises.
  record_frame_arguments <- function(frame, locals) {
    if (is.null(frame) || is.null(state$frame_inputs$variables)) return()
    if (!identical(frame, state$frame_inputs$frame)) return()
    index <- match("data", names(eval(quote(substitute(list(...))), locals))[-1])
    if (!is.na(index)) state$frame_inputs$data <- eval(call("...elt", index), locals)
    state$frame_inputs$predvars <- attr(locals$formula, "predvars")
  }

  trace_exit <- function(name, handler, ...) {
    tracer <- as.call(list(handler, quote(base::returnValue()), quote(base::environment()), ...))
    suppressMessages(trace(name, exit = tracer, print = FALSE, where = as.environment("package:stats")))
  }

  # Running the document

  run_script <- function(path, format_location) {
    lines <- readLines(path, encoding = "UTF-8", warn = FALSE)
    source_references <- attr(parse(text = lines, keep.source = TRUE), "srcref")
    statements <- parse(text = lines, keep.source = FALSE)
    for (index in seq_along(statements)) {
      set_location(format_location(source_references[[index]][1]))
      result <- withVisible(eval(statements[[index]], globalenv()))
      if (result$visible) eval(quote(base::print(value)), result, globalenv())
    }
  }

  run_markdown <- function(path) {
    loadNamespace("knitr")
    lines <- readLines(path, encoding = "UTF-8", warn = FALSE)
    if (any(startsWith(lines, "params:"))) {
      assign("params", lapply(knitr::knit_params(lines), `[[`, "value"), globalenv())
    }
    knitr::opts_knit$set(root.dir = getwd(), child.path = dirname(Sys.getenv("OLSLAB_DOCUMENT")))
    knitr::opts_chunk$set(error = FALSE, screenshot.force = FALSE)
    # A cached chunk would fit nothing. Neither a cache nor a figure is written beside the document.
    knitr::opts_hooks$set(label = function(options) {
      set_location(paste("chunk", options$label))
      figure_path <- file.path(output_directory, "figures", "")
      utils::modifyList(options, list(cache = 0, dev = "pdf", fig.ext = "pdf", fig.keep = "none", fig.path = figure_path))
    })
    knitr::knit(text = lines, quiet = TRUE, envir = globalenv())
  }

  run_document <- function(path, kind) {
    if (kind == "markdown") return(run_markdown(path))
    if (kind == "script") return(run_script(path, function(line) paste("line", line)))
    for (cell in list.files(path, full.names = TRUE)) {
      set_location(paste("cell", as.integer(basename(cell))))
      run_script(cell, function(line) state$location)
    }
  }

  write_text("version", R.version.string)
  options(device = function(...) grDevices::pdf(NULL))
  trace_exit("lm", record_fit, "lm")
  trace_exit("glm", record_fit, "glm")
  trace_exit("model.frame.default", record_frame)
  trace_exit("model.frame", record_frame_arguments)
  registerS3method("model.frame", "default", stats::model.frame.default, asNamespace("stats"))
  withCallingHandlers(
    tryCatch(run_document(Sys.getenv("OLSLAB_SOURCE"), Sys.getenv("OLSLAB_KIND")), error = function(error) {
      if (inherits(error, "packageNotFoundError")) write_text("package", error$package)
      write_text("failure", paste(c(conditionMessage(error), state$require_warnings), collapse = "; "))
      quit(status = 1)
    }),
    # require() only warns of a missing package, and the error comes later.
    warning = function(warning) {
      if (identical(conditionCall(warning)[[1]], quote(library))) {
        state$require_warnings <- c(state$require_warnings, conditionMessage(warning))
      }
    }
  )
  invisible()
})

from olslab.lessons.step import LABEL_OPTIONS

CHECKED_FIT_FILES = [
    *registry.SAMPLE.result_files,
    lesson_files.FIT_JSON,
    lesson_files.SOLUTION_NPY,
    lesson_files.CROSSCHECK_JSON,
]
FIGURE_LABEL_FILES = [lesson_files.DATA_JSON, lesson_files.FIT_JSON]


rule confint:
    """Compute intervals for the coefficients."""
    input:
        **get_result_paths(*CHECKED_FIT_FILES),
    output:
        **get_result_paths(*registry.CONFINT.result_files),
    log:
        get_log_path("confint"),
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*registry.CONFINT.options),
    run:
        project.run_step(registry.CONFINT.save_results, input, output, params, log)


rule effects:
    """Compute the curves and points that show the model one predictor at a time."""
    input:
        **get_result_paths(*CHECKED_FIT_FILES),
    output:
        **get_result_paths(*registry.EFFECTS.result_files),
    log:
        get_log_path("effects"),
    priority: 1  # the slowest figures depend on it
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*registry.EFFECTS.options),
    run:
        project.run_step(registry.EFFECTS.save_results, input, output, params, log)


rule findings:
    """Compute the tests, means and slopes that answer the lesson's question."""
    input:
        **get_result_paths(*CHECKED_FIT_FILES),
    output:
        **get_result_paths(*registry.FINDINGS.result_files),
    log:
        get_log_path("findings"),
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*registry.FINDINGS.options),
    run:
        project.run_step(registry.FINDINGS.save_results, input, output, params, log)


rule intervals:
    """Predict, with confidence and prediction intervals."""
    input:
        **get_result_paths(*CHECKED_FIT_FILES),
    output:
        **get_result_paths(*registry.INTERVALS.result_files),
    log:
        get_log_path("intervals"),
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*registry.INTERVALS.options),
    run:
        project.run_step(registry.INTERVALS.save_results, input, output, params, log)


rule diagnostics:
    """Measure leverage and influence, and test the assumptions."""
    input:
        **get_result_paths(*CHECKED_FIT_FILES),
    output:
        **get_result_paths(*registry.DIAGNOSTICS.result_files),
    log:
        get_log_path("diagnostics"),
    priority: 1  # the slowest figures depend on it
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*registry.DIAGNOSTICS.options),
    run:
        project.run_step(registry.DIAGNOSTICS.save_results, input, output, params, log)


rule robustness:
    """Refit without the flagged rows, and with robust standard errors, and rank the findings."""
    input:
        **get_result_paths(
            *CHECKED_FIT_FILES, *registry.DIAGNOSTICS.result_files, lesson_files.FINDINGS_JSON
        ),
    output:
        **get_result_paths(*registry.ROBUSTNESS.result_files),
    log:
        get_log_path("robustness"),
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*registry.ROBUSTNESS.options),
    run:
        project.run_step(registry.ROBUSTNESS.save_results, input, output, params, log)


rule extra_diagnostics:
    """Compute DFBETAS, and the curves of R's plot.lm panels."""
    input:
        **get_result_paths(*CHECKED_FIT_FILES, lesson_files.DIAGNOSTICS_CSV),
    output:
        **get_result_paths(*registry.EXTRA_PLOTS.result_files),
    log:
        get_log_path("extra_diagnostics"),
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*registry.EXTRA_PLOTS.options),
    run:
        project.run_step(registry.EXTRA_PLOTS.save_results, input, output, params, log)


rule figures:
    """Plot the data and the fit."""
    input:
        **get_result_paths(*registry.EFFECTS.result_files, *FIGURE_LABEL_FILES),
    output:
        **get_figure_paths(registry.EFFECTS),
    log:
        get_log_path("figures"),
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*LABEL_OPTIONS),
    run:
        project.run_step(registry.EFFECTS.save_figures, input, output, params, log, kind="plotting")


rule findings_figure:
    """Plot the main finding."""
    input:
        **get_result_paths(
            *registry.EFFECTS.result_files,
            *FIGURE_LABEL_FILES,
            *registry.CONFINT.result_files,
            lesson_files.FINDINGS_JSON,
        ),
    output:
        **get_figure_paths(registry.FINDINGS),
    log:
        get_log_path("findings_figure"),
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*LABEL_OPTIONS),
    run:
        project.run_step(
            registry.FINDINGS.save_figures, input, output, params, log, kind="plotting"
        )


rule interval_figures:
    """Plot the predictions and both bands."""
    input:
        **get_result_paths(
            *registry.EFFECTS.result_files, *FIGURE_LABEL_FILES, *registry.INTERVALS.result_files
        ),
    output:
        **get_figure_paths(registry.INTERVALS),
    log:
        get_log_path("interval_figures"),
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*LABEL_OPTIONS),
    run:
        project.run_step(
            registry.INTERVALS.save_figures, input, output, params, log, kind="plotting"
        )


rule diagnostic_figures:
    """Plot the flagged rows and the residual distribution."""
    input:
        **get_result_paths(*registry.DIAGNOSTICS.result_files, *FIGURE_LABEL_FILES),
    output:
        **get_figure_paths(registry.DIAGNOSTICS),
    log:
        get_log_path("diagnostic_figures"),
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*LABEL_OPTIONS),
    run:
        project.run_step(
            registry.DIAGNOSTICS.save_figures, input, output, params, log, kind="plotting"
        )


rule extra_figures:
    """Plot the figures that extra_plots adds."""
    input:
        **get_result_paths(
            *registry.DIAGNOSTICS.result_files,
            *FIGURE_LABEL_FILES,
            *registry.EXTRA_PLOTS.result_files,
        ),
    output:
        **get_figure_paths(registry.EXTRA_PLOTS),
    log:
        get_log_path("extra_figures"),
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*LABEL_OPTIONS),
    run:
        project.run_step(
            registry.EXTRA_PLOTS.save_figures, input, output, params, log, kind="plotting"
        )

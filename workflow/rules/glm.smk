# The rules of an analysis with a `family`. Each logs under the name of the linear rule that it
# replaces, so that changing an analysis's family removes the other kind's outputs.

from olslab.lessons.glm import registry as glm_registry

GLM_NAMES = build_wildcard_constraint(
    name for name, entry in project.analyses.items() if is_generalized(entry)
)
GLM_FIT_FILES = [*registry.SAMPLE.result_files, lesson_files.FIT_JSON, lesson_files.SOLUTION_NPY]
CHECKED_GLM_FILES = [*GLM_FIT_FILES, lesson_files.CROSSCHECK_JSON]


rule glm_fit:
    """Fit the model with glm(). Fail on separation, or a response out of range."""
    input:
        **get_result_paths(*registry.SAMPLE.result_files),
    output:
        **get_result_paths(*glm_registry.FIT.result_files),
    log:
        get_log_path("fit"),
    wildcard_constraints:
        name=GLM_NAMES,
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*glm_registry.FIT.options),
    run:
        project.run_step(glm_registry.FIT.save_results, input, output, params, log)


rule glm_by_hand:
    """Fit it by Newton's method, which shares no arithmetic with glm()."""
    input:
        **get_result_paths(*GLM_FIT_FILES),
    output:
        **get_result_paths(*glm_registry.BY_HAND.result_files),
    log:
        get_log_path("by_hand"),
    wildcard_constraints:
        name=GLM_NAMES,
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*glm_registry.BY_HAND.options),
    run:
        project.run_step(glm_registry.BY_HAND.save_results, input, output, params, log)


rule glm_crosscheck:
    """Fail unless the two agree."""
    input:
        **get_result_paths(
            *GLM_FIT_FILES, lesson_files.COEFFICIENTS_CSV, *glm_registry.BY_HAND.result_files
        ),
    output:
        **get_result_paths(*glm_registry.CROSSCHECK.result_files),
    log:
        get_log_path("crosscheck"),
    wildcard_constraints:
        name=GLM_NAMES,
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*glm_registry.CROSSCHECK.options),
    run:
        project.run_step(glm_registry.CROSSCHECK.save_results, input, output, params, log)


rule glm_confint:
    """Compute profile intervals, and odds or rate ratios."""
    input:
        **get_result_paths(*CHECKED_GLM_FILES),
    output:
        **get_result_paths(*glm_registry.CONFINT.result_files),
    log:
        get_log_path("confint"),
    wildcard_constraints:
        name=GLM_NAMES,
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*glm_registry.CONFINT.options),
    run:
        project.run_step(glm_registry.CONFINT.save_results, input, output, params, log)


rule glm_findings:
    """Compute the deviance tests and the comparisons."""
    input:
        **get_result_paths(*CHECKED_GLM_FILES, *glm_registry.CONFINT.result_files),
    output:
        **get_result_paths(*glm_registry.FINDINGS.result_files),
    log:
        get_log_path("findings"),
    wildcard_constraints:
        name=GLM_NAMES,
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*glm_registry.FINDINGS.options),
    run:
        project.run_step(glm_registry.FINDINGS.save_results, input, output, params, log)


rule glm_intervals:
    """Predict on the link and response scales."""
    input:
        **get_result_paths(*CHECKED_GLM_FILES),
    output:
        **get_result_paths(*glm_registry.PREDICTIONS.result_files),
    log:
        get_log_path("intervals"),
    wildcard_constraints:
        name=GLM_NAMES,
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*glm_registry.PREDICTIONS.options),
    run:
        project.run_step(glm_registry.PREDICTIONS.save_results, input, output, params, log)


rule glm_diagnostics:
    """Measure classification, calibration and influence."""
    input:
        **get_result_paths(*CHECKED_GLM_FILES, lesson_files.FINDINGS_JSON),
    output:
        **get_result_paths(*glm_registry.DIAGNOSTICS.result_files),
    log:
        get_log_path("diagnostics"),
    wildcard_constraints:
        name=GLM_NAMES,
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*glm_registry.DIAGNOSTICS.options),
    run:
        project.run_step(glm_registry.DIAGNOSTICS.save_results, input, output, params, log)


rule glm_findings_figure:
    """Plot the comparisons."""
    input:
        **get_result_paths(
            *FIGURE_LABEL_FILES, lesson_files.CONFINT_JSON, lesson_files.FINDINGS_JSON
        ),
    output:
        **get_figure_paths(glm_registry.FINDINGS),
    log:
        get_log_path("findings_figure"),
    wildcard_constraints:
        name=GLM_NAMES,
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*LABEL_OPTIONS),
    run:
        project.run_step(
            glm_registry.FINDINGS.save_figures, input, output, params, log, kind="plotting"
        )


rule glm_interval_figures:
    """Plot the observed and fitted means."""
    input:
        **get_result_paths(*FIGURE_LABEL_FILES, *glm_registry.PREDICTIONS.result_files),
    output:
        **get_figure_paths(glm_registry.PREDICTIONS),
    log:
        get_log_path("interval_figures"),
    wildcard_constraints:
        name=GLM_NAMES,
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*LABEL_OPTIONS),
    run:
        project.run_step(
            glm_registry.PREDICTIONS.save_figures, input, output, params, log, kind="plotting"
        )


rule glm_diagnostic_figures:
    """Plot the calibration and the residuals."""
    input:
        **get_result_paths(*FIGURE_LABEL_FILES, *glm_registry.DIAGNOSTICS.result_files),
    output:
        **get_figure_paths(glm_registry.DIAGNOSTICS),
    log:
        get_log_path("diagnostic_figures"),
    wildcard_constraints:
        name=GLM_NAMES,
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*LABEL_OPTIONS),
    run:
        project.run_step(
            glm_registry.DIAGNOSTICS.save_figures, input, output, params, log, kind="plotting"
        )


ruleorder: glm_fit > fit
ruleorder: glm_by_hand > by_hand
ruleorder: glm_crosscheck > crosscheck
ruleorder: glm_confint > confint
ruleorder: glm_findings > findings
ruleorder: glm_intervals > intervals
ruleorder: glm_diagnostics > diagnostics
ruleorder: glm_findings_figure > findings_figure
ruleorder: glm_interval_figures > interval_figures
ruleorder: glm_diagnostic_figures > diagnostic_figures

from olslab.config.fingerprints import compute_executable_fingerprint
from olslab.lessons.export import export_report
from olslab.lessons.parity import require_parity, save_parity
from olslab.lessons.report import save_quarto, save_r_script, save_report, save_slides

R_SCRIPT_FILES = [
    lesson_files.DATA_JSON,
    lesson_files.SAMPLE_JSON,
    lesson_files.FIT_JSON,
    lesson_files.INTERVALS_JSON,
    lesson_files.CONFINT_JSON,
    lesson_files.FINDINGS_JSON,
    lesson_files.DIAGNOSTICS_JSON,
]
PARITY_FILES = [
    lesson_files.ANALYSIS_R,
    lesson_files.DATA_CSV,
    lesson_files.BY_HAND_JSON,
    lesson_files.CROSSCHECK_JSON,
    lesson_files.COEFFICIENTS_CSV,
    lesson_files.CONFINT_CSV,
    lesson_files.FITTED_CSV,
    lesson_files.DIAGNOSTICS_CSV,
]


def get_lesson_inputs(wildcards):
    return get_lesson_paths(wildcards.name)


def get_r_script_inputs(wildcards):
    paths = get_lesson_paths(wildcards.name)
    return {
        key: paths[key]
        for key in get_result_paths(*R_SCRIPT_FILES, lesson_files.ROBUSTNESS_JSON)
        if key in paths
    }


rule report:
    """Render the lesson from the saved results. It computes nothing."""
    input:
        unpack(get_lesson_inputs),
    output:
        **get_result_paths(
            lesson_files.REPORT_MD, lesson_files.REPORT_IPYNB, lesson_files.PROVENANCE_JSON
        ),
        report_html=report(
            get_result_path(lesson_files.REPORT_HTML), category="{name}", subcategory="Lesson"
        ),
    log:
        get_log_path("report"),
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(
            *registry.REPORT_OPTIONS,
            templates=project.get_template_fingerprint,
            custom_text=project.get_custom_text_fingerprint,
            earlier_lessons=project.get_earlier_lessons,
        ),
    run:
        project.run_step(save_report, input, output, params, log, kind="text")


rule slides:
    """Render the short lesson as one HTML deck."""
    input:
        unpack(get_lesson_inputs),
    output:
        **get_result_paths(lesson_files.SLIDES_HTML),
    log:
        get_log_path("slides"),
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(
            *registry.REPORT_OPTIONS,
            templates=project.get_template_fingerprint,
            custom_text=project.get_custom_text_fingerprint,
            earlier_lessons=project.get_earlier_lessons,
        ),
    run:
        project.run_step(save_slides, input, output, params, log, kind="text")


rule quarto:
    """Convert the lesson to Quarto source."""
    input:
        **get_result_paths(lesson_files.REPORT_MD),
    output:
        **get_result_paths(lesson_files.REPORT_QMD),
    log:
        get_log_path("quarto"),
    resources:
        mem_mb=500,
    params:
        settings=project.get_settings("code"),
    run:
        project.run_step(save_quarto, input, output, params, log, kind="text")


rule export:
    """Convert the lesson to PDF or Word with pandoc."""
    input:
        **get_result_paths(lesson_files.REPORT_MD),
    output:
        document=get_result_path("report.{format,pdf|docx}"),
    log:
        get_log_path("export_{format}"),
    resources:
        mem_mb=1000,
    params:
        settings=project.get_settings(format=lambda wildcards: wildcards.format),
    run:
        project.run_step(export_report, input, output, params, log, kind="text")


rule r_script:
    """Write the R script that reproduces the analysis."""
    input:
        unpack(get_r_script_inputs),
    output:
        **get_result_paths(lesson_files.ANALYSIS_R),
    log:
        get_log_path("r_script"),
    resources:
        mem_mb=500,
    params:
        settings=project.get_settings(
            "family",
            "link",
            "levels",
            "row_order",
            "publish_data",
            "rivals",
            templates=project.get_template_fingerprint,
        ),
    run:
        project.run_step(save_r_script, input, output, params, log, kind="text")


rule run_r:
    """Run that script in R, and compare the results."""
    input:
        unpack(get_r_script_inputs),
        **get_result_paths(*PARITY_FILES),
    output:
        **get_result_paths(lesson_files.PARITY_JSON, lesson_files.PARITY_MD),
    log:
        get_log_path("run_r"),
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(
            "family",
            "link",
            "row_order",
            r=compute_executable_fingerprint("Rscript"),
            templates=project.get_template_fingerprint,
        ),
    run:
        project.run_step(save_parity, input, output, params, log, kind="text")


rule parity:
    """Fail if R gives other numbers, or is not installed."""
    input:
        comparisons=get_targets(project.analyses, rules.run_r),
    log:
        "results/logs/parity.log",
    localrule: True
    resources:
        mem_mb=500,
    params:
        settings=project.get_settings(analyses=list(project.analyses)),
    run:
        project.run_step(require_parity, input, output, params, log, kind="text")


TARGETS += get_targets(project.analyses, rules.report, rules.r_script)
TARGETS += [
    get_result_path(file_name).format(name=name)
    for name, entry in project.analyses.items()
    for file_format, file_name in lesson_files.OPTIONAL_FORMATS.items()
    if file_format in entry["formats"]
]

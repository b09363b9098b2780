rule topic:
    """Compute and cross-check the working of a `focus` such as bootstrap."""
    input:
        **get_result_paths(*CHECKED_FIT_FILES, lesson_files.FINDINGS_JSON),
    output:
        **get_result_paths(*registry.TOPIC.result_files),
    log:
        get_log_path("topic"),
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*registry.TOPIC.options),
    run:
        project.run_step(registry.TOPIC.save_results, input, output, params, log)


rule topic_figure:
    """Plot that working."""
    input:
        **get_result_paths(*FIGURE_LABEL_FILES, *registry.TOPIC.result_files),
    output:
        **get_figure_paths(registry.TOPIC),
    log:
        get_log_path("topic_figure"),
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*LABEL_OPTIONS),
    run:
        project.run_step(registry.TOPIC.save_figures, input, output, params, log, kind="plotting")

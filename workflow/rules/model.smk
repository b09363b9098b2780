rule records:
    """Mark Snakemake's metadata as present. If it is lost, every result is rebuilt."""
    output:
        marker=touch(".snakemake/olslab.records"),
    localrule: True


rule load:
    """Read a built-in data set, a file or a URL."""
    input:
        marker=rules.records.output.marker,
    output:
        **get_result_paths(*registry.DATA.result_files),
    log:
        get_log_path("load"),
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(
            *registry.DATA.options,
            content=project.get_source_fingerprint("data"),
            repairs=project.get_repair_count,
        ),
    run:
        project.run_step(registry.DATA.save_results, input, output, params, log)


rule sample:
    """Select rows by name, or as R samples them from a seed."""
    input:
        **get_result_paths(*registry.DATA.result_files),
    output:
        **get_result_paths(*registry.SAMPLE.result_files),
    log:
        get_log_path("sample"),
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*registry.SAMPLE.options),
    run:
        project.run_step(registry.SAMPLE.save_results, input, output, params, log)


rule by_hand:
    """Compute the regression from sums."""
    input:
        **get_result_paths(*registry.SAMPLE.result_files),
    output:
        **get_result_paths(*registry.BY_HAND.result_files),
    log:
        get_log_path("by_hand"),
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*registry.BY_HAND.options),
    run:
        project.run_step(registry.BY_HAND.save_results, input, output, params, log)


rule fit:
    """Fit it with lm(), which shares no arithmetic with by_hand."""
    input:
        **get_result_paths(*registry.SAMPLE.result_files),
    output:
        **get_result_paths(*registry.FIT.result_files),
    log:
        get_log_path("fit"),
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*registry.FIT.options),
    run:
        project.run_step(registry.FIT.save_results, input, output, params, log)


rule crosscheck:
    """Fail unless the two agree."""
    input:
        **get_result_paths(
            *registry.BY_HAND.result_files,
            *registry.FIT.result_files,
            *registry.SAMPLE.result_files,
        ),
    output:
        **get_result_paths(*registry.CROSSCHECK.result_files),
    log:
        get_log_path("crosscheck"),
    threads: project.get_thread_count
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(*registry.CROSSCHECK.options),
    run:
        project.run_step(registry.CROSSCHECK.save_results, input, output, params, log)


TARGETS += rules.records.output
TARGETS += get_targets(project.classes, rules.load)
TARGETS += [path for name in project.analyses for path in get_lesson_paths(name).values()]

from olslab.practice.steps import save_practice_page


rule class_practice:
    """Draw variants that no worksheet or quiz has, and write the page that checks their answers."""
    input:
        **get_result_paths(class_steps.ASSIGNMENT_FILENAME, BUILD_FILENAME),
        batches=lambda wildcards: get_batch_paths(wildcards.name),
        data=lambda wildcards: get_data_paths(wildcards.name),
    output:
        **get_result_paths(PRACTICE_FILENAME),
    log:
        get_log_path("class_practice"),
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(
            "practice", batches=get_batch_count, templates=project.get_template_fingerprint
        ),
    run:
        project.run_step(save_practice_page, input, output, params, log, kind="plotting")


TARGETS += PRACTICE_TARGETS

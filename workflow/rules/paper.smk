from olslab.paper.programs import find_missing_programs
from olslab.paper.steps import PAPER_FILENAMES, save_paper_document

PAPER_CLASSES = [name for name, entry in project.classes.items() if entry["paper"]]


rule class_paper:
    """Typeset all worksheets, or all solutions, as one PDF."""
    input:
        **get_result_paths(BUILD_FILENAME),
        batches=lambda wildcards: get_batch_paths(wildcards.name),
    output:
        document=get_result_path("{document,worksheets|solutions}.pdf"),
    log:
        get_log_path("class_paper_{document}"),
    resources:
        mem_mb=2000,
    params:
        settings=project.get_settings(
            "paper",
            document=lambda wildcards: wildcards.document,
            templates=project.get_template_fingerprint,
        ),
    run:
        project.run_step(save_paper_document, input, output, params, log, kind="text")


PAPER_TARGETS = [
    f"results/{name}/{file_name}"
    for name in PAPER_CLASSES
    for file_name in PAPER_FILENAMES.values()
]
TARGETS += PAPER_TARGETS
# The index waits for the PDFs that it links to, and is built without them if a program is missing.
if not find_missing_programs():
    LINKED_PAPER_TARGETS += PAPER_TARGETS

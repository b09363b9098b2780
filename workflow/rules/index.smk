from olslab.config.loader import redact_setting
from olslab.pipeline.index import (
    format_publication_step,
    list_public_downloads,
    save_index,
    save_public_index,
    save_public_lesson,
)

LESSON_NAMES = list(project.analyses)
NEIGHBOR_NAMES = {  # the previous and the next lesson, or None
    name: [previous_name, next_name]
    for previous_name, name, next_name in zip(
        [None, *LESSON_NAMES], LESSON_NAMES, [*LESSON_NAMES[1:], None]
    )
}


def get_index_entries(entries, *extra_keys):
    return {
        name: {
            key: redact_setting(key, entry.get(key))
            for key in ("data", "formula", "formats", "title", *extra_keys)
        }
        for name, entry in entries.items()
    }


def get_publication_inputs(wildcards):
    """Return the lesson's files, and the Markdown that holds its neighbors' titles."""
    name = wildcards.name
    file_names = [
        *list_public_downloads(project.analyses[name]["formats"]).values(),
        lesson_files.REPORT_MD,
        lesson_files.ANALYSIS_R,
    ]
    return [
        *get_lesson_paths(name).values(),
        *(f"results/{name}/{file_name}" for file_name in file_names),
        *(f"results/{other}/{lesson_files.REPORT_MD}" for other in NEIGHBOR_NAMES[name] if other),
    ]


rule public_lesson:
    """Publish one lesson, with no unpublished data."""
    input:
        get_publication_inputs,
    output:
        report_html=f"results/_public/{{name}}/{lesson_files.REPORT_HTML}",
    log:
        f"results/_public/logs/{format_publication_step('{name}')}.log",
    localrule: True
    resources:
        mem_mb=project.get_memory_mb,
    params:
        settings=project.get_settings(
            "formats",
            "publish_data",
            "focus",
            "labels",
            "units",
            "rivals",
            "row_order",
            name=lambda wildcards: wildcards.name,
            neighbors=lambda wildcards: [
                other and {"name": other, "title": project.analyses[other]["title"]}
                for other in NEIGHBOR_NAMES[wildcards.name]
            ],
            repairs=lambda wildcards: project.get_public_repair_count(
                format_publication_step(wildcards.name)
            ),
            templates=project.get_template_fingerprint,
        ),
    run:
        project.run_step(save_public_lesson, input, output, params, log, kind="text")


PUBLIC_LESSON_TARGETS = get_targets(project.analyses, rules.public_lesson)


rule public:
    """Complete the course site, with no key or roster."""
    input:
        pages=[*PUBLIC_LESSON_TARGETS, *PRACTICE_TARGETS],
        titles=[f"results/{name}/{lesson_files.REPORT_MD}" for name in project.analyses],
    output:
        index_html="results/_public/index.html",
        pages=[path.replace("results/", "results/_public/", 1) for path in PRACTICE_TARGETS],
    log:
        "results/_public/logs/public.log",
    localrule: True
    resources:
        mem_mb=500,
    params:
        settings=project.get_settings(
            analyses=get_index_entries(project.analyses, "publish_data"),
            practice_titles={
                name: project.classes[name]["title"] or name for name in PRACTICE_CLASSES
            },
            templates=project.get_template_fingerprint,
        ),
    run:
        project.run_step(save_public_index, input, output, params, log, kind="text")


rule index:
    """Write the instructor's page, which links to every result."""
    input:
        pages=[path for path in TARGETS if Path(path).stem in ("report", "analysis", "class")],
        public=rules.public.output,
        paper=LINKED_PAPER_TARGETS,
    output:
        index_html="results/index.html",
    log:
        "results/logs/index.log",
    localrule: True
    resources:
        mem_mb=500,
    params:
        settings=project.get_settings(
            analyses=get_index_entries(project.analyses),
            classes=get_index_entries(project.classes, "practice", "paper"),
            has_paper=bool(LINKED_PAPER_TARGETS),
            templates=project.get_template_fingerprint,
        ),
    run:
        project.run_step(save_index, input, output, params, log, kind="text")


TARGETS += PUBLIC_LESSON_TARGETS + rules.public.output + rules.index.output

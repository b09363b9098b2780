# docs/development/architecture.md draws the graph of these rules.
# The config is config.yaml, or the file given with --configfile, which replaces it.

from olslab.pipeline.project import Project, build_wildcard_constraint

project = Project(workflow)


include: "workflow/rules/common.smk"
include: "workflow/rules/model.smk"
include: "workflow/rules/inference.smk"
include: "workflow/rules/topic.smk"
include: "workflow/rules/lesson.smk"


# Parsing the rules is a third of a rebuild under --watch, so those that no entry uses are left out.
if any(map(is_generalized, project.analyses.values())):

    include: "workflow/rules/glm.smk"


if project.classes:

    include: "workflow/rules/classes.smk"
    include: "workflow/rules/practice.smk"
    include: "workflow/rules/paper.smk"


include: "workflow/rules/index.smk"


rule all:
    default_target: True
    input:
        TARGETS,


onstart:
    project.protect_files()

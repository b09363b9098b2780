"""The same workflow through Snakemake's own command."""

import re
from itertools import product

from olslab.lessons.registry import DIAGNOSTICS
from tests.support.workspace import REPOSITORY

SNAKEFILE = ["--snakefile", REPOSITORY / "Snakefile"]


def test_default_config_and_rule_names(workspace):
    plan = workspace.run_program("snakemake", *SNAKEFILE, "--dry-run")
    rules = "load sample by_hand fit crosscheck intervals diagnostics figures report"
    assert [rule for rule in rules.split() if f"rule {rule}:" not in plan] == []
    assert "results/students/report.html" in plan


def test_configfile_replaces_the_default_and_the_report_has_captions(workspace):
    example = ["--configfile", REPOSITORY / "workflow/examples/interaction.yaml"]
    workspace.run_program("snakemake", *SNAKEFILE, *example)
    assert {path.parent.name for path in workspace.results.glob("*/report.md")} == {"mtcars"}
    assert (
        workspace.read_json("mtcars/provenance.json")["config"]["formula"]
        == "mpg ~ wt * factor(cyl)"
    )

    workspace.run_program("snakemake", *SNAKEFILE, *example, "--report", "all.html")
    caption = DIAGNOSTICS.figure_captions["qq"]
    assert caption in (workspace.path / "all.html").read_text(encoding="utf-8")


def test_the_manuals_diagram_is_the_real_graph(workspace):
    cars = {"data": "cars", "formula": "dist ~ speed"}
    options = {"extra_plots": True, "focus": "matrix", "formats": ["pdf", "slides", "qmd"]}
    workspace.write_config(
        analyses={"a": cars | options},
        classes={"b": cars | {"n": 9, "seed": 1, "variants": 1, "practice": 1, "paper": "a4"}},
    )
    dot = workspace.run_pipeline("all", "parity", "--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', dot))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", dot)}
    edges.add(("class_paper", "index"))  # absent on a machine without pandoc or typst
    page = (REPOSITORY / "docs/development/architecture.md").read_text(encoding="utf-8")
    documented = {
        (a, b)
        for left, right in re.findall(r"(?m)^  (.+) --> (.+)$", page)
        for a, b in product(left.split(" & "), right.split(" & "))
    }

    def compute_transitive_closure(pairs):
        longer = pairs | {(a, d) for a, b in pairs for c, d in pairs if b == c}
        return pairs if longer == pairs else compute_transitive_closure(longer)

    assert compute_transitive_closure(documented) == compute_transitive_closure(
        {edge for edge in edges if edge[1] != "all"}
    )
    assert not workspace.results.exists()


def test_an_installed_plugin_may_need_pandas(workspace):
    code = "import pandas\nfrom snakemake_logger_plugin_olslab import LogHandler\n"
    workspace.write_file("site/snakemake_logger_plugin_tables/__init__.py", code)
    workspace.environment, workspace.uses_fork_server = (
        {"PYTHONPATH": str(workspace.path / "site")},
        False,
    )
    workspace.write_config(analyses={"a": {"data": "cars", "formula": "dist ~ 1"}})
    assert workspace.run_pipeline().endswith("results/a/report.html\n")


def test_a_config_is_parsed_as_yaml_1_2_alone(workspace):
    """YAML 1.1 refuses a question mark in a flow mapping. The file's name is not YAML either."""
    config = "analyses: {a: {data: cars, formula: dist ~ 1, title: How far?}}"
    workspace.write_file('week #1: "é".yaml', config)
    assert "report" in workspace.run_olslab("run", 'week #1: "é".yaml', "--", "--dry-run")

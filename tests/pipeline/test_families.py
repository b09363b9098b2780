"""Analyses with a `family`, through Snakemake."""

import pytest

from tests.support import glm_analyses


def test_changing_the_family_replaces_the_outputs(workspace):
    entry = {"data": "warpbreaks", "formula": "breaks ~ wool"}
    workspace.write_config(analyses={"model": entry | {"family": "gaussian"}})
    workspace.run_pipeline()
    assert "model/figures/qq.png" in workspace.list_results()
    workspace.write_config(analyses={"model": entry | {"family": "poisson"}})
    workspace.run_pipeline()
    results = workspace.list_results()
    assert "model/figures/calibration.png" in results and "model/figures/qq.png" not in results
    assert "Poisson regression" in workspace.read_text("_public/model/report.html")


def test_report_command_takes_a_family_and_link(workspace):
    options = ["--family", "binomial", "--link", "probit", "--out", "."]
    workspace.run_olslab("report", "mtcars", "am ~ hp", *options)
    assert "probit regression" in workspace.read_text("mtcars/report.md")


@pytest.mark.tools
def test_every_kind_agrees_with_r(workspace):
    glm_analyses.set_up(workspace)
    workspace.run_pipeline("parity")
    for name in glm_analyses.ANALYSES:
        parity = workspace.read_json(f"{name}/parity.json")
        assert parity["passed"] and not parity["not_compared"], name

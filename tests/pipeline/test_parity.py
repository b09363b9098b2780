"""The `parity` target."""

import re
import shutil

import pytest

from tests.support import analyses
from tests.support.workspace import BIN_DIRECTORY, REPOSITORY

CARS = {"cars": {"data": "cars", "formula": "dist ~ speed"}}


def test_without_r_it_says_how_to_get_it(workspace):
    workspace.write_config(analyses=CARS)
    workspace.environment["PATH"] = str(BIN_DIRECTORY)
    assert "Install R" in workspace.run_pipeline("parity", fails=True)
    assert not list(workspace.results.rglob("parity.md"))


@pytest.mark.tools
def test_default_analyses_agree_until_the_script_is_changed(workspace):
    shutil.copy(REPOSITORY / "config.yaml", workspace.path)
    assert "results/cars_sample/parity.md" in workspace.run_pipeline("parity")
    assert "R version 4" in workspace.read_text("students/parity.md")

    script = workspace.read_text("cars_sample/analysis.R")
    workspace.write_file(
        "results/cars_sample/analysis.R", script.replace("set.seed(1)", "set.seed(2)")
    )
    assert "R gives other results" in workspace.run_pipeline("parity", fails=True)
    assert not workspace.read_json("cars_sample/parity.json")["passed"]


@pytest.mark.tools
def test_models_of_every_kind_agree_in_any_locale(workspace):
    analyses.set_up(workspace)
    workspace.environment["LC_ALL"], workspace.uses_fork_server = "C", False
    workspace.run_pipeline("parity")
    assert all(workspace.read_json(f"{name}/parity.json")["passed"] for name in analyses.ANALYSES)


@pytest.mark.tools
def test_errors_that_r_cannot_compute_are_not_said_to_agree(workspace):
    rows = (f"{4_000_000 + k % 6},{k * k % 7}\n" for k in range(18))
    workspace.write_file("d.csv", "x,y\n" + "".join(rows))
    workspace.write_config(analyses={"a": {"data": "d.csv", "formula": "y ~ x"}})
    workspace.run_pipeline("parity")
    parity = workspace.read_json("a/parity.json")
    assert any("HC3" in note and "too few digits" in note for note in parity["not_compared"])
    assert not any("HC3" in pair["quantity"] for pair in parity["pairs"])


@pytest.mark.tools
@pytest.mark.parametrize(("formula", "unit"), [("y ~ g + z", 1e-10), ("y ~ g * z", 1e10)])
def test_means_and_slopes_agree_in_any_unit(workspace, formula, unit):
    rows = (f"{'abc'[k % 3]},{(1 + k % 7) * unit},{k * k % 11}\n" for k in range(30))
    workspace.write_file("d.csv", "g,z,y\n" + "".join(rows))
    workspace.write_config(analyses={"a": {"data": "d.csv", "formula": formula}})
    workspace.run_pipeline("parity")
    pairs = workspace.read_json("a/parity.json")["pairs"]
    assert any(re.match("(means|slopes) of .*std_error", pair["quantity"]) for pair in pairs)

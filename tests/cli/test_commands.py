import subprocess
import sys

import pytest

from olslab.cli.init import write_starter_config
from olslab.config.loader import load_config
from olslab.progress import iter_with_progress
from tests.lessons.test_tutorials import CARS_SUMMARY

SEMICOLON_CSV = "sep=;\r\nx;y\r\n1;0,2\r\n2;0,3\r\n3;0,7\r\n4;0,6\r\n5;1,1\r\n6;1,0\r\n"


def strip_trailing_spaces(text):
    return "".join(f"{line.rstrip()}\n" for line in text.splitlines())


def test_help_and_version_load_no_heavy_library(workspace):
    assert "verify" in workspace.run_program("olslab", "--help")
    assert workspace.run_olslab("--version").startswith("olslab 0")
    code = "import sys, olslab.cli.commands; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "snakemake", "jsonschema", "ruamel.yaml"} & set(loaded)


def test_init_then_run_from_another_directory(workspace):
    workspace.uses_fork_server = False
    workspace.run_olslab("init", "course")
    output = workspace.run_olslab("run", "course/config.yaml")
    assert output.endswith("course/results/cars/report.html\n") and len(output.splitlines()) < 10
    assert "rule all" in workspace.run_olslab("run", "course", "-v", "--", "--forcerun", "index")


def test_init_and_report_never_overwrite_user_files(workspace):
    config_path = workspace.write_file("config.yaml", "mine")
    assert "exists already" in workspace.run_olslab("init", fails=True)
    assert "your own" in workspace.run_olslab(
        "report", "cars", "dist~speed", "--out", ".", fails=True
    )
    notes_path = workspace.write_file("out/results/cars/report.md", "mine")
    assert "is not empty" in workspace.run_olslab(
        "report", "cars", "dist~speed", "--out=out", fails=True
    )
    assert config_path.read_text() == notes_path.read_text() == "mine"


def test_report_twice_with_another_model(workspace):
    workspace.write_file("my data.csv", SEMICOLON_CSV)
    for formula, slope in (("y ~ x", "0.18"), ("I(10 * y) ~ x", "1.8")):
        output = workspace.run_olslab("report", "my data.csv", formula, "--out", "out")
        page = workspace.path / output.splitlines()[-1]
        assert f"= {slope}\n" in page.with_suffix(".md").read_text(encoding="utf-8")


def test_fit_prints_the_r_summary(workspace):
    assert CARS_SUMMARY in strip_trailing_spaces(
        workspace.run_program("olslab", "fit", "cars", "dist ~ speed")
    )


@pytest.mark.parametrize(
    ("cell", "settings", "expected_message"),
    [("n/a", ["missing=n/a"], "'n/a'"), ('"1,234"', ["thousands=,"], "thousands")],
)
def test_an_ambiguous_cell_names_the_setting_that_resolves_it(
    workspace, cell, settings, expected_message
):
    workspace.write_file("d.csv", f"x,y\n1,2\n2,3\n3,{cell}\n4,6\n5,11\n")
    assert expected_message in workspace.run_olslab("fit", "d.csv", "y ~ x", fails=True)
    assert "Coefficients" in workspace.run_olslab("fit", "d.csv", "y ~ x", "--read", *settings)


def test_a_formula_cannot_run_code(workspace):
    assert "system" in workspace.run_olslab("fit", "cars", "dist ~ system('touch ran')", fails=True)
    assert not (workspace.path / "ran").exists()


def test_verify_sets_the_exit_status(workspace):
    call = "Call:\nlm(formula = cars$dist ~ cars$speed)\n\n"
    pasted = (call + CARS_SUMMARY.replace("speed     ", "cars$speed")).replace("'", "’")
    knitted = "".join(f"## {line}\n" for line in pasted.splitlines())
    workspace.write_file("r.txt", knitted)
    assert "PASSED" in workspace.run_olslab("verify", "cars", "r.txt")
    workspace.write_file("r.txt", knitted.replace("3.9324", "3.9325"))
    assert "R printed 3.9325" in workspace.run_olslab("verify", "cars", "r.txt", fails=True)


@pytest.mark.parametrize(("count", "is_terminal"), [(300, True), (300, False), (3, True)])
def test_only_long_work_on_a_terminal_shows_a_bar(count, is_terminal, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    assert list(iter_with_progress(range(count), "Marking")) == list(range(count))
    assert ("100%" in capsys.readouterr().err) == (is_terminal and count == 300)


def test_init_draws_the_seeds_unless_one_is_given(tmp_path):
    def read_seeds(name, seed):
        config = load_config(write_starter_config(tmp_path / name, is_course=True, seed=seed))
        return [entry["seed"] for entry in config["classes"].values()]

    drawn = read_seeds("first", None) + read_seeds("second", None)
    assert len(set(drawn)) == len(drawn) > 2
    assert read_seeds("third", 5) == read_seeds("fourth", 5) != read_seeds("fifth", 6)

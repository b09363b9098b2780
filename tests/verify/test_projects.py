"""Notebooks, data elsewhere in a project, and the report's root causes."""

import json
import subprocess

import pytest

import olslab
from olslab.errors import OlslabError
from olslab.verify.compare import verify_document, verify_text

MISSING_DATA = "> library(MASS)\n> mean(cats$Bwt)\n[1] 2.723611\n> max(cats$Hwt)\n[1] 20.5\n"


def write_notebook(path, printed_mean, language="R"):
    outputs = [
        {"output_type": "stream", "name": "stderr", "text": "Loaded version 1.2\n"},
        {"output_type": "display_data", "data": {"text/plain": [f"[1] {printed_mean}"]}},
    ]
    cell = {"cell_type": "code", "source": ["x <- cars$dist\n", "mean(x)"], "outputs": outputs}
    metadata = {"kernelspec": {"language": language}}
    path.write_text(json.dumps({"cells": [cell], "metadata": metadata}))
    return path


@pytest.mark.parametrize(("printed_mean", "verdict"), [("42.98", "agrees"), ("42.99", "differs")])
def test_a_jupyter_notebook(tmp_path, printed_mean, verdict):
    outputs = verify_document(write_notebook(tmp_path / "a.ipynb", printed_mean)).outputs
    assert [output.verdict for output in outputs] == [verdict]


def test_a_notebook_of_another_language_is_refused(tmp_path):
    with pytest.raises(OlslabError, match="only R is supported"):
        verify_document(write_notebook(tmp_path / "a.ipynb", "42.98", "python"))


@pytest.mark.parametrize(
    ("file_name", "verdict"),
    [
        ("data/d.csv", "agrees"),
        ("../data/d.csv", "agrees"),
        ("../../outside.csv", "unchecked"),
        ("../outside.csv", "unchecked"),
        ("data/link.csv", "unchecked"),
    ],
)
def test_data_is_found_only_within_the_project(tmp_path, file_name, verdict):
    project = tmp_path / "project"
    for name in ("docs", "data", ".git"):
        (project / name).mkdir(parents=True)
    for path in (project / "data/d.csv", tmp_path / "outside.csv"):
        path.write_text("x,y\n1,1\n2,1\n")
    (project / "data/link.csv").symlink_to(tmp_path / "outside.csv")
    text = f'> mean(read.csv("{file_name}")$x)\n[1] 1.5\n'
    assert verify_text(text, directory=project / "docs").outputs[0].verdict == verdict


def test_the_report_counts_outputs_by_root_cause():
    text = "> x <- mystery()\n> y <- x + 1\n> x\n[1] 1\n> y\n[1] 2\n> other()\n[1] 3\n"
    assert str(verify_text(text)).splitlines()[:3] == [
        "Unchecked outputs, by root cause:",
        "   2  mystery() is not supported (line 1)",
        "   1  other() is not supported (line 7)",
    ]


def test_package_data_is_named():
    (cause,) = verify_text(MISSING_DATA).root_causes
    assert "data of MASS" in cause.reason
    assert "--data cats=cats.rds" in cause.reason


@pytest.mark.tools
def test_the_printed_command_supplies_package_data(tmp_path):
    (cause,) = verify_text(MISSING_DATA).root_causes
    subprocess.run(cause.command, shell=True, cwd=tmp_path, check=True)
    table = olslab.read_table(tmp_path / "cats.rds")
    assert verify_text(MISSING_DATA, {"cats": table}).counts["agrees"] == 2

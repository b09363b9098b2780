"""The code in a lesson runs, and gives the numbers beside it."""

import re
from code import InteractiveConsole

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

from olslab.filesystem import read_json
from tests.lessons.reading import (
    contains_number,
    extract_code_blocks,
    find_missing_numbers,
    split_sections,
)
from tests.r_parity.records import run_r
from tests.support import analyses

pytestmark = pytest.mark.filterwarnings("ignore")  # perfect fits warn, as they should


@pytest.fixture(params=["cars", "students", "cars_sample", *analyses.ANALYSES])
def lesson_directory(request, lesson):
    return lesson(request.param)


class StrictConsole(InteractiveConsole):
    def showtraceback(self):
        raise

    def showsyntaxerror(self, *_, **__):
        raise


def read_sections(lesson_directory):
    return split_sections((lesson_directory / "report.md").read_text(encoding="utf-8"))


def test_python(lesson_directory, monkeypatch, capsys):
    monkeypatch.chdir(lesson_directory)
    console = StrictConsole(variables := {})
    for section in read_sections(lesson_directory):
        for code in extract_code_blocks(section, "python"):
            for line in code.splitlines():  # as if pasted at a prompt
                unfinished = console.push(line)
            assert not unfinished, code
            assert find_missing_numbers(capsys.readouterr().out, section, code) == [], code
    saved = pd.read_csv("coefficients.csv")["estimate"]
    assert variables["fit"].coef.tolist() == pytest.approx(saved.tolist(), nan_ok=True)


@pytest.mark.tools
def test_r(lesson_directory, tmp_path):
    blocks = [
        (code, part)
        for part in read_sections(lesson_directory)
        for code in extract_code_blocks(part, "r")
    ]
    if read_json(lesson_directory / "provenance.json")["config"]["code"] == "python":
        assert blocks == []
        return
    script = tmp_path / "lesson.R"
    statements = [*(code for code, _ in blocks), 'cat(sprintf("%.17g", coef(fit)))']
    marked = "\ncat('NEXT')\n".join(statements)
    script.write_text(f"pdf(NULL)\n{marked}\n", encoding="utf-8")
    outputs = run_r(script, cwd=lesson_directory).split("NEXT")
    assert len(outputs) == len(blocks) + 1
    saved = pd.read_csv(lesson_directory / "coefficients.csv")["estimate"].tolist()
    coefficients = [float(token.replace("NA", "nan")) for token in outputs.pop().split()]
    assert coefficients == pytest.approx(saved, rel=1e-6, abs=1e-9, nan_ok=True)
    for (code, section), output in zip(blocks, outputs, strict=True):
        # coeftest also prints t, which the lesson leaves out; a perfect fit's t is rounding error.
        if "coeftest" not in code and "Note: the fit is perfect" not in section:
            assert find_missing_numbers(re.sub(r"[\d.]+ %", "", output), section, code) == [], code


def test_a_wrong_number_would_be_noticed(lesson):
    by_hand = read_sections(lesson("cars"))[2]
    assert not find_missing_numbers("3.932409", by_hand)
    for wrong in ("3.9524", "3.932419", "0.6510894", "32538.88"):
        assert find_missing_numbers(wrong, by_hand)


def test_notebook_runs_alone_and_gives_the_tutorials_numbers(default_run, tmp_path):
    notebook = nbformat.reads(default_run.read_text("cars/report.ipynb"), as_version=4)
    nbformat.validate(notebook)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.text for output in outputs)
    for number in ("32538.98", "3.932409", "11353.52", "89.56711", "-31.167850", "0.02945985"):
        assert contains_number(printed, number)

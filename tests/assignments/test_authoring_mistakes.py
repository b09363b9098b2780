"""Mistakes in a hand-written exam or bank, and the R call that a worksheet gives."""

import html
import re

import pandas as pd
import pytest

from olslab.config.loader import load_config
from olslab.errors import ConfigError
from tests.assignments.in_process import build_class
from tests.assignments.planned import plan_class
from tests.r_parity.records import run_r


def build_bank_class(directory, text, *earlier_questions):
    (directory / "bank.yaml").write_text(text)
    questions = [*earlier_questions, {"bank": "bank.yaml", "draw": 1}]
    return plan_class(directory, "cars", "dist ~ speed", 12, questions=questions)[0]


@pytest.mark.parametrize("tex", [r"\beta", r"2 \times 3", r"\frac12", r"b \neq 0", r"\hat y"])
def test_tex_in_double_quotes_is_refused(tmp_path, tex):
    with pytest.raises(ConfigError, match=r"bank.yaml, line 2\b.*Use 'single quotes'"):
        build_bank_class(tmp_path, f'- id: q\n  ask: "Is ${tex}$ right?"\n  essay: true')


@pytest.mark.parametrize(
    ("scalar", "expected"),
    [
        (r"'$\beta$'", r"$\beta$"),
        (r'"$\\beta$"', r"$\beta$"),
        (r'"$5\nor $6"', "$5\nor $6"),
        ("|-\n    $$\n    u = 1\n    $$", "$$\nu = 1\n$$"),
    ],
)
def test_other_backslashes_and_line_breaks_are_kept(tmp_path, scalar, expected):
    assignment = build_bank_class(tmp_path, f"- id: q\n  ask: {scalar}\n  essay: true")
    assert assignment.questions["q"].prompt == expected


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("simulate: {x: runif(n, 0, 10)}", "line 5.*a comma ends a value"),
        ("data: cars, questions: [{id: q, ask: Why, then?}]", "line 5.*a comma ends a value"),
        ("data: cars, practice: 3", "`practice` applies to the whole class"),
    ],
)
def test_a_mistake_in_a_part_is_explained(tmp_path, keys, message):
    (path := tmp_path / "config.yaml").write_text(
        "classes:\n  exam:\n    seed: 1\n    variants: 1\n"
        f"    parts: [{{id: a, formula: y ~ x, n: 9, {keys}}}]"
    )
    with pytest.raises(ConfigError, match=message):
        load_config(path)


def test_a_bank_cannot_separate_a_question_from_the_one_that_it_refers_to(tmp_path):
    with pytest.raises(ConfigError, match="refers to 'cv_rmse', which only some students draw"):
        build_bank_class(tmp_path, "[cv_rmse, compact_cv_rmse]")
    assert build_bank_class(tmp_path, "[compact_cv_rmse, slope]", "cv_rmse").total_points == 2
    assert build_bank_class(tmp_path, "[cross_validation, influence_measures]").total_points == 3


@pytest.mark.tools
def test_the_worksheet_s_r_code_fits_a_text_response(tmp_path):
    rows = {"état civil": ["marié", "seul", "seul", "marié", "seul"] * 6, "x": range(30)}
    pd.DataFrame(rows).to_csv(tmp_path / "people.csv", index=False)
    settings = {"data": "people.csv", "formula": "`état civil` ~ x", "family": "binomial"}
    results = build_class(tmp_path, settings | {"n": 20, "seed": 1, "variants": 1})
    page = (results / "handouts/1.html").read_text(encoding="utf-8")
    call, conversion = map(html.unescape, re.findall(r"<code>((?:glm\(|data\$).*?)</code>", page))
    arguments = re.search(r"<code>(row\.names.*?)</code>", page)[1]
    (script := tmp_path / "student.R").write_text(
        f"paths <- commandArgs(TRUE); data <- read.csv(paths[1], {arguments})\n"
        f"{conversion}\nwriteLines(format(coef({call})[2], digits = 12), paths[2])",
        encoding="utf-8",
    )
    run_r(script, results / "handouts/1.csv", output := tmp_path / "slope.txt")
    key = pd.read_csv(results / "key.csv").set_index("question")
    assert float(key.at["slope", "answer"]) == pytest.approx(float(output.read_text()))

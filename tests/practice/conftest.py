import json

import pytest
from PIL import Image

CARS = {"data": "cars", "formula": "dist ~ speed", "n": 12, "seed": 730418265, "pool": 2}
ROSTER = "Student ID,Name\nzq4711,Private Student\nzq4712,Second Student\n"
FIXED = {"id": "fixed", "ask": "Which?", "options": ["Alpha", "Beta"], "answer": 2}
ESSAY = {"id": "why", "ask": "Why?", "essay": True, "solution": "The model answer."}
PARTS = [
    {"id": "a", "data": "mtcars", "formula": "mpg ~ wt + factor(cyl)", "n": 15}
    | {"questions": ["slope", "interval", "p", "influential", FIXED]},
    {"id": "b", "formula": "y ~ x", "n": 10, "text": "</template> <b>stays text</b>"}
    | {
        "simulate": {
            "b": "sample(1:3, 1)",
            "x": "round(runif(n, 0, 12), 1)",
            "y": "round(55 + b * x + rnorm(n, sd = 5))",
        },
        "questions": [
            "slope",
            "conclusion",
            {"id": "miss", "ask": "Your slope minus {{ b }}?", "answer": "slope - b"},
            ESSAY,
        ],
    },
]
BANK = [
    {"id": "t", "ask": "What is t?", "show": "summary", "reads": True},
    {"id": "ten", "ask": "![A sign](public.png) Ten times {{ slope }}?", "answer": "10 * slope"},
    {"id": "largest", "ask": "The largest?", "show": "residuals", "answer": "max(hatvalues(fit))"},
    ESSAY | {"ask": "![A key](private.png) Why?"},
    FIXED,
]


@pytest.fixture(scope="session")
def practice_project(shared):
    """Classes that tests share, and so must not change."""
    return shared("practice", _set_up_project, uses_fork_server=True)


def _set_up_project(workspace):
    workspace.write_file("roster.csv", ROSTER)
    rows = [f"patient{k},{7700 + k},{k % 11},{k * k % 17},secret{k}\n" for k in range(30)]
    workspace.write_file("own.csv", ",code,x,y,note\n" + "".join(rows))
    workspace.write_file("few.csv", "x,y\n1,1\n2,4\n3,2\n5,9\n8,6\n8,6\n")
    workspace.write_file("bank.yaml", json.dumps(BANK))
    for name, color in [("public", "navy"), ("private", "red")]:
        Image.new("RGB", (60, 40), color).save(workspace.path / f"{name}.png")
    user_data_class = {
        "formula": "y ~ x",
        "seed": 5,
        "questions": ["slope", "influential"],
        "practice": 3,
    }
    classes = {
        "line": CARS | {"roster": "roster.csv", "questions": "auto", "practice": 3},
        "resit": CARS | {"variants": 1, "seed": 2, "questions": ["slope"]},
        "bank": CARS
        | {"variants": 1, "seed": 3, "practice": 6}
        | {"questions": [{"bank": "bank.yaml", "draw": 2}]},
        "exam": {"seed": 918273645, "roster": "roster.csv", "parts": PARTS, "practice": 2},
        "own": user_data_class
        | {"data": "own.csv", "formula": "y ~ x + code - code", "n": 8, "variants": 1},
        "few": user_data_class | {"data": "few.csv", "n": 4, "variants": 3},
    }
    workspace.write_config(classes=classes)

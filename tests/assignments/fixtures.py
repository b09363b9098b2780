import numpy as np
import pandas as pd
import pytest

CARS = {"data": "cars", "formula": "dist ~ speed", "n": 12, "seed": 1}
ROSTER = "Student ID,Name\n007,First Student\n../x,=cmd() <b>Second</b>\nzoë,Third Student\n"
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (55),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,10.00,(read only)
"Ash, Student",101,0071,ash,A,9.00,90.00
"Birch, Student",102,,birch,A,,
"Cedar, Student",103,0073,cedar,B,,
"Student, Test",999,,5e0c1a,A and B,,
"""
MOODLE = "Identifier,Full name,ID number,Email address,Status,Grade,Maximum Grade\n" + "".join(
    f"Participant {k},Student {name},,{name.lower()}@example.org,No submission,,18.00\n"
    for k, name in enumerate(["Ash", "Birch", "Cedar"], start=71)
)
ESSAY = {"id": "why", "ask": "Is a line a fair summary?", "essay": True, "points": 3}
DEFAULT_QUESTIONS = [
    "slope",
    "intercept",
    "sse_c",
    "sse_a",
    "pre",
    "f",
    "t",
    "interval",
    "prediction",
]
DEFAULT_QUESTIONS += ["prediction_interval", "influential", "interpretation", "conclusion"]
CUSTOM_QUESTIONS = [
    "slope",
    {
        "id": "ten_mph",
        "ask": "At $5 or $10 a foot, {{ 7 * 7 }} <b>",
        "answer": "10 * slope",
        "digits": 1,
    },
    {"id": "sigma", "ask": "The residual standard error?", "answer": "sigma(fit)", "points": 2},
    {"id": "in_sds", "ask": "In SDs?", "answer": "ten_mph / sd(data$dist)", "digits": 3},
    {"id": "fast", "ask": "How many are above 15 mph?", "answer": "sum(data$speed > 15)"},
    {"id": "steep", "ask": "Is it steep?", "options": ["Steep", "Flat"]}
    | {"answer": 'ifelse(slope > 9, "Steep", "Flat")'},
    ESSAY,
]


@pytest.fixture(scope="session")
def course(shared):
    """Classes that tests share, and so must not change."""
    return shared("course", _set_up_course, uses_fork_server=True)


def _set_up_course(workspace):
    rng = np.random.default_rng(5)
    year = rng.integers(1990, 2025, 200)
    prices = (90_000 - 40 * year + rng.normal(0, 600, 200)).round(2)
    pd.DataFrame({"x": year, "y": prices}).to_csv(workspace.path / "years.csv", index=False)
    dose = rng.uniform(0, 0.01, 200).round(5)
    tiny = pd.DataFrame({"x": dose, "y": (dose / 50 + rng.normal(0, 1e-5, 200)).round(7)})
    tiny.to_csv(workspace.path / "tiny.csv", index=False)
    workspace.write_file("few.csv", "x,y\n1,1\n1,2\n1,4\n2,5\n3,8\n")
    workspace.write_file("lone.csv", "x,y\n" + "".join(f"8,{k}\n" for k in range(10)) + "19,20\n")
    workspace.write_file("roster.csv", ROSTER)
    workspace.write_file("canvas.csv", CANVAS)
    workspace.write_file("moodle.csv", MOODLE)
    few = {"seed": 4, "variants": 3, "pool": 2, "questions": "auto"}
    own = {"formula": "y ~ x", "seed": 2}
    classes = {
        "cars": CARS | {"variants": 300, "pool": 5},
        "years": own | {"data": "years.csv", "n": 8, "variants": 100, "pool": 2},
        "tiny": own | {"data": "tiny.csv", "n": 20, "variants": 100, "pool": 2},
        "resit": CARS | {"variants": 2, "pool": 1},
        "lone": own | {"data": "lone.csv", "n": 6, "variants": 2, "pool": 1},
        "few": own | {"data": "few.csv", "n": 3, "variants": 20},
        "named": CARS | {"roster": "roster.csv", "labels": {"speed": "{1:SA:=x} ]]> <i>"}},
        "canvas": CARS | {"roster": "canvas.csv", "seed": 5, "pool": 1},
        "moodle": CARS
        | {"roster": "moodle.csv", "seed": 6, "questions": [*DEFAULT_QUESTIONS, ESSAY]},
        "own": CARS | few | {"questions": CUSTOM_QUESTIONS, "instructions": "Due on **Friday**."},
        "weighted": CARS | few | {"weights": "1 / speed^2"},
        "groups": few | {"data": "mtcars", "formula": "mpg ~ factor(am)", "n": 13},
        "mean": few | {"data": "morley", "formula": "Speed ~ 1", "n": 8, "null_value": 850},
        "multiple": {"data": "mtcars", "formula": "mpg ~ wt + factor(cyl)", "n": 15, "seed": 1}
        | {"variants": 3, "questions": ["f", "slope", "interval"], "points": {"f": 3}},
    }
    workspace.write_config(classes=classes)

"""Answers to an earlier worksheet keep their marks, whatever has been rebuilt since."""

import csv
import json
import re
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import olslab
from tests.assignments.fixtures import CARS
from tests.assignments.simulated_student import read_page_text, solve_worksheet

WEEK = CARS | {"data": "d.csv", "roster": "roster.csv", "pool": 1, "labels": {"dist": "stopping"}}


def submit_answers(workspace, *variants, file="answers.csv", **cells):
    handouts = workspace.results / "week/handouts"
    rows = [{"variant": v, **solve_worksheet(handouts / f"{v}.html"), **cells} for v in variants]
    pd.DataFrame(rows).to_csv(workspace.path / file, index=False)


def read_totals(workspace, directory="marks/week"):
    gradebook = pd.read_csv(workspace.path / directory / "gradebook.csv", dtype={"variant": str})
    return gradebook.set_index("variant")["total"].dropna().to_dict()


def test_edited_data_a_resaved_roster_and_a_second_config(workspace):
    cars = olslab.dataset("cars")
    cars.to_csv(workspace.path / "d.csv", index=False)
    workspace.write_file("roster.csv", "id\n007\n12\n13\n")
    workspace.write_config(classes={"week": WEEK})
    workspace.run_pipeline()
    first = workspace.read_json("week/exercise.json")["edition"]
    assert f"edition {first}" in read_page_text(workspace.results / "week/handouts/12.html")
    submit_answers(workspace, "007", "12")

    workspace.write_file("roster.csv", "id\n7\n12\n13\n")
    assert "has changed since week was built" in workspace.run_olslab(
        "grade", "week", "answers.csv"
    )
    workspace.run_pipeline()
    cars[1:].to_csv(workspace.path / "d.csv", index=False)
    workspace.run_pipeline()
    submit_answers(workspace, "13", file="late.csv")
    workspace.write_file("other.yaml", json.dumps({"classes": {"week": WEEK | {"seed": 2}}}))
    workspace.run_olslab("run", "other.yaml")
    submit_answers(workspace, "12", file="other.csv")

    shutil.rmtree(workspace.path / "marks")
    output = workspace.run_olslab("grade", "week", "answers.csv")
    assert f"Edition {first}: 2 submissions" in output and "has changed" not in output
    shutil.rmtree(workspace.results)
    workspace.run_olslab("grade", "week", "late.csv")
    assert read_totals(workspace) == {"7": 15, "12": 15, "13": 15}
    assert "another worksheet" in workspace.run_olslab("grade", "week", "other.csv", fails=True)


def test_where_editions_differ_only_in_points_it_asks(workspace):
    codes = []
    for points in (1, 3):
        week = CARS | {"variants": 1, "points": {"slope": points}}
        workspace.write_config(classes={"week": week})
        workspace.run_pipeline()
        codes.append(workspace.read_json("week/exercise.json")["edition"])
    submit_answers(workspace, "1")
    assert "give --edition" in workspace.run_olslab("grade", "week", "answers.csv", fails=True)
    assert read_totals(workspace) == {}
    workspace.run_olslab("grade", "week", "answers.csv", "--edition", codes[0])
    assert read_totals(workspace) == {"1": 15}
    submit_answers(workspace, "1", edition=codes[1].lower())
    workspace.run_olslab("grade", "week", "answers.csv", "--out", "second")
    assert read_totals(workspace, "second") == {"1": 17}


def unpack_format_1(workspace):
    with tarfile.open(Path(__file__).parents[1].joinpath("archives/format_1.tar.xz")) as archive:
        archive.extractall(workspace.path, filter="data")


def parse_cells(table):
    cells = [cell for row in csv.reader(table.decode().splitlines()) for cell in row]
    return [float(cell) if re.fullmatch(r"-?\d+\.\d+", cell) else cell for cell in cells]


@pytest.mark.parametrize("edited", [False, True])
def test_a_project_of_format_1(workspace, edited):
    """The archive holds a project as 105eb2e built and marked it, with one script still to come."""
    unpack_format_1(workspace)
    before, stored_totals = workspace.read_results(), read_totals(workspace)
    details = pd.read_csv(workspace.path / "marks/week/details.csv", dtype=str)
    if edited:
        olslab.dataset("cars")[1:].to_csv(workspace.path / "d.csv", index=False)
    assert "Warning" not in workspace.run_pipeline()
    now = workspace.read_results()
    assert now["lesson/sample.csv"] == before["lesson/sample.csv"]
    assert (now["week/handouts/007.csv"] == before["week/handouts/007.csv"]) != edited
    for name in ["multiple/key.csv", "week/key.csv"]:
        old, new = parse_cells(before[name]), parse_cells(now[name])
        # Another kind of processor gives other last bits, with that release too.
        near = [pytest.approx(x, rel=1e-12) if isinstance(x, float) else x for x in old]
        assert (new == near) != (edited and name.startswith("week"))

    workspace.run_olslab("grade", "week", "late.csv")
    assert read_totals(workspace) == stored_totals | {"late": 15}
    after = pd.read_csv(workspace.path / "marks/week/details.csv", dtype=str)
    pd.testing.assert_frame_equal(after[details.columns][: len(details)], details)


def test_marks_of_format_1_are_not_taken_for_another_class(workspace):
    unpack_format_1(workspace)
    stored_totals = read_totals(workspace)
    workspace.write_config(classes={"resit": WEEK | {"seed": 2}})
    workspace.run_pipeline()
    error_output = workspace.run_olslab(
        "grade", "resit", "late.csv", "--out", "marks/week", fails=True
    )
    assert (
        "holds marks for other worksheets" in error_output
        and read_totals(workspace) == stored_totals
    )


def test_a_submission_that_fits_no_edition_goes_with_the_rest(workspace):
    for seed in (1, 2):
        workspace.write_config(classes={"week": CARS | {"variants": 3, "pool": 1, "seed": seed}})
        workspace.run_pipeline()
        if seed == 1:
            first = workspace.read_json("week/exercise.json")["edition"]
            submit_answers(workspace, "1", "2")
    workspace.write_file("lost.csv", "variant,slope\n3,999\n")
    sheets = [pd.read_csv(workspace.path / name) for name in ("answers.csv", "lost.csv")]
    pd.concat(sheets).to_csv(workspace.path / "all.csv", index=False)
    assert f"Edition {first}: 3 submissions" in workspace.run_olslab("grade", "week", "all.csv")


def test_a_key_corrected_after_the_submission(workspace):
    def build(answer, **overrides):
        mine = {"id": "mine", "ask": "Ten times the slope?", "answer": answer, "digits": 1}
        week = CARS | {"variants": 2, "pool": 1, "questions": ["slope", mine]} | overrides
        workspace.write_config(classes={"week": week})
        workspace.run_pipeline()
        return workspace.read_json("week/exercise.json")["edition"]

    file = {"class": "week", "edition": build("100 * slope"), "saved": "2030-01-01T00:00Z"}
    for id in "12":
        rows = workspace.read_table(f"week/handouts/{id}.csv")
        slope = rows["speed"].cov(rows["dist"]) / rows["speed"].var()
        entries = {"slope": f"{slope:.3f}", "mine": f"{10 * slope:.1f}"}
        workspace.write_file(f"{id}.json", json.dumps(file | {"id": id, "answers": entries}))
    workspace.run_olslab("grade", "week", "1.json")
    assert read_totals(workspace) == {"1": 1}
    workspace.run_olslab("grade", "week", "--edition", build("10 * slope", points={"mine": 4}))
    workspace.run_olslab("grade", "week", "1.json", "2.json")
    assert read_totals(workspace) == {"1": 5, "2": 5}


def test_a_student_who_left_and_a_submission_that_names_the_wrong_edition(workspace):
    def build(roster, seed):
        workspace.write_file("roster.csv", roster)
        workspace.write_config(classes={"week": WEEK | {"data": "cars", "seed": seed}})
        workspace.run_pipeline()
        return workspace.read_json("week/exercise.json")["edition"]

    first = build("id\nash\nbirch\n", 1)
    submit_answers(workspace, "ash", "birch", edition=first)
    second = build("id\nbirch\n", 2)
    workspace.write_file(
        "wrong.csv", (workspace.path / "answers.csv").read_text().replace(first, second)
    )
    error_output = workspace.run_olslab("grade", "week", "wrong.csv", fails=True)
    assert (
        f"no worksheet of an edition {second}" in error_output
        and f"but fit {first}" in error_output
    )
    workspace.run_olslab("grade", "week", "answers.csv")
    assert read_totals(workspace) == {"ash": 15, "birch": 15}

    saved = {"class": "week", "edition": second, "id": "birch", "saved": "2030-01-01T00:00Z"}
    workspace.write_file("resit.json", json.dumps(saved | {"answers": {"slope": "1"}}))
    assert "another worksheet" in workspace.run_olslab("grade", "week", "resit.json", fails=True)
    assert read_totals(workspace) == {"ash": 15, "birch": 15}


def test_a_project_of_format_2(workspace):
    """The archive holds a project as c39764f built and graded it, with one submission to come."""
    with tarfile.open(Path(__file__).parents[1].joinpath("archives/format_2.tar.xz")) as archive:
        archive.extractall(workspace.path, filter="data")
    before, stored_totals = workspace.read_results(), read_totals(workspace)
    editions = {path.name for path in workspace.path.glob("keys/*/*.json")}
    details = pd.read_csv(workspace.path / "marks/week/details.csv", dtype=str)

    assert "Warning" not in workspace.run_pipeline()
    assert {path.name for path in workspace.path.glob("keys/*/*.json")} == editions
    after = workspace.read_results()
    for name in before:
        if name.endswith(".csv") and "/handouts/" in name:
            assert after[name] == before[name]
    for name in ["multiple/key.csv", "week/key.csv"]:
        cells = parse_cells(before[name])
        expected = [pytest.approx(x, rel=1e-12) if isinstance(x, float) else x for x in cells]
        assert parse_cells(after[name]) == expected

    workspace.run_olslab("grade", "week", "late.json")
    assert read_totals(workspace) == stored_totals | {"fir@example.org": 15}
    regraded = pd.read_csv(workspace.path / "marks/week/details.csv", dtype=str)
    pd.testing.assert_frame_equal(regraded[details.columns][: len(details)], details)
    submissions_path = workspace.path / "marks/week/submissions.csv"
    submissions = submissions_path.read_bytes()
    workspace.run_olslab("grade", "week", "submissions.zip", "paper.csv")
    assert submissions_path.read_bytes() == submissions
    workspace.run_olslab("grade", "multiple")
    assert read_totals(workspace, "marks/multiple") == {"1": 29, "2": 29}

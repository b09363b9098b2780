import base64
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.practice.conftest import CARS, ESSAY, FIXED
from tests.practice.pages import read_variants


def sort_rows(table):
    return tuple(sorted(table.itertuples(index=False, name=None)))


def test_the_answers_follow_from_the_downloadable_data(practice_project):
    variants = read_variants(practice_project, "line")
    assert len(variants) == 3
    for (table,), checks in variants:
        line = stats.linregress(table["speed"], table["dist"])
        assert checks["slope"]["value"] == pytest.approx(line.slope)
        misconception_values = {
            entry["name"]: entry["value"] for entry in checks["slope_upper"]["misconceptions"]
        }
        assert misconception_values["z for t"] == pytest.approx(
            line.slope + stats.norm.ppf(0.975) * line.stderr
        )


def test_an_exam_has_its_parts_but_no_solution_that_every_student_shares(practice_project):
    variants = read_variants(practice_project, "exam")
    assert len(variants) == 2
    for (cars, simulated), checks in variants:
        assert list(cars.columns) == ["mpg", "cyl", "wt"] and len(cars) == 15
        slope = np.polyfit(simulated["x"], simulated["y"], 1)[0]
        assert checks["b.slope"]["value"] == pytest.approx(slope)
        assert round(slope - checks["b.miss"]["value"], 8) in (1, 2, 3)
        assert "a.fixed" not in checks and "b.why" not in checks
    page = practice_project.read_text("_public/exam/practice.html")
    assert "The model answer" not in page and "Beta" not in page and "rnorm" not in page
    assert "&lt;/template&gt; &lt;b&gt;stays text" in page


def test_each_variant_draws_from_the_bank_and_pictures_are_stored_once(practice_project):
    draws = {tuple(checks) for _, checks in read_variants(practice_project, "bank")}
    assert len(draws) > 1 and draws <= set(combinations(["t", "ten", "largest"], 2))
    page = practice_project.read_text("_public/bank/practice.html")
    public, private = (
        base64.b64encode((practice_project.path / f"{name}.png").read_bytes()).decode()
        for name in ("public", "private")
    )
    assert page.count(public) == 1 and private not in page
    assert "Std. Error" in page and "Plot of the residuals" in page and "{{" not in page


@pytest.mark.parametrize("class_name", ["line", "exam"])
def test_the_page_has_no_secret_and_needs_no_network(practice_project, class_name):
    page = practice_project.read_text(f"_public/{class_name}/practice.html")
    build = practice_project.read_json(f"{class_name}/marking.json")
    keys = [part for key in build["keys"] for part in [key, *key["parts"].values()]]
    secrets = [build["exercise"]["seed"], build["exercise"]["edition"], "zq471", "Private Student"]
    secrets += [key[name] for key in keys for name in ("seed", "token")]
    assert [secret for secret in secrets if str(secret) in page] == []
    assert all(url.startswith("data:") for url in re.findall(r'(?:src|href)="([^"]*)"', page))


def test_own_data_is_published_without_row_names_and_unused_columns(practice_project):
    page = practice_project.read_text("_public/own/practice.html")
    files = [base64.b64decode(file).decode() for file in re.findall(r'csv;base64,([^"]*)', page)]
    assert not re.search(r"patient\d|secret\d|[>,]77\d\d[<,]", page + "".join(files))
    for (table,), _ in read_variants(practice_project, "own"):
        assert list(table.index) == list(range(1, 9)) and list(table.columns) == ["code", "x", "y"]
    assert sorted(path.name for path in (practice_project.results / "_public/own").iterdir()) == [
        "practice.html"
    ]


def test_no_variant_has_the_values_of_a_worksheet_or_quiz_in_a_small_data_set(practice_project):
    directory = practice_project.results / "few"
    assert (
        len(set(combinations(sort_rows(pd.read_csv(practice_project.path / "few.csv")), 4))) == 11
    )
    private = {
        sort_rows(pd.read_csv(path, index_col=0)) for path in directory.glob("handouts/*.csv")
    }
    for variant in practice_project.read_json("few/work/1.pool.json"):
        lines = base64.b64decode(variant["files"]["data.csv"]).decode().splitlines()[1:]
        private.add(tuple(sorted(tuple(map(float, line.split(",")[1:])) for line in lines)))
    public = {sort_rows(table) for (table,), _ in read_variants(practice_project, "few")}
    assert len(public) == 3 and len(private) >= 3 and not public & private


def test_both_indexes_link_to_the_pages(practice_project):
    for index in ("index.html", "_public/index.html"):
        links = re.findall(r'href="(\w+)/practice.html"', practice_project.read_text(index))
        assert links == ["line", "bank", "exam", "own", "few"]


def test_the_key_changes_only_its_own_page_and_the_seed_does_not_change_that(workspace):
    entry = CARS | {"variants": 2, "questions": ["slope"]}
    workspace.write_config(classes={"week": entry})
    workspace.run_pipeline()
    results = workspace.read_results()

    workspace.write_config(classes={"week": entry | {"practice": 2}})
    pages = {"week/practice.html", "_public/week/practice.html"}
    indexes = {"index.html", "_public/index.html"}
    assert workspace.find_rewritten_files(workspace.run_pipeline) == pages | indexes
    page = workspace.read_text("week/practice.html")

    workspace.write_config(classes={"week": entry})
    assert workspace.find_rewritten_files(workspace.run_pipeline) == indexes
    assert workspace.read_results() == results

    workspace.write_config(classes={"week": entry | {"practice": 2, "seed": 3}})
    workspace.run_pipeline()
    assert workspace.read_text("week/practice.html") == page


def test_a_page_that_would_give_the_key_away_is_refused(workspace):
    workspace.write_file("few.csv", "x,y\n1,1\n2,4\n3,2\n5,9\n")
    entry = CARS | {"variants": 1, "practice": 1, "questions": ["slope"]}
    classes = {
        "whole": entry | {"data": "few.csv", "formula": "y ~ x", "n": 4},
        "fixed": entry | {"questions": [FIXED, ESSAY]},
    }
    workspace.write_config(classes=classes)
    output = workspace.run_pipeline(fails=True)
    assert "practice is 1, but only 0 samples of n = 4 rows" in output
    assert "`practice` needs a question whose answer depends on the sample" in output
    assert not list(workspace.results.rglob("practice.html"))
    assert (workspace.results / "whole/class.html").exists()

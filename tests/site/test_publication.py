"""What the site holds, and that its code runs with nothing else."""

import html
import json
import re
import zipfile

import pandas as pd
import pytest

from olslab.pipeline.index import find_lesson_of_class
from tests.r_parity.records import run_r
from tests.site.pages import extract_code, find_missing_files, read_page

PUBLISHED_LESSONS = ["week2_pairs", "week3_line", "week10_shared"]


def test_index_has_titles_in_config_order(site):
    links = re.findall(r'<a href="(\w+)/report.html">(.*?)</a>', read_page(site / "index.html"))
    assert [name for name, _ in links] == [*PUBLISHED_LESSONS, "week11_private"]
    assert (links[1][1], links[3][1]) == ("A *straight* line", "Predicting y from x")


def test_lessons_link_to_their_neighbors(site):
    def list_neighbors(name):
        return re.findall(r'rel="(\w+)" href="\.\./(\w+)', read_page(site / name / "report.html"))

    assert list_neighbors("week2_pairs") == [("next", "week3_line")]
    assert list_neighbors("week3_line") == [("prev", "week2_pairs"), ("next", "week10_shared")]
    assert list_neighbors("week11_private") == [("prev", "week10_shared")]


def test_instructor_index_sets_homework_under_its_lesson(course):
    headings = re.findall(r"<h[23].*?>(.*?)</h", course.read_text("index.html"))
    assert headings[1:3] == ["2. A *straight* line", "Heights"]


def test_class_without_a_week_number_is_matched_by_its_model():
    model, other = ({"data": data, "formula": "y ~ x"} for data in ("a.csv", "b.csv"))
    assert find_lesson_of_class("quiz", model, {"first": other, "second": model}) == "second"
    assert find_lesson_of_class("quiz", model, {"first": other}) is None


def test_every_link_and_named_file_exists(site):
    for path in site.rglob("*.html"):
        assert find_missing_files(path, private_stems=("sample", "patients")) == []


def test_private_lesson_publishes_no_data(site):
    names = {path.name for path in (site / "week11_private").iterdir()}
    assert names == {"report.html", "report.ipynb", "slides.html"}
    assert '<figure class="line-explorer"' not in read_page(site / "week11_private/report.html")


def test_shared_lesson_publishes_only_the_models_columns(course, site):
    directory = site / "week10_shared"
    data = pd.read_csv(directory / "data.csv", index_col=0)
    original = pd.read_csv(course.path / "patients.csv", index_col=0)
    assert data.to_dict("list") == original[["x", "z", "group", "y"]].to_dict("list")
    text = "".join(map(read_page, directory.iterdir()))
    assert "Secret" not in text and "diagnosis" not in text
    shown_names = set(re.findall(r"Patient\d+", course.read_text("week10_shared/report.md")))
    assert set(re.findall(r"Patient\d+", text)) == shown_names < set(original.index)


def test_removed_column_is_zeroed_and_unpublishing_deletes_the_data(workspace):
    rows = "".join(f"Secret{index},{index},{index * 5 % 7}\n" for index in range(30))
    workspace.write_file("d.csv", "name,x,y\n" + rows)
    entry = {"data": "d.csv", "formula": "y ~ . - name", "code": "none"}
    workspace.write_config(analyses={"a": entry | {"publish_data": True}})
    workspace.run_pipeline()
    assert set(workspace.read_table("_public/a/data.csv")["name"]) == {0}
    directory = workspace.results / "_public/a"
    assert list(workspace.read_table("_public/a/model_frame.csv")) == ["row", "y", "x"]
    assert "Secret29" not in "".join(map(read_page, directory.iterdir()))
    workspace.write_config(analyses={"a": entry})
    workspace.run_pipeline()
    assert {path.name for path in directory.iterdir()} == {"report.html", "report.ipynb"}


@pytest.mark.tools
@pytest.mark.filterwarnings("ignore")
def test_code_for_a_users_data_runs_on_the_published_and_the_full_file(workspace, monkeypatch):
    rows = "".join(
        f"Secret{index},2020-01-{index + 1:02},Hidden{index % 2},{index},0{index % 3},"
        f"{'TRUE' if index % 7 else 'FALSE'},{index * 7 % 11},{index + index * 5 % 7}\n"
        for index in range(30)
    )
    workspace.write_file("d.csv", "name,visit,diagnosis,x,group,keep,z,y\n" + rows)
    entry = {"data": "d.csv", "publish_data": True, "subset": "keep", "sections": ["data", "fit"]}
    analyses = {
        "some": entry
        | {"formula": "y ~ x + factor(group)", "rivals": ["y ~ z"], "formats": ["docx"]},
        "removed": entry | {"formula": "y ~ . - name - visit - diagnosis - keep - x + I(x^2)"},
    }
    workspace.write_config(analyses=analyses)
    workspace.run_pipeline()
    public = workspace.results / "_public"
    with zipfile.ZipFile(public / "some/report.docx") as document:
        word_text = document.read("word/document.xml").decode()
    word_code = html.unescape(re.sub("<.*?>", "", word_text))
    assert 'colClasses = "character"' in word_code
    text_paths = [path for path in public.glob("[!.]*/*") if path.suffix != ".docx"]
    assert not re.search("Secret|Hidden|2020-01", "".join(map(read_page, text_paths)) + word_code)
    some_text = "".join(read_page(path) for path in text_paths if path.parent.name == "some")
    assert not re.search("visit|diagnosis", some_text + word_code)

    r_lines, expected_estimates = ["pdf(NULL)", "options(warn = 2)"], []
    for name in analyses:
        estimates = workspace.read_table(f"{name}/coefficients.csv")["estimate"].tolist()
        page, script = public / name / "report.html", workspace.path / f"{name}.R"
        script.write_text("\n".join(extract_code(page, "r")), encoding="utf-8")
        for directory in (public / name, workspace.results / name):
            monkeypatch.chdir(directory)
            exec("\n".join(extract_code(page, "python")), variables := {})
            assert variables["fit"].coef.tolist() == pytest.approx(estimates)
            for path in (script, directory / "analysis.R"):
                r_lines += [
                    f"setwd({json.dumps(str(directory))})",
                    f"source({json.dumps(str(path))}, scope <- new.env())",
                    'cat(sprintf("\\nESTIMATE %.17g\\n", coef(scope$fit)))',
                ]
                expected_estimates += estimates
    workspace.write_file("all.R", "\n".join(r_lines))
    output = run_r(workspace.path / "all.R", cwd=workspace.path)
    estimates = list(map(float, re.findall(r"ESTIMATE (\S+)", output)))
    assert estimates == pytest.approx(expected_estimates)

"""The site of `olslab init --course`: every lesson's code, links and layout, from one build."""

import json
import re
import shutil

import pytest
from ruamel.yaml import YAML

from olslab.config.loader import load_config
from tests.lessons.reading import extract_code_blocks, find_missing_numbers, split_sections
from tests.r_parity.records import run_r
from tests.site.pages import (
    DESKTOP,
    PHONE,
    extract_code,
    find_axe_violations,
    find_layout_faults,
    find_missing_files,
)
from tests.support.workspace import REPOSITORY

pytestmark = pytest.mark.tools

LESSONS = REPOSITORY / "workflow/examples/course_lessons.yaml"
LESSON_NAMES = list(load_config(LESSONS)["analyses"])


@pytest.fixture(scope="session")
def course(shared):
    def write_course(workspace):
        analyses = YAML(typ="safe").load(LESSONS)["analyses"]
        workspace.write_config(
            analyses={name: entry | {"formats": ["slides"]} for name, entry in analyses.items()}
        )

    return shared("whole_course", write_course)


@pytest.fixture(scope="session")
def site(course, tmp_path_factory):
    """A copy of `_public/`, with no other result beside it."""
    return shutil.copytree(course.results / "_public", tmp_path_factory.mktemp("site") / "copy")


def read_estimates(course, name):
    return course.read_table(f"{name}/coefficients.csv")["estimate"].tolist()


def pair_code_with_sections(course, site, name, language):
    """Return each block of the published page, with the section that must show its output."""
    sections = split_sections(course.read_text(f"{name}/report.md"))
    owners = [section for section in sections for _ in extract_code_blocks(section, language)]
    return list(zip(extract_code(site / name / "report.html", language), owners, strict=True))


@pytest.mark.filterwarnings("ignore")
def test_published_python_runs_and_prints_the_lessons_numbers(course, site, monkeypatch, capsys):
    for name in LESSON_NAMES:
        monkeypatch.chdir(site / name)
        variables = {}
        for code, section in pair_code_with_sections(course, site, name, "python"):
            exec(code, variables)
            assert find_missing_numbers(capsys.readouterr().out, section, code) == [], (name, code)
        exec("\n".join(extract_code(site / name / "slides.html", "python")), variables := {})
        assert variables["fit"].coef.tolist() == pytest.approx(read_estimates(course, name)), name
        capsys.readouterr()


def test_published_r_runs_and_prints_the_lessons_numbers(course, site, tmp_path):
    lines, blocks, expected_estimates = ["pdf(NULL)"], [], []

    def add_script(code):
        script = tmp_path / f"{len(lines)}.R"
        script.write_text(code, encoding="utf-8")
        lines.append(f"source({json.dumps(str(script))}, scope, print.eval = TRUE)")

    for name in LESSON_NAMES:
        lines += [
            f"setwd({json.dumps(str(site / name))})",
            "scope <- new.env(parent = search_path)",
        ]
        for code, section in pair_code_with_sections(course, site, name, "r"):
            lines.append('cat("\\nBLOCK\\n")')
            add_script(code)
            lines.append('cat("\\nEND\\n")')
            blocks.append((name, code, section))
        slides_code = "\n".join(extract_code(site / name / "slides.html", "r"))
        for code in (slides_code, (site / name / "analysis.R").read_text(encoding="utf-8")):
            lines.append("scope <- new.env(parent = search_path)")
            add_script(code)
            lines.append('cat(sprintf("\\nESTIMATE %.17g\\n", coef(scope$fit)))')
            expected_estimates += read_estimates(course, name)
    # Starting below the global environment hides any package that another lesson attached.
    program = "\n".join(["search_path <- parent.env(globalenv())", *lines])
    (tmp_path / "all.R").write_text(program, encoding="utf-8")
    output = run_r(tmp_path / "all.R", cwd=tmp_path)
    outputs = re.findall(r"(?s)\nBLOCK\n(.*?)\nEND\n", output)
    for (name, code, section), block_output in zip(blocks, outputs, strict=True):
        if "coeftest" not in code:  # it also prints t, which the lesson leaves out
            values = re.sub(r"[\d.]+ %|I\(.*?\)", "", block_output)  # without the column headings
            assert find_missing_numbers(values, section, code) == [], (name, code)
    estimates = list(map(float, re.findall(r"ESTIMATE (\S+)", output)))
    assert estimates == pytest.approx(expected_estimates)


def test_every_link_and_named_file_exists(site):
    assert [name for path in site.rglob("*.html") for name in find_missing_files(path)] == []


@pytest.mark.parametrize("file_name", ["report.html", "slides.html"])
def test_no_page_has_a_layout_fault_or_an_axe_violation(open_page, file_name):
    faults = {}
    for name in LESSON_NAMES:
        page = open_page(f"{name}/{file_name}", DESKTOP)
        faults[name] = find_layout_faults(page)
        page.set_viewport_size(PHONE)
        faults[name] += find_layout_faults(page) + find_axe_violations(page)
        page.close()
    assert {name: items for name, items in faults.items() if items} == {}

"""The template context is plain data, and is documented."""

import re
import subprocess
import sys

import pytest

from olslab.filesystem import read_json
from olslab.lessons.report import LessonRenderer
from olslab.storage.step_context import StepContext
from tests.support.workspace import REPOSITORY


@pytest.fixture(params=["groups", "weighted", "perfect"])
def template_context(request, lesson):
    directory = lesson(request.param)
    settings = read_json(directory / "provenance.json")["config"]
    return LessonRenderer(StepContext(directory, directory, settings)).template_context


def iter_leaves(value):
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from iter_leaves(item)
    else:
        yield value


def test_context_is_plain_data(template_context):
    objects = [
        value
        for value in iter_leaves(template_context)
        if not (isinstance(value, str | int | float | None) or callable(value))
    ]
    assert objects == []


def test_every_variable_is_documented(template_context):
    page = (REPOSITORY / "docs/reference/lesson-templates.md").read_text(encoding="utf-8")
    names = {*template_context, *template_context["python_code"], *template_context["r_code"]}
    assert names - set(re.findall(r"`(\w+)[`(]", page)) == set()


def test_modules_that_the_rules_import_load_no_numerical_library():
    code = (
        "import sys, olslab.lessons.report, olslab.lessons.parity, olslab.lessons.export, "
        "olslab.pipeline.index; print(sorted({'numpy', 'pandas'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_a_column_that_the_formula_removes_is_not_shown(workspace):
    rows = (f"{k * k % 11},{k},private{k}\n" for k in range(12))
    workspace.write_file("d.csv", "y,x,id\n" + "".join(rows))
    workspace.write_config(analyses={"a": {"data": "d.csv", "formula": "y ~ . - id"}})
    workspace.build_lessons()
    assert "private" not in workspace.read_text("a/report.md")

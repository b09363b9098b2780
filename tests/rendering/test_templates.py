from dataclasses import dataclass
from types import MappingProxyType

import pytest

from olslab.errors import ConfigError
from olslab.rendering.templates import interpolate_values, render_template


@dataclass
class LiveObject:
    internal_field: int = 1


CONTEXT = {
    "fit": {"sigma": 15.37959, "terms": ["a", "b"], "missing": None},
    "proxy": MappingProxyType({"key": 2}),
    "live": LiveObject(),
    "double": lambda number: 2 * number,
}


@pytest.fixture
def render_source(tmp_path):
    def render_user_template(source, name="index.md", **context):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(source, encoding="utf-8")
        return render_template(name, tmp_path, **CONTEXT, **context)

    return render_user_template


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ fit.sigma | n(3) }} {{ fit['sigma'] | n(2) }}", "15.4 15"),
        ("{{ proxy.key }} {{ proxy.get('other', 3) }} {{ double(4) }}", "2 3 8"),
        ("{{ fit.terms[0].upper() }} {{ fit.keys() | first }}", "A sigma"),
        ("{% for term in fit.terms %}{{ loop.index }}{{ term }}{% endfor %}", "1a2b"),
        ("{% set state = namespace(count=5) %}{{ state.count }}", "5"),
        ("{{ fit.other is defined }} {{ fit.missing is none }}", "False True"),
    ],
)
def test_plain_data_is_accessible(render_source, source, expected):
    assert render_source(source) == expected


@pytest.mark.parametrize(
    ("expression", "name"),
    [
        ("unknown", "unknown"),
        ("fit.unknown", "unknown"),
        ("fit.unknown.deeper", "unknown"),
        ("fit.unknown | n", "unknown"),
        ("fit.unknown | py", "unknown"),
        ("fit.unknown is none", "unknown"),
        ("fit.__class__", "__class__"),
        ("live.internal_field", "internal_field"),
        ("live['internal_field']", "internal_field"),
        ("[live] | map(attribute='internal_field') | join", "internal_field"),
        ("fit | unknown_filter", "unknown_filter"),
        ("[fit] | table({'unknown': 'Heading'})", "unknown"),
    ],
)
def test_name_outside_the_context_reports_file_line_and_name(render_source, expression, name):
    with pytest.raises(ConfigError, match=rf"index\.md, line 2: .*'{name}'"):
        render_source(f"Title\n{{{{ {expression} }}}}\n")


def test_error_in_a_shipped_include_names_the_user_template(render_source):
    with pytest.raises(ConfigError, match=r"slides\.html, line 2, in page/page\.html, .*'title'"):
        render_source('\n{% include "page/page.html" %}', "page/slides.html")


def test_missing_include_is_reported(render_source):
    with pytest.raises(ConfigError, match=r"line 1: the template '_absent\.md' does not exist"):
        render_source('{% include "_absent.md" %}')


def test_misspelled_template_name_is_rejected(render_source):
    with pytest.raises(ConfigError, match=r"Did you mean 'index\.md'"):
        render_source("text", "indx.md")


@pytest.mark.parametrize(
    ("name", "expected"),
    [("index.md", r"\<\*\>"), ("page/page.html", "&lt;*&gt;"), ("analysis.R", "<*>")],
)
def test_escaping_follows_the_file_suffix(render_source, name, expected):
    assert render_source("{{ text }}", name, text="<*>") == expected


def test_interpolation_evaluates_only_expressions():
    source = "{% if %} {# id #} {{ fit.sigma | n(3) }}"
    assert interpolate_values(source, "opening", CONTEXT) == "{% if %} {# id #} 15.4"


@pytest.mark.parametrize("expression", ["live.internal_field", "fit.__class__", "1 / 0"])
def test_interpolation_error_names_the_config_key(expression):
    with pytest.raises(ConfigError, match=r"text\.opening"):
        interpolate_values(f"{{{{ {expression} }}}}", "opening", CONTEXT)

"""Names, levels and titles that look like markup, maths or a formula."""

import csv
import html
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from olslab import read_saved
from olslab.plotting.theme import create_figure, encode_figure_png, set_axis_labels
from olslab.rendering.html import render_fragment
from olslab.rendering.markdown import escape_markdown, format_markdown_table
from tests.support.analyses import ANALYSES, ODD, ODD_LEVELS

TEXTS = st.lists(
    st.sampled_from(["<script>", "&amp;", "{{", "![a](b)", "1.", "a", " ", *"|$*_`\\#~[]-+=\"'"]),
    min_size=1,
).map("".join)


def extract_visible_text(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page))


@settings(derandomize=True, max_examples=500, deadline=None)
@given(TEXTS.filter(lambda text: text == text.strip()))
def test_any_text_survives_markdown(text):
    assert (
        extract_visible_text(render_fragment(f"See {escape_markdown(text)} here.")).strip()
        == f"See {text} here."
    )
    cells = re.findall(
        r"<td[^>]*>(.*?)</td>", render_fragment(format_markdown_table([{"a": text}], {"a": "a"}))
    )
    assert list(map(html.unescape, cells)) == [text]


def test_page(lesson):
    page = (lesson("odd_text") / "report.html").read_text(encoding="utf-8")
    assert not re.search(r"<(script|i|b)>|href=\"javascript", page)
    for text in (*ODD.values(), *ODD_LEVELS, *map(ANALYSES["odd_text"].get, ["title", "credit"])):
        assert text in extract_visible_text(page)


def test_no_cell_is_a_spreadsheet_formula(lesson):
    tables = list(lesson("odd_text").glob("*.csv"))
    assert tables
    for path in tables:
        with path.open(encoding="utf-8", newline="") as file:
            cells = [cell for row in csv.reader(file) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))], path


def test_saved_data_reads_back_as_typed(lesson):
    data = read_saved(lesson("odd_text") / "data.csv")
    assert set(data) == set(ODD.values())
    assert set(data[ODD["g"]]) == set(ODD_LEVELS)
    assert data.index[0] == "@row|<1>$"


def test_dollars_in_a_figure_are_not_maths():
    def render_label(label):
        figure, (axes,) = create_figure("A title")
        set_axis_labels(axes, label, "y")
        encode_figure_png(figure)
        return axes.xaxis.label.get_window_extent().width

    assert render_label("$xx$") > 1.8 * render_label("xx")

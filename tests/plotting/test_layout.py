"""Each piece of a figure lies inside its tile, and reads at the width of a phone."""

import re

import pytest
from matplotlib.text import Text

import olslab
from olslab.plotting.panels import set_level_ticks
from olslab.plotting.theme import add_legend, create_figure, encode_figure_png, set_axis_labels
from olslab.rendering.figure_tiles import read_figure_tiles, render_figure

PHONE_WIDTH = 390


@pytest.fixture(scope="module")
def figure():
    figure, all_axes = create_figure("A title that is too long for one line of a narrow tile", 3)
    for axes in all_axes:
        lines = [axes.plot([0, 5], [index, 100_000])[0] for index in range(4)]
        set_axis_labels(axes, "a long name of a predictor " * 3, "a long name of a response " * 2)
    set_level_ticks(all_axes[0], [f"treatment {index}" for index in range(6)])
    all_axes[1].legend(lines, [f"a long group name {index}" for index in range(4)], title="group")
    add_legend(figure, {f"95% interval number {index}": line for index, line in enumerate(lines)})
    return figure


def test_tiles_contain_their_artists(figure):
    tiles = read_figure_tiles(encode_figure_png(figure))
    artists = [figure.texts[0], *figure.axes, *figure.legends]
    boxes = [tiles["title"], *tiles["panels"], tiles["legend"]]
    for artist, (left, top, right, bottom) in zip(artists, boxes, strict=True):
        extent, height = artist.get_tightbbox(), figure.bbox.height
        assert left <= extent.x0 < extent.x1 <= right, artist
        assert top <= height - extent.y1 < height - extent.y0 <= bottom, artist


def test_text_is_12_px_on_a_phone(figure):
    _, _, tile_width, _ = read_figure_tiles(encode_figure_png(figure))["title"]
    min_points = min(text.get_size() for text in figure.findobj(Text) if text.get_text())
    assert min_points / 72 * figure.dpi * PHONE_WIDTH / tile_width >= 12


def test_html_has_one_description_and_a_tile_for_each_panel(figure):
    html = render_figure(encode_figure_png(figure), 'Three "panels"')
    assert 'aria-label="Three &quot;panels&quot;"' in html
    assert re.findall(r'class="(\w+)-tile"', html) == ["title", *["panel"] * 3, "legend"]


def test_lines_of_groups_differ_by_more_than_color():
    axes = olslab.lm("mpg ~ wt * factor(am)", olslab.dataset("mtcars")).plot("effects").axes[0]
    styles = {line.get_color(): line.get_linestyle() for line in axes.lines}
    assert len(styles) == len(set(styles.values())) == 2

"""No tick label is cut by the edge of its figure."""

import pytest

from olslab.plotting.theme import create_figure, render_canvas


@pytest.mark.parametrize("high", [10, 100_000, 0.0025, -0.125])
def test_every_x_label_is_within_the_figure(high):
    figure, (axes,) = create_figure("Ticks")
    axes.set_xlim(high - abs(high), high)
    renderer = render_canvas(figure).get_renderer()
    labels = [label for label in axes.get_xticklabels() if label.get_text()]
    visible = [label for label in labels if label.get_position()[0] <= high + 1e-9]
    assert len(visible) >= 3
    assert max(label.get_window_extent(renderer).x1 for label in visible) <= figure.bbox.x1

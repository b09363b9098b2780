from itertools import combinations

import pytest
from matplotlib.text import Text

from olslab.lessons.figures.model import load_diagnostic_plot_data
from olslab.plotting import diagnostic_plots
from olslab.plotting.theme import encode_figure_png, render_canvas
from olslab.storage.step_context import StepContext


@pytest.fixture
def cars(lesson):
    return load_diagnostic_plot_data(StepContext(lesson("cars"), None, {"labels": {}, "units": {}}))


@pytest.mark.parametrize(
    ("draw", "rows", "threshold"),
    [
        (diagnostic_plots.plot_leverage, "1 2 3 4 46 47 48 49 50", "cutoff 0.07"),
        (diagnostic_plots.plot_studentized_residuals, "23 35 49", "limits ±2"),
        (diagnostic_plots.plot_outliers_and_leverage, "1 2 23 35 49 50", "2p/n = 0.08"),
        (diagnostic_plots.plot_cooks_distance, "23 49", "4/n = 0.08"),
    ],
)
def test_flagged_rows_are_named_without_collisions(cars, draw, rows, threshold):
    figure = draw(cars)
    render_canvas(figure)
    names = figure.axes[0].texts
    assert [name.get_text() for name in names] == rows.split()
    assert not any(a.overlaps(b) for a, b in combinations(map(Text.get_window_extent, names), 2))
    assert threshold in [text.get_text() for text in figure.legends[0].texts]


def test_a_figure_does_not_depend_on_those_drawn_before(cars):
    first = encode_figure_png(diagnostic_plots.plot_normal_qq(cars))
    assert encode_figure_png(diagnostic_plots.plot_leverage(cars)) != first
    assert encode_figure_png(diagnostic_plots.plot_normal_qq(cars)) == first

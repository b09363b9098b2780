"""What each figure draws, against R's values in drawn.json."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from numpy.testing import assert_allclose

from olslab.config.loader import load_config
from olslab.lessons.registry import select_steps
from olslab.plotting.flagged_rows import UNDEFINED_PLOT_MESSAGE
from olslab.plotting.theme import render_canvas
from olslab.storage.step_context import StepContext
from tests.support.workspace import Workspace

R = json.loads(Path(__file__).with_name("drawn.json").read_text())
ROWS = R["rows"]


@pytest.fixture(scope="module")
def figures(tmp_path_factory):
    """Map each figure's file name to its axes."""
    workspace = Workspace(tmp_path_factory.mktemp("drawn"))
    cars = {"data": "cars", "formula": "dist ~ speed", "predict": {"speed": [10, 20, 30]}}
    several = {"data": "mtcars", "formula": "mpg ~ wt * factor(am) + hp"}
    workspace.write_config(analyses={"cars": cars | {"extra_plots": True}, "several": several})
    workspace.build_lessons()
    entries = load_config(workspace.path / "config.yaml")["analyses"]
    return {
        f"{name}/{figure_name}": axes
        for name, entry in entries.items()
        for figure_name, axes in plot_lesson(workspace.results / name, entry).items()
    }


def plot_lesson(directory, entry):
    """Return each figure's axes, after checking that the step declares exactly those figures."""
    context, axes_by_name = StepContext(directory, directory, entry), {}
    for step in select_steps(entry):
        plotted = {name: figure.axes for name, figure in step.plot_figures(context)}
        assert plotted.keys() == step.figure_captions.keys()
        axes_by_name |= plotted
    return axes_by_name


def extract_points(axes):
    """Return the points, and the tips of the bars."""
    offsets = [c.get_offsets() for c in axes.collections if isinstance(c, PathCollection)]
    bars = [c.get_segments() for c in axes.collections if isinstance(c, LineCollection)]
    return np.vstack(offsets or [[bar[1] for bar in group] for group in bars])


def assert_same_points(points, x, y):
    def sort_points(pairs):
        return sorted(np.round(np.asarray(pairs, dtype=float), 7).tolist())

    assert_allclose(sort_points(points), sort_points(np.column_stack([x, y])), atol=2e-7)


def has_line(axes, x, y):
    expected = np.column_stack([x, y])
    lines = (line.get_xydata() for line in axes.lines)
    return any(line.shape == expected.shape and np.allclose(line, expected) for line in lines)


def has_band(axes, x, limits):
    corners = [c.get_paths()[0].vertices for c in axes.collections if isinstance(c, PolyCollection)]
    expected = [np.array(point) for ends in limits for point in zip(x, ends, strict=True)]
    return any(
        all(np.isclose(band, point).all(axis=1).any() for point in expected) for band in corners
    )


@pytest.mark.parametrize(
    ("figure", "panel", "x", "y"),
    [
        *((name, 0, "speed", "dist") for name in ("scatter", "line", "fitted", "smooth", "bands")),
        ("leverage", 0, "position", "hat"),
        ("studentized", 0, "fitted", "rstudent"),
        ("outliers_and_leverage", 0, "hat", "rstudent"),
        ("cooks_distance", 0, "position", "cook"),
        ("qq", 0, "qq", "residual"),
        ("spread", 0, "fitted", "rstudent"),
        ("plot_lm", 0, "fitted", "residual"),
        ("plot_lm", 1, "qq_standardized", "rstandard"),
        ("plot_lm", 2, "fitted", "root"),
        ("plot_lm", 3, "hat", "rstandard"),
        ("studentized_bars", 0, "position", "rstudent"),
        ("dffits", 0, "position", "dffits"),
        ("dfbetas", 1, "position", "dfbetas"),
    ],
)
def test_each_row_is_where_r_has_it(figures, figure, panel, x, y):
    assert_same_points(extract_points(figures[f"cars/{figure}"][panel]), ROWS[x], ROWS[y])


def test_lines_and_bands(figures):
    smooth, bands = R["smooth"], R["bands"]
    assert has_line(figures["cars/line"][0], smooth["x"], smooth["fit"])
    assert has_line(figures["cars/fitted"][0], ROWS["speed"], ROWS["fitted"])
    assert has_line(figures["cars/predictions"][0], [10, 20], R["predictions"][:2])
    assert has_line(figures["cars/predictions"][0], [30], R["predictions"][2:])
    assert has_band(figures["cars/smooth"][0], smooth["x"], smooth["confidence"])
    assert has_band(figures["cars/bands"][0], bands["x"], bands["confidence"])
    assert all(has_line(figures["cars/bands"][0], bands["x"], end) for end in bands["prediction"])


def test_views_of_a_larger_model(figures):
    effect, rows = R["effect"], R["several"]
    assert has_line(figures["several/smooth"][0], effect["x"], effect["fit"])
    assert has_band(figures["several/smooth"][0], effect["x"], effect["confidence"])
    assert_same_points(extract_points(figures["several/smooth"][2]), rows["hp"], R["partial"])
    assert_same_points(extract_points(figures["several/line"][2]), R["added"]["x"], R["added"]["y"])
    assert_same_points(extract_points(figures["several/fitted"][0]), rows["fitted"], rows["mpg"])


@pytest.mark.parametrize("name", ["mean_only", "groups", "aliased", "perfect", "two_rows", "dated"])
def test_degenerate_models_plot_their_rows_within_the_axes(lesson, name):
    directory = lesson(name)
    entry = json.loads((directory / "provenance.json").read_text(encoding="utf-8"))["config"]
    figures = plot_lesson(directory, entry)
    response = pd.read_csv(directory / "model_frame.csv").iloc[:, 1]
    for axes in figures["scatter"]:
        assert_allclose(np.sort(extract_points(axes)[:, 1]), np.sort(response))

    # The leverages sum to the rank, and a perfect fit has no studentized residuals.
    fit = json.loads((directory / "fit.json").read_text(encoding="utf-8"))
    assert extract_points(figures["leverage"][0])[:, 1].sum() == pytest.approx(fit["rank"])
    texts = [text.get_text() for text in figures["studentized"][0].texts]
    assert (UNDEFINED_PLOT_MESSAGE in texts) == (name in ("perfect", "two_rows"))

    for figure_name, all_axes in figures.items():
        render_canvas(all_axes[0].figure)
        for axes in all_axes:
            assert axes.has_data() or not axes.axison, figure_name
            if any(isinstance(artist, PathCollection) for artist in axes.collections):
                pixels = axes.transData.transform(extract_points(axes))
                box = axes.get_window_extent().padded(1)
                assert all(box.contains(x, y) for x, y in pixels), figure_name

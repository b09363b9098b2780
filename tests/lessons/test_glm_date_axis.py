"""A GLM lesson draws a date or a time on a date axis."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import dates

from olslab.config.loader import load_config
from olslab.lessons.build import build_lesson
from olslab.lessons.figures.glm import plot_predictions
from olslab.lessons.step import LABEL_OPTIONS, select_settings
from olslab.storage.step_context import StepContext


@pytest.mark.parametrize("frequency", ["7D", "5h"])
def test_axis_spans_the_observed_times(tmp_path, frequency):
    times = pd.date_range("2021-03-01", periods=60, freq=frequency)
    counts = np.random.default_rng(1).poisson(np.linspace(3, 12, len(times)))
    pd.DataFrame({"time": times, "count": counts}).to_parquet(tmp_path / "d.parquet")
    config_path, output_directory = tmp_path / "config.yaml", tmp_path / "lesson"
    config_path.write_text(
        "analyses: {a: {data: d.parquet, formula: count ~ time, family: poisson}}"
    )
    entry = load_config(config_path)["analyses"]["a"]
    output_directory.mkdir()
    build_lesson(entry, output_directory, tmp_path, include_figures=False)
    context = StepContext(output_directory, output_directory, select_settings(entry, LABEL_OPTIONS))
    figures = dict(plot_predictions(context))
    for figure in figures.values():
        assert isinstance(figure.axes[0].xaxis.get_major_formatter(), dates.ConciseDateFormatter)
    (curve,) = figures["predictions"].axes[0].lines
    expected_ends = dates.date2num(times[[0, -1]])
    assert curve.get_xdata()[[0, -1]] == pytest.approx(expected_ends, abs=1e-6)

"""The quick axes give the pixels of matplotlib's own."""

import numpy as np
import pytest

from olslab.plotting.panels import set_level_ticks
from olslab.plotting.theme import create_figure, render_canvas, set_axis_labels


@pytest.mark.parametrize(
    "limits", [(0, 1), (5, -120), (0.1 + 0.2, 0.9), (0, 3e12), (1e6, 1e6 + 0.01), (1e-9, 4e-9)]
)
def test_pixels_equal_those_of_matplotlibs_axes(limits):
    figure, all_axes = create_figure("Title", 4)
    for axes in all_axes:
        axes.plot(limits, limits)
        axes.set(xlim=limits, ylim=limits)
        set_axis_labels(axes, "x label", "y label")
    set_level_ticks(all_axes[1], ["a", "b"])
    all_axes[2].set(xlim=(1, 1000), xscale="log")
    all_axes[3].set_axis_off()
    canvas = render_canvas(figure)
    pixels = np.array(canvas.buffer_rgba())
    canvas.draw()
    np.testing.assert_array_equal(pixels, canvas.buffer_rgba())

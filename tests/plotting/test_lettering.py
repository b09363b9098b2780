import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy import ndimage

from olslab.plotting.text_cache import TextCachingCanvas


def render_text(canvas, text, **style):
    figure = Figure(figsize=(3, 3), dpi=110)
    figure.text(0.31, 0.23, text, **style)
    (canvas_instance := canvas(figure)).draw()
    return 255.0 - np.asarray(canvas_instance.buffer_rgba())[..., 0]


@pytest.mark.parametrize("rotation", [0, 90, 30])
@pytest.mark.parametrize("text", ["−0.25", "Ångström, jerky ill", "WWW two\nlines"])
def test_text_lands_where_matplotlib_puts_it(text, rotation):
    render_text(TextCachingCanvas, text, color="red")  # not to be taken for the black one
    actual, expected = (
        render_text(canvas, text, rotation=rotation)
        for canvas in (TextCachingCanvas, FigureCanvasAgg)
    )
    assert actual.sum() == pytest.approx(expected.sum(), rel=0.01)
    assert ndimage.center_of_mass(actual) == pytest.approx(
        ndimage.center_of_mass(expected), abs=0.6
    )
    blurred = [ndimage.gaussian_filter(pixels, 1.5).ravel() for pixels in (actual, expected)]
    assert np.corrcoef(*blurred)[0, 1] > 0.97

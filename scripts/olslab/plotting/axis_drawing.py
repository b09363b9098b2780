"""Draw a numeric axis by moving one tick to each location.

matplotlib builds five artists for each tick and lays out each label up to three times, which takes
a seventh of a figure's time. The pixels are the same.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from matplotlib.artist import Artist
from matplotlib.axis import Axis, YAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator

VIEW_TOLERANCE = 1e-10  # relative to the view's width; matplotlib draws a tick this far outside


@contextmanager
def substitute_numeric_axes(figure: Figure) -> Iterator[None]:
    """Within the block, replace each plain numeric axis of the tiled `figure` with a quick one."""
    with ExitStack() as stack:
        for axes in figure.axes:
            for axis in (axes.xaxis, axes.yaxis):
                if axes.axison and (labels := _format_plain_ticks(axis)):
                    stack.callback(axes.add_artist(_SingleTickAxis(axis, labels)).remove)
                    stack.callback(axis.set_visible, True)
                    axis.set_visible(False)
        yield


def _format_plain_ticks(axis: Axis) -> dict[float, str]:
    """Return the visible labels by location, or none if `axis` needs matplotlib's own layout."""
    if not (axis.get_visible() and isinstance(axis.get_major_locator(), AutoLocator)):
        return {}
    formatter, locations = axis.get_major_formatter(), axis.get_majorticklocs().tolist()
    labels = formatter.format_ticks(locations)
    if formatter.get_offset():
        return {}
    low, high = sorted(axis.get_view_interval())
    tolerance = VIEW_TOLERANCE * (high - low)
    return {
        location: label
        for location, label in zip(locations, labels, strict=True)
        if low - tolerance <= location <= high + tolerance
    }


class _SingleTickAxis(Artist):
    def __init__(self, axis: Axis, labels: dict[float, str]) -> None:
        super().__init__()
        self.set_zorder(axis.get_zorder())
        self._axis, self._labels = axis, labels

    def draw(self, renderer: RendererBase) -> None:
        axis = self._axis
        (tick,) = axis.get_major_ticks(1)
        label_lefts = []
        for location, label in self._labels.items():
            tick.update_position(location)
            tick.label1.set_text(label)
            tick.draw(renderer)
            if isinstance(axis, YAxis):  # the layout has already placed the x label
                label_lefts.append(tick.label1.get_window_extent(renderer).x0)
        if label_lefts:
            axis.label.set_x(min(label_lefts) - axis.labelpad * axis.axes.figure.dpi / 72)
        axis.label.draw(renderer)

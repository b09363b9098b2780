"""Render the figure in which a student drags a line and watches the squared errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from pathlib import Path
from statistics import fmean, linear_regression
from typing import Self

from markupsafe import Markup

from olslab.rendering.templates import render_template

MAX_EXPLORER_POINTS = 500  # more squares would cover each other
# The plot area, in the units of the SVG's 360 by 300 viewBox.
LEFT, RIGHT, TOP, BOTTOM = 58, 342, 12, 274


@dataclass(frozen=True)
class LinearScale:
    """A mapping from data values to SVG coordinates."""

    low: float
    high: float
    start: float
    end: float

    @classmethod
    def from_values(cls, values: Sequence[float], margin: float, start: float, end: float) -> Self:
        """Cover `values`, and the fraction `margin` of their range on each side."""
        padding = margin * (max(values) - min(values))
        return cls(min(values) - padding, max(values) + padding, start, end)

    def to_coordinate(self, value: float) -> float:
        fraction = (value - self.low) / (self.high - self.low)
        return round(self.start + fraction * (self.end - self.start), 2)

    def list_ticks(self) -> list[dict[str, float | str]]:
        """Return up to five ticks, at multiples of 1, 2 or 5 times a power of ten."""
        min_step = (self.high - self.low) / 4.9
        power = 10.0 ** floor(log10(min_step))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= min_step)
        multiples = range(ceil(self.low / step), floor(self.high / step) + 1)
        return [
            {"coordinate": self.to_coordinate(index * step), "label": f"{index * step:g}"}
            for index in multiples
        ]


def render_line_explorer(
    x: Sequence[float],
    y: Sequence[float],
    x_label: str,
    y_label: str,
    template_directory: Path | None,
) -> Markup:
    """Draw the flat line at the mean of `y`, which the figure's script makes draggable.

    Neither `x` nor `y` may be constant.
    """
    mean_y = fmean(y)
    slope, intercept = linear_regression(x, y)
    handle_x = [min(x), max(x)]
    best_y = [intercept + slope * value for value in handle_x]
    x_scale = LinearScale.from_values(x, 0.06, LEFT, RIGHT)
    y_scale = LinearScale.from_values([*y, *best_y], 0.12, BOTTOM, TOP)
    html = render_template(
        "page/line_explorer.html",
        template_directory,
        area={"left": LEFT, "right": RIGHT, "top": TOP, "bottom": BOTTOM},
        points=list(zip(map(x_scale.to_coordinate, x), map(y_scale.to_coordinate, y), strict=True)),
        handles=list(map(x_scale.to_coordinate, handle_x)),
        mean_coordinate=y_scale.to_coordinate(mean_y),
        x_ticks=x_scale.list_ticks(),
        y_ticks=y_scale.list_ticks(),
        x_label=x_label,
        y_label=y_label,
        sse=sum((value - mean_y) ** 2 for value in y),
        model={
            "x": list(x),
            "y": list(y),
            "mean": mean_y,
            "handleX": handle_x,
            "bestY": best_y,
            "low": y_scale.low,
            "high": y_scale.high,
        },
    )
    return Markup(html)

"""A canvas that rasterizes each string once. Figures share most tick labels and legend entries."""

import math
from functools import lru_cache
from typing import Literal

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text


class TextCachingCanvas(FigureCanvasAgg):
    def __init__(self, figure: Figure) -> None:
        super().__init__(figure)
        self.caching_renderer = _TextCachingRenderer(*self.get_width_height(), figure.dpi)

    def get_renderer(self) -> RendererAgg:
        return self.caching_renderer


class _TextCachingRenderer(RendererAgg):
    # RendererAgg has no annotations, and mypy exempts its methods only if they are called by name.
    def __init__(self, width: int, height: int, dpi: float) -> None:
        RendererAgg.__init__(self, width, height, dpi)

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: bool | Literal["TeX"]
    ) -> tuple[float, float, float]:
        return _measure_text(s, prop.copy(), ismath, self.dpi)

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: bool | Literal["TeX"] = False,
        mtext: Text | None = None,
    ) -> None:
        if ismath or angle not in (0, 90):
            RendererAgg.draw_text(self, gc, x, y, s, prop, angle, ismath, mtext)
            return
        bitmap, margin = _rasterize_text(s, prop.copy(), gc.get_rgb(), self.dpi)
        if angle:
            bitmap, x = np.rot90(bitmap, -1), x - margin
        self.draw_image(gc, round(x) - margin, round(self.height - y) - margin, bitmap)


@lru_cache(maxsize=2000)
def _measure_text(
    text: str, font: FontProperties, is_math: bool | Literal["TeX"], dpi: float
) -> tuple[float, float, float]:
    """Return the width, height and descent. matplotlib's own cache serves only one canvas."""
    width, height, descent = RendererAgg(1, 1, dpi).get_text_width_height_descent(
        text, font, is_math
    )
    return width, height, descent


@lru_cache(maxsize=2000)
def _rasterize_text(
    text: str, font: FontProperties, color: tuple[float, float, float, float], dpi: float
) -> tuple[np.ndarray, int]:
    """Return the RGBA bitmap, bottom row first, and its margin left of and below the baseline."""
    margin = math.ceil(font.get_size_in_points() * dpi / 72)
    width, _, _ = _measure_text(text, font, False, dpi)
    renderer = RendererAgg(int(width) + 2 * margin, 3 * margin, dpi)
    (graphics_context := renderer.new_gc()).set_foreground(color)
    renderer.draw_text(graphics_context, margin, 2 * margin, text, font, 0)
    return np.asarray(renderer.buffer_rgba())[::-1].copy(), margin

"""The theme of every figure, the figure layout, and PNG encoding."""

import io
import json
import textwrap
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from typing import Any, cast

import matplotlib as mpl
import numpy as np
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.typing import LineStyleType
from PIL import Image, PngImagePlugin

from olslab.errors import OlslabError
from olslab.plotting.axis_drawing import substitute_numeric_axes
from olslab.plotting.layout import (
    CHARACTER_WIDTH,
    DPI,
    FONT_SIZE,
    TiledFigure,
    count_legend_columns,
)
from olslab.plotting.text_cache import TextCachingCanvas
from olslab.rendering.figure_tiles import TILES_PNG_KEY
from olslab.validation import describe_value

# The Okabe-Ito palette, which stays distinguishable under common color vision deficiencies.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY_BLUE = PALETTE = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9",
)  # fmt: skip
NEAR_BLACK, GREY = "#222222", "#6E6E6E"
MARKERS = ("o", "^", "s", "D", "v", "P")
LINE_STYLES: tuple[LineStyleType, ...] = (
    "-", "--", ":", "-.", (0, (7, 1.5)), (0, (3, 1, 1, 1, 1, 1)),
)  # fmt: skip
PRINT_DPI = 175  # recorded in the PNG, so that a Word or PDF file shows a panel 4 inches wide
_FONT_SIZE_RC_KEYS = (
    "axes.labelsize", "axes.titlesize", "xtick.labelsize", "ytick.labelsize",
    "legend.fontsize", "legend.title_fontsize",
)  # fmt: skip
_SESSION_RC_KEYS = ("backend", "interactive")
_FALLBACK_FONTS = ("Noto Sans CJK JP", "Hiragino Sans", "Arial Unicode MS", "Noto Sans")
# The axes that `create_figure` returns in place of new ones, inside `draw_user_figure`.
_USER_AXES: ContextVar[tuple[Axes, ...]] = ContextVar("user_axes", default=())


@cache
def _build_rc_params() -> dict[Any, Any]:
    with mpl.rc_context():
        mpl.rcdefaults()  # a user's matplotlibrc must not change the bytes
        _set_theme()
        return {key: mpl.rcParams[key] for key in mpl.rcParams if key not in _SESSION_RC_KEYS}


def _set_theme() -> None:
    installed_fonts = mpl.font_manager.get_font_names()
    sns.set_theme(
        style="whitegrid",
        palette=PALETTE,
        rc={
            **dict.fromkeys(_FONT_SIZE_RC_KEYS, FONT_SIZE),
            "font.size": FONT_SIZE * 1.2,  # so that "small" is FONT_SIZE
            "font.family": [
                "DejaVu Sans",
                *(font for font in _FALLBACK_FONTS if font in installed_fonts),
            ],
            "text.parse_math": False,  # a $ in a label is a dollar sign
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.formatter.limits": (-4, 6),
            "axes.titlelocation": "left",
            "axes.titleweight": "bold",
            "axes.titley": 1.0,
            "grid.color": "#EBEBEB",
            "legend.frameon": False,
            "legend.borderpad": 0,
            "legend.borderaxespad": 0.3,
            "legend.columnspacing": 1,
            "legend.handletextpad": 0.5,
            "xtick.major.size": 0,
            "ytick.major.size": 0,
            "xtick.major.pad": 6,
        },
    )


def draw_user_figure(build_figure: Callable[[], Figure], ax: object) -> Figure:
    """Call `build_figure` for the Python API, leaving matplotlib's rcParams unchanged.

    `ax` is None, or one Axes for each panel; these keep their own figure's style and layout.
    """
    items = [] if ax is None else np.ravel(np.asarray(ax, dtype=object)).tolist()
    if ax is not None and not (items and all(isinstance(item, Axes) for item in items)):
        raise OlslabError(
            f"`ax` must be a matplotlib Axes, or one for each panel; got {describe_value(ax)}."
        )
    with mpl.rc_context({"text.parse_math": False}), _USER_AXES.set(tuple(items)):
        figure = build_figure()
        if isinstance(figure, TiledFigure) and ax is None:
            figure.arrange_tiles()
            FigureCanvasAgg(figure).draw()  # detach from the shared canvas; create themed ticks
            vars(figure)["_repr_png_"] = partial(encode_figure_png, figure)
    return figure


def _adopt_user_axes(title: str, panel_count: int) -> tuple[Figure, list[Axes]]:
    user_axes = list(_USER_AXES.get())
    if len(user_axes) != panel_count:
        raise OlslabError(
            f"`ax` must have one Axes for each of the {panel_count} panels; got {len(user_axes)}."
        )
    figure = user_axes[0].get_figure(root=True)
    assert figure is not None
    if panel_count == 1:
        width = user_axes[0].get_window_extent().width / figure.dpi
        user_axes[0].set_title(_wrap_label(title, width))
    return figure, user_axes


def create_figure(title: str, panel_count: int = 1) -> tuple[Figure, list[Axes]]:
    """Return a new figure and its axes, and apply the theme to matplotlib's rcParams."""
    if _USER_AXES.get():
        return _adopt_user_axes(title, panel_count)
    theme = _build_rc_params()
    mpl.rcParams.update({key: value for key, value in theme.items() if mpl.rcParams[key] != value})
    figure = TiledFigure(dpi=DPI)
    figure.add_panels(title, panel_count)
    figure.set_canvas(_get_shared_canvas(*figure.get_size_inches()))
    return figure, figure.axes


@lru_cache(maxsize=16)
def _get_shared_canvas(width: float, height: float) -> FigureCanvasAgg:
    """Return one canvas per figure size, since matplotlib caches text metrics per renderer."""
    return TextCachingCanvas(Figure(figsize=(width, height), dpi=DPI))


def set_axis_labels(axes: Axes, x_label: str, y_label: str) -> None:
    box = axes.get_window_extent()
    axes.set_xlabel(_wrap_label(x_label, box.width / axes.figure.dpi + 0.45))
    axes.set_ylabel(_wrap_label(y_label, box.height / axes.figure.dpi + 0.3))


def _wrap_label(text: str, inches: float) -> str:
    return textwrap.fill(text, int(inches / CHARACTER_WIDTH), max_lines=2, placeholder=" …")


def add_legend(figure: Figure, entries: Mapping[str, Artist]) -> None:
    """Add a legend below the panels, where it covers no data, or inside a user's first axes."""
    labels = [textwrap.shorten(label, 44, placeholder="…") for label in entries]
    if user_axes := _USER_AXES.get():
        if user_axes[0].get_legend() is None:  # a legend of groups matters more
            user_axes[0].legend(list(entries.values()), labels, fontsize="x-small")
        return
    figure.legend(
        list(entries.values()), labels, loc="lower center", ncols=count_legend_columns(labels)
    )


def add_group_legend(axes: Axes, title: str, entries: Mapping[str, Artist]) -> None:
    """Add a legend of groups to one panel. A tiled figure moves it below the panel."""
    max_length = 40 if isinstance(axes.figure, TiledFigure) else 20
    axes.legend(
        list(entries.values()),
        shorten_labels(list(entries), max_length),
        title=shorten_labels([title], max_length)[0],
        framealpha=0.7,
        fontsize="small",
        title_fontsize="small",
        frameon=True,
    )


def shorten_labels(labels: Sequence[str], max_length: int) -> list[str]:
    """Cut the end of each long label or, if that would make two alike, its middle."""
    for tail_length in (0, max_length // 2):
        head_length = max(max_length - tail_length - 1, 1)
        shortened = [
            label
            if len(label) <= max_length
            else f"{label[:head_length].rstrip()}…{label[len(label) - tail_length :]}"
            for label in labels
        ]
        if len(set(shortened)) == len(set(labels)):
            break
    return shortened


def render_canvas(figure: Figure) -> FigureCanvasAgg:
    is_first_render = False  # a figure that has been arranged may since have been restyled
    if isinstance(figure, TiledFigure) and figure.tiles is None:
        is_first_render = True
        figure.arrange_tiles()
        figure.set_canvas(_get_shared_canvas(*figure.get_size_inches()))
    canvas = cast(FigureCanvasAgg, figure.canvas)
    canvas.figure = figure
    with substitute_numeric_axes(figure) if is_first_render else nullcontext():
        canvas.draw()
    return canvas


def encode_figure_png(figure: Figure) -> bytes:
    """Encode `figure` as an indexed-color PNG, which is a third of the size of an RGB one."""
    canvas = render_canvas(figure)
    pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    buffer = io.BytesIO()
    image = pixels.quantize(256, Image.Quantize.FASTOCTREE)
    palette = image.getpalette("RGB") or []
    image.putpalette(
        [255 if channel > 252 else channel for channel in palette]
    )  # white, not its average
    metadata = PngImagePlugin.PngInfo()
    if isinstance(figure, TiledFigure) and len(figure.axes) > 1:
        metadata.add_text(TILES_PNG_KEY, json.dumps(figure.tiles))
    image.save(buffer, "PNG", compress_level=3, pnginfo=metadata, dpi=(PRINT_DPI, PRINT_DPI))
    return buffer.getvalue()

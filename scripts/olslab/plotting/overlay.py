"""PNG encoding of a canvas whose background is the same in many images.

Quantizing a whole figure is the slowest part of a worksheet. Here the palette is fixed, and only
the pixels that differ from the background are looked up in it.
"""

import io
import zlib
from itertools import combinations

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba_array
from PIL import Image

from olslab.plotting.theme import BLUE, NEAR_BLACK, VERMILION

_WHITE = 0xFFFFFFFF
# Antialiasing blends two colors, so the palette interpolates each pair. Index 0 is white.
_BASE_COLORS = to_rgba_array(["white", NEAR_BLACK, BLUE, VERMILION])[:, :3] * 255
_PALETTE = np.rint(np.vstack([np.linspace(a, b, 24) for a, b in combinations(_BASE_COLORS, 2)]))


class CachedBackground:
    """A snapshot of a canvas, which can be restored and drawn over."""

    def __init__(self, canvas: FigureCanvasAgg) -> None:
        self.canvas, self.region = canvas, canvas.copy_from_bbox(canvas.figure.bbox)
        self.pixels = np.full_like(self._read_pixels(), _WHITE)
        self.palette_indices = np.zeros(self.pixels.shape, np.uint8)
        self.pixels, self.palette_indices = (
            self._read_pixels().copy(),
            self._compute_palette_indices(),
        )

    def restore_canvas(self) -> None:
        self.canvas.restore_region(self.region)

    def encode_png(self) -> bytes:
        """Encode the canvas's current pixels."""
        image, buffer = Image.fromarray(self._compute_palette_indices()), io.BytesIO()
        image.putpalette(_PALETTE.astype(np.uint8).tobytes())
        image.save(buffer, "PNG", compress_level=3, compress_type=zlib.Z_RLE)
        return buffer.getvalue()

    def _read_pixels(self) -> np.ndarray:
        """Return the canvas with each RGBA pixel as one uint32."""
        return np.asarray(self.canvas.buffer_rgba()).view(np.uint32)[..., 0]

    def _compute_palette_indices(self) -> np.ndarray:
        changed = np.flatnonzero(self._read_pixels() != self.pixels)
        colors, color_indices = np.unique(self._read_pixels().take(changed), return_inverse=True)
        rgb = colors.view(np.uint8).reshape(-1, 4)[:, :3]
        nearest = np.argmin(np.sum(_PALETTE**2, axis=1) - rgb @ (2 * _PALETTE.T), axis=1)
        indices = self.palette_indices.copy()
        indices.put(changed, nearest[color_indices])
        return indices

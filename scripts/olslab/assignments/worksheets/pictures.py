"""Loading the instructor's pictures, which every page embeds."""

import base64
import hashlib
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from olslab.config.pictures import list_picture_paths, replace_picture_paths
from olslab.errors import ConfigError

PICTURE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
# Every worksheet and quiz variant holds a copy, so a larger file is scaled down and compressed.
MAX_UNCHANGED_BYTES, MAX_SIDE_PIXELS = 300_000, 1400


def load_pictures(
    settings: Mapping[str, Any], base_directory: Path
) -> tuple[dict[str, Any], dict[str, str]]:
    """Return `settings` with a name in place of each picture's path, and the data URLs by name.

    The settings of an exam's parts are left as they are.
    """
    texts = {key: settings[key] for key in ("instructions", "questions")}
    urls = {path: _read_picture(path, base_directory) for path in list_picture_paths(texts)}
    # A name may be part of an option's name, and so of its order: it must not follow the content.
    names = {path: f"picture-{hashlib.sha256(path.encode()).hexdigest()[:16]}" for path in urls}
    renamed = replace_picture_paths(texts, names.__getitem__)
    assert isinstance(renamed, dict)
    return {**settings, **renamed}, {names[path]: url for path, url in urls.items()}


def _read_picture(path: str, base_directory: Path) -> str:
    """Return the data URL of a picture that decodes without error."""
    try:
        content = (base_directory / path).read_bytes()
    except OSError as error:
        raise ConfigError(f"Cannot read the picture {path}: {error.strerror}.") from None
    try:
        with Image.open(io.BytesIO(content), formats=PICTURE_FORMATS) as image:
            image.load()
            image_format = "JPEG" if image.format == "MPO" else str(image.format)  # a phone's JPEG
            if len(content) > MAX_UNCHANGED_BYTES:
                content, image_format = _compress_picture(image)
    except OSError, SyntaxError, ValueError, Image.DecompressionBombError:
        raise ConfigError(
            f"The picture {path} is damaged or too large, or is not a PNG, JPEG, GIF or WebP file."
        ) from None
    return f"data:image/{image_format.lower()};base64,{base64.b64encode(content).decode()}"


def _compress_picture(image: Image.Image) -> tuple[bytes, str]:
    """Return a smaller copy on a white background, as PNG if that is small enough, else JPEG."""
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    upright.thumbnail((MAX_SIDE_PIXELS, MAX_SIDE_PIXELS))
    opaque = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")
    png, jpeg = io.BytesIO(), io.BytesIO()
    opaque.save(png, "PNG")
    if png.tell() <= MAX_UNCHANGED_BYTES:
        return png.getvalue(), "PNG"
    opaque.save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue(), "JPEG"

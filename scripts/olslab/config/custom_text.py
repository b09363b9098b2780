"""The `text` of an analysis: Markdown in the config, or the name of a file beside it."""

import base64
import mimetypes
import re
from collections.abc import Mapping
from pathlib import Path

from olslab.config.input_files import track_input
from olslab.errors import ConfigError

_MARKDOWN_FILE_PATTERN = re.compile(r"(\S+|[^\n.:,]+)\.md")
_IMAGE_PATTERN = re.compile(
    r"(!\[[^]\n]*]\()<?([^():<>\n]+\.(?:png|jpe?g|gif|webp))>?\)", re.IGNORECASE
)


def load_custom_text(text_config: Mapping[str, str], base_directory: Path) -> dict[str, str]:
    """Return the Markdown of each slot, with images as data URLs so that every format has them."""
    texts = {}
    for slot, text in text_config.items():
        try:
            image_directory = base_directory
            if _MARKDOWN_FILE_PATTERN.fullmatch(text.strip()):
                path = track_input(base_directory / text.strip())
                image_directory, text = path.parent, path.read_text(encoding="utf-8-sig")
            texts[slot] = _embed_images(text, image_directory)
        except UnicodeDecodeError:
            raise ConfigError(f"text.{slot}: {text} is not UTF-8. Save it as UTF-8.") from None
        except OSError as error:
            name = Path(error.filename).name
            raise ConfigError(f"text.{slot}: cannot read {name}: {error.strerror}.") from None
    return texts


def _embed_images(text: str, image_directory: Path) -> str:
    def embed_image(image: re.Match[str]) -> str:
        if image[2].startswith("figures/") and not (image_directory / image[2]).exists():
            return image[0]  # a figure that the lesson generates
        content = base64.b64encode(track_input(image_directory / image[2]).read_bytes()).decode()
        return f"{image[1]}data:{mimetypes.guess_type(image[2])[0]};base64,{content})"

    return _IMAGE_PATTERN.sub(embed_image, text)

"""The fonts that typst may use. It prints a box, with no warning, for a letter that none has."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

import matplotlib as mpl

from olslab.errors import warn_user

BUNDLED_FONT_NAMES = ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf")  # they have Arabic and Hebrew
MAX_LISTED_LETTER_COUNT = 10


def copy_bundled_fonts(directory: Path) -> None:
    """Copy from matplotlib's directory, which also has a font with a box for every character."""
    for name in BUNDLED_FONT_NAMES:
        shutil.copyfile(Path(mpl.get_data_path(), "fonts", "ttf", name), directory / name)


def format_font_option() -> str:
    """Add typst's working directory to TYPST_FONT_PATHS, which the option would override."""
    user_paths = filter(None, os.environ.get("TYPST_FONT_PATHS", "").split(os.pathsep))
    paths = [".", *(str(Path(path).absolute()) for path in user_paths)]
    return f"--font-path={os.pathsep.join(paths)}"


def warn_of_missing_glyphs(characters: Iterable[str], directory: Path, output_name: str) -> None:
    """Typeset each letter as PDF/A, in which a missing glyph is an error that quotes it."""
    letters = sorted(letter for letter in characters if letter.isalpha() and not letter.isascii())
    if not letters:
        return
    markup = "".join(f'#block("{letter}")\n' for letter in letters)
    (directory / "letters.typ").write_text(markup, encoding="utf-8")
    command = ["typst", "compile", "--pdf-standard=a-2b", format_font_option(), "letters.typ"]
    process = subprocess.run(command, cwd=directory, capture_output=True, encoding="utf-8")
    if missing_letters := [letter for letter in letters if letter in process.stderr]:
        warn_user(
            f"{output_name} shows boxes for {' '.join(missing_letters[:MAX_LISTED_LETTER_COUNT])}, "
            "which no font on this computer has. Install one for that script, such as Noto, "
            f"delete {output_name} and run again."
        )

"""Unicode normalization and collation of names and factor levels."""

import unicodedata
from collections.abc import Collection, Iterable
from functools import cache, lru_cache

lazy from pyuca import Collator

from olslab.errors import DataError

_ASCII_ORDER = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"
_ASCII_RANKS = {ord(character): rank for rank, character in enumerate(_ASCII_ORDER)}


def normalize_text(text: str) -> str:
    """Convert `text` to NFC, in which an accented letter has one encoding."""
    return unicodedata.normalize("NFC", text)


def normalize_labels(labels: Iterable[str]) -> tuple[str, ...]:
    """Convert each label to NFC. Labels that become equal are not merged."""
    labels = tuple(labels)
    return labels if all(map(str.isascii, labels)) else tuple(map(normalize_text, labels))


def resolve_column_name(name: str, columns: Iterable[object]) -> str:
    """Return `name` in the normalization form that `columns` has it in, or else unchanged."""
    if name.isascii():
        return name
    spellings = _group_by_normal_form(tuple(columns)).get(normalize_text(name), {name})
    if len(spellings) > 1:
        raise DataError(
            f"The data has several columns named {name!r}, in different Unicode normal forms."
        )
    return min(spellings)


@lru_cache(maxsize=8)
def _group_by_normal_form(columns: tuple[object, ...]) -> dict[str, set[str]]:
    spellings: dict[str, set[str]] = {}
    for name in map(str, columns):
        spellings.setdefault(normalize_text(name), set()).add(name)
    return spellings


def sort_by_collation(texts: Collection[str]) -> list[str]:
    """Sort as R does in an English locale: case only breaks ties, with lowercase first."""
    if all(text.isascii() and text.isprintable() for text in texts):
        return sorted(
            texts, key=lambda text: (text.lower().translate(_ASCII_RANKS), text.swapcase())
        )
    return sorted(texts, key=_load_collator().sort_key)


@cache
def _load_collator() -> Collator:
    """Load the Unicode collation table, which is slow and which ASCII text does not need."""
    return Collator()

"""The paths of the pictures in a class's Markdown: its instructions, parts and questions."""

import re
from collections.abc import Callable
from urllib.parse import unquote

# Markdown that is shown literally.
CODE_OR_ESCAPE_PATTERN = r"(?s:```.*?```)|`[^`]*`|\\."
_MARKDOWN_KEYS = ("instructions", "text", "ask", "options", "solution")
_NESTED_KEYS = ("parts", "questions", "entries")
# Unlike Markdown, this accepts spaces in a path that has no angle brackets.
_PICTURE = re.compile(
    rf"{CODE_OR_ESCAPE_PATTERN}|(?P<start>!\[(?:[^][]|\[[^][]*])*]\() *"
    r"(?:<(?P<quoted>[^<>\n]+)>|(?P<path>(?:[^()\n]|\([^()\n]*\))+?))"
    r"""(?P<end>(?: "[^"\n]*"| '[^'\n]*')? ?\))"""
)
_PICTURE_REFERENCE = re.compile(
    rf"{CODE_OR_ESCAPE_PATTERN}|!\[(?P<alt>[^][]*)](?:\[(?P<label>[^][]*)]|(?!\())"
)
_LINK_DEFINITION = re.compile(r"(?m)^ {0,3}\[(?P<label>[^][\n]+)]: *<?(?P<path>[^\s<>]+)>?")
_URL = re.compile(r"(https?:)?//|data:", re.IGNORECASE)


def replace_picture_paths(
    settings: object, convert_path: Callable[[str], str], is_markdown: bool = False
) -> object:
    """Return a copy of `settings` with `convert_path` applied to each picture that is a file."""

    def replace_path(match: re.Match[str]) -> str:
        source = (match["quoted"] or match["path"] or "").strip()
        if not source or _URL.match(source):
            return match[0]
        return f"{match['start']}<{convert_path(unquote(source))}>{match['end']}"

    if isinstance(settings, str) and is_markdown:
        return _PICTURE.sub(replace_path, _resolve_picture_references(settings))
    if isinstance(settings, list):
        return [replace_picture_paths(item, convert_path, is_markdown) for item in settings]
    if not isinstance(settings, dict):
        return settings
    return {
        key: replace_picture_paths(value, convert_path, key not in _NESTED_KEYS or is_markdown)
        if is_markdown or key in (*_MARKDOWN_KEYS, *_NESTED_KEYS)
        else value
        for key, value in settings.items()
    }


def _resolve_picture_references(text: str) -> str:
    """Rewrite `![alt][label]` as `![alt](path)`, given a line `[label]: path`."""
    paths = {match["label"].casefold(): match["path"] for match in _LINK_DEFINITION.finditer(text)}

    def resolve_reference(match: re.Match[str]) -> str:
        path = paths.get((match["label"] or match["alt"] or "").casefold())
        return f"![{match['alt']}](<{path}>)" if path else match[0]

    return _PICTURE_REFERENCE.sub(resolve_reference, text)


def list_picture_paths(settings: object) -> list[str]:
    paths: dict[str, str] = {}
    replace_picture_paths(settings, lambda path: paths.setdefault(path, path))
    return list(paths)

"""Read a config or a bank file, and locate its errors by line and key."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import ScalarString

from olslab.config.input_files import track_input
from olslab.config.schema import ConfigViolation
from olslab.config.yaml_parser import YamlContentError, parse_yaml
from olslab.errors import ConfigError
from olslab.filesystem import JsonValue

# What double quotes make of the start of a TeX command, such as \beta, \times or \neq.
_ESCAPED_TEX_COMMAND = re.compile(r"[\a\x08\t\v\f\r\x1b\u2028\u2029][a-z]|\n(eq|u|abla)\b")
_BACKSLASH_ADVICE = "In double quotes, a backslash starts an escape sequence. Use 'single quotes'."


def read_yaml_file(path: Path, file_name: str) -> object:
    """Parse `path`, which error messages call `file_name`. Raise OSError if it is unreadable."""
    try:
        text = track_input(path).read_text(encoding="utf-8-sig")
        document = parse_yaml(text) or {}
    except UnicodeDecodeError:
        raise ConfigError(f"{file_name} is not UTF-8 text. Save it with that encoding.") from None
    except YamlContentError as error:
        raise ConfigError(f"{file_name}, {error}") from None
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = str(getattr(error, "problem", error)).split(" with value")[0]
        advice = (
            "Give each entry a name of its own."
            if "duplicate" in problem
            else "Indent with spaces, and put quotes around text that holds `: `, `#` or starts "
            "with a symbol."
        )
        if "escape" in problem or "hexdecimal" in problem:  # ruamel's spelling
            advice = _BACKSLASH_ADVICE
        if mark and "\xa0" in "".join(text.split("\n")[max(mark.line - 1, 0) : mark.line + 1]):
            advice = (
                "Replace the no-break space (U+00A0) on this line or the one above with a space."
            )
        line = f", line {mark.line + 1}" if mark else ""
        raise ConfigError(f"{file_name}{line}: {problem}. {advice}") from None
    if key_path := next(_iter_escaped_tex_paths(document, []), None):
        location = format_location(file_name, document, key_path)
        raise ConfigError(f"{location}: a TeX command lost its backslash. {_BACKSLASH_ADVICE}")
    return document


def _iter_escaped_tex_paths(node: object, key_path: list[str]) -> Iterator[list[str]]:
    """Yield the key path of each string with an escape sequence between two dollar signs."""
    if isinstance(node, dict | list):
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _iter_escaped_tex_paths(value, [*key_path, str(key)])
    elif isinstance(node, str) and not isinstance(node, ScalarString):  # not a block scalar
        math_segments = node.split("$")[1:-1]
        if any(map(_ESCAPED_TEX_COMMAND.search, math_segments)):
            yield key_path


def convert_to_json(value: object) -> JsonValue:
    """Convert to plain dicts and lists, with keys and dates as strings."""
    try:
        converted: JsonValue = json.loads(json.dumps(value, default=str, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise ConfigError(f"The config has an unsupported key or value: {error}.") from None
    return converted


def format_violation(file_name: str, document: object, violation: ConfigViolation) -> str:
    """Return the message of `violation` after its file, line and key."""
    message = f"{format_location(file_name, document, violation.key_path)}: {violation.message}"
    steps = list(_walk_key_path(document, violation.key_path))
    if steps and len(steps) == len(violation.key_path):
        parent, key = steps[-1]
        # {ask: Yes, or no?} has the key "or no?", whose value is null.
        if isinstance(parent, CommentedMap) and parent.fa.flow_style() and parent[key] is None:
            return f"{message} Inside {{ }}, a comma ends a value: put quotes around such text."
    return message


def format_location(file_name: str, document: object, key_path: Sequence[str]) -> str:
    """Return the file, line and key that start an error message."""
    return ", ".join(filter(None, [file_name, format_line(document, key_path), ".".join(key_path)]))


def format_line(node: object, key_path: Sequence[str]) -> str:
    """Return "line N" for the deepest key of `key_path` that is in the file, or "" if none is."""
    line = ""
    for parent, key in _walk_key_path(node, key_path):
        if position := (parent.lc.data or {}).get(key):  # merged keys have no position
            line = f"line {position[0] + 1}"
    return line


def _walk_key_path(
    node: object, key_path: Sequence[str]
) -> Iterator[tuple[CommentedMap | CommentedSeq, object]]:
    """Yield each collection along `key_path` with its key or index, as far as the file has them."""
    for name in key_path:
        if not isinstance(node, CommentedMap | CommentedSeq):
            return
        keys = {str(key): key for key in (node if isinstance(node, dict) else range(len(node)))}
        if name not in keys:
            return
        yield node, keys[name]
        node = node[keys[name]]

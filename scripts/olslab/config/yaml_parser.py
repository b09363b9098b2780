"""Parse a user's YAML within limits on size and depth. Every error carries its line."""

import math
from dataclasses import dataclass
from functools import lru_cache

from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.reader import ReaderError

MAX_CHARACTERS = 1_000_000
MAX_DEPTH = 100
TIMESTAMP_TAG = "tag:yaml.org,2002:timestamp"


class YamlContentError(Exception):
    """YAML that exceeds a limit or holds an unusable value. `line_index` counts from 0."""

    def __init__(self, line_index: int, message: str) -> None:
        super().__init__(f"line {line_index + 1}: {message}")


@dataclass
class _Extent:
    """The size of a node with its aliases expanded."""

    anchor: str | None = None
    character_count: int = 1
    depth: int = 0


@lru_cache(maxsize=32)
def parse_yaml(text: str) -> object:
    """Return the document with its line numbers, or raise YamlContentError or YAMLError.

    The command and the Snakefile both load the config, so the result is shared: do not modify it.
    """
    _check_limits(text)
    yaml = YAML()
    yaml.Constructor = _CheckedConstructor
    return yaml.load(text)


def _check_limits(text: str) -> None:
    """Measure the document from the parser's events, which neither recurse nor expand aliases."""
    too_large = f"the config exceeds {MAX_CHARACTERS:,} characters, with its aliases expanded."
    if len(text) > MAX_CHARACTERS:
        raise YamlContentError(text.count("\n", 0, MAX_CHARACTERS), too_large)
    stack, line_index = [_Extent()], 0
    anchors: dict[str | None, _Extent] = {}
    try:
        for event in YAML().parse(text):
            line_index, extent = event.start_mark.line, _Extent(character_count=0)
            match event:
                case events.CollectionStartEvent(tag=str(tag)):
                    raise YamlContentError(line_index, f"remove the tag {tag}.")
                case events.CollectionStartEvent():
                    stack.append(_Extent(event.anchor))
                case events.CollectionEndEvent():
                    extent = stack.pop()
                    anchors[extent.anchor] = extent
                case events.ScalarEvent():
                    extent = anchors[event.anchor] = _Extent(character_count=len(event.value) or 1)
                case events.AliasEvent():
                    if any(parent.anchor == event.anchor for parent in stack):
                        raise YamlContentError(line_index, f"alias *{event.anchor} is recursive.")
                    extent = anchors.get(event.anchor, extent)
            stack[-1].character_count += extent.character_count
            stack[-1].depth = max(stack[-1].depth, extent.depth + 1)
            if stack[-1].character_count > MAX_CHARACTERS:
                raise YamlContentError(line_index, too_large)
            if len(stack) + extent.depth > MAX_DEPTH + 1:
                raise YamlContentError(line_index, f"the nesting exceeds {MAX_DEPTH} levels.")
    except ReaderError as error:
        message = f"remove the control character U+{error.character:04X}."
        raise YamlContentError(text.count("\n", 0, error.position), message) from None
    except ValueError, OverflowError, AssertionError:  # ruamel's, for "\U99999999" and %YAML 1.9
        raise YamlContentError(line_index, "invalid escape sequence or %YAML directive.") from None


class _CheckedConstructor(RoundTripConstructor):
    """Accepts only what JSON can represent, and adds the line to the errors of conversions."""

    def construct_object(self, node: nodes.Node, deep: bool = False) -> object:
        if isinstance(node, nodes.MappingNode):
            for key, _ in node.value:
                if not isinstance(key, nodes.ScalarNode) or key.tag == TIMESTAMP_TAG:
                    message = "a key cannot be a list, a mapping or a date. Put quotes around it."
                    raise YamlContentError(key.start_mark.line, message)
        if not isinstance(node, nodes.ScalarNode):
            return super().construct_object(node, deep)
        try:
            value = super().construct_object(node, deep)
            if _is_representable(value):
                return value
        except ValueError, OverflowError, LookupError:
            pass
        expected = {
            "timestamp": "a valid date. Correct it, or put quotes around it if it is text",
            "int": "an integer of at most 308 digits",
            "float": "a finite number",
            "str": "valid text: it has a NUL or surrogate escape",
        }.get(str(node.tag).rpartition(":")[2], "valid for its tag")
        excerpt = repr(node.value[:40]) + ("..." if len(node.value) > 40 else "")
        raise YamlContentError(node.start_mark.line, f"{excerpt} is not {expected}.")


def _is_representable(value: object) -> bool:
    if isinstance(value, str):
        return b"\0" not in value.encode()
    return not isinstance(value, int | float) or math.isfinite(value)

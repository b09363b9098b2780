"""Render Jinja templates. A user's template overrides the shipped one with the same path.

A template's context is part of the public interface, so it is explicit, documented and plain:
None, booleans, numbers, strings, lists, tuples, sets, mappings, and functions that return those.
A template can read keys and call the methods of the built-in types. Every other attribute is
undefined, and using an undefined value raises a `ConfigError` with the file, line and name.
"""

import re
import traceback
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from olslab.errors import ConfigError, OlslabError, format_suggestion
from olslab.paths import TEMPLATES
from olslab.r.syntax.deparse import deparse_name, deparse_string
from olslab.rendering import markdown
from olslab.version import __version__

PLAIN_TYPES = (str, list, tuple, set, frozenset, int, float, dict, Mapping)
TEMPLATE_SUFFIXES = {".md", ".html", ".css", ".xml", ".R"}


def _require_defined(value: object) -> object:
    """Raise for an undefined value, which `repr()` and `is None` would accept silently."""
    if isinstance(value, jinja2.Undefined):
        str(value)  # StrictUndefined raises UndefinedError
    return value


FILTERS: dict[str, Callable[..., object]] = {
    "n": markdown.format_markdown_number,
    "tex": markdown.format_tex_number,
    "factor": markdown.format_tex_operand,
    "signed": markdown.format_signed_term,
    "percent": markdown.format_percent,
    "p": markdown.format_p_statement,
    "code": markdown.format_inline_code,
    "r_packages": markdown.find_r_packages,
    "link": markdown.format_file_link,
    "p_cells": markdown.format_p_value_cells,
    "fenced": markdown.format_code_block,
    "listing": markdown.format_truncated_list,
    "counted": markdown.format_count,
    "one": markdown.format_single_unit,
    "of_difference": markdown.format_difference_unit,
    "apa": markdown.format_apa_number,
    "apa_p": markdown.format_apa_p_value,
    "table": markdown.format_markdown_table,
    "r_table": markdown.format_r_style_table,
    "share": markdown.format_proportion,
    "py": lambda number: markdown.Markdown(repr(_require_defined(number))),
    "merged": lambda first, second: first | second,
    "markdown": markdown.Markdown,
    "r_name": deparse_name,
    "r_string": deparse_string,
}


class PlainDataEnvironment(jinja2.Environment):
    """A Jinja environment in which only the keys and methods of plain data are defined."""

    def getattr(self, obj: object, attribute: str) -> object:
        if _is_accessible_attribute(obj, attribute):
            return super().getattr(obj, attribute)
        if isinstance(obj, Mapping):
            try:
                return obj[attribute]
            except KeyError:
                pass
        return self.undefined(f"{attribute!r} is not in the template's context", obj, attribute)

    def getitem(self, obj: object, argument: object) -> object:
        # Jinja falls back from obj["name"] to obj.name.
        if isinstance(argument, str) and not _is_accessible_attribute(obj, argument):
            return self.getattr(obj, argument)
        return super().getitem(obj, argument)


class _SandboxedPlainDataEnvironment(PlainDataEnvironment, SandboxedEnvironment):
    """The environment for expressions in a config, which is less trusted than a template."""


def _is_accessible_attribute(value: object, name: str) -> bool:
    if type(value) is dict:  # the common case
        return hasattr(value, name) and not name.startswith("_")
    # Jinja's own objects are `loop`, namespaces, imported macros and undefined values.
    if type(value).__module__.startswith("jinja2."):
        return True
    return not name.startswith("_") and any(
        isinstance(value, plain_type) and hasattr(plain_type, name) for plain_type in PLAIN_TYPES
    )


def render_template(template_name: str, template_directory: Path | None, **context: object) -> str:
    """Render a template, preferring the copy in `template_directory`.

    Values are escaped in .md, .html and .xml templates, and inserted verbatim in others.
    """
    suffix = Path(template_name).suffix
    environment = _get_environment(template_directory, suffix)
    try:
        text = environment.get_template(template_name).render(context)
    except jinja2.TemplateSyntaxError as error:
        location = _format_location(error.filename or template_name, error.lineno)
        raise ConfigError(f"Template {location}: {error.message}") from None
    except OlslabError:
        raise
    except Exception as error:
        if config_error := _convert_render_error(error, template_name):
            raise config_error from None
        raise
    return re.sub(r"\n{3,}", "\n\n", text).lstrip("\n") if suffix == ".md" else text


def _convert_render_error(error: Exception, template_name: str) -> ConfigError | None:
    """Return the user's error, or None if `error` is a bug in a shipped template."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.endswith((".py", ".pyx", ">"))  # as in <template> and <frozen os>
    ]
    user_frames = [frame for frame in frames if not Path(frame.filename).is_relative_to(TEMPLATES)]
    if isinstance(error, jinja2.TemplateNotFound):
        message = f"the template {error.name!r} does not exist"
    elif isinstance(error, jinja2.TemplateError):
        message = str(error)
    elif user_frames:
        message = f"{type(error).__name__}: {error}"
    else:
        return None
    if not frames:
        return ConfigError(f"Template {template_name}: {message}")
    location = _format_location(frames[-1].filename, frames[-1].lineno)
    if user_frames and user_frames[-1] is not frames[-1]:
        caller = user_frames[-1]
        location = f"{_format_location(caller.filename, caller.lineno)}, in {location}"
    return ConfigError(f"Template {location}: {message}")


def _format_location(filename: str, line_number: int | None) -> str:
    path = Path(filename)
    if path.is_relative_to(TEMPLATES):
        path = path.relative_to(TEMPLATES)
    elif path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return f"{path.as_posix()}, line {line_number}"


@lru_cache(maxsize=1024)
def compile_template(markdown: str, template_directory: Path | None) -> jinja2.Template:
    """Compile text from a question record or a config, for a Markdown template to include."""
    return _get_environment(template_directory, ".md").from_string(markdown.rstrip() + "\n")


def interpolate_values(
    source: str, text_key: str, values: Mapping[str, object]
) -> markdown.Markdown:
    """Evaluate each {{ expression }} in a user's Markdown. Other Jinja syntax is literal text."""
    if not source:
        return markdown.Markdown()
    environment = _SandboxedPlainDataEnvironment(
        block_start_string="\0%",
        comment_start_string="\0#",
        undefined=jinja2.StrictUndefined,
        finalize=markdown.escape_markdown,
    )
    environment.filters |= FILTERS
    try:
        return markdown.Markdown(environment.from_string(source).render(values))
    except (
        jinja2.TemplateError,
        ArithmeticError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        raise ConfigError(f"text.{text_key}: in a {{{{ value }}}}, {error}.") from None


@cache
def _get_environment(template_directory: Path | None, suffix: str) -> jinja2.Environment:
    search_path = [TEMPLATES]
    if template_directory:
        _validate_template_names(template_directory)
        search_path.insert(0, template_directory)
    environment = PlainDataEnvironment(
        loader=jinja2.FileSystemLoader(search_path),
        undefined=jinja2.StrictUndefined,
        autoescape=suffix in {".html", ".xml"},
        finalize=markdown.escape_markdown if suffix == ".md" else None,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        bytecode_cache=jinja2.FileSystemBytecodeCache(pattern=f"olslab-{__version__}-%s.cache"),
    )
    environment.filters |= FILTERS
    environment.tests["none"] = lambda value: _require_defined(value) is None
    return environment


def _validate_template_names(template_directory: Path) -> None:
    """Reject a template that overrides nothing, as it would be ignored silently.

    A file whose name starts with an underscore is the user's own include.
    """
    shipped_names = [path.relative_to(TEMPLATES).as_posix() for path in TEMPLATES.rglob("*.*")]
    user_names = {
        path.relative_to(template_directory).as_posix()
        for path in template_directory.rglob("[!._]*.*")
        if path.suffix in TEMPLATE_SUFFIXES
    }
    if unknown_names := user_names.difference(shipped_names):
        name = min(unknown_names)
        raise ConfigError(
            f"The template {name!r} overrides no shipped template. "
            f"{format_suggestion(name, shipped_names)}"
        )

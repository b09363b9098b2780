"""The saved form of a fit, and its migration from the pickles of earlier versions.

Earlier versions pickled their internal classes. Those are read here as plain attribute records,
so the migration depends on none of today's classes. A fit is restored by fitting it again.
"""

import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypedDict

import pandas as pd

from olslab.errors import DataError
from olslab.r.syntax.deparse import deparse_name

FIT_FORMAT = 3


class SavedFit(TypedDict):
    """The state in a pickled `olslab.Fit`."""

    format: int
    arguments: dict[str, Any]  # of lm() or glm(), other than `data`
    data: pd.DataFrame
    rss: float  # the deviance, to detect a refit that differs from the original


class _Record:
    """The substitute for a pickled class. `state` holds the attributes of the instance."""

    qualified_name = ""
    state: Any = None

    def __new__(cls, *_arguments: object) -> Self:
        return super().__new__(cls)

    def __setstate__(self, state: object) -> None:
        self.state = state


class _RecordUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> object:
        # SciPy's splines occur only in fitted transformations, which the refit recomputes.
        if module.partition(".")[0] in ("olslab", "scipy"):
            return type(name, (_Record,), {"qualified_name": f"{module}.{name}"})
        return super().find_class(module, name)


def read_saved_fit(path: Path, key: str | int | None = None) -> SavedFit:
    """Read the fit pickled at `path`, or the one at `key` in a pickled list or dict."""
    try:
        with path.open("rb") as file:
            content = _RecordUnpickler(file).load()
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
    except Exception as error:  # the pickle module documents no closed set of errors
        raise DataError(f"{path} is not a readable pickle: {error}") from None
    if isinstance(content, list | tuple | dict):
        items = content if isinstance(content, dict) else dict(enumerate(content))
        if key not in items:
            raise DataError(
                f"{path} holds a {type(content).__name__}, so `key` must be one of "
                f"{list(items)[:20]}; got {key!r}."
            )
        content = items[key]
    match content.qualified_name if isinstance(content, _Record) else None:
        case "olslab.Fit":
            saved_fit: SavedFit = content.state
            return saved_fit
        case "olslab.fit.Fit":
            return _migrate_fit(content, dict(content.state["spec"].state))
        case "olslab.model.Fit":
            return _migrate_fit(content, _extract_format_1_arguments(content))
    raise DataError(f"{path} holds a value of type {type(content).__name__}, not a fit from lm().")


def _migrate_fit(fit: _Record, arguments: Mapping[str, object]) -> SavedFit:
    rss = fit.state["model"].state["solution"].state["rss"]
    return SavedFit(format=FIT_FORMAT, arguments=dict(arguments), data=fit.state["data"], rss=rss)


def _extract_format_1_arguments(fit: _Record) -> dict[str, object]:
    """Format 1 kept the formula only as a syntax tree."""
    model = fit.state["model"].state
    formula = _deparse_format_1_node(model["frame"].state["terms"].state["formula"])
    return {"formula": formula, "tol": model["tol"], **fit.state["arguments"]}


def _deparse_format_1_node(node: _Record) -> str:
    def join_arguments(arguments: Sequence[tuple[str | None, _Record]]) -> str:
        return ", ".join(
            f"{deparse_name(keyword)} = {_deparse_format_1_node(value)}"
            if keyword
            else _deparse_format_1_node(value)
            for keyword, value in arguments
        )

    match node.state:
        case {"spelling": str(text)}:
            return text
        case {"name": name}:
            owner = node.state.get("owner")
            return f"{deparse_name(owner)}${deparse_name(name)}" if owner else deparse_name(name)
        case {"function": function, "arguments": arguments}:
            return f"{function}({join_arguments(arguments)})"
        case {"operator": "(", "operand": operand}:
            return f"({_deparse_format_1_node(operand)})"
        case {"operator": operator, "operand": operand}:
            return f"{operator}{_deparse_format_1_node(operand)}"
        case {"first": first, "rest": rest}:
            tail = (f"{operator} {_deparse_format_1_node(operand)}" for operator, operand in rest)
            return " ".join([_deparse_format_1_node(first), *tail])
    raise DataError(f"The saved formula contains an unknown node, {node.qualified_name}.")

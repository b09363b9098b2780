"""Functions of the R package utils, apart from its file readers."""

from dataclasses import replace
from functools import partial

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import parse_number_argument
from olslab.interpreter.builtins.base.data_frames import get_dimensions
from olslab.interpreter.builtins.base.environment import parse_name_argument
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.indexing import ALL_INDICES, extract_subset
from olslab.interpreter.objects import (
    RDataFrame,
    RMatrix,
    RValue,
    flatten_to_vector,
    get_r_length,
    select_elements,
)
from olslab.interpreter.printing import PrintedAlternatives, build_vector_cells
from olslab.interpreter.registry import register_builtin
from olslab.r.output.printout import Printout, TruncatedLine, build_printed_text
from olslab.r.syntax.nodes import Name, Node
from olslab.r.values import CharacterVector, Factor, LogicalVector, VectorValue
lazy from olslab.interpreter.session import RSession

_MAX_STR_VALUE_COUNT = 12
_STR_TYPE_LABELS: dict[type, str] = {CharacterVector: "chr", LogicalVector: "logi"}


def _select_end(x: RValue, n: RValue, is_tail: bool) -> RValue:
    shape = get_dimensions(x)
    length = shape[0] if shape else get_r_length(x)
    requested = int(np.clip(parse_number_argument(n, "n", 6), -length, length))
    count = requested if requested >= 0 else length + requested
    indices = np.arange(count) + 1.0 + (length - count if is_tail else 0)
    if isinstance(x, RMatrix) and is_tail and x.row_names is None:
        x = replace(x, row_names=[f"[{k + 1},]" for k in range(length)])
    return extract_subset(x, [indices, ALL_INDICES] if shape else [indices], drop=False)


@register_builtin("head", package="utils")
def select_head(x: RValue, n: RValue = None) -> RValue:
    return _select_end(x, n, is_tail=False)


@register_builtin("tail", package="utils")
def select_tail(x: RValue, n: RValue = None) -> RValue:
    return _select_end(x, n, is_tail=True)


@register_builtin("str", package="utils", invisible=True)
def print_structure(object: RValue, *, interpreter: Interpreter) -> None:
    if isinstance(object, np.ndarray | Factor | LogicalVector) and get_r_length(object):
        lines = _describe_vector("", flatten_to_vector(object), has_length=get_r_length(object) > 1)
        interpreter.emit_printout(lambda digits: lines)
        return
    if not isinstance(object, RDataFrame) or object.print_method:
        raise OlslabError("str() is supported for data frames and plain vectors only")
    object.require_known_columns(object.names)
    interpreter.emit_printout(partial(_build_structure_printout, object))


def _format_count(count: int, noun: str) -> str:
    return f"{count} {noun}s" if count > 1 else f"{count} {noun}"


def _describe_vector(name: str, vector: VectorValue, has_length: bool) -> Printout:
    length = get_r_length(vector)
    column = select_elements(vector, np.arange(min(length, _MAX_STR_VALUE_COUNT)))
    if isinstance(column, Factor) and not isinstance(column, CharacterVector):
        type_label = "Ord.factor" if column.ordered else "Factor"
        type_label += f" w/ {_format_count(len(column.levels), 'level')}"
        codes = np.where(column.codes < 0, np.nan, column.codes + 1.0)
        values = TruncatedLine(build_vector_cells(codes, 1), start_delimiter=":")
    else:
        type_label = _STR_TYPE_LABELS.get(type(column), "num")
        type_label += f" [1:{length}]" if has_length else ""
        values = TruncatedLine(build_vector_cells(column, 1))
    return [build_printed_text(name, type_label), values]


def _build_structure_printout(frame: RDataFrame, digits: int) -> Printout:
    """Build the layouts of a data frame and a tibble: a table from --data may be either."""
    row_count, column_count = frame.table.shape
    size = f"data.frame: {row_count} obs. of {_format_count(column_count, 'variable')}"
    headings = [
        size,
        f"Classes tbl_df, tbl and {size}",
        f"Classes spec_tbl_df, tbl_df, tbl and {size}",
    ]
    for times_sign in "×x":
        shape = f"[{row_count} {times_sign} {column_count}]"
        headings.append(f"tibble {shape} (S3: tbl_df/tbl/data.frame)")
        for label in ("tibble", "spec_tbl_df", "spc_tbl_"):
            headings.append(f"{label} {shape} (S3: spec_tbl_df/tbl_df/tbl/data.frame)")
    layouts: list[Printout] = [[], []]
    for name in frame.names:
        for has_length, layout in zip((False, True), layouts, strict=True):
            layout += _describe_vector(name, frame.get_column(name), has_length)
    return [
        PrintedAlternatives.from_layouts(
            *([build_printed_text(heading), *layouts["S3" in heading]] for heading in headings)
        )
    ]


@register_builtin("data", package="utils", stateful=True, invisible=True, quoting=True)
def load_datasets(*nodes: Node, package: Node | None = None, interpreter: RSession) -> None:
    for name in map(parse_name_argument, nodes):
        package_name = "datasets" if package is None else parse_name_argument(package)
        if package_name != "datasets" and name not in interpreter.pinned_bindings:
            raise OlslabError(f"{name} is data of {package_name}; give it with --data {name}=FILE")
        interpreter.assign_target(Name(name), interpreter.load_builtin_dataset(name))

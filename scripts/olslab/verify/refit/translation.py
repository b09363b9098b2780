"""Translate a captured fit into a call of olslab on the variables that R had."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NotRequired, TypedDict

import numpy as np
import pandas as pd

from olslab.errors import OlslabError
from olslab.formula.evaluator import FormulaEvaluator
from olslab.formula.model_frame import normalize_variable_label
from olslab.models.spec import DEFAULT_ALIAS_TOLERANCE
from olslab.r.syntax.deparse import deparse_name
from olslab.r.syntax.parser import parse_expression
from olslab.r.text import normalize_text
from olslab.r.values import ContrastSpec
from olslab.verify.refit.records import (
    CapturedColumn,
    CapturedFit,
    CapturedVariable,
    LabelledRows,
    RResults,
)


class FitArguments(TypedDict):
    """The keyword arguments that lm() and glm() share."""

    weights: NotRequired[str]
    subset: NotRequired[str | list[int]]
    contrasts: NotRequired[dict[str, ContrastSpec]]
    tol: NotRequired[float]


@dataclass(frozen=True)
class ModelCall:
    """A call of `olslab.lm` or `olslab.glm`, and R's results under the names that it gives."""

    formula: str
    columns: tuple[CapturedColumn, ...]
    subset_column: CapturedColumn | None  # row numbers, which `load_table` turns into flags
    arguments: FitArguments
    r_results: RResults
    model_frame_labels: list[str]  # the variables whose values come from R's model frame
    has_comparable_names: bool

    def load_table(self, directory: Path) -> pd.DataFrame:
        table = _read_columns(self.columns, directory)
        if self.subset_column:
            row_numbers = self.subset_column.read_numbers(directory)
            table[self.subset_column.name] = table.index.isin(row_numbers)
        return table


@dataclass(frozen=True)
class _Variable:
    code: str
    columns: list[CapturedColumn]
    is_from_model_frame: bool


def translate_fit(fit: CapturedFit, directory: Path) -> ModelCall:
    """Build the call from the formula and its variables, whose columns are in `directory`."""
    variables = [_translate_variable(variable, directory) for variable in fit.variables]
    pairs = list(zip(fit.variables, variables, strict=True))
    formula = re.sub(r"\.v(\d+)", lambda match: variables[int(match[1]) - 1].code, fit.formula)
    columns = [column for variable in variables for column in variable.columns]
    arguments = FitArguments()
    if fit.offset:
        formula += f" + offset({deparse_name(fit.offset.name)})"
        columns.append(fit.offset)
    if fit.weights:
        arguments["weights"] = fit.weights.name
        columns.append(fit.weights)
    subset_column = None
    if fit.subset:
        row_numbers = fit.subset.read_numbers(directory).astype(int)
        if len(np.unique(row_numbers)) < len(row_numbers):
            arguments["subset"] = row_numbers.tolist()
        else:
            arguments["subset"], subset_column = deparse_name(fit.subset.name), fit.subset
    contrasts = {
        variable.code: coding
        for captured, variable in pairs
        if (coding := _translate_contrasts(captured, variable))
    }
    if contrasts:
        arguments["contrasts"] = contrasts
    if fit.tol is not None and fit.tol != DEFAULT_ALIAS_TOLERANCE:
        arguments["tol"] = fit.tol
    labels = {
        captured.label: normalize_variable_label(variable.code)
        if variable.is_from_model_frame or captured.is_rewritten
        else captured.label
        for captured, variable in pairs
    }
    return ModelCall(
        formula,
        tuple({column.name: column for column in columns}.values()),
        subset_column,
        arguments,
        _rename_results(fit.results, labels),
        [captured.label for captured, variable in pairs if variable.is_from_model_frame],
        all(map(_has_valid_suffixes, fit.variables[1:])),
    )


def _read_columns(columns: tuple[CapturedColumn, ...], directory: Path) -> pd.DataFrame:
    table = pd.DataFrame({column.name: column.read_series(directory) for column in columns})
    return table.set_axis(table.index + 1)


def _translate_variable(variable: CapturedVariable, directory: Path) -> _Variable:
    """Keep the variable's code if olslab can evaluate it, and otherwise take R's values."""
    if variable.code is not None and _can_evaluate(variable.code, variable.columns, directory):
        return _Variable(variable.code, variable.columns, is_from_model_frame=False)
    name = " ".join(variable.label.replace("`", "").split())
    if len(variable.values) == 1:
        is_offset = variable.label.startswith("offset(")
        code = f"offset({deparse_name(name)})" if is_offset else deparse_name(name)
        return _Variable(code, [replace(variable.values[0], name=name)], is_from_model_frame=True)
    suffixes = _normalize_suffixes([column.name for column in variable.values])
    columns = [
        replace(column, name=f"{name}[, {number}]")
        for number, column in enumerate(variable.values, start=1)
    ]
    arguments = (
        f"{deparse_name(suffix)} = {deparse_name(column.name)}"
        for suffix, column in zip(suffixes, columns, strict=True)
    )
    return _Variable(f"cbind({', '.join(arguments)})", columns, is_from_model_frame=True)


def _can_evaluate(code: str, columns: list[CapturedColumn], directory: Path) -> bool:
    if len(columns) == 1 and code == deparse_name(columns[0].name):
        return True
    try:
        evaluator = FormulaEvaluator(_read_columns(tuple(columns), directory))
        evaluator.evaluate_per_row(parse_expression(code))
    except OlslabError:
        return False
    return True


def _translate_contrasts(captured: CapturedVariable, variable: _Variable) -> ContrastSpec | None:
    """Return the coding, or None if it is the default or the variable's own C() sets it."""
    coding = captured.contrasts
    if coding is None or variable.code.startswith("C("):
        return None
    if isinstance(coding, str):
        default_coding = "contr.poly" if captured.values[0].ordered else "contr.treatment"
        return None if coding == default_coding else coding
    names = _normalize_suffixes([name for name, _ in coding])
    return {name: weights for name, (_, weights) in zip(names, coding, strict=True)}


def _normalize_suffixes(suffixes: list[str]) -> list[str]:
    """Number the columns of a matrix if R left their names empty or repeated."""
    if all(suffixes) and len(set(suffixes)) == len(suffixes):
        return suffixes
    return [str(number) for number in range(1, len(suffixes) + 1)]


def _has_valid_suffixes(variable: CapturedVariable) -> bool:
    if isinstance(variable.contrasts, list):
        suffixes = [name for name, _ in variable.contrasts]
    elif len(variable.values) > 1:
        suffixes = [column.name for column in variable.values]
    else:
        return True
    return _normalize_suffixes(suffixes) == suffixes


def _rename_results(results: RResults, labels: dict[str, str]) -> RResults:
    """Replace R's label of each variable by olslab's, in the names of coefficients and terms."""
    alternatives = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    pattern = re.compile(f"(?:^|(?<=:))(?:{alternatives})")

    def rename_rows(rows: LabelledRows) -> LabelledRows:
        return [
            (normalize_text(pattern.sub(lambda match: labels[match[0]], name)), values)
            for name, values in rows
        ]

    anova = None if results.anova is None else rename_rows(results.anova[:-1]) + results.anova[-1:]
    return RResults(rename_rows(results.coefficients), results.statistics, anova)

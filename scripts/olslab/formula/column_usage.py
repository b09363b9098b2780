"""Analysis of how a formula uses its columns, for the generation of R and Python code."""

from typing import Literal, TypedDict

import pandas as pd

from olslab.formula.terms import ModelTerms
from olslab.r.syntax.nodes import Call, Constant, Name, Node, collect_variable_names, walk_nodes
from olslab.r.values import CharacterVector, coerce_to_factor, convert_series_to_vector

_FACTOR_CONSTRUCTORS = {"factor", "as.factor", "ordered", "as.ordered"}
CATEGORICAL_FUNCTIONS = {*_FACTOR_CONSTRUCTORS, "relevel", "interaction", "C", "as.character"}
_SUMMARY_FUNCTIONS = {"mean", "median", "min", "max", "sum", "sd", "var", "quantile"}


RPredictBehavior = Literal["plain", "needs levels", "recomputes"]


class ColumnUsage(TypedDict):
    columns: list[str]
    plain_columns: list[str] | None  # x and y of a simple regression, if untransformed
    text_levels: dict[str, tuple[str, ...]]
    label_columns: list[str]
    removed_columns: list[str]
    r_predict: RPredictBehavior
    splines: bool


def describe_column_usage(
    terms: ModelTerms, data: pd.DataFrame, columns: list[str], is_simple_regression: bool
) -> ColumnUsage:
    """Collect the facts about `columns` that code needs in order to reproduce the fit."""
    factor_columns = _find_factor_columns(terms)
    factors = {
        name: convert_series_to_vector(data[name]) for name in columns if name in factor_columns
    }
    variables = [terms.variables[index] for index in (*terms.predictor_indices, 0)]
    untransformed = [
        node.name for node in variables if isinstance(node, Name) and node.name in columns
    ]
    is_numeric_pair = len(untransformed) == 2 and all(
        data[name].dtype.kind in "if" for name in untransformed
    )
    used_indices = {0, *terms.predictor_indices, *terms.offsets}
    # R's predict() requires the column z even for y ~ . - z.
    removed = [
        name
        for index, node in enumerate(terms.variables)
        if index not in used_indices
        for name in collect_variable_names(node)
    ]
    return ColumnUsage(
        columns=columns,
        plain_columns=untransformed if is_simple_regression and is_numeric_pair else None,
        text_levels={
            name: coerce_to_factor(value).levels
            for name, value in factors.items()
            if isinstance(value, CharacterVector)
        },
        label_columns=sorted(find_label_columns(terms) & set(columns)),
        removed_columns=[name for name in dict.fromkeys(removed) if name in columns],
        r_predict=classify_r_prediction(terms),
        splines=any(call.function in ("ns", "bs") for call in _collect_calls(terms.formula)),
    )


def _find_factor_columns(terms: ModelTerms) -> set[str]:
    """Return the columns that are converted to factors if they hold text."""
    predictors = [terms.variables[index] for index in terms.predictor_indices]
    return {
        node.name for node in predictors if isinstance(node, Name)
    } | _find_categorical_arguments(terms.formula)


def _find_categorical_arguments(node: Node) -> set[str]:
    calls = (call for call in _collect_calls(node) if call.function in CATEGORICAL_FUNCTIONS)
    return {
        argument.name
        for call in calls
        for _, argument in call.arguments
        if isinstance(argument, Name)
    }


def find_label_columns(terms: ModelTerms) -> set[str]:
    """Return the columns whose value labels, and not only their codes, affect the model."""
    return _find_factor_columns(terms).union(*map(find_label_columns_in_node, terms.variables))


def find_label_columns_in_node(node: Node) -> set[str]:
    """Return the columns whose value labels affect the value of `node`."""
    return (
        set(collect_variable_names(node))
        if contains_string_literal(node)
        else _find_categorical_arguments(node)
    )


def contains_string_literal(node: Node) -> bool:
    return any(
        isinstance(child, Constant) and isinstance(child.value, str) for child in walk_nodes(node)
    )


def classify_r_prediction(terms: ModelTerms) -> RPredictBehavior:
    """Classify how R's predict() transforms new rows.

    "plain": as olslab does. "needs levels": as olslab does, if the new rows contain every level.
    "recomputes": R takes statistics such as means and ranges from the new rows; olslab does not.
    """
    behavior: RPredictBehavior = "plain"
    for variable in terms.variables[1:]:
        for call in _collect_calls(variable):
            is_nested = call is not variable
            has_break_count = call.function == "cut" and not any(
                map(_is_vector_literal, _get_break_candidates(call))
            )
            is_refitted = is_nested and call.function in {"scale", "poly", "ns", "bs"}
            positional_count = [keyword for keyword, _ in call.arguments[1:]].count(None)
            is_refitted |= (
                call.function == "scale" and positional_count > 0
            )  # R's predict() fails on these
            if call.function in _SUMMARY_FUNCTIONS or has_break_count or is_refitted:
                return "recomputes"
            if call.function == "C":
                behavior = "needs levels"
            if call.function in _FACTOR_CONSTRUCTORS and (is_nested or len(call.arguments) > 1):
                behavior = "needs levels"
    return behavior


def _collect_calls(node: Node) -> list[Call]:
    return [child for child in walk_nodes(node) if isinstance(child, Call)]


def _get_break_candidates(call: Call) -> list[Node]:
    return [node for keyword, node in call.arguments[:2] if keyword in (None, "breaks")]


def _is_vector_literal(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "c"

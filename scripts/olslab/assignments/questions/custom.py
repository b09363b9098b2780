"""The answers to a config's custom questions, which may use the student's `fit` and `data`."""

import math
import warnings

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.assignments.definition import Assignment
from olslab.assignments.questions.expressions import (
    Quantities,
    evaluate_r_expression,
    list_expression_variables,
)
from olslab.assignments.questions.records import Question
from olslab.assignments.records import SerializedSample
from olslab.errors import ConfigError, OlslabError
from olslab.r.values import format_level_label

SAMPLE_VARIABLE_NAMES = ("fit", "data")

type SampleVariables = dict[str, Fit | pd.DataFrame]


def evaluate_custom_answer(
    question: Question, quantities: Quantities, sample_variables: SampleVariables
) -> float | str:
    """Return a finite number or, for multiple choice, an option's name."""
    variables = {
        name: float(quantities[quantity]) for name, quantity in question.dependencies.items()
    }
    try:
        with warnings.catch_warnings(action="ignore"):
            values = evaluate_r_expression(question.answer or "", variables | sample_variables)
        value = _extract_scalar(values)
        return _resolve_option(value, question) if question.options else _require_number(value)
    except OlslabError as error:
        raise ConfigError(f"The answer to the question {question.id!r} fails. {error}") from None


def broadcast_custom_answer(
    question: Question, quantities: Quantities, sample_variables: SampleVariables
) -> np.ndarray:
    """Evaluate one scenario at a time, since max() or sum() would mix them. A failure gives NaN."""
    names = list(question.dependencies.values())
    broadcast = np.broadcast(0, *(quantities[name] for name in names))
    scenarios = [tuple(values) for _, *values in broadcast]
    answers: dict[tuple[float, ...], float | str] = {}
    for values in set(scenarios):
        try:
            scenario = dict(zip(names, values, strict=True))
            answers[values] = evaluate_custom_answer(question, scenario, sample_variables)
        except ConfigError:
            answers[values] = math.nan
    return np.array([answers[values] for values in scenarios], dtype=object).reshape(
        broadcast.shape
    )


def serialize_sample(assignment: Assignment, data: pd.DataFrame) -> SerializedSample:
    """Serialize a student's rows if a question displays them or combines them with answers."""
    has_displays = any(question.displays for question in assignment.questions.values())
    if not has_displays and not any(
        name in SAMPLE_VARIABLE_NAMES
        for question in assignment.questions.values()
        if question.dependencies
        for name in list_expression_variables(question.answer or "")
    ):
        return {}
    return {
        "rows": data.index.tolist(),
        "cells": {name: _serialize_column(data[name]) for name in data.columns},
        "levels": {
            name: (data[name].cat.categories.tolist(), bool(data[name].cat.ordered))
            for name in data.select_dtypes("category").columns
        },
    }


def deserialize_sample(assignment: Assignment, sample: SerializedSample) -> SampleVariables:
    """Rebuild `fit` and `data` from the result of `serialize_sample`."""
    if not sample:
        return {}
    dtypes = {name: pd.CategoricalDtype(*levels) for name, levels in sample["levels"].items()}
    data = pd.DataFrame(sample["cells"], sample["rows"]).astype(dtypes)
    return {"fit": Fit.from_spec(assignment.spec, data), "data": data}


def _serialize_column(column: pd.Series) -> list[object]:
    values = column.astype(str) if column.dtype.kind in "mM" else column
    return list(values.astype(object).where(column.notna(), None).tolist())


def _extract_scalar(values: np.ndarray) -> float | str:
    if values.size != 1:
        raise OlslabError(f"It gives {values.size} values, and must give one.")
    value: float | str = values.item()
    return format_level_label(value) if values.dtype == bool else value


def _require_number(value: float | str) -> float:
    if isinstance(value, str):
        raise OlslabError(f"It gives the string {value!r}. Give a number, or add `options`.")
    if not math.isfinite(value):
        raise OlslabError(f"It gives {format_level_label(value)}, and must give a finite number.")
    return value


def _resolve_option(value: float | str, question: Question) -> str:
    """Match `value` to an option's name, or else to its one-based position in the config."""
    names, label = list(question.options), format_level_label(value)
    if label in names:
        return label
    if not isinstance(value, str) and value in range(1, len(names) + 1):
        return names[int(value) - 1]
    raise OlslabError(f"It gives {label!r}, which is none of its options: {', '.join(names)}.")

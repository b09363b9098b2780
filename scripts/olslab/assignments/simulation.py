"""Simulated data: the entries of `simulate`, evaluated in order on R's random stream.

An entry with `n` values is a column. An entry with one number is a parameter, whose true value
the questions may use.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from olslab.assignments.records import Student
from olslab.assignments.roster import prefix_variant_errors
from olslab.assignments.seeds import derive_student_seed
from olslab.errors import ConfigError, OlslabError
from olslab.interpreter.file_access import DataLoader
from olslab.interpreter.objects import (
    VECTOR_TYPES,
    RValue,
    convert_vector_to_column,
    describe_r_type,
    flatten_to_vector,
    get_r_length,
)
from olslab.interpreter.session import RSession
from olslab.r.random import create_mersenne_twister
from olslab.r.syntax.nodes import collect_variable_names
from olslab.r.syntax.parser import parse_expression

TRIAL_DRAW_COUNT = 20
TRUE_VALUE_PREFIX = "true."  # of a parameter's name among a variant's quantities

_parse_entry = cache(parse_expression)


class SimulatedSample(NamedTuple):
    data: pd.DataFrame  # its rows are numbered from 1
    parameters: dict[str, float]


def simulate_sample(expressions: Mapping[str, str], row_count: int, seed: int) -> SimulatedSample:
    """Evaluate `expressions` in order after R's `set.seed(seed)`, with `n` as `row_count`.

    Parameters
    ----------
    expressions
        R code by name. Each may use `n` and the earlier names.
    row_count
        The length of a column.
    seed
        The argument of `set.seed()`.

    Returns
    -------
    SimulatedSample
        The columns, and the entries that are one number.

    Examples
    --------
    >>> data, parameters = simulate_sample({"b": "2", "x": "round(b * rnorm(n), 3)"}, 3, 1)
    >>> data["x"].tolist(), parameters
    ([-1.253, 0.367, -1.671], {'b': 2.0})
    """
    session = RSession(DataLoader(None), {})
    session.state.random_stream = create_mersenne_twister(seed)
    session.global_environment["n"] = np.array([float(row_count)])
    columns, parameters = {}, {}
    for name, expression in expressions.items():
        session.step_budget.start_statement()
        try:
            value = session.evaluate_expression(_parse_entry(expression))
            values = _convert_entry(value, row_count)
        except OlslabError as error:
            reason = str(error).split("; ")[0].rstrip(".")  # without the advice for `verify`
            raise ConfigError(f"simulate.{name} fails after set.seed({seed}): {reason}.") from None
        session.global_environment[name] = value
        if len(values) == row_count:
            columns[name] = values
        elif values.dtype.kind in "iufb":
            parameters[name] = float(values[0])
    return SimulatedSample(pd.DataFrame(columns, pd.RangeIndex(1, row_count + 1)), parameters)


def _convert_entry(value: RValue, row_count: int) -> np.ndarray | ExtensionArray | pd.Index:
    if not isinstance(value, VECTOR_TYPES):
        raise OlslabError(f"it gives {describe_r_type(value)}, not a vector")
    if (length := get_r_length(value)) not in (1, row_count):
        raise OlslabError(
            f"it gives {length} values. A column has n = {row_count}, and a parameter has 1"
        )
    values = convert_vector_to_column(flatten_to_vector(value))
    array = np.asarray(values)
    if pd.isna(array).any() or (array.dtype.kind == "f" and np.isinf(array).any()):
        raise OlslabError("it gives NaN, NA or an infinite value")
    return values


def simulate_population(
    expressions: Mapping[str, str],
    row_count: int,
    seed: int,
    formula: str,
    students: Iterable[Student],
) -> SimulatedSample:
    """Stack trial draws, which take the role of the whole data set and depend on no student.

    If a trial fails, the first draw of each of `students` is checked, so that the ConfigError
    names a variant of the class in preference to the trial.
    """

    def simulate_variant(student: Student) -> SimulatedSample:
        with prefix_variant_errors(student):
            return simulate_sample(expressions, row_count, derive_student_seed(seed, student.id))

    first_student, *other_students = students
    first_sample = simulate_variant(first_student)
    try:
        trials = [
            simulate_variant(Student(f"for a trial,\nnumber {number}"))
            for number in range(1, TRIAL_DRAW_COUNT + 1)
        ]
    except ConfigError:
        for student in other_students:
            simulate_variant(student)
        raise
    constant_names = [
        name
        for name in collect_variable_names(parse_expression(formula))
        if name in expressions
        and all(_is_constant(sample.data, name) for sample in [first_sample, *trials])
    ]
    if constant_names:
        with prefix_variant_errors(first_student):
            raise ConfigError(
                f"simulate.{constant_names[0]} gives a constant, as it does in {TRIAL_DRAW_COUNT} "
                "trial draws. A variable of `formula` must differ between the n rows."
            )
    data = pd.concat([sample.data for sample in trials], ignore_index=True)
    return SimulatedSample(data, trials[0].parameters)


def _is_constant(data: pd.DataFrame, name: str) -> bool:
    return name not in data or data[name].nunique() == 1

"""The reference grid: every combination of the factors' levels, with covariates at their means.

A marginal mean is the prediction averaged over the part of the grid that it does not name, so
groups of unequal size count equally, unless the weights are proportional to their frequencies.
A nested factor is averaged within its parents' levels.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import prod

import numpy as np
import pandas as pd

from olslab.errors import OlslabError, format_suggestion
from olslab.formula.column_usage import CATEGORICAL_FUNCTIONS, find_label_columns_in_node
from olslab.formula.design_matrix import DesignMatrix
from olslab.formula.evaluator import FormulaEvaluator
from olslab.formula.model_frame import build_prediction_frame, normalize_variable_label
from olslab.inference.nesting import detect_nesting
from olslab.models.base import FittedModel
from olslab.models.predictors import extract_predictor_values
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Call, Name, Node, collect_variable_names, walk_nodes
from olslab.r.syntax.parser import parse_expression
from olslab.r.values import (
    CharacterVector,
    DateVector,
    Factor,
    LabelledFactor,
    LogicalVector,
    coerce_to_dates,
    coerce_to_factor,
    coerce_to_numeric,
    convert_series_to_vector,
    format_level_label,
)

MAX_GRID_CELLS = 50_000_000
FINITE_DIFFERENCE_STEP = 0.001  # of a predictor's range, for its slope; emtrends' choice


class ReferenceGrid:
    def __init__(
        self, model: FittedModel, at: Mapping[str, object] | None, is_proportional: bool = False
    ) -> None:
        self.is_proportional = is_proportional
        self.model, self.ranges = model, dict[str, tuple[float, float]]()
        self.values: dict[str, Sequence[object]] = {}
        self.columns = extract_predictor_values(model)
        self.codes: dict[str, np.ndarray] = {}  # of the categorical columns, on the observations
        terms = model.frame.terms
        factors = (i for i in model.frame.factors if not self._is_logical(i))
        self.binned = binned_columns = terms.collect_source_columns(factors)
        self.scores = self._convert_scored_factors()
        transform_states = model.frame.transform_states.items()
        self.frame = replace(
            model.frame,
            transform_states={
                k: v
                for k, v in transform_states
                if not (isinstance(k, Name) and k.name in self.scores)
            },
        )
        for name, (value, is_categorical) in self.columns.items():
            if is_categorical:
                self.codes[name] = coerce_to_factor(value).codes[model.observation_selector]
            if isinstance(value, Factor | LogicalVector) or (
                is_categorical and isinstance(value, DateVector)
            ):
                levels = coerce_to_factor(value).used_levels
                self.values[name] = (
                    [x == "TRUE" for x in levels] if isinstance(value, LogicalVector) else levels
                )
                continue
            numbers = coerce_to_numeric(value)
            low, high = self.ranges[name] = np.nanmin(numbers), np.nanmax(numbers)
            # A 0/1 column is two groups: no case lies at its mean. As in emmeans, one inside
            # a computed factor, such as cut(x, 3), counts with each of its distinct values.
            is_binary = np.all((numbers == low) | (numbers == high))
            if is_categorical or name in binned_columns or is_binary:
                self.values[name] = np.sort(pd.unique(numbers)).tolist()
            else:
                self.values[name] = [float(np.nanmean(numbers))]
            if is_binary and not is_categorical:
                self.codes[name] = (numbers == high).astype(np.intp)[model.observation_selector]
        if not isinstance(at, Mapping | None):
            raise OlslabError(
                f"`at` must map predictors to values, as {{'x': [1, 2]}}; got {at!r}."
            )
        for requested, requested_values in (at or {}).items():
            name = self.resolve_column(requested, "at")
            self.values[name] = self._validate_at_values(
                name, list(np.atleast_1d(np.asarray(requested_values, dtype=object)))
            )
            if not self.columns[name][1]:  # any number is valid, so it is a covariate
                self.codes.pop(name, None)
        varying = {name: codes for name, codes in self.codes.items() if len(self.values[name]) > 1}
        self.nesting = detect_nesting(terms, varying)

    def resolve_column(self, variable_name: object, parameter: str) -> str:
        """Return the column that a name denotes: cyl for factor(cyl), but none for log(hp)."""
        if not isinstance(variable_name, str):
            raise OlslabError(f"`{parameter}` takes names of predictors; got {variable_name!r}.")
        if variable_name in self.values:
            return variable_name
        frame, label = self.model.frame, normalize_variable_label(variable_name)
        index = frame.terms.labels.index(label) if label in frame.terms.labels else 0
        variable, factor = frame.terms.variables[index], frame.factors.get(index)
        source_columns = [name for name in collect_variable_names(variable) if name in self.values]
        if not index or not source_columns:
            raise OlslabError(
                f"In `{parameter}`, {variable_name!r} is no predictor of the model. "
                f"{format_suggestion(variable_name, self.values)}"
            )
        value, is_categorical = self.columns[source_columns[0]]
        is_relabelled = (
            is_categorical
            and factor
            and len(coerce_to_factor(value).used_levels) == len(factor.levels)
        )
        if len(source_columns) == 1 and (isinstance(variable, Name) or is_relabelled):
            return source_columns[0]
        advice = "" if parameter == "variables" else " and give its values in `at`"
        raise OlslabError(
            f"`{parameter}` takes columns, and {variable_name!r} is computed from "
            f"{', '.join(source_columns)}. "
            f"Name the column{advice}, or fit with the result as a column."
        )

    def describe_fixed_logicals(self) -> list[str]:
        """Return a note for each logical term, such as I(x > 1), that has one value on the grid."""
        terms = self.model.frame.terms
        first_cell = pd.DataFrame({name: values[:1] for name, values in self.values.items()})
        notes = []
        for i in filter(self._is_logical, self.model.frame.factors):
            columns = collect_variable_names(terms.variables[i])
            if all(name in self.ranges and len(self.values[name]) == 1 for name in columns):
                is_true = self._evaluate_numbers(terms.variables[i], first_cell)[0] == 1
                notes.append(
                    f"NOTE: {terms.labels[i]} is held at {format_level_label(is_true)}; "
                    f"only a factor() is averaged over the values of {', '.join(columns)}"
                )
        return notes

    def expand_cells(self, names: Sequence[str]) -> dict[str, list[object]]:
        """Return each existing combination of the values of `names`; the first varies fastest."""
        indexes, _ = self._enumerate_cells(names, [])
        return {name: [self.values[name][k] for k in indexes[name]] for name in names}

    def average_design_rows(self, names: Sequence[str], along: Node | None = None) -> np.ndarray:
        """Return each cell's design row and offset, averaged over the columns not in `names`.

        With `along`, the rows are derivatives with respect to that expression.
        A term needs only its own columns, so a model of many factors never needs the whole grid.
        """
        terms, assign = self.model.frame.terms, np.array([*self.model.design.assign, -1])
        terms_by_averaged_columns: dict[tuple[str, ...], list[int]] = {(): [0]}
        for number, term in [*enumerate(terms.terms, start=1), (-1, frozenset(terms.offsets))]:
            used_columns = terms.collect_source_columns(term)
            used_columns |= {
                parent for name in used_columns for parent in self.nesting.get(name, ())
            }
            averaged_columns = tuple(
                name for name in self.list_averaged_predictors(names) if name in used_columns
            )
            terms_by_averaged_columns.setdefault(averaged_columns, []).append(number)

        grids = [
            self._enumerate_cells(names, averaged_columns)
            for averaged_columns in terms_by_averaged_columns
        ]
        sizes = [len(weights) for _, weights in grids]
        columns = {
            name: pd.Index(list(values)).array.take(
                np.concatenate([grid.get(name, np.zeros(len(w), int)) for grid, w in grids])
            )
            for name, values in self.values.items()
        }
        cases = pd.DataFrame(columns, pd.RangeIndex(sum(sizes)))
        rows = self._differentiate_rows(cases, along) if along else self._build_rows(cases)

        cell_ids = [self._ravel_indexes(grid, names, len(weights)) for grid, weights in grids]
        means = np.empty((sizes[0], len(assign)))
        row_blocks = np.split(rows, np.cumsum(sizes)[:-1])
        for numbers, block, ids, (_, weights) in zip(
            terms_by_averaged_columns.values(), row_blocks, cell_ids, grids, strict=True
        ):
            is_term_column, cell = np.isin(assign, numbers), np.searchsorted(cell_ids[0], ids)
            # Averaging deviations from one row of the cell keeps a constant column exact.
            origin, total = np.zeros((2, sizes[0], is_term_column.sum()))
            origin[cell] = block[:, is_term_column]
            np.add.at(total, cell, (block[:, is_term_column] - origin[cell]) * weights[:, None])
            is_complete = np.isclose(np.bincount(cell, weights, sizes[0]), 1)
            means[:, is_term_column] = np.where(is_complete[:, None], origin + total, np.nan)
        return means

    def compute_slope_rows(self, along: object, names: Sequence[str]) -> np.ndarray:
        """Return the averaged derivatives with respect to a numeric column or a function of one."""
        try:
            node = Name(along) if along in list(self.values) else parse_expression(str(along))
        except OlslabError:
            node = Name(str(along))
        if len(source_columns := collect_variable_names(node)) != 1:
            raise OlslabError(f"`along` must be one predictor or a function of one; got {along!r}.")
        column = self.resolve_column(source_columns[0], "along")
        if column not in self.ranges or self.columns[column][1]:
            raise OlslabError(
                f"In `along`, {column} is a factor, so it has no slope. Compare its means."
            )
        return self.average_design_rows(names, node)

    def _build_rows(self, cases: pd.DataFrame) -> np.ndarray:
        """Return the design matrix of `cases`, with the offset as a last column."""
        frame = build_prediction_frame(self.frame, cases)
        rows = DesignMatrix(frame).build_block(extra_column_count=1)
        rows[:, -1] = 0 if frame.offset is None else frame.offset
        return rows

    def _differentiate_rows(self, cases: pd.DataFrame, along: Node) -> np.ndarray:
        """Return the forward difference quotient of each row with respect to `along`."""
        (column,) = collect_variable_names(along)
        low, high = self.ranges[column]
        shifted = cases.copy()
        shifted[column] += FINITE_DIFFERENCE_STEP * ((high - low) or 1)
        try:
            steps = self._evaluate_numbers(along, shifted) - self._evaluate_numbers(along, cases)
        except OlslabError as error:
            raise OlslabError(f"In `along`, {deparse_expression(along)}: {error}") from None
        if not (np.isfinite(steps).all() and steps.all()):
            raise OlslabError(
                f"`along` is {deparse_expression(along)}, "
                "which is constant or undefined on the grid."
            )
        return np.asarray((self._build_rows(shifted) - self._build_rows(cases)) / steps[:, None])

    def _evaluate_numbers(self, node: Node, cases: pd.DataFrame) -> np.ndarray:
        return coerce_to_numeric(
            FormulaEvaluator(cases, dict(self.frame.transform_states)).evaluate_per_row(node)
        )

    def _convert_scored_factors(self) -> dict[str, dict[str, float]]:
        """Make a covariate of each factor that is used only as numbers, as in as.numeric(grade).

        Return the number of each level, by column.
        """
        frame, scores = self.model.frame, {}
        categorical = frame.terms.collect_source_columns(frame.factors)
        for variable in frame.terms.variables[1:]:
            categorical |= find_label_columns_in_node(variable)
            if any(
                isinstance(x, Call) and x.function == "as.integer" for x in walk_nodes(variable)
            ):
                categorical.update(collect_variable_names(variable))  # it would truncate the mean
        for name, (value, _) in self.columns.items():
            if (
                isinstance(value, Factor)
                and not isinstance(value, CharacterVector)
                and name not in categorical
            ):
                numbers = np.arange(1.0, len(value.levels) + 1)
                if isinstance(value, LabelledFactor):
                    numbers = np.array(
                        [value.code_by_label[level] for level in value.levels], float
                    )
                scores[name] = dict(zip(value.levels, numbers.tolist(), strict=True))
                self.columns[name] = numbers[value.codes], False
        return scores

    def _is_logical(self, index: int) -> bool:
        """Return whether a factor was a logical, which emmeans treats as a covariate."""
        frame = self.model.frame
        calls = (
            block for block in walk_nodes(frame.terms.variables[index]) if isinstance(block, Call)
        )
        is_converted = any(
            call.function.rpartition("::")[2] in CATEGORICAL_FUNCTIONS for call in calls
        )
        return frame.factors[index].levels == ("FALSE", "TRUE") and not is_converted

    def _enumerate_cells(
        self, names: Sequence[str], averaged: Sequence[str]
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Return each existing cell's index into `values` by column, and its averaging weight."""
        columns = [*names, *averaged]
        shape = [len(self.values[name]) for name in columns]
        self._check_size(columns, prod(shape), len(columns))
        all_indexes = np.indices(shape[::-1]).reshape(len(shape), prod(shape))[::-1]
        indexes, weights = dict(zip(columns, all_indexes, strict=True)), np.ones(prod(shape))
        for name in columns:
            parents = self.nesting.get(name, [])
            if parents and set(parents) <= set(columns if name in averaged else names):
                observed = self._find_observed_cells([name, *parents])
                weights *= observed[tuple(indexes[column] for column in (name, *parents))]
                level_count = observed.sum(axis=0)[tuple(indexes[parent] for parent in parents)]
            else:
                level_count = len(self.values[name])
            if name in averaged:
                weights /= np.maximum(level_count, 1)
        if self.is_proportional and averaged:
            weights = np.where(weights > 0, self._compute_proportions(indexes, names, averaged), 0)
        exists = weights > 0
        self._check_size(columns, int(exists.sum()), self.model.design.column_count)
        return {name: index[exists] for name, index in indexes.items()}, weights[exists]

    def _compute_proportions(
        self, indexes: Mapping[str, np.ndarray], names: Sequence[str], averaged: Sequence[str]
    ) -> np.ndarray:
        """Return the weighted frequency of each cell's `averaged` levels, within named parents.

        Only rows on the grid count. The values of a covariate have equal weights.
        """
        row_indexes = self._row_value_indexes
        factors = [name for name in averaged if name in row_indexes]
        ancestors = {
            p for x in self.list_averaged_predictors(names) for p in self.nesting.get(x, ())
        }
        parents = [name for name in names if name in ancestors]
        prior_weights = self.model.prior_weights
        row_weights = (
            np.ones(len(self.frame.rows)) if prior_weights is None else prior_weights.copy()
        )
        for value_indexes in row_indexes.values():
            row_weights[value_indexes < 0] = 0
        if not row_weights.any():
            raise OlslabError("`weights` is 'proportional', but no row has the levels in `at`.")

        def sum_weights(columns: Sequence[str]) -> np.ndarray:
            row_cells = self._ravel_indexes(row_indexes, columns, len(row_weights))
            cell_count = prod(len(self.values[name]) for name in columns)
            totals = np.bincount(np.maximum(row_cells, 0), row_weights, cell_count)
            grid_cells = self._ravel_indexes(indexes, columns, len(indexes[averaged[0]]))
            return np.asarray(totals[grid_cells])

        covariate_cell_count = prod(len(self.values[x]) for x in averaged if x not in factors)
        totals = sum_weights(parents) * covariate_cell_count
        proportions: np.ndarray = sum_weights([*factors, *parents]) / np.where(
            totals > 0, totals, 1
        )
        return proportions

    @cached_property
    def _row_value_indexes(self) -> dict[str, np.ndarray]:
        """Each row's index into `values`, or −1, for the columns that act as factors."""
        row_indexes = {}
        for name, (value, is_categorical) in self.columns.items():
            if is_categorical or name in self.binned or name in self.codes:
                labels = [format_level_label(level) for level in self.values[name]]
                row_indexes[name] = coerce_to_factor(value).with_levels(labels).codes
        return row_indexes

    def _find_observed_cells(self, names: Sequence[str]) -> np.ndarray:
        """Return a boolean array over these columns' `values`: whether the data has that cell."""
        level_codes, shape = [], []
        for name in names:
            value, is_categorical = self.columns[name]
            levels = (
                coerce_to_factor(value).levels
                if is_categorical
                else list(map(format_level_label, self.values[name]))
            )
            code_of = {level: code for code, level in enumerate(levels)}
            level_codes.append([code_of[format_level_label(level)] for level in self.values[name]])
            shape.append(len(levels) + 1)  # the code of a missing value is -1
        self._check_size(names, prod(shape), 1)
        observed = np.zeros(shape, dtype=bool)
        observed[tuple(self.codes[name] for name in names)] = True
        return np.asarray(observed[np.ix_(*level_codes)])

    def _ravel_indexes(
        self, indexes: Mapping[str, np.ndarray], names: Sequence[str], size: int
    ) -> np.ndarray:
        flat_indexes = np.zeros(size, dtype=np.intp)
        for name in reversed(names):
            flat_indexes = flat_indexes * len(self.values[name]) + indexes[name]
        return flat_indexes

    @staticmethod
    def _check_size(names: Sequence[str], cell_count: int, width: int) -> None:
        if cell_count * width > MAX_GRID_CELLS:
            raise OlslabError(
                f"The grid of {', '.join(names)} has {cell_count} cells, which is past the limit."
            )

    def list_averaged_predictors(self, names: Sequence[str]) -> list[str]:
        """List the predictors outside `names` that vary; a nested factor precedes its parents."""
        averaged_columns = [
            k for k, values in self.values.items() if len(values) > 1 and k not in names
        ]
        return sorted(
            averaged_columns,
            key=lambda k: sum(k in self.nesting.get(c, ()) for c in averaged_columns),
        )

    def _validate_at_values(self, name: str, requested_values: list[object]) -> list[object]:
        value, is_categorical = self.columns[name]
        if not requested_values:
            raise OlslabError(f"`at` gives no value for {name}.")
        if is_categorical:
            level_by_label = {format_level_label(level): level for level in self.values[name]}
            if name in self.ranges:  # 100000 has the label 1e+05
                requested_values = [
                    float(x) if isinstance(x, int | np.integer) else x for x in requested_values
                ]
            if unknown := [
                label
                for label in map(format_level_label, requested_values)
                if label not in level_by_label
            ]:
                suggestion = format_suggestion(unknown[0], level_by_label)
                raise OlslabError(f"In `at`, {name} has no level {unknown[0]!r}. {suggestion}")
            return [level_by_label[format_level_label(level)] for level in requested_values]
        if name in self.scores:
            requested_values = [
                self.scores[name].get(x, x) if isinstance(x, str) else x for x in requested_values
            ]
        try:
            requested = convert_series_to_vector(pd.Series(requested_values).infer_objects())
            requested = (
                coerce_to_dates(requested, value.units_per_day)
                if isinstance(value, DateVector)
                else requested
            )
            numbers = coerce_to_numeric(requested)
        except OlslabError as error:
            raise OlslabError(f"In `at`, {name}: {error}.") from None
        if not np.isfinite(numbers).all():
            raise OlslabError(f"In `at`, {name} must be finite; got {requested_values}.")
        return [*numbers.tolist()]

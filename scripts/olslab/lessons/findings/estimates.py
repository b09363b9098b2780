"""The marginal means and simple slopes that describe each highest-order term."""

from collections.abc import Mapping
from math import prod
from typing import TypedDict

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.api.marginal_means import ContrastTable, MarginalMeans
from olslab.errors import OlslabError
from olslab.inference.model_structure import ModelStructure, TermBlock
from olslab.inference.reference_grid import ReferenceGrid
from olslab.lessons.saved_results import TemplateRow, to_template_rows
from olslab.r.values import (
    DateVector,
    Factor,
    coerce_to_factor,
    coerce_to_numeric,
    format_level_label,
)

MAX_TABLE_ROWS, MAX_PAIRWISE_MEANS = 24, 8
RANGE_TOLERANCE = 0.25  # standard deviations by which a held value may leave a group's range


class EstimateTable(TypedDict):
    printed: str
    rows: list[TemplateRow]  # `label` and `within` name the cell; `significant` judges its test


class ComputedAliases(TypedDict):
    """A model with syntactic names for its computed predictors, for generated code."""

    formula: str
    names: dict[str, str]  # the alias of each expression


class MarginalSummary(TypedDict, total=False):
    """Means of the groups in `column`, or slopes along it, for each cell of `by`."""

    kind: str  # means or slopes
    block: tuple[str, ...]  # the columns of the claim that it shows
    column: str
    by: list[str]
    at: dict[str, list[float]]
    held: dict[str, object]
    averaged_over: list[str]
    nesting: dict[str, list[str]]  # each nested factor's parents
    has_computed_factor: bool  # of a numeric column, as cut(x, 3) is
    estimates: EstimateTable
    pairs: EstimateTable
    planned: EstimateTable
    weights: Mapping[str, list[float]]  # of the planned contrasts
    orthogonal: bool
    margins: dict[str, EstimateTable]  # each factor's means, over the cells
    counts: list[int]  # of the rows in each cell
    straight: bool
    disjoint: list[str]  # the held covariates whose ranges in the groups do not overlap
    aliases: ComputedAliases  # if the model has a computed predictor


def build_marginal_summary(
    fit: Fit, structure: ModelStructure, block: TermBlock, level: float
) -> MarginalSummary | None:
    """Summarize `block`. Return None if one coefficient suffices, or the table would be too
    long.
    """
    kind = structure.classify_block(block)
    continuous_columns = [name for name in block.columns if name in structure.continuous_columns]
    has_dates = any(
        isinstance(structure.predictor_values[name][0], DateVector) for name in continuous_columns
    )
    if (
        kind == "slope"
        or not block.columns
        or has_dates
        or not all(map(structure.is_differentiable, continuous_columns))
    ):
        return None
    grid = ReferenceGrid(fit.model, None)
    column = (continuous_columns or block.columns)[0]
    by = [name for name in block.columns if name != column] or continuous_columns
    at = {
        name: _choose_moderator_values(structure, name) for name in by if name in continuous_columns
    }
    innermost_column = max(block.columns, key=lambda name: len(grid.nesting.get(name, ())))
    if not continuous_columns and innermost_column in grid.nesting:
        if set(block.columns) <= {innermost_column, *grid.nesting[innermost_column]}:
            column, by = innermost_column, []  # its levels are listed with their parents
        elif column in grid.nesting:
            return None  # the interaction plot needs the same levels in each group
    table_columns = set(by) if continuous_columns else {*by, column}
    row_count = prod(len(at.get(name) or grid.values[name]) for name in table_columns)
    if row_count > MAX_TABLE_ROWS:
        return None
    shared_values, disjoint = (
        ({}, []) if continuous_columns else _choose_shared_values(structure, grid, block)
    )
    try:
        means = (
            fit.slopes(column, by, at, level)
            if continuous_columns
            else fit.means(column, by, shared_values, level)
        )
    except OlslabError:  # the formula has no value on the grid, as 1 / x has none at a mean of 0
        return None
    grid_columns = means.names + means.by
    summary = MarginalSummary(
        kind="slopes" if continuous_columns else "means",
        block=block.columns,
        column=column,
        by=by,
        at=at | shared_values,
        disjoint=disjoint,
        held={
            name: values[0]
            for name, values in means.grid.values.items()
            if len(values) == 1 and name not in grid_columns
        },
        averaged_over=means.grid.list_averaged_predictors(grid_columns),
        nesting=means.grid.nesting,
        has_computed_factor=any(
            not grid.columns[name][1] for name in grid.binned & {*grid.columns}
        ),
        estimates=_build_estimate_table(means, len(means.names), len(means.by), level),
        straight=structure.is_untransformed(column),
    )
    compared_count = len(grid.values[column]) if by and not continuous_columns else len(means.table)
    is_grouped_nest = bool(
        by and means.grid.nesting.keys() & set(grid_columns)
    )  # emmeans miscounts these
    if (
        not at
        and not is_grouped_nest
        and 1 < compared_count <= MAX_PAIRWISE_MEANS
        and kind != "difference"
    ):
        summary["pairs"] = _build_estimate_table(means.pairs(), 1, len(means.by), level)
    if continuous_columns:
        return summary
    summary["counts"] = _count_cell_rows(structure, means)
    if by:
        summary["margins"] = {
            name: _build_estimate_table(fit.means(name, None, shared_values, level), 1, 0, level)
            for name in block.columns
        }
    return (
        summary
        if column in grid.nesting
        else summary | _test_planned_contrasts(structure, means, level)
    )


def _choose_shared_values(
    structure: ModelStructure, grid: ReferenceGrid, block: TermBlock
) -> tuple[dict[str, list[float]], list[str]]:
    """Move each covariate whose mean some group never reaches into the range that all share.

    Also return the covariates that have no such range.
    """
    groups = [grid.codes[name] for name in block.columns if name in grid.codes]
    shared_values, disjoint = {}, []
    for name in structure.continuous_columns:
        value = structure.predictor_values[name][0]
        if not (groups and isinstance(value, np.ndarray) and len(grid.values[name]) == 1):
            continue
        values = pd.Series(value[structure.model.observation_selector])
        low = max(float(values.groupby(codes).min().max()) for codes in groups)
        high = min(float(values.groupby(codes).max().min()) for codes in groups)
        mean, tolerance = float(values.mean()), RANGE_TOLERANCE * float(values.std())
        if low - tolerance <= mean <= high + tolerance:
            continue
        if low <= high:
            shared_values[name] = [min(max(mean, low), high)]
        else:
            disjoint.append(name)
    return shared_values, disjoint


def _choose_moderator_values(structure: ModelStructure, column: str) -> list[float]:
    """Return the mean and one SD to either side or, if those leave the data's range, the
    quartiles.
    """
    values = coerce_to_numeric(structure.predictor_values[column][0])
    distinct: list[float] = np.unique(values).tolist()
    if len(distinct) <= 3:
        return distinct
    candidates = values.mean() + values.std(ddof=1) * np.array([-1, 0, 1])
    if candidates[0] < distinct[0] or candidates[-1] > distinct[-1]:
        candidates = np.quantile(values, [0.25, 0.5, 0.75])
    rounded = round_to_column_precision(values, candidates).clip(distinct[0], distinct[-1])
    return sorted(set(rounded.tolist()))


def round_to_column_precision(column: np.ndarray, values: np.ndarray | float) -> np.ndarray:
    """Round `values` to the third significant digit of the standard deviation of `column`."""
    return np.round(values, 2 - int(np.floor(np.log10(column.std(ddof=1) or 1))))


def _build_estimate_table(
    result: MarginalMeans | ContrastTable,
    label_column_count: int,
    group_column_count: int,
    level: float,
) -> EstimateTable:
    labels = (
        result.table.iloc[:, : label_column_count + group_column_count]
        .map(format_level_label)
        .to_numpy()
        .tolist()
    )
    rows = to_template_rows(result.table.iloc[:, label_column_count + group_column_count :])
    for row, cell in zip(rows, labels, strict=True):
        row |= {
            "label": ", ".join(cell[:label_column_count]),
            "within": ", ".join(cell[label_column_count:]),
        }
        row["significant"] = row["p_value"] is not None and row["p_value"] < 1 - level
    return EstimateTable(printed=str(result), rows=rows)


def _count_cell_rows(structure: ModelStructure, means: MarginalMeans) -> list[int]:
    cell_indices, cell_count = np.zeros(structure.model.design.row_count, dtype=int), 1
    for name in means.names + means.by:
        levels = list(map(format_level_label, means.grid.values[name]))
        cell_indices += (
            cell_count
            * coerce_to_factor(structure.predictor_values[name][0]).with_levels(levels).codes
        )
        cell_count *= len(levels)
    counts = np.bincount(cell_indices[structure.model.observation_selector], minlength=cell_count)
    return (counts if cell_count == len(means.table) else counts[counts > 0]).tolist()


def _test_planned_contrasts(
    structure: ModelStructure, means: MarginalMeans, level: float
) -> MarginalSummary:
    """Test a factor's own contrast weights on its means, if each set sums to zero."""
    factor = structure.model.frame.variables[structure.find_variable_indices(means.names[0])[0]]
    levels = list(map(format_level_label, means.grid.values[means.names[0]]))
    if not (isinstance(factor, Factor) and isinstance(factor.contrasts, Mapping)):
        return {}
    weights = np.array(list(factor.contrasts.values()), dtype=float)
    if list(factor.levels) != levels or not np.allclose(weights.sum(axis=1), 0):
        return {}
    weights_by_name = dict(zip(map(str, factor.contrasts), weights.tolist(), strict=True))
    planned = _build_estimate_table(means.contrast(weights_by_name), 1, len(means.by), level)
    inner_products = weights @ weights.T
    return MarginalSummary(
        planned=planned,
        weights=weights_by_name,
        orthogonal=np.allclose(np.triu(inner_products, 1), 0),
    )

"""Functions of the R package rsample, which split a table's rows at random."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    check_vector_length,
    parse_integer_argument,
    parse_number_argument,
    require_source,
)
from olslab.interpreter.builtins.base.random import draw_indices
from olslab.interpreter.builtins.dplyr.frames import (
    build_tibble_from_columns,
    evaluate_frame,
    select_sampled_rows,
)
from olslab.interpreter.builtins.dplyr.selection import list_selected_names
from olslab.interpreter.builtins.stats.descriptive import restore_ties, split_at_quantiles
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import convert_to_tibble
from olslab.interpreter.objects import (
    RDataFrame,
    RList,
    RValue,
    build_character_vector,
    coerce_to_strings,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.output.printout import Printout, build_printed_text
from olslab.r.syntax.nodes import Node
from olslab.r.values import coerce_to_factor, compute_missing_mask
lazy from olslab.interpreter.session import RSession

_MIN_STRATUM_SHARE = 0.1  # rsample pools smaller strata
_MIN_ROWS_PER_BIN = 20
_MAX_DISCRETE_VALUE_COUNT = 5
_BIN_COUNT = 4


@dataclass(frozen=True)
class Split:
    """Zero-based indices of the rows to fit to. The other rows assess the fit."""

    frame: RDataFrame
    analysis_indices: np.ndarray

    @cached_property
    def assessment_indices(self) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.frame.unchecked_table)), self.analysis_indices)

    @property
    def r_list(self) -> RList:
        fields = {
            "in_id": self.analysis_indices + 1.0,
            "out_id": lambda: self.assessment_indices + 1.0,
        }
        return RList.from_mapping(fields, "rsplit", self.build_printout, self)

    def build_printout(self, digits: int) -> Printout:
        counts = [
            len(self.analysis_indices),
            len(self.assessment_indices),
            len(self.frame.unchecked_table),
        ]
        return [build_printed_text("/".join(map(str, counts)))]  # the matcher skips the heading


@register_builtin("training", "analysis", package="rsample")
@register_builtin("as.data.frame", package="base", r_class="rsplit")
def get_analysis_rows(x: RValue, *, interpreter: Interpreter) -> RDataFrame:
    split = require_source(x, Split, "a split")
    return select_sampled_rows(split.frame, split.analysis_indices, interpreter)


@register_builtin("testing", "assessment", package="rsample")
def get_assessment_rows(x: RValue, *, interpreter: Interpreter) -> RDataFrame:
    split = require_source(x, Split, "a split")
    return select_sampled_rows(split.frame, split.assessment_indices, interpreter)


def _list_strata(
    frame: RDataFrame, strata: Node | None, interpreter: Interpreter
) -> list[np.ndarray]:
    """Return the row indices of each stratum: a level or, for a number, a quartile."""
    row_count = len(frame.unchecked_table)
    if strata is None:
        return [np.arange(row_count)]
    names = list_selected_names(frame, strata, interpreter)
    if (
        len(names) != 1
        or compute_missing_mask(column := restore_ties(frame.get_column(names[0]))).any()
    ):
        raise OlslabError("`strata` must be one column, with no missing value")
    if isinstance(column, np.ndarray) and len(np.unique(column)) > _MAX_DISCRETE_VALUE_COUNT:
        return split_at_quantiles(column, max(1, min(_BIN_COUNT, row_count // _MIN_ROWS_PER_BIN)))
    factor = coerce_to_factor(build_character_vector(coerce_to_strings(column)))
    groups = [np.flatnonzero(factor.codes == code) for code in range(len(factor.levels))]
    if min(map(len, groups)) < _MIN_STRATUM_SHARE * row_count:
        raise OlslabError("`strata` is not supported with a level of less than 10% of the rows")
    return groups


def _draw_splits(
    frame: RDataFrame,
    strata: Node | None,
    share: float,
    count: int,
    session: RSession,
    has_replacement: bool = False,
) -> list[Split]:
    """Draw `share` of each stratum `count` times. Only a stratified sample is sorted."""
    samples: list[list[np.ndarray]] = [[] for _ in range(count)]
    for rows in _list_strata(frame, strata, session):
        for sample in samples:
            session.step_budget.check_limits()
            drawn = rows[
                draw_indices(len(rows), math.floor(len(rows) * share), session, has_replacement)
            ]
            sample.append(drawn if strata is None else np.sort(drawn))
    return [Split(frame, np.concatenate(sample)) for sample in samples]


def _draw_holdout(data: Node, prop: Node | None, strata: Node | None, session: RSession) -> Split:
    frame = evaluate_frame(data, session)
    if not 0 < (share := parse_number_argument(session.evaluate_argument(prop), "prop", 0.75)) < 1:
        raise OlslabError(f"`prop` must lie between 0 and 1, not {share:g}")
    if session.options.is_legacy("holdout"):
        return Split(
            frame, _draw_splits(frame, strata, 1 - share, 1, session)[0].assessment_indices
        )
    return _draw_splits(frame, strata, share, 1, session)[0]


def list_padded_names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)]


def _build_resample_table(splits: Sequence[Split], title: str, **labels: list[str]) -> RDataFrame:
    columns = {"splits": RList([("", split.r_list) for split in splits]), **labels}
    return convert_to_tibble(build_tibble_from_columns(columns), title=title)


_register_sampler = partial(register_builtin, package="rsample", quoting=True, stateful=True)


@_register_sampler("initial_split")
def split_once(
    data: Node, prop: Node | None = None, strata: Node | None = None, *, interpreter: RSession
) -> RList:
    return _draw_holdout(data, prop, strata, interpreter).r_list


@_register_sampler("validation_split")
def split_for_validation(
    data: Node, prop: Node | None = None, strata: Node | None = None, *, interpreter: RSession
) -> RDataFrame:
    share = parse_number_argument(interpreter.evaluate_argument(prop), "prop", 0.75)
    title = f"Validation Set Split ({share:.2g}/{1 - share:.2g})"
    return _build_resample_table(
        [_draw_holdout(data, prop, strata, interpreter)], title, id=["validation"]
    )


@_register_sampler("bootstraps")
def draw_bootstrap_samples(
    data: Node, times: Node | None = None, strata: Node | None = None, *, interpreter: RSession
) -> RDataFrame:
    frame = evaluate_frame(data, interpreter)
    count = parse_integer_argument(interpreter.evaluate_argument(times), "times", 25)
    check_vector_length(
        count * (len(frame.unchecked_table) + _MIN_ROWS_PER_BIN), "the size of the samples"
    )
    splits = _draw_splits(frame, strata, 1, count, interpreter, has_replacement=True)
    return _build_resample_table(
        splits, "Bootstrap sampling", id=list_padded_names("Bootstrap", count)
    )


def _draw_folds(
    frame: RDataFrame, fold_count: int, strata: Node | None, session: RSession
) -> list[Split]:
    folds = np.empty(len(frame.unchecked_table), dtype=int)
    if not 2 <= fold_count <= len(folds):
        raise OlslabError(f"`v` must be from 2 to {len(folds)}, not {fold_count}")
    check_vector_length(fold_count * len(folds), "the size of the folds")
    session.step_budget.check_limits()
    for rows in _list_strata(frame, strata, session):
        folds[rows] = draw_indices(len(rows), len(rows), session) % fold_count
    return [Split(frame, np.flatnonzero(folds != fold)) for fold in range(fold_count)]


@_register_sampler("vfold_cv")
def split_into_folds(
    data: Node,
    v: Node | None = None,
    repeats: Node | None = None,
    strata: Node | None = None,
    *,
    interpreter: RSession,
) -> RDataFrame:
    frame = evaluate_frame(data, interpreter)
    fold_count = parse_integer_argument(interpreter.evaluate_argument(v), "v", 10)
    repeat_count = parse_integer_argument(interpreter.evaluate_argument(repeats), "repeats", 1)
    check_vector_length(
        repeat_count * fold_count * len(frame.unchecked_table), "the size of the folds"
    )
    splits = [
        x for _ in range(repeat_count) for x in _draw_folds(frame, fold_count, strata, interpreter)
    ]
    title, fold_names = f"{fold_count}-fold cross-validation", list_padded_names("Fold", fold_count)
    if repeat_count == 1:
        return _build_resample_table(splits, title, id=fold_names)
    repeat_names = [name for name in list_padded_names("Repeat", repeat_count) for _ in fold_names]
    title += f" repeated {repeat_count} times"
    return _build_resample_table(splits, title, id=repeat_names, id2=fold_names * repeat_count)


@_register_sampler("loo_cv")
def split_off_each_row(data: Node, *, interpreter: RSession) -> RDataFrame:
    frame = evaluate_frame(data, interpreter)
    splits = _draw_folds(frame, len(frame.unchecked_table), None, interpreter)
    names = [f"Resample{index + 1}" for index in range(len(splits))]
    return _build_resample_table(splits, "Leave-one-out cross-validation", id=names)

"""Functions of the R package leaps: the best subsets of a design's columns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from scipy.linalg import lapack, solve_triangular

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    match_choice_argument,
    parse_integer_argument,
    require_source,
)
from olslab.interpreter.builtins.base.data_frames import convert_to_data_frame
from olslab.interpreter.builtins.dplyr.frames import build_tibble_from_columns
from olslab.interpreter.builtins.stats.extractors import list_summary_names
from olslab.interpreter.builtins.stats.fitting import as_formula, fit_formula
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.execution.steps import StepBudget
from olslab.interpreter.indexing import resolve_bounded_indices
from olslab.interpreter.objects import (
    NamedVector,
    RDataFrame,
    RList,
    RMatrix,
    RValue,
    list_fields,
    require_data_frame,
)
from olslab.interpreter.registry import register_builtin
from olslab.interpreter.text_matrices import TextMatrix
from olslab.models.linear import LinearModel
from olslab.r.output.printout import EchoedCode, PrintedTable, Printout, build_printed_text
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Call, Constant

_SUBSET_STEPS = 10

type _Subset = tuple[float, tuple[int, ...]]  # the residual sum of squares, and the columns


@dataclass(frozen=True)
class _SubsetSearch:
    """Least squares on subsets of `factor`: R of the QR of the centered predictors and response."""

    factor: np.ndarray
    step_budget: StepBudget

    @cached_property
    def upper_mask(self) -> np.ndarray:
        return np.tri(len(self.factor)).T

    def fit_subset(self, columns: Sequence[int]) -> tuple[float, np.ndarray]:
        """Return the residual sum of squares, and its increase on dropping each column."""
        self.step_budget.add_steps(_SUBSET_STEPS)
        self.step_budget.check_limits()
        size = len(columns)
        # LAPACK is called directly, since NumPy's checks take several times as long.
        factor: np.ndarray = lapack.dgeqrf(self.factor[:, [*columns, -1]])[0]
        inverse: np.ndarray = lapack.dtrtri(factor[:size, :size])[0] * self.upper_mask[:size, :size]
        slopes: np.ndarray = inverse @ factor[:size, size]
        variances: np.ndarray = np.square(inverse).sum(axis=1)
        return float(factor[size, size]) ** 2, slopes**2 / variances

    def find_best_subsets(self, max_size: int, best_count: int) -> list[_Subset]:
        """Branch by dropping columns. Since that never lowers the RSS, a set bounds its subsets."""
        best: list[list[_Subset]] = [[] for _ in range(max_size + 1)]
        pending = [(0.0, list(range(self.factor.shape[1] - 1)), 0)]
        while pending:
            rss, columns, fixed_count = pending.pop()
            sizes = range(max(fixed_count, 1), min(len(columns), max_size) + 1)
            if all(len(best[size]) == best_count and best[size][-1][0] <= rss for size in sizes):
                continue
            rss, increases = self.fit_subset(columns)
            if len(columns) <= max_size:
                subsets = [*best[len(columns)], (rss, tuple(sorted(columns)))]
                best[len(columns)] = sorted(subsets)[:best_count]
            # The columns that matter most head the largest branches, which are then cut.
            order = sorted(range(fixed_count, len(columns)), key=lambda k: -increases[k])
            columns = [*columns[:fixed_count], *(columns[k] for k in order)]
            for index, k in enumerate(order, start=fixed_count):
                pending.append((rss + increases[k], columns[:index] + columns[index + 1 :], index))
        return [subset for subsets in best for subset in subsets]

    def find_forward_path(self, max_size: int) -> list[_Subset]:
        path: list[_Subset] = [(math.inf, ())]
        for _ in range(max_size):
            others = set(range(self.factor.shape[1] - 1)).difference(path[-1][1])
            candidates = [tuple(sorted((*path[-1][1], column))) for column in others]
            path.append(min((self.fit_subset(columns)[0], columns) for columns in candidates))
        return path[1:]

    def find_backward_path(self, max_size: int) -> list[_Subset]:
        path, columns = list[_Subset](), list(range(self.factor.shape[1] - 1))
        while columns:
            rss, increases = self.fit_subset(columns)
            path.insert(0, (rss, tuple(columns)))
            del columns[int(increases.argmin())]
        return path[:max_size]


@dataclass(frozen=True)
class SubsetSelection:
    model: LinearModel  # with every column
    subsets: Sequence[_Subset]
    header: Printout


@register_builtin("regsubsets", package="leaps")
def select_subsets(
    x: RValue,
    data: RValue = None,
    *,
    nbest: RValue = None,
    nvmax: RValue = None,
    method: RValue = None,
    really_big: RValue = None,
    code: Call | None,
    interpreter: Interpreter,
) -> RList:
    formula = as_formula(x)
    model = fit_formula("lm", formula, require_data_frame(data), interpreter).linear_model
    names, algorithm = (
        model.design.column_names[1:],
        match_choice_argument(method, "exhaustive", "backward", "forward"),
    )
    if (
        model.aliased_columns.size
        or not model.design.has_intercept
        or len(names) < 2
        or not model.df_residual
        or model.frame.offset is not None
    ):
        raise OlslabError(
            "regsubsets() is supported with an intercept and 2 or more independent columns"
        )
    best_count = parse_integer_argument(nbest, "nbest", 1)
    max_size = parse_integer_argument(
        nvmax,
        "nvmax",
        len(names) if code and ("nvmax", Constant(None, "NULL")) in code.arguments else 8,
    )
    max_size = min(max_size, len(names))
    if min(best_count, max_size) < 1 or (best_count > 1 and algorithm != "exhaustive"):
        raise OlslabError(
            "`nvmax` and `nbest` must be positive, and `nbest` 1 for a stepwise search"
        )
    columns = np.column_stack([model.design.build_block(), model.frame.response])
    search = _SubsetSearch(np.linalg.qr(columns, mode="r")[1:, 1:], interpreter.step_budget)
    if algorithm == "exhaustive":
        subsets = search.find_best_subsets(max_size, best_count)
    else:
        subsets = (
            search.find_forward_path(max_size)
            if algorithm == "forward"
            else search.find_backward_path(max_size)
        )
    call = Call("regsubsets.formula", code.arguments if code else ())
    header: Printout = [
        build_printed_text("Subset selection object"),
        EchoedCode(f"Call: {deparse_expression(call)}"),
        build_printed_text(f"{len(names)} Variables (and intercept)"),
        PrintedTable(names, [(f"Forced {side}", ["FALSE"] * len(names)) for side in ("in", "out")]),
        build_printed_text(f"{best_count} subsets of each size up to {max_size}"),
        build_printed_text(f"Selection Algorithm: {algorithm}"),
    ]
    fields = {"call": RList([("", None), ("", formula)]), "xnames": list(model.design.column_names)}
    return RList.from_mapping(
        fields, "regsubsets", lambda _: header, SubsetSelection(model, subsets, header)
    )


@register_builtin("summary", package="base", r_class="regsubsets")
def summarize_subsets(object: RList) -> RList:
    selection = require_source(object, SubsetSelection, "a result of regsubsets()")
    model, subsets = selection.model, selection.subsets
    names, row_count = model.design.column_names, model.observation_count
    rss, sizes = np.array([[rss, len(columns)] for rss, columns in subsets]).T
    mask = np.array(
        [[k < 0 or k in columns for k in range(-1, len(names) - 1)] for _, columns in subsets],
        dtype=float,
    )
    labels = [
        f"{size:g}  ( {np.count_nonzero(sizes[: k + 1] == size)} )" for k, size in enumerate(sizes)
    ]
    marks = TextMatrix(RMatrix(mask[:, 1:], labels, names[1:]), [" ", "*"])
    unexplained = rss / (row_count * model.frame.response.var())
    fields = {
        "which": RMatrix(mask, [f"{size:g}" for size in sizes], names, is_logical=True),
        "rsq": 1 - unexplained,
        "rss": rss,
        "adjr2": 1 - unexplained * (row_count - 1) / (row_count - 1 - sizes),
        "cp": rss / model.sigma**2 - row_count + 2 * (sizes + 1),
        "bic": row_count * np.log(unexplained) + (sizes + 1) * np.log(row_count),
        "outmat": marks.r_list,
        "obj": object,
    }
    return RList.from_mapping(
        fields, "summary.regsubsets", lambda digits: selection.header + marks.build_printout(digits)
    )


register_builtin("names", package="base", r_class="summary.regsubsets")(list_summary_names)


@register_builtin("coef", package="stats", r_class="regsubsets", inexact=True)
def get_subset_coefficients(object: RList, id: RValue) -> RValue:
    selection = require_source(object, SubsetSelection, "a result of regsubsets()")
    design, results = selection.model.design, []
    for index in resolve_bounded_indices(id, len(selection.subsets), None).tolist():
        columns = [0, *(k + 1 for k in selection.subsets[index][1])]
        q, r = np.linalg.qr(design.build_block()[:, columns])
        estimates = solve_triangular(r, q.T @ selection.model.frame.response)
        results.append(NamedVector(estimates, [design.column_names[k] for k in columns]))
    return results[0] if len(results) == 1 else RList([("", result) for result in results])


@register_builtin("tidy", package=("broom", "generics"), r_class="regsubsets")
def tidy_subsets(x: RList) -> RDataFrame:
    fields = dict(list_fields(summarize_subsets(x)))
    names = {"r.squared": "rsq", "adj.r.squared": "adjr2", "BIC": "bic", "mallows_cp": "cp"}
    indicators = dict(list_fields(convert_to_data_frame(fields["which"])))
    return build_tibble_from_columns(indicators | {new: fields[old] for new, old in names.items()})

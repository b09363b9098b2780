"""Functions of the R package boot."""

import numpy as np

from olslab.api.fit import Fit
from olslab.errors import OlslabError
from olslab.formula.functions import ELEMENTWISE_FUNCTIONS
from olslab.interpreter.arguments import parse_length_argument, parse_number_argument
from olslab.interpreter.builtins.base.classes import count_rows_or_elements
from olslab.interpreter.builtins.base.random import draw_indices
from olslab.interpreter.builtins.stats.fitting import attach_formula_environment, build_new_design
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.execution.side_effects import collect_called_functions
from olslab.interpreter.model_object import RModel, raise_unsupported_component, require_model
from olslab.interpreter.objects import (
    RArguments,
    RDataFrame,
    RList,
    RMatrix,
    RValue,
    UnknownValueError,
    flatten_to_numeric,
    get_r_length,
    require_data_frame,
)
from olslab.interpreter.printing import build_printout
from olslab.interpreter.registry import register_builtin
from olslab.r.output.printout import EchoedCode, Printout, build_printed_text
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Call
lazy from olslab.interpreter.session import RSession

MAX_FOLD_COUNT = 2000
MAX_REFITTED_ROW_COUNT = 10_000_000  # summed over the folds
_FOLD_STEPS = 400
_BOOT_OPTIONS = frozenset(
    {"sim", "stype", "strata", "L", "m", "weights", "simple", "parallel", "ncpus"}
)
# A basis of these functions spans the same space, whichever rows it is computed from.
_ROW_INDEPENDENT_FUNCTIONS = {*ELEMENTWISE_FUNCTIONS, "I", "log", "factor", "as.factor", "poly"}


def _choose_fold_count(row_count: int, requested_count: float) -> int:
    """Return the count nearest to `requested_count` that gives folds of about equal size."""
    if not 1 < requested_count <= row_count:
        raise OlslabError(f"`K` must be from 2 to {row_count}, not {requested_count:g}")
    candidates = np.round(row_count / np.arange(1, row_count // 2 + 1))
    fold_count = int(candidates[np.abs(candidates - round(requested_count)).argmin()])
    if fold_count > MAX_FOLD_COUNT or fold_count * row_count > MAX_REFITTED_ROW_COUNT:
        raise OlslabError(
            f"the limit is {MAX_FOLD_COUNT} folds, and {MAX_REFITTED_ROW_COUNT} folds times rows"
        )
    return fold_count


def _draw_folds(row_count: int, fold_count: int, interpreter: Interpreter) -> np.ndarray:
    """Return each row's fold, drawn as boot draws it."""
    labels = np.tile(np.arange(fold_count, dtype=float), -(-row_count // fold_count))
    if interpreter.is_stateful or fold_count < row_count:
        arguments: list[tuple[None, RValue]] = [
            (None, labels),
            (None, np.array([row_count], float)),
        ]
        try:
            return flatten_to_numeric(interpreter.call_builtin("base::sample", arguments))
        except UnknownValueError:
            if fold_count < row_count:
                raise
    return labels  # leaving one row out at a time gives the same error in any order


def _find_fixed_basis(fit: RModel, data: RDataFrame, interpreter: Interpreter) -> np.ndarray | None:
    """Return an orthonormal basis of the design, if each fold is least squares on its rows."""
    model, terms = fit.generalized_model, fit.regression.frame.terms
    is_least_squares = (model.family.name, model.family.link.name) == ("gaussian", "identity")
    is_additive = model.design.has_intercept and all(len(term) == 1 for term in terms.terms)
    if (
        not (is_least_squares and is_additive)
        or model.frame.weights is not None
        or model.aliased_columns.size
    ):
        return None
    if not collect_called_functions(terms.formula) <= _ROW_INDEPENDENT_FUNCTIONS:
        return None
    design = model.design.build_block()
    is_same_data = np.allclose(
        build_new_design(fit, data, interpreter), design, rtol=1e-10, atol=1e-12
    )
    return np.linalg.qr(design).Q if is_same_data else None


def _predict_without_rows(
    basis: np.ndarray, response: np.ndarray, is_held_out: np.ndarray
) -> np.ndarray:
    """Predict every row from the others than `is_held_out`. If they lack rank, return NaN."""
    coefficients, _, rank, _ = np.linalg.lstsq(
        basis[~is_held_out], response[~is_held_out], rcond=1e-7
    )
    return basis @ coefficients if rank == basis.shape[1] else np.full(len(basis), np.nan)


@register_builtin("cv.glm", package="boot")
def cross_validate_glm(
    data: RValue, glmfit: RValue, cost: RValue = None, K: RValue = None, *, interpreter: Interpreter
) -> RList:
    """Estimate the prediction error by K-fold cross-validation, without and with a correction."""
    model, spec = require_model(glmfit).generalized_model, require_model(glmfit).fit.spec
    table = attach_formula_environment(require_data_frame(data), interpreter)
    row_count = len(table)
    if model.design.row_count != row_count or spec.subset is not None:
        raise OlslabError("cv.glm() is supported for a fit that uses every row of `data`")
    fold_count = _choose_fold_count(row_count, parse_number_argument(K, "K", row_count))
    folds = _draw_folds(row_count, fold_count, interpreter)

    def compute_cost(response: np.ndarray, predictions: np.ndarray) -> float:
        if cost is None:
            return float(np.square(response - predictions).mean())
        value = interpreter.call_function(cost, [(None, response), (None, predictions)])
        return parse_number_argument(value, "cost")

    error, correction = 0.0, compute_cost(model.response, model.fitted)
    basis = _find_fixed_basis(require_model(glmfit), require_data_frame(data), interpreter)
    for fold in np.unique(folds):
        is_held_out = folds == fold
        if basis is not None:
            predictions = _predict_without_rows(basis, model.response, is_held_out)
        else:
            interpreter.step_budget.add_steps(_FOLD_STEPS)
            training_table = table.loc[~is_held_out]
            fit = Fit(spec.fit_model(training_table), training_table, spec)
            predictions = fit.predict(table, type="response")["fit"].to_numpy()
        if np.isnan(predictions).any():
            raise OlslabError("a fold leaves a coefficient with no estimate")
        share = float(is_held_out.mean())
        error += share * compute_cost(model.response[is_held_out], predictions[is_held_out])
        correction -= share * compute_cost(model.response, predictions)
    fields = {
        "call": raise_unsupported_component,
        "K": fold_count,
        "delta": interpreter.perturb_value(np.array([error, error + correction])),
        "seed": raise_unsupported_component,
    }
    return RList.from_mapping(fields)


@register_builtin("boot", package="boot", stateful=True)
def bootstrap_statistic(
    data: RValue,
    statistic: RValue,
    R: RValue,
    *,
    dots: RArguments,
    code: Call | None,
    interpreter: RSession,
) -> RList:
    """Call `statistic(data, indices, ...)` on `R` resamples of the rows."""
    if options := _BOOT_OPTIONS.intersection(keyword for keyword, _ in dots):
        raise OlslabError(f"the argument `{min(options)}` of boot() is not supported")
    row_count, replicate_count = count_rows_or_elements(data), parse_length_argument(R, "R")
    if not row_count or replicate_count < 2:
        raise OlslabError("boot() needs data, and an `R` of at least 2")
    draws = draw_indices(row_count, row_count * replicate_count, interpreter, has_replacement=True)
    original, *results = (
        interpreter.call_function(statistic, [(None, data), (None, indices + 1.0), *dots])
        for indices in (np.arange(row_count), *draws.reshape(row_count, replicate_count).T)
    )
    if any(get_r_length(result) != get_r_length(original) for result in results):
        raise OlslabError("`statistic` must give the same number of values for each resample")
    estimates, replicates = (
        flatten_to_numeric(original),
        np.array([flatten_to_numeric(x) for x in results]),
    )
    columns = {
        "original": estimates,
        "bias": np.nanmean(replicates, axis=0) - estimates,
        "std. error": np.nanstd(replicates, axis=0, ddof=1),
    }
    table = RMatrix(
        np.column_stack([*columns.values()]),
        [f"t{k + 1}*" for k in range(len(estimates))],
        [*columns],
    )
    named = dict(code.arguments if code else ())
    unfilled = (name for name in ("data", "statistic", "R") if name not in named)
    arguments = [
        (key or next(unfilled, None), node) for key, node in (code.arguments if code else ())
    ]
    heading: Printout = [
        build_printed_text("ORDINARY NONPARAMETRIC BOOTSTRAP Call:"),
        EchoedCode(deparse_expression(Call("boot", tuple(arguments)))),
        build_printed_text("Bootstrap Statistics :"),
    ]
    fields = {"t0": original, "t": RMatrix(replicates), "R": replicate_count}
    return RList.from_mapping(
        fields, "boot", lambda digits: heading + build_printout(table, digits)
    )

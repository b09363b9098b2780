"""Functions of the R package yardstick, for numbers and for two classes."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import match_choice_argument, resolve_function_name
from olslab.interpreter.builtins.base.grouping import count_cells
from olslab.interpreter.builtins.base.sets import rank_elements
from olslab.interpreter.builtins.dplyr.frames import build_tibble_from_columns, evaluate_frame
from olslab.interpreter.builtins.dplyr.masks import DataMask
from olslab.interpreter.builtins.dplyr.selection import list_selected_names
from olslab.interpreter.builtins.dplyr.summaries import bind_group_results
from olslab.interpreter.builtins.stats.descriptive import compute_pearson_correlation, restore_ties
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import convert_to_tibble, get_group_names
from olslab.interpreter.objects import (
    RClosure,
    RDataFrame,
    RList,
    RValue,
    coerce_to_strings,
    convert_to_r_value,
    flatten_to_numeric,
)
from olslab.interpreter.printing import build_printout
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.nodes import Node
from olslab.r.syntax.statements import parse_statements
from olslab.r.values import Factor, VectorValue, coerce_to_numeric

type _Metric = Callable[[np.ndarray, np.ndarray], float]  # of the truth and the estimate

_METRIC_NAMES_VARIABLE = "(metrics)"


def _compute_kappa(truth: np.ndarray, estimate: np.ndarray) -> float:
    chance = truth.mean() * estimate.mean() + (1 - truth.mean()) * (1 - estimate.mean())
    return float((np.mean(truth == estimate) - chance) / (1 - chance))


def _compute_area_under_curve(truth: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the probability that an event outranks a non-event, with ties counted half."""
    event_count, ranks = truth.sum(), flatten_to_numeric(rank_elements(restore_ties(probabilities)))
    wins = ranks @ truth - event_count * (event_count + 1) / 2
    return float(wins / (event_count * (len(truth) - event_count)))


def _compute_share(condition: np.ndarray, outcome: np.ndarray) -> float:
    return float(condition @ outcome / condition.sum())


NUMERIC_METRICS: dict[str, _Metric] = {
    "rmse": lambda truth, estimate: math.sqrt(np.square(truth - estimate).mean()),
    "rsq": lambda truth, estimate: compute_pearson_correlation(truth, estimate) ** 2,
    "mae": lambda truth, estimate: float(np.abs(truth - estimate).mean()),
    "mape": lambda truth, estimate: 100 * float(np.abs(1 - estimate / truth).mean()),
}
# For these, 1 is the event and 0 the other class.
CLASS_METRICS: dict[str, _Metric] = {
    "accuracy": lambda truth, estimate: float(np.mean(truth == estimate)),
    "kap": _compute_kappa,
    **dict.fromkeys(["sensitivity", "sens", "recall"], _compute_share),
    **dict.fromkeys(["specificity", "spec"], lambda x, y: _compute_share(1 - x, 1 - y)),
    "precision": lambda truth, estimate: _compute_share(estimate, truth),
    "f_meas": lambda truth, estimate: float(2 * truth @ estimate / (truth + estimate).sum()),
}
PROBABILITY_METRICS: dict[str, _Metric] = {
    "roc_auc": _compute_area_under_curve,
    "brier_class": lambda truth, estimate: float(np.square(truth - estimate).mean()),
}
_METRICS = NUMERIC_METRICS | CLASS_METRICS | PROBABILITY_METRICS


def _encode_events(vector: VectorValue, event_code: int) -> np.ndarray:
    if type(vector) is not Factor or len(vector.levels) != 2:
        raise OlslabError("a metric of classes is supported for a factor of two levels")
    return np.where(vector.codes < 0, np.nan, vector.codes == event_code)


def tabulate_metrics(
    truth: VectorValue,
    estimates: Mapping[str, VectorValue],
    interpreter: Interpreter,
    event_code: int = 0,
) -> dict[str, object]:
    """Return the columns of a table of metrics. `estimates` has the predictions for each."""
    values = []
    for name, estimate in estimates.items():
        observed = (
            coerce_to_numeric(truth)
            if name in NUMERIC_METRICS
            else _encode_events(truth, event_code)
        )
        predicted = (
            _encode_events(estimate, event_code)
            if name in CLASS_METRICS
            else coerce_to_numeric(estimate)
        )
        is_complete = ~np.isnan(observed + predicted)
        values.append(_METRICS[name](observed[is_complete], predicted[is_complete]))
    return {
        ".metric": list(estimates),
        ".estimator": ["standard" if name in NUMERIC_METRICS else "binary" for name in estimates],
        ".estimate": interpreter.perturb_value(np.array(values)),
    }


def _select_column(frame: RDataFrame, selector: Node, interpreter: Interpreter) -> VectorValue:
    if len(names := list_selected_names(frame, selector, interpreter)) != 1:
        raise OlslabError(f"`truth` and `estimate` must each be one column, not {len(names)}")
    return frame.get_column(names[0])


def _register_metrics(
    function_name: str, list_names: Callable[[VectorValue, Interpreter], list[str]]
) -> None:
    @register_builtin(function_name, package="yardstick", quoting=True)
    def compute_metrics(
        data: Node,
        truth: Node,
        estimate: Node,
        *,
        event_level: Node | None = None,
        interpreter: Interpreter,
    ) -> RDataFrame:
        mask = DataMask.from_frame(evaluate_frame(data, interpreter), interpreter)
        level = match_choice_argument(interpreter.evaluate_argument(event_level), "first", "second")
        tables = []
        for group in map(mask.get_group, range(len(mask.groups))):
            observed, predicted = (_select_column(group, x, interpreter) for x in (truth, estimate))
            estimates = dict.fromkeys(list_names(observed, interpreter), predicted)
            tables.append(
                build_tibble_from_columns(
                    tabulate_metrics(observed, estimates, interpreter, int(level == "second"))
                )
            )
        return convert_to_tibble(bind_group_results(mask, tables))


def _register_metric(name: str) -> None:
    _register_metrics(name, lambda truth, interpreter: [name])


for _name in _METRICS:
    _register_metric(_name)
_register_metrics(
    "metrics",
    lambda truth, _: ["accuracy", "kap"] if isinstance(truth, Factor) else ["rmse", "rsq", "mae"],
)
_register_metrics(
    "(metric_set)",
    lambda _, interpreter: coerce_to_strings(interpreter.look_up_variable(_METRIC_NAMES_VARIABLE)),
)
(_METRIC_SET_DEFINITION,) = parse_statements(
    "function(data, truth, estimate, event_level = 'first') "
    "`(metric_set)`(data, {{ truth }}, {{ estimate }}, event_level = event_level)"
)


@register_builtin("metric_set", package="yardstick")
def build_metric_set(*metrics: RValue, interpreter: Interpreter) -> RValue:
    names = [resolve_function_name(metric).rpartition("::")[2] for metric in metrics]
    if not names or not set(names) <= set(_METRICS):
        raise OlslabError(f"metric_set() is supported for {', '.join(_METRICS)}")
    return interpreter.with_variables({_METRIC_NAMES_VARIABLE: names}).evaluate_node(
        _METRIC_SET_DEFINITION.node
    )


def list_metric_names(metric_set: RValue) -> list[str]:
    if not (isinstance(metric_set, RClosure) and _METRIC_NAMES_VARIABLE in metric_set.environment):
        raise OlslabError("`metrics` must be a result of metric_set()")
    return coerce_to_strings(convert_to_r_value(metric_set.environment[_METRIC_NAMES_VARIABLE]))


@register_builtin("conf_mat", package="yardstick", quoting=True)
def tabulate_confusion(
    data: Node, truth: Node, estimate: Node, *, interpreter: Interpreter
) -> RList:
    if get_group_names(frame := evaluate_frame(data, interpreter)):
        raise OlslabError("conf_mat() of a grouped table is not supported")
    predicted, observed = (_select_column(frame, node, interpreter) for node in (estimate, truth))
    table = count_cells(dots=[("Prediction", predicted), ("Truth", observed)], code=None)
    return RList([("table", table)], "conf_mat", partial(build_printout, table))

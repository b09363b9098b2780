"""Functions of the R package tune, which assess a workflow on resamples."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import parse_integer_argument, parse_string_argument
from olslab.interpreter.builtins.base.summaries import apply_na_rm
from olslab.interpreter.builtins.dplyr.frames import (
    build_tibble_from_columns,
    select_column_rows,
    sort_row_indices,
    take_columns,
    take_rows,
)
from olslab.interpreter.builtins.dplyr.joins import bind_table_rows
from olslab.interpreter.builtins.dplyr.masks import DataMask
from olslab.interpreter.builtins.dplyr.rows import arrange_rows
from olslab.interpreter.builtins.tidymodels.parsnip import (
    Workflow,
    build_workflow,
    require_workflow,
)
from olslab.interpreter.builtins.tidymodels.recipes import Recipe
from olslab.interpreter.builtins.tidymodels.rsample import (
    get_analysis_rows,
    get_assessment_rows,
    list_padded_names,
)
from olslab.interpreter.builtins.tidymodels.yardstick import (
    CLASS_METRICS,
    PROBABILITY_METRICS,
    list_metric_names,
    tabulate_metrics,
)
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import get_title
from olslab.interpreter.indexing import extract_field
from olslab.interpreter.objects import (
    QuotedArguments,
    RArguments,
    RDataFrame,
    RList,
    RValue,
    UnknownValue,
    coerce_to_strings,
    convert_to_r_value,
    flatten_to_numeric,
    flatten_to_vector,
    list_fields,
    require_data_frame,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.nodes import Name, Node
lazy from olslab.interpreter.session import RSession

_SEEDED_WORKERS = UnknownValue("random numbers are drawn after a function of tune, which reseeds")
_MAXIMIZED_METRICS = {"rsq", "roc_auc", *CLASS_METRICS}
_METRIC_COLUMNS = [".metric", ".estimator", ".estimate", ".config"]
_SUMMARY_COLUMNS = [".metric", ".estimator", "mean", "n", "std_err", ".config"]
_NOTES = RList([], "tune_notes")  # its columns vary by version

type _Candidate = Mapping[str, object]  # a row of a grid, with its `.config`


@register_builtin("control_resamples", "control_grid", package="tune")
def build_control(
    *, verbose: RValue = None, save_pred: RValue = None, extract: RValue = None
) -> RList:
    return RList([("extract", extract)], "control")


def _list_candidates(grid: RValue, interpreter: Interpreter) -> list[_Candidate]:
    rows: list[_Candidate] = [{}]
    if grid is not None:
        frame = require_data_frame(grid)
        order = sort_row_indices([frame.get_column(name) for name in frame.names], len(frame.table))
        if np.any(np.diff(order) < 0):
            raise OlslabError("`grid` is supported with its rows in ascending order")
        rows = [dict(select_column_rows(frame, frame.names, np.array([k]))) for k in order]
    if interpreter.options.is_legacy("tune"):
        labels = [f"{name}_Model1" for name in list_padded_names("Preprocessor", len(rows))]
    else:
        names = ["pre0"] if grid is None else list_padded_names("pre", len(rows))
        labels = [f"{name}_mod0_post0" for name in names]
    return [{**row, ".config": label} for row, label in zip(rows, labels, strict=True)]


def _apply_parameters(workflow: Workflow, parameters: _Candidate) -> Workflow:
    if not isinstance(recipe := workflow.preprocessor, Recipe):
        return workflow
    values = {name: convert_to_r_value(value) for name, value in parameters.items()}
    return replace(workflow, preprocessor=recipe.with_parameters(values))


def _assess_split(
    workflow: Workflow, split: RValue, metrics: RValue, interpreter: Interpreter
) -> tuple[Workflow, dict[str, object]]:
    """Fit to the analysis rows. Return the fit, and its metrics on the other rows."""
    interpreter.step_budget.check_limits()
    fit = workflow.fit_data(get_analysis_rows(split, interpreter=interpreter), interpreter)
    cases = get_assessment_rows(split, interpreter=interpreter)
    outcome_rows = (
        fit.transform(cases) if fit.transform and isinstance(fit.preprocessor, Recipe) else cases
    )
    truth = flatten_to_vector(
        interpreter.with_data_scope(outcome_rows).evaluate_argument(fit.outcome)
    )
    columns = fit.predict_columns(cases, ["class", "prob"], interpreter)
    predictions = [flatten_to_vector(convert_to_r_value(column)) for column in columns.values()]
    if metrics is not None:
        names = list_metric_names(metrics)
    elif len(predictions) == 1:
        names = ["rmse", "rsq"]
    elif interpreter.options.is_legacy("brier"):
        names = ["accuracy", "roc_auc"]
    else:
        names = ["accuracy", "roc_auc", "brier_class"]
    # The first column has numbers or classes, and the second the probabilities of the event.
    estimates = {
        name: predictions[:2][-1 if name in PROBABILITY_METRICS else 0]
        for name in sorted(names, key=lambda x: x in PROBABILITY_METRICS)
    }
    return fit, tabulate_metrics(truth, estimates, interpreter)


def _resolve_workflow(object: RValue, dots: RArguments, keyword: str) -> tuple[Workflow, RValue]:
    """Return the workflow, which may be given as a model and a preprocessor, and the resamples."""
    values = [value for key, value in sorted(dots, key=lambda x: x[0] == keyword or not x[0])]
    is_model = isinstance(object, RList) and object.r_class == "model_spec"
    if len(values) != 1 + is_model or not {key for key, _ in dots} <= {
        None,
        keyword,
        "preprocessor",
    }:
        raise OlslabError(f"a workflow, or a model and a preprocessor, and `{keyword}` are needed")
    return require_workflow(build_workflow(values[0], object) if is_model else object), values[-1]


def _stack_tables(tables: Iterable[Mapping[str, object]]) -> RDataFrame:
    frames = [build_tibble_from_columns(table) for table in tables]
    return frames[0] if len(frames) == 1 else bind_table_rows(dots=[(None, x) for x in frames])


@register_builtin("fit_resamples", "tune_grid", package="tune", stateful=True)
def assess_on_resamples(
    object: RValue,
    *,
    grid: RValue = None,
    metrics: RValue = None,
    control: RValue = None,
    dots: RArguments,
    interpreter: RSession,
) -> RDataFrame:
    workflow, resamples = _resolve_workflow(object, dots, "resamples")
    table, candidates = require_data_frame(resamples), _list_candidates(grid, interpreter)
    if get_title(table).startswith("Leave-one-out"):
        raise OlslabError("tune does not accept the result of loo_cv()")
    extract = None if control is None else extract_field(control, "extract")
    interpreter.state.random_stream = _SEEDED_WORKERS
    metric_tables, extract_tables = [], []
    for _, split in list_fields(extract_field(table, "splits")):
        metric_rows, extract_rows = [], []
        for candidate in candidates:
            fit, columns = _assess_split(
                _apply_parameters(workflow, candidate), split, metrics, interpreter
            )
            parameters = {name: value for name, value in candidate.items() if name != ".config"}
            metric_rows.append({**parameters, **columns, **candidate})
            if extract is not None:
                result = interpreter.call_function(extract, [(None, fit.r_list)])
                extract_rows.append({**parameters, ".extracts": RList([("", result)]), **candidate})
        metric_tables.append(("", _stack_tables(metric_rows)))
        if extract_rows:
            extract_tables.append(("", _stack_tables(extract_rows)))
    table = table.with_column(".metrics", RList(metric_tables))
    table = table.with_column(".notes", RList([("", _NOTES)] * len(metric_tables)))
    return table.with_column(".extracts", RList(extract_tables) if extract_tables else None)


@register_builtin("last_fit", package="tune", stateful=True)
def assess_on_test_rows(
    object: RValue, *, metrics: RValue = None, dots: RArguments, interpreter: RSession
) -> RList:
    workflow, split = _resolve_workflow(object, dots, "split")
    interpreter.state.random_stream = _SEEDED_WORKERS
    fit, columns = _assess_split(workflow, split, metrics, interpreter)
    table = build_tibble_from_columns({**columns, **_list_candidates(None, interpreter)[0]})
    return RList([(".metrics", RList([("", table)]))], "last_fit", source=fit)


@register_builtin("extract_workflow", package=("tune", "hardhat"), r_class="last_fit")
def get_final_workflow(x: RList) -> RList:
    return require_workflow(x).r_list


@register_builtin("collect_metrics", package="tune")
def summarize_metrics(x: RValue, *, interpreter: Interpreter) -> RDataFrame:
    """Return the mean of each metric over the resamples, with its standard error."""
    metrics = bind_table_rows(dots=[(None, extract_field(x, ".metrics"))])
    if isinstance(x, RList):
        return metrics
    key_names = [
        ".config",
        *(name for name in metrics.names if name not in (".estimate", ".config")),
    ]
    mask = DataMask(metrics, key_names, interpreter)
    values = flatten_to_numeric(metrics.get_column(".estimate"))
    samples = [apply_na_rm(values[rows], convert_to_r_value(True)) for rows in mask.groups]
    columns: dict[str, object] = {
        **dict(mask.list_group_keys()),
        "mean": [float(sample.mean()) for sample in samples],
        "n": [len(sample) for sample in samples],
        "std_err": [float(sample.std(ddof=1) / np.sqrt(len(sample))) for sample in samples],
    }
    names = [*(name for name in metrics.names if name not in _METRIC_COLUMNS), *_SUMMARY_COLUMNS]
    return take_rows(
        build_tibble_from_columns({name: columns[name] for name in names}), mask.sort_groups()
    )


def _tabulate_losses(
    x: RValue, metric: RValue, interpreter: Interpreter
) -> tuple[RDataFrame, np.ndarray]:
    """Return the summaries of one metric, and its means with the sign that makes lower better."""
    summary = summarize_metrics(require_data_frame(x), interpreter=interpreter)
    name = parse_string_argument(metric, "metric")
    if not (
        rows := np.flatnonzero(
            [x == name for x in coerce_to_strings(summary.get_column(".metric"))]
        )
    ).size:
        raise OlslabError(f"the metric {name!r} was not computed")
    means = flatten_to_numeric(summary.get_column("mean"))[rows]
    return take_rows(summary, rows), -means if name in _MAXIMIZED_METRICS else means


def _select_parameters(row: RDataFrame) -> RDataFrame:
    return take_columns(row, [name for name in row.names if name not in _SUMMARY_COLUMNS[:-1]])


@register_builtin("show_best", package="tune")
def list_best_candidates(
    x: RValue, metric: RValue, n: RValue = None, *, interpreter: Interpreter
) -> RDataFrame:
    summary, losses = _tabulate_losses(x, metric, interpreter)
    return take_rows(summary, losses.argsort(kind="stable")[: parse_integer_argument(n, "n", 5)])


@register_builtin("select_best", package="tune")
def select_best_candidate(x: RValue, metric: RValue, *, interpreter: Interpreter) -> RDataFrame:
    return _select_parameters(list_best_candidates(x, metric, np.ones(1), interpreter=interpreter))


@register_builtin("select_by_one_std_err", package="tune", quoting=True)
def select_simplest_candidate(
    x: Node, *, metric: Node, dots: QuotedArguments, interpreter: Interpreter
) -> RDataFrame:
    """Select the first candidate, in the order `dots`, within a standard error of the best."""
    summary, losses = _tabulate_losses(
        interpreter.evaluate_argument(x), interpreter.evaluate_argument(metric), interpreter
    )
    best, errors = int(losses.argmin()), flatten_to_numeric(summary.get_column("std_err"))
    bound = losses[best] + errors[best]
    scope = interpreter.with_variables(
        {"(table)": take_rows(summary, np.flatnonzero(losses <= bound))}
    )
    if not (table := arrange_rows(Name("(table)"), dots=dots, interpreter=scope)).table.size:
        raise OlslabError("the best candidate has no standard error")
    row = take_rows(table, np.arange(1))
    if not interpreter.options.is_legacy("tune bounds"):
        return _select_parameters(row)
    return row.with_column(".best", np.abs(losses[[best]])).with_column(".bound", np.abs([bound]))


@register_builtin("finalize_workflow", package="tune")
def finalize_parameters(x: RValue, parameters: RValue) -> RList:
    return _apply_parameters(require_workflow(x), dict(list_fields(parameters))).r_list

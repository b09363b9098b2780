"""Tables of F and χ² tests: anova(), summary.aov(), drop1(), add1() and step()."""

import warnings
from dataclasses import replace

import pandas as pd

from olslab.api.anova_tables import FTestTable
from olslab.api.fit import Fit
from olslab.errors import OlslabError
from olslab.inference import stepwise
from olslab.inference.deviance import TestName
from olslab.interpreter.arguments import (
    match_choice_argument,
    parse_flag_argument,
    parse_number_argument,
)
from olslab.interpreter.builtins.stats.fitting import deparse_formula, replace_model_fit
from olslab.interpreter.builtins.stats.generalized import fit_with_roundoff, reject_divergence
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.model_object import RModel, require_model
from olslab.interpreter.objects import RDataFrame, RList, RValue, list_fields
from olslab.interpreter.printing import PrintedAlternatives, build_printout
from olslab.interpreter.registry import register_builtin
from olslab.models.spec import ModelSpec, RegressionModel
from olslab.r.output.linear_model import build_missing_rows_printout
from olslab.r.output.numbers import compute_model_digits, compute_test_digits
from olslab.r.output.printout import EchoedCode, PrintedNumber, Printout, build_printed_text
from olslab.r.output.tables import build_anova_printout
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.values import LogicalVector

_TEST_HEADINGS = ["F", "F value", "LRT", "scaled dev.", "Pr(>F)", "Pr(>Chi)"]


def build_anova_data_frame(table: pd.DataFrame, heading: Printout) -> RDataFrame:
    return RDataFrame(
        table,
        print_method=lambda digits: (
            heading + build_anova_printout(table, compute_test_digits(digits))
        ),
    )


def convert_test_table(tests: FTestTable, *, has_test_columns: bool = True) -> RDataFrame:
    table = tests.r_table
    if not has_test_columns:
        table = table.drop(columns=_TEST_HEADINGS, errors="ignore")
    return build_anova_data_frame(table, tests.header)


def _parse_test_argument(test: RValue, model: RModel) -> TestName | None:
    """Return the test that `test` names, or None if it is omitted or "none"."""
    if model.r_class != "glm":
        return "F" if match_choice_argument(test, "none", "F") == "F" else None
    choice = match_choice_argument(test, "none", "F", "Chisq", "LRT")
    if choice == "none":
        return None
    return "F" if choice == "F" else "Chisq"


@register_builtin("anova", package="stats", inexact=True)
def compute_anova(*fits: RValue, test: RValue = None) -> RDataFrame:
    if not fits:
        raise OlslabError("anova() needs a fitted model")
    first, *others = models = list(map(require_model, fits))
    if len({model.r_class == "glm" for model in models}) > 1:
        raise OlslabError("anova() is not supported for fits from both lm() and glm()")
    for model in models if others else ():
        model.reject_offset_argument()
    rows = first.regression.frame.rows  # R compares the counts of the rows, and not their names
    other_fits = [_replace_row_names(model.fit, rows) for model in others]
    if isinstance(test, LogicalVector) and not parse_flag_argument(test):
        return convert_test_table(first.fit.anova(*other_fits), has_test_columns=False)
    tests = first.fit.anova(*other_fits, test=_parse_test_argument(test, first))
    table = convert_test_table(tests)
    if first.r_class != "glm" or test is not None:
        return table
    # Before version 4.4, R had no default test for a GLM.
    variants = [table, convert_test_table(tests, has_test_columns=False)]
    return replace(
        table,
        print_method=lambda digits: [
            PrintedAlternatives.from_layouts(*(build_printout(x, digits) for x in variants))
        ],
    )


def _replace_row_names(fit: Fit, rows: pd.Index) -> Fit:
    if len(rows) != fit.model.design.row_count or rows.equals(fit.model.frame.rows):
        return fit
    return replace(fit, model=replace(fit.model, frame=replace(fit.model.frame, rows=rows)))


@register_builtin("summary", package="base", r_class="aov")
@register_builtin("summary.aov", package="stats")
def summarize_aov(object: RValue) -> RList:
    table = compute_anova(object).table
    missing = build_missing_rows_printout(
        require_model(object).linear_model.frame.missing_row_count
    )

    def print_method(digits: int) -> Printout:
        return build_anova_printout(table, compute_model_digits(digits)) + missing

    return RList([("", build_anova_data_frame(table, []))], "summary.aov", print_method)


@register_builtin("drop1", package="stats", inexact=True)
def tabulate_deletions(object: RValue, *, test: RValue = None, k: RValue = None) -> RDataFrame:
    model = require_model(object)
    model.reject_offset_argument()
    test_name = _parse_test_argument(test, model)
    tests = model.fit.drop1(parse_number_argument(k, "k", 2), test=test_name)
    return convert_test_table(tests, has_test_columns=test_name is not None)


@register_builtin("add1", package="stats", inexact=True)
def tabulate_additions(
    object: RValue, scope: RValue, *, test: RValue = None, k: RValue = None
) -> RDataFrame:
    model = require_model(object)
    model.reject_offset_argument()
    test_name = _parse_test_argument(test, model)
    tests = model.fit.add1(deparse_formula(scope), parse_number_argument(k, "k", 2), test=test_name)
    return convert_test_table(tests, has_test_columns=test_name is not None)


@register_builtin("step", package="stats")
def select_stepwise(
    object: RValue,
    scope: RValue = None,
    *,
    direction: RValue = None,
    trace: RValue = None,
    k: RValue = None,
    interpreter: Interpreter,
) -> RModel:
    model, penalty = require_model(object), parse_number_argument(k, "k", 2)
    scope_fields = list_fields(scope) if isinstance(scope, RList) else [("upper", scope)]
    bounds = {end: deparse_formula(formula) for end, formula in scope_fields if formula is not None}
    search_direction: stepwise.SearchDirection = "backward"
    if direction is not None or scope is not None:
        search_direction = match_choice_argument(direction, "both", "backward", "forward")
    model.reject_offset_argument()
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        selected_fit = model.fit.step(bounds or None, search_direction, penalty)
    if selected_fit.model.design.row_count != model.regression.design.row_count:
        raise OlslabError("the models of this search would use different rows")
    reject_divergence(selected_fit.model)
    if parse_flag_argument(trace, True):
        interpreter.emit_printout(
            lambda digits: _build_step_trace(
                model.fit, bounds, search_direction, penalty, digits, interpreter
            )
        )
    return (
        model
        if selected_fit.spec.formula == model.fit.spec.formula
        else replace_model_fit(model, selected_fit)
    )


def _build_step_trace(
    fit: Fit,
    bounds: dict[str, str],
    search_direction: str,
    k: float,
    digits: int,
    interpreter: Interpreter,
) -> Printout:
    """Build the table of moves at each model on the search path."""

    def fit_model(spec: ModelSpec, data: pd.DataFrame) -> RegressionModel:
        return fit_with_roundoff(spec, data, interpreter).model

    with warnings.catch_warnings(action="ignore", category=UserWarning):
        path = list(
            stepwise.iterate_stepwise(
                fit.model, fit.spec, fit.data, bounds or None, search_direction, k, fit_model
            )
        )
    printout: Printout = []
    for _, model, candidates in path:
        table = stepwise.tabulate_candidates(candidates, model, k).iloc[:, :4]
        table = table.set_axis(["Df", "Sum of Sq", "RSS", "AIC"], axis="columns")
        if fit.spec.family is not None:
            table = table.drop(columns="Sum of Sq").rename(columns={"RSS": "Deviance"})
        if (table["Df"] == 0).any():
            raise OlslabError("the trace of a search with aliased terms is not supported")
        aic, terms = PrintedNumber(table["AIC"].iloc[0], 1, 2), model.frame.terms
        printout.append(build_printed_text("Step: AIC=" if printout else "Start: AIC=", aic))
        printout.append(EchoedCode(deparse_expression(terms.expand_dot(terms.formula))))
        if len(candidates) > 1:
            printout += build_anova_printout(
                table.sort_values("AIC", kind="stable"), compute_test_digits(digits)
            )
    return printout

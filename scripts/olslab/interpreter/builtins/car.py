"""Builtins of the R package car."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from olslab.api import anova_tables
from olslab.api.deviance_tables import build_term_deviance_table
from olslab.api.fit import lm
from olslab.errors import OlslabError
from olslab.inference.deviance import TestName
from olslab.interpreter.arguments import match_choice_argument, parse_string_argument
from olslab.interpreter.builtins.effectsize import OPTIMIZER_TOLERANCE
from olslab.interpreter.builtins.sandwich import resolve_vcov_argument
from olslab.interpreter.builtins.stats.anova import build_anova_data_frame, convert_test_table
from olslab.interpreter.builtins.stats.htest import (
    evaluate_grouped_response,
    fit_added_columns,
    require_test_result,
    require_unweighted_model,
)
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.model_object import RModel, require_model
from olslab.interpreter.objects import (
    NamedVector,
    RDataFrame,
    RFormula,
    RList,
    RMatrix,
    RValue,
    coerce_to_strings,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.output.numbers import convert_digits_to_decimals
from olslab.r.output.printout import (
    PrintedNumber,
    PrintedTable,
    PrintedText,
    PrintedVector,
    Printout,
    PrintoutCell,
    build_number_cells,
    build_printed_text,
)
from olslab.r.output.tables import build_p_value_cell
from olslab.r.values import CharacterVector
from olslab.stats import assumptions


@register_builtin("Anova", package="car", inexact=True)
def compute_partial_anova(
    mod: RValue,
    *,
    type: RValue = None,
    test_statistic: RValue = None,
    test: RValue = None,
    white_adjust: RValue = None,
    vcov_: RValue = None,
    interpreter: Interpreter,
) -> RDataFrame:
    """Test each term. Type III uses the fit's own coding, as car does."""
    model, type_name = (
        require_model(mod),
        "2" if type is None else parse_string_argument(type, "type"),
    )
    kind = {"2": 2, "II": 2, "3": 3, "III": 3}.get(type_name)
    if kind is None or model.regression.rank < model.regression.design.column_count:
        raise OlslabError("Anova() is supported for types II and III, with no aliased coefficient")
    statistic = test if test_statistic is None else test_statistic  # R completes `test`
    if model.r_class == "glm":
        if vcov_ is not None or white_adjust is not None:
            raise OlslabError("Anova() of a GLM is supported with its own covariance only")
        is_f_test = match_choice_argument(statistic, "LR", "F") == "F"
        tests = build_term_deviance_table(
            model.generalized_model, kind, test="F" if is_f_test else None, use_sum_contrasts=False
        )
        return convert_test_table(tests)
    match_choice_argument(statistic, "F")
    vcov = resolve_vcov_argument(model, vcov_, interpreter, white_adjust)
    return convert_test_table(
        anova_tables.build_term_anova(model.regression, kind, vcov, use_sum_contrasts=False)
    )


@register_builtin("linearHypothesis", "lht", package="car", inexact=True)
def run_linear_hypothesis_test(
    model: RValue,
    hypothesis_matrix: RValue,
    *,
    test: RValue = None,
    vcov_: RValue = None,
    white_adjust: RValue = None,
    interpreter: Interpreter,
) -> RDataFrame:
    model = require_model(model)
    model.reject_offset_argument()
    test_name: TestName = match_choice_argument(test, "F", "Chisq")
    if test is None and model.r_class == "glm":
        test_name = "Chisq"
    if not isinstance(hypothesis_matrix, CharacterVector):
        raise OlslabError("linearHypothesis() is supported with equations as text")
    vcov = resolve_vcov_argument(model, vcov_, interpreter, white_adjust)
    equations = coerce_to_strings(hypothesis_matrix)
    return convert_test_table(model.fit.hypothesis(equations, vcov, test=test_name))


@register_builtin("ncvTest", package="car")
def run_ncv_test(model: RValue) -> RList:
    result = require_test_result(assumptions.breusch_pagan_fitted(require_unweighted_model(model)))
    statistic, p_value = result["statistic"], result["p_value"]
    lines: Printout = [
        build_printed_text("Non-constant Variance Score Test", "Variance formula: ~ fitted.values"),
        build_printed_text(
            "Chisquare =", PrintedNumber(statistic), "Df = 1, p", build_p_value_cell(p_value)
        ),
    ]
    return RList.from_mapping(
        {"ChiSquare": statistic, "Df": 1, "p": p_value}, "chisqTest", lambda _: lines
    )


@register_builtin("outlierTest", package="car")
def run_outlier_test(model: RValue) -> RList:
    model = require_model(model)
    studentized = model.fit.influence()["rstudent"].dropna()
    p_values = 2 * special.stdtr(model.linear_model.df_residual - 1, -studentized.abs().to_numpy())
    adjusted, order = len(p_values) * p_values, np.argsort(p_values, kind="stable")
    flagged = order[adjusted[order] <= 0.05][:10]
    row_indices = flagged if len(flagged) else order[:1]
    columns = {
        "rstudent": studentized.to_numpy()[row_indices],
        "unadjusted p-value": p_values[row_indices],
        "Bonferroni p": np.where(adjusted > 1, np.nan, adjusted)[row_indices],
    }
    rows = list(map(str, studentized.index[row_indices]))
    # R rounds the p-values to five digits before it prints them.
    cells = [
        (
            name,
            [PrintedNumber(x, 1, convert_digits_to_decimals(x, 5) if k else None) for x in values],
        )
        for k, (name, values) in enumerate(columns.items())
    ]
    no_outlier_line = build_printed_text("No Studentized residuals with Bonferroni p < 0.05")
    return RList(
        [],
        "outlierTest",
        lambda _: (
            [PrintedTable(rows, cells)]
            if len(flagged)
            else [no_outlier_line, PrintedTable(rows, cells)]
        ),
    )


def _compute_glm_inflation(model: RModel) -> pd.DataFrame:
    """Compute each term's GVIF from the covariance of the slopes."""
    terms, design = model.regression.frame.terms, model.regression.design
    if len(terms.terms) < 2 or model.regression.aliased_columns.size:
        raise OlslabError("vif() needs two or more terms, and no aliased coefficient")
    covariance, rows = model.fit.estimates.covariance[1:, 1:], []
    for number, term in enumerate(terms.terms, start=1):
        is_term = np.equal(design.assign[1:], number)
        blocks = [covariance[is_term][:, is_term], covariance[~is_term][:, ~is_term], covariance]
        term_log_det, other_log_det, total_log_det = (
            np.linalg.slogdet(x).logabsdet for x in blocks
        )
        gvif, df = np.exp(term_log_det + other_log_det - total_log_det), is_term.sum()
        rows.append([terms.format_term_label(term), gvif, df, gvif ** (1 / (2 * df))])
    return pd.DataFrame(rows, columns=["term", "gvif", "df", "adjusted"])


@register_builtin("vif", package="car", inexact=True)
def compute_vif(mod: RValue) -> NamedVector | RMatrix:
    mod = require_model(mod)
    if not mod.regression.design.has_intercept:
        raise OlslabError("vif() is not supported without an intercept")
    if mod.r_class == "glm":
        table = _compute_glm_inflation(mod)
    else:
        result = require_test_result(assumptions.variance_inflation(mod.linear_model))
        table = pd.DataFrame(result["terms"])
    if (table["df"] == 1).all():
        return NamedVector(table["gvif"].to_numpy(), table["term"].tolist())
    values = table[["gvif", "df", "adjusted"]].to_numpy(dtype=float)
    return RMatrix(values, table["term"].tolist(), ["GVIF", "Df", "GVIF^(1/(2*Df))"])


@register_builtin("leveneTest", package="car")
def run_levene_test(y: RValue, data: RValue = None, *, interpreter: Interpreter) -> RDataFrame:
    """Run an ANOVA of the distances from the group medians."""
    if not isinstance(y, RFormula):
        raise OlslabError("leveneTest() is supported with a formula")
    rows = evaluate_grouped_response(y, data, interpreter)
    rows["y"] = (rows["y"] - rows.groupby("g")["y"].transform("median")).abs()
    table = lm("y ~ g", rows).anova().table[["df", "statistic", "p_value"]]
    table = table.set_axis(["Df", "F value", "Pr(>F)"], axis="columns").set_axis(["group", ""])
    return build_anova_data_frame(
        table, [build_printed_text("Levene's Test for Homogeneity of Variance (center = median)")]
    )


@register_builtin("powerTransform", package="car")
def estimate_power_transform(object: RValue) -> RList:
    power = PrintedNumber(
        require_model(object).fit.boxcox()["lambda"], absolute_tolerance=OPTIMIZER_TOLERANCE / 10
    )
    lines: Printout = [
        build_printed_text("Estimated transformation parameter"),
        PrintedVector([power], ["Y1"]),
    ]
    return RList([], "powerTransform", lambda _: lines)


@register_builtin("residualPlots", package="car", invisible=True)
def run_curvature_tests(model: RValue, *, interpreter: Interpreter) -> RMatrix:
    """Test the square of each predictor, and of the fitted values as Tukey did."""
    regression = require_unweighted_model(model)
    terms, design = regression.frame.terms, regression.design
    if (
        regression.frame.factors
        or not design.has_intercept
        or design.column_count != len(terms.terms) + 1
        or any(len(term) > 1 for term in terms.terms)
    ):
        raise OlslabError(
            "residualPlots() is supported for numeric main effects, with an intercept"
        )
    statistics = []
    for column in (*design.build_block().T[1:], regression.fitted):
        effects, statistic = fit_added_columns(
            regression, np.square(column - column.mean())[:, None]
        )
        statistics.append(float(np.sign(effects[0]) * np.sqrt(statistic)))
    df = [*[regression.df_residual - 1] * len(terms.terms), np.inf]
    p_values = 2 * special.stdtr(df, -np.abs(statistics))
    names, headings = [*design.column_names[1:], "Tukey test"], ["Test stat", "Pr(>|Test stat|)"]
    cells: list[Sequence[PrintoutCell]] = [
        build_number_cells(statistics, 1, 4),
        list(map(build_p_value_cell, p_values)),
    ]
    table = PrintedTable(names, list(zip(headings, cells, strict=True)), varies_by_r_version=True)
    interpreter.emit_printout(
        lambda digits: [
            table,
            PrintedText(["Signif. codes: 0 0.001 0.01 0.05 0.1 1"], optional=True),
        ]
    )
    return RMatrix(np.column_stack([statistics, p_values]), names, headings)

"""Builtins of the R package effectsize."""

from dataclasses import replace

import pandas as pd
from scipy import special

from olslab.errors import OlslabError
from olslab.interpreter.arguments import parse_flag_argument
from olslab.interpreter.builtins.stats.anova import compute_anova
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.model_object import RModel, require_model
from olslab.interpreter.objects import RDataFrame, RValue, build_default_row_names, describe_r_type
from olslab.interpreter.registry import register_builtin
from olslab.r.output.printout import (
    PrintedNumber,
    PrintedTable,
    PrintedText,
    Printout,
    PrintoutCell,
    build_printed_text,
)

OPTIMIZER_TOLERANCE = 2e-3  # effectsize and car stop their searches about this near


def _compute_lower_limit(proportion: float, df: float, df_residual: float) -> float:
    """Return the one-sided 95% lower limit of a proportion of variance."""
    statistic = proportion / (1 - proportion) * df_residual / df
    if special.fdtrc(df, df_residual, statistic) >= 0.05:
        return 0.0
    noncentrality = special.ncfdtrinc(df, df_residual, 0.95, statistic)
    return float(noncentrality / (noncentrality + df_residual))


def _get_anova_table(model: RValue, function_name: str) -> pd.DataFrame:
    value = compute_anova(model) if isinstance(model, RModel) else model
    if not (
        isinstance(value, RDataFrame)
        and {"Sum Sq", "Df"} <= set(value.names)
        and "Residuals" in value.table.index
    ):
        raise OlslabError(
            f"`model` of {function_name}() must be a fit, or an ANOVA table "
            f"with `Sum Sq`, `Df` and a row of residuals; got {describe_r_type(model)}"
        )
    return value.table


def _register_effect_size(name: str, symbol: str) -> None:
    @register_builtin(name, package="effectsize")
    def compute_effect_sizes(model: RValue, partial: RValue = None) -> RDataFrame:
        table = _get_anova_table(model, name)
        terms = table.drop(["Residuals", "(Intercept)"], errors="ignore")
        rss, df_residual = table.loc[["Residuals"], ["Sum Sq", "Df"]].to_numpy()[0]
        sum_sq, df, variance = terms["Sum Sq"], terms["Df"], rss / df_residual
        is_partial = parse_flag_argument(partial, True) and len(terms) > 1
        total = rss + (sum_sq if is_partial else sum_sq.sum())
        proportions = sum_sq / total
        if symbol == "Omega2":
            row_count = 1 + df.sum() + df_residual
            total = sum_sq + (row_count - df) * variance if is_partial else total + variance
            proportions = ((sum_sq - df * variance) / total).clip(lower=0)
        lower_limits = [
            _compute_lower_limit(proportion, term_df, df_residual)
            for proportion, term_df in zip(proportions, df, strict=True)
        ]
        limits: list[PrintoutCell] = [
            build_printed_text(PrintedNumber(low, absolute_tolerance=OPTIMIZER_TOLERANCE), "1")
            for low in lower_limits
        ]
        columns: list[tuple[str, list[PrintoutCell]]] = [
            ("Parameter", list(terms.index)),
            (
                f"{symbol} (partial)" if is_partial else symbol,
                list(map(PrintedNumber, proportions)),
            ),
            ("95% CI", limits),
        ]
        lines: Printout = [PrintedTable([""] * len(terms), columns)]
        lines.append(PrintedText(["One-sided CIs: upper bound fixed at [1.00]."], optional=True))
        result_columns = {
            "Parameter": terms.index,
            f"{symbol}_partial" if is_partial else symbol: proportions.to_numpy(),
        }
        return RDataFrame(
            pd.DataFrame(result_columns, build_default_row_names(len(terms))),
            print_method=lambda _: lines,
        )


_register_effect_size("eta_squared", "Eta2")
_register_effect_size("omega_squared", "Omega2")


@register_builtin("standardize", package=("effectsize", "datawizard"))
def standardize_model(x: RValue, *, interpreter: Interpreter) -> RModel:
    """Scale the numeric columns of the data, and refit the same formula."""
    x = require_model(x)
    frame = x.linear_model.frame
    if frame.weights is not None or any(label not in x.fit.data for label in frame.terms.labels):
        raise OlslabError("standardize() is supported for unweighted fits on plain columns")
    table = x.fit.data.iloc[slice(None) if frame.row_indices is None else frame.row_indices].copy()
    for name in table[list(frame.terms.labels)].select_dtypes("number"):
        table[name] = (table[name] - table[name].mean()) / table[name].std()
    return replace(x, fit=interpreter.fit_model(replace(x.fit.spec, subset=None), table))

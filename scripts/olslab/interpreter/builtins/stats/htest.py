"""R's class htest, and the tests in stats that return it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import special

from olslab.api.fit import lm
from olslab.errors import OlslabError
from olslab.inference.estimates import compute_critical_value
from olslab.interpreter.arguments import (
    match_choice_argument,
    parse_flag_argument,
    parse_number_argument,
)
from olslab.interpreter.builtins.base.grouping import build_grouping_factor
from olslab.interpreter.builtins.stats.descriptive import (
    compute_pearson_correlation,
    compute_spearman_correlation,
)
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.model_object import require_model
from olslab.interpreter.objects import (
    NamedVector,
    RFormula,
    RList,
    RValue,
    convert_vector_to_column,
    flatten_to_numeric,
    require_data_frame,
)
from olslab.interpreter.printing import PrintedAlternatives, build_vector_cells
from olslab.interpreter.registry import register_builtin
from olslab.models.linear import LinearModel
from olslab.r.output.printout import (
    EchoedCode,
    PrintedNumber,
    PrintedText,
    PrintedVector,
    Printout,
    PrintoutCell,
    PrintoutPart,
    build_printed_text,
)
from olslab.r.output.tables import build_p_value_cell
from olslab.r.syntax.deparse import deparse_expression, deparse_number
from olslab.r.syntax.nodes import Call, Node, OperatorChain
from olslab.stats import assumptions

ALTERNATIVES = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}


def require_test_result(result: assumptions.Result) -> assumptions.Result:
    if "unavailable" in result:
        raise OlslabError(f"the test is not defined: {result['unavailable']}")
    return result


def require_unweighted_model(model: RValue) -> LinearModel:
    regression = require_model(model).linear_model
    if regression.frame.weights is not None or regression.frame.terms.offsets:
        raise OlslabError("this test is not supported with weights or an offset")
    return regression


def deparse_samples(code: Call | None, parameters: Sequence[str]) -> str:
    """Return the code of the leading `parameters`, given by position or by name, as `a and b`."""
    arguments = code.arguments if code else ()
    named, unnamed = dict(arguments), (node for key, node in arguments if not key)
    nodes = [named.get(key) or named.get("formula") or next(unnamed, None) for key in parameters]
    if not all(nodes):
        raise OlslabError("this test is supported in a direct call only")
    return " and ".join(deparse_expression(node) for node in nodes if node)


def deparse_grouping(formula: RValue, conjunction: str) -> str:
    """Return `y ~ g` as R names a test's data, such as `y by g`."""
    return f" {conjunction} ".join(map(deparse_expression, _split_grouping(formula)))


def _split_grouping(formula: RValue) -> tuple[Node, Node]:
    match formula:
        case RFormula(OperatorChain(response, [("~", group)])):
            if not isinstance(group, OperatorChain):
                return response, group
    raise OlslabError("a formula of the form `response ~ group` is needed")


def build_interval_vector(limits: np.ndarray, level: float) -> NamedVector:
    return NamedVector(limits, ["", ""], "conf.int", deparse_number(level))


def build_htest(
    title: str,
    code: Call,
    statistics: Mapping[str, float],
    p_value: float | PrintedNumber,
    *footer: PrintoutPart,
    fields: Mapping[str, object] | None = None,
    data_name: str = "",
) -> RList:
    """Build a test's result. `statistics` holds the test statistic, and then its parameters."""
    p_value_cell = p_value if isinstance(p_value, PrintedNumber) else build_p_value_cell(p_value)

    def print_method(digits: int) -> Printout:
        cells: list[PrintoutCell] = []
        for name, value in statistics.items():
            cells += [f"{name} =", PrintedNumber(value, max(1, digits - 2))]
        cells += ["p-value", p_value_cell]
        data_line = EchoedCode(f"data: {data_name or deparse_samples(code, ['x'])}")
        return [build_printed_text(title), data_line, PrintedText(cells), *footer]

    values = pd.Series(statistics)
    parts = {
        "statistic": values.iloc[:1],
        "parameter": values.iloc[1:],
        "p.value": p_value_cell.value,
        "method": title,
    }
    return RList.from_mapping(parts | dict(fields or {}), "htest", print_method)


@register_builtin("shapiro.test", package="stats")
def run_shapiro_test(x: RValue, *, code: Call) -> RList:
    values = pd.DataFrame({"x": flatten_to_numeric(x)})
    result = require_test_result(assumptions.shapiro_wilk(lm("x ~ 1", values).model))
    return build_htest(
        "Shapiro-Wilk normality test", code, {"W": result["statistic"]}, result["p_value"]
    )


def tabulate_grouped_response(response: RValue, group: RValue) -> pd.DataFrame:
    """Return the complete pairs of `response` and `group`, as the columns y and g."""
    values, factor = flatten_to_numeric(response), build_grouping_factor(group)
    if len(values) != len(factor.codes):
        raise OlslabError("the response and the group differ in length")
    return pd.DataFrame({"y": values, "g": convert_vector_to_column(factor)}).dropna()


def evaluate_grouped_response(
    formula: RValue, data: RValue, interpreter: Interpreter
) -> pd.DataFrame:
    """Evaluate `response ~ group` in `data`, as `tabulate_grouped_response` returns it."""
    response, group = _split_grouping(formula)
    scope = interpreter if data is None else interpreter.with_data_scope(require_data_frame(data))
    return tabulate_grouped_response(
        scope.evaluate_argument(response), scope.evaluate_argument(group)
    )


def _compute_t_p_value(statistic: float, df: float, side: str) -> float:
    if side == "two.sided":
        return float(2 * special.stdtr(df, -abs(statistic)))
    return float(special.stdtr(df, statistic if side == "less" else -statistic))


def _compute_limits(
    centre: float, error: float, df: float | None, level: float, side: str
) -> np.ndarray:
    margin = error * compute_critical_value(level if side == "two.sided" else 2 * level - 1, df)
    return np.array(
        [
            -np.inf if side == "less" else centre - margin,
            np.inf if side == "greater" else centre + margin,
        ]
    )


def build_estimate_section(
    hypothesis: str, level: float, limits: np.ndarray, estimates: pd.Series
) -> Printout:
    return [
        build_printed_text(f"alternative hypothesis: true {hypothesis}"),
        build_printed_text(
            f"{deparse_number(100 * level)} percent confidence interval:",
            *build_vector_cells(limits, 1),
        ),
        build_printed_text("sample estimates:"),
        PrintedVector(build_vector_cells(estimates.to_numpy(), 1), list(estimates.index)),
    ]


def _run_spearman_test(x: np.ndarray, y: np.ndarray, side: str, exact: RValue, code: Call) -> RList:
    """Use the t approximation, as R does if there are ties."""
    n = len(x)
    if parse_flag_argument(exact, True) and len(np.unique(x)) == len(np.unique(y)) == n:
        raise OlslabError("the exact p-value of Spearman's test is not supported")
    rho = np.float64(compute_spearman_correlation(x, y))
    estimate = pd.Series({"rho": rho})
    return build_htest(
        "Spearman's rank correlation rho",
        code,
        {"S": (n**3 - n) * (1 - rho) / 6},
        _compute_t_p_value(rho * np.sqrt((n - 2) / (1 - rho**2)), n - 2, side),
        build_printed_text(
            f"alternative hypothesis: true rho is {ALTERNATIVES[side]} 0 sample estimates:"
        ),
        PrintedVector([PrintedNumber(rho)], ["rho"]),
        fields={"estimate": estimate, "alternative": side},
        data_name=deparse_samples(code, ["x", "y"]),
    )


@register_builtin("cor.test", package="stats")
def run_correlation_test(
    x: RValue,
    y: RValue,
    alternative: RValue = None,
    method: RValue = None,
    *,
    exact: RValue = None,
    conf_level: RValue = None,
    code: Call,
) -> RList:
    side = match_choice_argument(alternative, *ALTERNATIVES)
    level = parse_number_argument(conf_level, "conf.level", 0.95)
    x_values, y_values = flatten_to_numeric(x), flatten_to_numeric(y)
    if len(x_values) != len(y_values):
        raise OlslabError(f"`x` and `y` differ in length: {len(x_values)} and {len(y_values)}")
    is_complete = ~np.isnan(x_values + y_values)
    if (df := int(is_complete.sum()) - 2) < 2:
        raise OlslabError(f"cor.test() is supported for 4 or more complete pairs, not {df + 2}")
    if match_choice_argument(method, "pearson", "spearman") == "spearman":
        return _run_spearman_test(x_values[is_complete], y_values[is_complete], side, exact, code)
    correlation = np.float64(
        compute_pearson_correlation(x_values[is_complete], y_values[is_complete])
    )
    statistic = correlation * np.sqrt(df / (1 - correlation**2))
    z_limits = _compute_limits(np.arctanh(correlation), (df - 1) ** -0.5, None, level, side)
    limits, estimate = np.tanh(z_limits), pd.Series({"cor": correlation})
    return build_htest(
        "Pearson's product-moment correlation",
        code,
        {"t": statistic, "df": df},
        _compute_t_p_value(statistic, df, side),
        *build_estimate_section(f"correlation is {ALTERNATIVES[side]} 0", level, limits, estimate),
        fields={
            "estimate": estimate,
            "conf.int": build_interval_vector(limits, level),
            "alternative": side,
        },
        data_name=deparse_samples(code, ["x", "y"]),
    )


def _collect_t_test_samples(
    x: RValue, y: RValue, is_paired: bool, interpreter: Interpreter
) -> tuple[dict[str, np.ndarray], str]:
    """Return the samples by the name of their mean, and the name of the tested quantity.

    If `x` is a formula, `y` is its data.
    """
    if isinstance(x, RFormula):
        rows = evaluate_grouped_response(x, y, interpreter)
        groups = {str(level): values.to_numpy() for level, values in rows.groupby("g")["y"]}
        if len(groups) != 2 or is_paired:
            raise OlslabError("t.test() of a formula needs two unpaired groups")
        samples = {f"mean in group {level}": values for level, values in groups.items()}
        return samples, "difference in means between group " + " and group ".join(groups)
    x_values, y_values = flatten_to_numeric(x), flatten_to_numeric(y)
    if is_paired:
        if len(x_values) != len(y_values):
            raise OlslabError(f"`x` and `y` differ in length: {len(x_values)} and {len(y_values)}")
        return {"mean difference": x_values - y_values}, "mean difference"
    if y is None:
        return {"mean of x": x_values}, "mean"
    return {"mean of x": x_values, "mean of y": y_values}, "difference in means"


@register_builtin("t.test", package="stats")
def run_t_test(
    x: RValue = None,
    y: RValue = None,
    alternative: RValue = None,
    mu: RValue = None,
    paired: RValue = None,
    var_equal: RValue = None,
    conf_level: RValue = None,
    *,
    formula: RValue = None,
    data: RValue = None,
    code: Call,
    interpreter: Interpreter,
) -> RList:
    side = match_choice_argument(alternative, *ALTERNATIVES)
    level = parse_number_argument(conf_level, "conf.level", 0.95)
    null_value, is_paired = parse_number_argument(mu, "mu", 0), parse_flag_argument(paired)
    x = x if formula is None else formula
    named_samples, estimand = _collect_t_test_samples(
        x, data if isinstance(x, RFormula) and data is not None else y, is_paired, interpreter
    )
    samples = [sample[~np.isnan(sample)] for sample in named_samples.values()]
    if min(map(len, samples)) < 2:
        raise OlslabError("t.test() is supported for 2 or more values in each sample")
    sizes, centres, variances = np.array([[len(s), s.mean(), s.var(ddof=1)] for s in samples]).T
    means = pd.Series(interpreter.perturb_value(centres), list(named_samples))
    title, df = "Paired t-test" if is_paired else "One Sample t-test", (sizes - 1).sum()
    mean_variances = variances / sizes
    if len(samples) == 2 and parse_flag_argument(var_equal):
        title, mean_variances = "Two Sample t-test", (sizes - 1) @ variances / df / sizes
    elif len(samples) == 2:
        title = "Welch Two Sample t-test"
        df = mean_variances.sum() ** 2 / (mean_variances**2 / (sizes - 1)).sum()
    estimate, std_error = means.iloc[0] - means.iloc[1:].sum(), np.sqrt(mean_variances.sum())
    statistic = (estimate - null_value) / std_error
    limits = _compute_limits(estimate, std_error, df, level, side)
    hypothesis = f"{estimand} is {ALTERNATIVES[side]} {null_value:.7g}"
    footer = build_estimate_section(hypothesis, level, limits, means)
    if is_paired or isinstance(x, RFormula):  # R reworded these in versions 4.1 and 4.2
        earlier_means = means.set_axis(["mean of the differences"]) if is_paired else means
        earlier_hypothesis = hypothesis.replace(estimand, "difference in means")
        earlier_footer = build_estimate_section(earlier_hypothesis, level, limits, earlier_means)
        footer = [PrintedAlternatives.from_layouts(footer, earlier_footer)]
    if isinstance(x, RFormula):
        data_name = deparse_grouping(x, "by")
    else:
        data_name = deparse_samples(code, ["x"] if y is None else ["x", "y"])
    return build_htest(
        title,
        code,
        {"t": statistic, "df": df},
        _compute_t_p_value(statistic, df, side),
        *footer,
        fields={
            "estimate": means,
            "conf.int": build_interval_vector(limits, level),
            "stderr": std_error,
            "alternative": side,
        },
        data_name=data_name,
    )


def fit_added_columns(model: LinearModel, columns: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the effects of `columns` beyond the design, and the F statistic of adding them all."""
    basis, df_residual = model.compute_q_block(), model.df_residual - columns.shape[1]
    scaled = columns / np.linalg.norm(columns, axis=0)
    q, r = np.linalg.qr(scaled - basis @ (basis.T @ scaled))
    if df_residual < 1 or not np.abs(r.diagonal()).min() > 1e-7:
        raise OlslabError("the test is not supported where an added power is aliased")
    effects: np.ndarray = np.sign(r.diagonal()) * (q.T @ model.residuals)
    explained = float(effects @ effects)
    return effects, explained / len(effects) / (model.rss - explained) * df_residual

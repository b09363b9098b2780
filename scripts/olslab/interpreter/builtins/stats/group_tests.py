"""The tests in stats that compare groups' variances, means or counts."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special
lazy from scipy import stats

from olslab.api.fit import lm
from olslab.errors import OlslabError
from olslab.inference.estimates import Estimates
from olslab.inference.multiplicity import adjust_for_multiplicity
from olslab.interpreter.arguments import (
    match_choice_argument,
    parse_flag_argument,
    parse_number_argument,
)
from olslab.interpreter.attributes import coerce_to_matrix
from olslab.interpreter.builtins.stats.htest import (
    ALTERNATIVES,
    build_estimate_section,
    build_htest,
    build_interval_vector,
    deparse_grouping,
    deparse_samples,
    evaluate_grouped_response,
    tabulate_grouped_response,
)
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.objects import RFormula, RList, RMatrix, RValue, flatten_to_numeric
from olslab.interpreter.registry import register_builtin
from olslab.r.output.printout import EchoedCode, PrintedTable, Printout, build_printed_text
from olslab.r.output.tables import build_p_value_cell
from olslab.r.syntax.nodes import Call

MAX_PAIRED_GROUP_COUNT = 100


def _split_samples(rows: pd.DataFrame) -> dict[str, np.ndarray]:
    samples = {str(level): group.to_numpy() for level, group in rows.groupby("g")["y"]}
    if len(samples) < 2 or min(map(len, samples.values())) < 2:
        raise OlslabError("the test needs 2 or more groups, each of 2 or more values")
    return samples


def _evaluate_samples(formula: RValue, data: RValue, interpreter: Interpreter) -> list[np.ndarray]:
    return list(_split_samples(evaluate_grouped_response(formula, data, interpreter)).values())


@register_builtin("var.test", package="stats")
def compare_two_variances(
    x: RValue,
    y: RValue = None,
    ratio: RValue = None,
    alternative: RValue = None,
    conf_level: RValue = None,
    *,
    data: RValue = None,
    code: Call,
    interpreter: Interpreter,
) -> RList:
    if isinstance(x, RFormula):
        samples, data_name = _evaluate_samples(x, data or y, interpreter), deparse_grouping(x, "by")
    else:
        samples = [values[np.isfinite(values)] for values in map(flatten_to_numeric, (x, y))]
        data_name = ""
    if len(samples) != 2 or min(map(len, samples)) < 2:
        raise OlslabError("var.test() needs two samples, each of 2 or more values")
    side = match_choice_argument(alternative, *ALTERNATIVES)
    level = parse_number_argument(conf_level, "conf.level", 0.95)
    null_ratio = parse_number_argument(ratio, "ratio", 1)
    df = len(samples[0]) - 1, len(samples[1]) - 1
    estimate = samples[0].var(ddof=1) / samples[1].var(ddof=1)
    statistic = estimate / null_ratio
    tails = {"less": special.fdtr(*df, statistic), "greater": special.fdtrc(*df, statistic)}
    p_value = tails.get(side, 2 * min(tails.values()))
    probabilities = {"less": [1, 1 - level], "greater": [level, 0]}
    limits = estimate / special.fdtri(
        *df, probabilities.get(side, [0.5 + level / 2, 0.5 - level / 2])
    )
    estimates = pd.Series({"ratio of variances": estimate})
    hypothesis = f"ratio of variances is {ALTERNATIVES[side]} {null_ratio:.7g}"
    return build_htest(
        "F test to compare two variances",
        code,
        {"F": statistic, "num df": df[0], "denom df": df[1]},
        p_value,
        *build_estimate_section(hypothesis, level, limits, estimates),
        fields={"estimate": estimates, "conf.int": build_interval_vector(limits, level)},
        data_name=data_name or deparse_samples(code, ["x", "y"]),
    )


@register_builtin("oneway.test", package="stats")
def compare_group_means(
    formula: RValue,
    data: RValue = None,
    *,
    var_equal: RValue = None,
    code: Call,
    interpreter: Interpreter,
) -> RList:
    """Run Welch's test or, with `var.equal`, the F test of one-way ANOVA."""
    samples = _evaluate_samples(formula, data, interpreter)
    sizes, means, variances = np.array([[len(x), x.mean(), x.var(ddof=1)] for x in samples]).T
    title, group_count = "One-way analysis of means", len(samples)
    if parse_flag_argument(var_equal):
        df_residual, correction = sizes.sum() - group_count, 1.0
        weights = sizes * df_residual / ((sizes - 1) @ variances)
    else:
        title, weights = f"{title} (not assuming equal variances)", sizes / variances
        imbalance = np.sum((1 - weights / weights.sum()) ** 2 / (sizes - 1)) / (group_count**2 - 1)
        df_residual, correction = 1 / (3 * imbalance), 1 + 2 * (group_count - 2) * imbalance
    deviations = means - np.average(means, weights=weights)
    statistic = weights @ deviations**2 / (group_count - 1) / correction
    statistics = {"F": statistic, "num df": group_count - 1, "denom df": df_residual}
    p_value = special.fdtrc(group_count - 1, df_residual, statistic)
    return build_htest(title, code, statistics, p_value, data_name=deparse_grouping(formula, "and"))


def _register_chi_squared_test(name: str, title: str, label: str, scipy_name: str) -> None:
    @register_builtin(name, package="stats")
    def compare_groups(
        formula: RValue, data: RValue = None, *, code: Call, interpreter: Interpreter
    ) -> RList:
        samples = _evaluate_samples(formula, data, interpreter)
        if not any(map(np.ptp, samples)):
            raise OlslabError(f"{name}() is not supported for groups that are all constant")
        statistic, p_value = getattr(stats, scipy_name)(*samples)
        statistics = {label: statistic, "df": len(samples) - 1}
        data_name = deparse_grouping(formula, "by")
        return build_htest(title, code, statistics, p_value, data_name=data_name)


_register_chi_squared_test(
    "bartlett.test", "Bartlett test of homogeneity of variances", "Bartlett's K-squared", "bartlett"
)
_register_chi_squared_test(
    "kruskal.test", "Kruskal-Wallis rank sum test", "Kruskal-Wallis chi-squared", "kruskal"
)


@register_builtin("pairwise.t.test", package="stats")
def compare_all_pairs(x: RValue, g: RValue, p_adjust_method: RValue = None, *, code: Call) -> RList:
    """Run a t test of each pair of groups, with the pooled standard deviation."""
    method = match_choice_argument(p_adjust_method, "holm", "bonferroni", "BH", "fdr", "none")
    rows = tabulate_grouped_response(x, g)
    samples = _split_samples(rows)
    levels, group_count = list(samples), len(samples)
    if group_count > MAX_PAIRED_GROUP_COUNT or group_count < len(rows["g"].cat.categories):
        raise OlslabError(f"`g` must have at most {MAX_PAIRED_GROUP_COUNT} levels, none empty")
    sizes, values = np.array([[len(sample), sample.mean()] for sample in samples.values()]).T
    model = lm("y ~ g", rows).model
    means = Estimates(values, np.diag(sizes**-0.5), model.sigma, model.df_residual)
    first, second = np.triu_indices(group_count, 1)
    pairs = means.combine_linearly(np.eye(group_count)[second] - np.eye(group_count)[first])
    p_values = np.full((group_count - 1, group_count - 1), np.nan)
    p_values[second - 1, first] = adjust_for_multiplicity(
        pairs, "fdr" if method == "BH" else method, 0.95, group_count
    )[0]
    columns = [
        (level, ["" if np.isnan(p_value) else build_p_value_cell(p_value) for p_value in column])
        for level, column in zip(levels[:-1], p_values.T, strict=True)
    ]
    lines: Printout = [
        build_printed_text("Pairwise comparisons using t tests with pooled SD"),
        EchoedCode(f"data: {deparse_samples(code, ['x', 'g'])}"),
        PrintedTable(levels[1:], columns),
        build_printed_text(f"P value adjustment method: {method}"),
    ]
    fields = {"p.value": RMatrix(p_values, levels[1:], levels[:-1])}
    return RList.from_mapping(fields, "pairwise.htest", lambda _: lines)


@register_builtin("chisq.test", package="stats", nonempty=True)
def compare_counts(
    x: RValue,
    y: RValue = None,
    correct: RValue = None,
    p: RValue = None,
    *,
    code: Call,
    interpreter: Interpreter,
) -> RList:
    """Test a two-way table for independence, or a vector of counts against `p`."""
    table = x if y is None else interpreter.call_builtin("base::table", [(None, x), (None, y)])
    counts = coerce_to_matrix(table).values
    if not np.all(counts >= 0) or counts.size < 2 or (y is not None and 1 in counts.shape):
        raise OlslabError("`x` must hold 2 or more counts, none negative or NA")
    title, correction = "Pearson's Chi-squared test", 0.0
    if 1 in counts.shape:
        title, df = "Chi-squared test for given probabilities", counts.size - 1
        shares = np.full(counts.size, 1 / counts.size) if p is None else flatten_to_numeric(p)
        if shares.size != counts.size or not np.isclose(shares.sum(), 1, rtol=0, atol=1.5e-8):
            raise OlslabError(f"`p` must hold {counts.size} probabilities that sum to 1")
        expected = counts.sum() * shares.reshape(counts.shape)
    else:
        df = (counts.shape[0] - 1) * (counts.shape[1] - 1)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        if df == 1 and parse_flag_argument(correct, True):
            correction = min(0.5, np.abs(counts - expected).min())
    if correction:
        title += " with Yates' continuity correction"
    statistic = np.sum((np.abs(counts - expected) - correction) ** 2 / expected)

    def build_expected_counts() -> RMatrix:
        if not (isinstance(table, RMatrix) and y is None and 1 not in counts.shape):
            raise OlslabError("`expected` is supported for a two-way table given as `x`")
        return replace(table, values=expected)

    return build_htest(
        title,
        code,
        {"X-squared": statistic, "df": df},
        special.chdtrc(df, statistic),
        fields={"expected": build_expected_counts},
        data_name=deparse_samples(code, ["x"] if y is None else ["x", "y"]),
    )

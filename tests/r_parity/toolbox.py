"""Our call for each of those in toolbox.R, and how their results are compared."""

import re
import warnings

import numpy as np

import olslab

NEW = {"x": [-3, 5, 14], "z": [2, 5, 11], "u": 0, "g": "a", "h": "low", "k": 4}
NEW["twice"] = [-6, 10, 28]
INFERENCE = ["estimate", "std_error", "df", "lower", "upper", "statistic", "p_value"]
# R finds Tukey's quantile to four places, and the reference for Box–Cox is a grid.
ABSOLUTE = {"boxcox": 0.002}
RELATIVE = {"tukey": 2e-4, "slope_pairs": 2e-4}


def build_calls(fit, by, same):
    def compute_means(**options):
        return fit.means("g", by, **options)

    def tabulate_estimable(fit, **options):
        return fit.tidy(**options).set_index("term")[fit.coef.notna()]

    return {
        "coefficients": lambda: tabulate_estimable(fit),
        "predictions": lambda: fit.predict(NEW, std_error=True),
        "type_2": lambda: fit.anova(type=2),
        "type_3": lambda: fit.anova(type=3),
        "robust_type_2": lambda: fit.anova(type=2, vcov="HC3"),
        "effect_sizes": lambda: fit.effect_sizes(),
        "hypothesis": lambda: fit.hypothesis(same),
        "robust_hypothesis": lambda: fit.hypothesis(same, vcov="HC3"),
        "means": compute_means,
        "means_at": lambda: fit.means("x", "g", {"x": [3, 6]}, 0.9),
        "robust_means": lambda: compute_means(vcov="HC1"),
        "tukey": lambda: compute_means().pairs(),
        "holm": lambda: compute_means().pairs("holm"),
        "bonferroni": lambda: compute_means().pairs("bonferroni"),
        "contrast": lambda: compute_means().contrast({"own": [-1, 0.5, 0.5]}),
        "slopes": lambda: fit.slopes("x", "g"),
        "slope_pairs": lambda: fit.slopes("x", "g").pairs(),
        "clustered": lambda: tabulate_estimable(fit, vcov=fit.vcov("cluster", cluster="firm")),
        "newey_west": lambda: tabulate_estimable(fit, vcov=fit.vcov("NeweyWest", lag=3)),
        "update": lambda: tabulate_estimable(fit.update(". ~ . - x + k:u")),
        "drop1": fit.drop1,
        "add1": lambda: fit.add1("~ . + w + u:z"),
        "step": lambda: tabulate_estimable(fit.step()),
        "step_both": lambda: tabulate_estimable(fit.step("~ . + w + g:u + u", k=1)),
        "standardized": lambda: tabulate_estimable(fit.standardized()),
        "boxcox": lambda: np.clip([[value] for value in fit.boxcox().values()], -4, 4),
    }


def list_results(case, data):
    """Return the name, our call and R's record of each call that R could make."""
    contrasts = case["coding"] and {"g": case["coding"]}
    fit = olslab.lm(case["formula"], data, case["weights"], contrasts=contrasts)
    calls = build_calls(fit, case["by"], case["same"])
    return [(name, calls[name], record) for name, record in case["results"].items()]


def assert_result_matches(name, call, record):
    with warnings.catch_warnings(action="ignore"):
        result = call()
    table = getattr(result, "display_table", None)
    table = getattr(result, "table", result) if table is None else table
    expected = np.array(record["numbers"], dtype=float)
    if "lower" in getattr(table, "columns", ()):
        table, expected = table[INFERENCE], expected[:, -len(INFERENCE) :]
    elif name not in ("predictions", "effect_sizes", "boxcox"):
        assert list(map(str, table.index)) == record["rows"]
    noise = 1e-9 * np.nanmax(np.abs(np.nan_to_num(expected[:, 0])))
    np.testing.assert_allclose(
        np.asarray(table, dtype=float),
        expected,
        RELATIVE.get(name, 1e-7),
        ABSOLUTE.get(name, noise),
    )
    if hasattr(result, "table"):
        assert filter_lines(str(result).splitlines())[
            : len(filter_lines(record["text"]))
        ] == filter_lines(record["text"])


def filter_lines(lines):
    """Drop our own notes, and the lines that R words differently, such as an equation."""
    lines = [line.replace("asymp.LCL asymp.UCL", "lower.CL upper.CL") for line in lines]
    kept = (
        line for line in lines if not re.match(r"$|NOTE|    .* %in% |nonEst:|.*:log.* = ", line)
    )
    return [
        " ".join(line.split()) if "nonEst" in "".join(lines) else line.rstrip() for line in kept
    ]

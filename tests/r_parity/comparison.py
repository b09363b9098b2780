"""Compare a fit with one record of describe.R."""

import re
import warnings

import numpy as np

import olslab
from olslab.r.output.linear_model import PERFECT_FIT_NOTE
from olslab.r.values import Factor
from olslab.stats import assumptions

GLANCE_KEYS = ["r_squared", "adj_r_squared", "sigma", "log_lik", "aic", "bic", "nobs"]


# For each of R's errors, the error that olslab must raise for the same cause.
ERROR_PATTERNS = {
    "contrasts can be applied only to factors with 2 or more levels": "has only the level",
    "missing or negative weights not allowed": "weight of row .* is negative",
    "missing values are not allowed in 'poly'": r"poly\(.*missing",
    "arguments must have the same length": r"poly\(",
    "'degree' must be less than number of unique points": r"poly\(.*(distinct|unique)",
    "0 (non-NA) cases": "No rows are left",
    "NA/NaN/Inf in": "infinite value",
}


def fit_case(case, data, formula="formula"):
    arguments = {name: case[name][0] for name in ("weights", "subset") if case[name]}
    return olslab.lm(case[formula][0], data, **arguments)


def format_case_label(case):
    return " | ".join(
        str(case[key][0]) for key in ("data", "formula", "weights", "subset") if case[key]
    )


def check_case(case, data):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        warnings.simplefilter("error", RuntimeWarning)
        if "error" in case:
            _check_error(case, data)
            return
        fit = fit_case(case, data)
        # Eight digits, less those that R's own QR loses to collinear columns.
        assert_close = _CloseAssertion(max(1e-8, 1e-13 * case.get("condition", [1])[0]))
        _check_fit(fit, case, assert_close)
        if "tests" in case:
            _check_inference(fit, case, data, assert_close)
        if case.get("influence"):
            _check_influence(fit, case, assert_close)
        if case.get("assumptions"):
            _check_assumptions(fit, case["assumptions"], assert_close)
        _check_text(fit, case, data)


def _check_error(case, data):
    """Require an error of the same cause as R's.

    R also rejects a single-level factor that no term uses, as in `. - g`; olslab fits that model.
    """
    (r_message,) = case["error"]
    patterns = [pattern for text, pattern in ERROR_PATTERNS.items() if text in r_message]
    assert patterns, f"ERROR_PATTERNS has no entry for R's error: {r_message}"
    try:
        frame = fit_case(case, data).model.frame
    except olslab.OlslabError as error:
        assert re.search(patterns[0], str(error)), f"{error} against R's {r_message}"
        return
    assert "2 or more levels" in r_message, f"no error against R's {r_message}"
    unused = [x for i, x in frame.variables.items() if i not in frame.terms.predictor_indices]
    assert any(isinstance(x, Factor) and len(x.used_levels) < 2 for x in unused), r_message


class _CloseAssertion:
    def __init__(self, tolerance):
        self.tolerance = tolerance

    def __call__(self, name, actual, expected, scale=0.0, tolerance_factor=1):
        """Relative to each value, or to `scale` for values that can be zero by cancellation."""
        actual = np.ravel(np.asarray(actual, dtype=float), order="F")
        expected = np.array(expected, dtype=float)
        assert actual.shape == expected.shape, f"{name}: {actual} against R's {expected}"
        allowed = (
            tolerance_factor
            * self.tolerance
            * np.fmax(np.abs(expected), np.ravel(scale, order="F"))
        )
        is_close = np.where(
            np.isnan(expected), ~np.isfinite(actual), np.abs(actual - expected) <= allowed
        )
        assert is_close.all(), f"{name}: {actual[~is_close]} against R's {expected[~is_close]}"


def _check_fit(fit, case, assert_close):
    assert list(fit.coef.index) == case["names"], f"names: {list(fit.coef.index)} {case['names']}"
    assert [fit.df_residual] == case["df_residual"], "residual df"
    size = np.abs([fit.model.frame.response, fit.model.frame.response_minus_offset]).max()
    errors = fit.tidy()["std_error"] if fit.df_residual else 0.0
    assert_close("coef", fit.coef, case["coef"], errors)
    assert_close("residuals", fit.residuals[case["rows"]], case["residuals"], size)
    assert_close("fitted", fit.fitted[case["rows"]], case["fitted"], size)
    if fit.rank:
        signs = np.sign(fit.qr.to_numpy().diagonal() * case["qr"][: fit.rank])
        signs[: case["signed_rows"][0]] = 1
        r = signs[:, None] * fit.qr.to_numpy()
        norms = np.linalg.norm(r, axis=0)
        assert_close("qr", [*r.diagonal(), *r[0]], case["qr"], [*norms, *norms])
        assert_close("effects", signs * fit.effects, case["effects"], size)


def _check_inference(fit, case, data, assert_close):
    tidy = fit.tidy().dropna(subset="estimate")
    errors = tidy["std_error"].to_numpy()
    assert_close("tests", tidy[["std_error", "statistic"]], case["tests"], [*errors, *errors**0])
    assert_close("p-values", tidy["p_value"], case["p_values"], 1e-300, tolerance_factor=100)
    assert_close(
        "glance",
        [fit.glance()[name] for name in GLANCE_KEYS],
        case["glance"],
        [1, 1, 0, 1, 1, 1, 0],
    )
    padded = np.tile(fit.tidy()["std_error"], 2)
    assert_close("confint", fit.confint(0.9), case["confint"], padded)
    assert_close("normal confint", fit.confint(method="normal"), case["confint_normal"], padded)
    estimable = tidy.index
    assert_close("vcov", fit.vcov().iloc[estimable[0], estimable], case["vcov"], errors[0] * errors)
    for interval, level in (("confidence", 0.99), ("prediction", 0.95)):
        if case[interval]:
            actual = fit.predict(data.loc[case["rows"]], interval, level, weights=1)  # R's default
            assert_close(interval, actual, case[interval], np.abs(case[interval]).max())


def _check_influence(fit, case, assert_close):
    actual = fit.influence().loc[case["rows"]]
    assert_close("hat", actual["hat"], case["influence"]["hat"], 1)
    # At leverage 1 these are 0/0: always NaN here, and in R whatever rounding leaves.
    defined = actual["hat"].to_numpy() < 1
    tolerance_factor = 1 / (1 - actual["hat"][defined].to_numpy().max(initial=0))
    for name, expected in case["influence"].items():
        assert_close(name, actual[name][defined], np.array(expected)[defined], 1, tolerance_factor)
    expected = np.reshape(np.array(case["dfbetas"], dtype=float), (-1, 2))[:, defined[:2]]
    assert_close(
        "dfbetas",
        fit.dfbetas().loc[case["rows"][:2]][defined[:2]],
        expected.ravel(),
        1,
        tolerance_factor,
    )


def _check_assumptions(fit, expected, assert_close):
    model = fit.model
    observations = np.arange(model.design.row_count)[model.observation_selector]
    order = np.arange(model.design.row_count)
    order[observations[:2]] = observations[1::-1]
    outlier = assumptions.outlier_test(model, fit.influence()["rstudent"].to_numpy())
    actual = {
        "shapiro_wilk": assumptions.shapiro_wilk(model),
        "breusch_pagan": assumptions.breusch_pagan(model),
        "breusch_pagan_fitted": assumptions.breusch_pagan_fitted(model),
        "durbin_watson": assumptions.durbin_watson(model, order),
        "reset": assumptions.reset(model),
    }
    for name, result in actual.items():
        if expected[name]:
            assert "unavailable" not in result, f"{name}: {result}"
            *statistics, p_value = result.values()
            assert_close(name, statistics, expected[name][:-1], 1, tolerance_factor=10)
            if name == "durbin_watson" and expected["durbin_watson_sound"] == [False]:
                continue
            # SciPy's normal scores for Shapiro–Wilk are good to seven digits.
            assert_close(f"{name} p", p_value, expected[name][-1:], 1e-300, tolerance_factor=1000)
        else:
            assert "unavailable" in result, f"{name}: R has none"
    if expected["outlier_test"]:
        largest, p_value, bonferroni = expected["outlier_test"]
        assert_close(
            "outlier",
            [abs(outlier["rstudent"]), outlier["p_value"]],
            [abs(largest), p_value],
            tolerance_factor=100,
        )
        assert_close(
            "bonferroni", outlier["bonferroni_p"], [min(1, bonferroni or 1)], tolerance_factor=100
        )
    inflation = assumptions.variance_inflation(model)
    if expected["variance_inflation"]:
        assert_close(
            "vif",
            [term["gvif"] for term in inflation["terms"]],
            expected["variance_inflation"],
            tolerance_factor=100,
        )
    else:
        assert "unavailable" in inflation, "vif: R has none"
    estimable = np.flatnonzero(fit.coef.notna())
    for kind, values in (expected["robust"] or {}).items():
        covariance = fit.vcov(kind).to_numpy()[np.ix_(estimable, estimable)]
        errors = np.sqrt(covariance.diagonal())
        assert_close(
            kind, [*errors**2, *covariance[0]], values, [*errors**2, *errors[0] * errors], 100
        )


def _check_text(fit, case, data):
    printers = {
        "print": lambda: fit,
        "summary": fit.summary,
        "anova": fit.anova,
        "nested": lambda: olslab.anova(fit_case(case, data, "smaller"), fit),
    }
    for name, expected in case["text"].items():
        if expected:
            actual = str(printers[name]()).replace(f"\n\n{PERFECT_FIT_NOTE}", "").split("\n")
            message = "\n".join([name, *actual, "R:", *map(str, expected)])
            assert len(actual) == len(expected), f"lines of {message}"
            assert all(b in (a, None) for a, b in zip(actual, expected, strict=True)), (
                f"text of {message}"
            )

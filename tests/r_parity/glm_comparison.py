"""Compare a GLM with the record that glm.R wrote for it."""

import numpy as np
from numpy.testing import assert_allclose

import olslab

RESIDUAL_TYPES = ("deviance", "pearson", "working", "response")
GLANCE_NAMES = ("null_deviance", "df_null", "deviance", "df_residual", "iterations", "dispersion")
RELATIVE_TOLERANCE = 1e-7


def get_setting(case, name):
    return (case.get(name) or [None])[0]


def format_case_label(case):
    names = ("formula", "family", "link", "weights", "subset")
    return ", ".join(value for name in names if (value := get_setting(case, name)))


def fit_case(case, data):
    arguments = {name: get_setting(case, name) for name in ("family", "link", "weights", "subset")}
    contrasts = {"g": "contr.sum"} if "sum_coded" in case else None
    return olslab.glm(case["formula"][0], data, **arguments, contrasts=contrasts)


def predict_first_rows(fit, scale):
    return fit.predict(fit.data.loc[fit.fitted.index[:3]], type=scale, std_error=True)


def build_value_functions(fit):
    return {
        "tidy": lambda: fit.tidy().dropna(subset="estimate").iloc[:, 1:],
        "glance": lambda: [[fit.glance()[name] for name in GLANCE_NAMES]],
        "likelihood": lambda: [[fit.glance()[name] for name in ("log_lik", "aic", "bic")]],
        "confint": lambda: fit.tidy(conf_int=True)[["conf_low", "conf_high"]],
        "confint_normal": lambda: fit.confint(0.9, "normal"),
        "residuals": lambda: np.transpose([fit.get_residuals(x)[:6] for x in RESIDUAL_TYPES]),
        "influence": lambda: fit.influence()[:6],
        "dfbetas": lambda: fit.dfbetas()[:2],
        "predict_link": lambda: predict_first_rows(fit, "link"),
        "predict_response": lambda: predict_first_rows(fit, "response"),
        "robust": lambda: fit.tidy("HC1").iloc[:, 1:],
        "step": lambda: [[fit.step("~ . + extra").glance()["deviance"]]],
    }


def build_result_functions(fit, case):
    def fit_reduced():
        return fit.update(case["reduction"][0])

    return {
        "print": lambda: fit,
        "summary": fit.summary,
        "anova": fit.anova,
        "anova_chisq": lambda: fit.anova(test="Chisq"),
        "anova_f": lambda: fit.anova(test="F"),
        "type2": lambda: fit.anova(type=2),
        "type2_f": lambda: fit.anova(type=2, test="F"),
        "type3": lambda: fit.anova(type=3),
        "type3_f": lambda: fit.anova(type=3, test="F"),
        "type2_robust": lambda: fit.anova(type=2, vcov="HC1"),
        "nested": lambda: fit_reduced().anova(fit),
        "wald": lambda: fit_reduced().anova(fit, vcov="HC1"),
        "wald_chisq": lambda: fit_reduced().anova(fit, vcov=fit.vcov("HC1"), test="Chisq"),
        "hypothesis": lambda: fit.hypothesis(case["equation"][0]),
        "drop1": fit.drop1,
        "drop1_chisq": lambda: fit.drop1(3, test="Chisq"),
        "add1": lambda: fit.add1("~ . + extra"),
    }


def check_values(name, actual, expected):
    """Compare column by column, so that each is judged on its own scale."""
    columns = np.asarray(actual, dtype=float).T
    expected_columns = np.array(expected, dtype=float).reshape(columns.shape)
    for column, expected_column in zip(columns, expected_columns, strict=True):
        if name == "confint":  # R stops its search after 9 steps, and reports NA
            column = np.where(np.isnan(expected_column), np.nan, column)
        scale = np.abs(np.nan_to_num(expected_column)).max(initial=0)
        assert_allclose(
            np.where(np.isfinite(column), column, np.nan),
            expected_column,
            rtol=RELATIVE_TOLERANCE,
            atol=RELATIVE_TOLERANCE * scale + 1e-12,
            err_msg=name,
        )


def check_text(name, result, expected_lines):
    """Compare the text before our notes."""
    actual = str(result).partition("\n\nNote: ")[0].strip("\n")
    assert actual == "\n".join(expected_lines).strip("\n"), name


def check_separated_case(fit, case):
    """The coefficients that do have a limit are R's."""
    assert fit.model.separation
    assert fit.tidy()["p_value"].isna().any()
    is_finite = fit.coef.notna().to_numpy()
    expected = np.array(case["coef"], dtype=float)
    assert_allclose(fit.coef[is_finite], expected[is_finite], rtol=1e-5, atol=1e-7)


def check_case(case, data):
    fit = fit_case(case, data)
    if "separated" in case:
        check_separated_case(fit, case)
        return
    assert fit.model.convergence_message is None
    value_functions = build_value_functions(fit)
    for name, expected in case["values"].items():
        check_values(name, value_functions[name](), expected)
    result_functions = build_result_functions(fit, case)
    for name, expected_lines in case["text"].items():
        result = result_functions[name]()
        if name in case["p_values"]:
            check_values(name, result.r_table.iloc[:, -1:], case["p_values"][name])
        check_text(name, result, expected_lines)

"""`evaluate_to_array`, as an instructor's question uses it. The expected values are R's."""

import numpy as np
import pytest

import olslab
from olslab.interpreter.evaluator import load_builtin_registry
from olslab.interpreter.expressions import evaluate_to_array
from olslab.interpreter.registry import Builtin
from olslab.r.syntax.parser import parse_expression

CARS = olslab.dataset("cars").set_axis(["x", "y"], axis="columns")
BINDINGS = {
    "data": CARS,
    "fit": olslab.lm("y ~ x", CARS),
    "slope": 2.5,
    "p": 0.01,
    "v": np.arange(3),
}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("10 * slope", 25),
        ("v + 1", [1, 2, 3]),
        ("sigma(fit)", 15.37959),
        ('coef(fit)["x"]', 3.932409),
        ("coef(fit)[2]", 3.932409),
        ("fit$coef[[1]]", -17.57909),
        ("summary(fit)$r.squared", 0.6510794),
        ("summary(fit)$coefficients[2, 4]", 1.489836e-12),
        ("mean(data$x)", 15.4),
        ("mean(data$y[data$x > 23])", 92),
        ("cor(data$x, data$y)", 0.8068949),
        ("qt(0.975, df.residual(fit))", 2.010635),
        ("predict(fit, data.frame(x = 3))", -5.781869),
        ("predict(fit, data.frame(x = 21), interval = 'conf')[, 'upr']", 71.40559),
        ("confint(fit)[2, 1]", 3.096964),
        ('anova(fit)[1, "F value"]', 89.56711),
        ("which.max(cooks.distance(fit))", 49),
        ("coef(lm(y ~ x, data, subset = -49))[2]", 3.639551),
        ("AIC(update(fit, . ~ 1))", 469.8024),
    ],
)
def test_numeric_results_match_r(code, expected):
    np.testing.assert_allclose(
        evaluate_to_array(parse_expression(code), BINDINGS), expected, rtol=5e-7
    )
    assert evaluate_to_array(parse_expression(code), BINDINGS).shape == np.shape(expected)


def test_string_and_logical_results_keep_their_type():
    assert (
        evaluate_to_array(parse_expression('ifelse(p < 0.05, "yes", "no")'), BINDINGS).item()
        == "yes"
    )
    assert evaluate_to_array(parse_expression("slope > 3"), BINDINGS).item() is False


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("slop", "Did you mean 'slope'"),
        ("coef(fit)['z']", "nothing is named 'z'"),
        ("data$z", "no part 'z'"),
        ("confint(fit)[3, 1]", "past the last of 2"),
        ("system('ls')", r"system\(\) is not supported"),
        ("read.csv('a.csv')", r"read.csv\(\) is not supported"),
        ("mean(data$x, weights = 0.1)", "`weights`"),
        ("sigma(data)", "a fitted model is needed"),
        ("summary(fit)", "not numbers"),
        ("sum(1:1e12)", "limit"),
        ("rep(1:1e6, 1e6)", "limit"),
        ("matrix(0, 1e6, 1e6)", "limit"),
        ("x <- 1", "'<-' is not supported"),
        ("v" + "[1]" * 100, "nests"),
        ("rep(1:3, 1:2)", "`times` must have length 1 or 3, not 2"),
        ("rep(1, -1)", "`times` must be finite and not negative"),
        ("matrix(1:4, 0)", "`nrow` must be at least 1"),
        ("matrix(1:4, 2, dimnames = list('a'))", "expected 2, got 1"),
        ("weighted.mean(data$y, 1)", "`w` must have the length of `x`"),
        ("table(data$x, v)", "must have one length"),
        ("order(data$x, v)", "must have one length"),
        ("apply(data, 3, mean)", "`MARGIN` must be 1 or 2"),
        ("subset(v, select = x)", "a data frame is needed"),
        ("1:v[v > 9]", "length 0"),
        ("solve(matrix(1:6, 2))", "`a` must be square"),
        ("cor(data$x, v)", "differ in length: 50 and 3"),
    ],
)
def test_invalid_expression_raises_user_error(code, message):
    with pytest.raises(olslab.OlslabError, match=message):
        evaluate_to_array(parse_expression(code), BINDINGS)


@pytest.mark.parametrize("error_type", [AttributeError, TypeError, IndexError, ValueError])
def test_internal_error_propagates_unchanged(monkeypatch, error_type):
    def raise_error(x):
        raise error_type("injected")

    monkeypatch.setitem(load_builtin_registry(), "nrow", Builtin(raise_error))
    with pytest.raises(error_type, match=r"^injected$") as raised:
        evaluate_to_array(parse_expression("nrow(data)"), BINDINGS)
    assert type(raised.value) is error_type

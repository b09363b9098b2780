"""The builtins that fit and analyze models, and those of the tidyverse."""

import numpy as np
import pytest

import olslab
from olslab.interpreter.evaluator import Interpreter
from olslab.r.syntax.parser import parse_expression

CARS = olslab.dataset("mtcars")
FIT = "lm(mpg ~ wt, cars)"


def evaluate_code(code):
    return Interpreter({"cars": CARS}).evaluate_expression(parse_expression(code))


@pytest.mark.parametrize("function", ["eta_squared", "omega_squared"])
@pytest.mark.parametrize("argument", ["cars", "cars$mpg", "NULL"])
def test_effect_size_rejects_other_types(function, argument):
    with pytest.raises(olslab.OlslabError, match="must be a fit, or an ANOVA table"):
        evaluate_code(f"{function}({argument})")


@pytest.mark.parametrize("cluster", ["~cyl + gear", "~factor(cyl) + gear", "cars[, c(2, 10)]"])
def test_two_way_clustering_matches_sandwich(cluster):
    actual = evaluate_code(f"vcovCL({FIT}, cluster = {cluster})").values
    np.testing.assert_allclose(
        actual.ravel(), [17.9177467528, -4.53250259196, -4.53250259196, 1.15378098038], rtol=1e-9
    )


@pytest.mark.parametrize(
    "arguments",
    [
        f"{FIT}, cluster = factor(cars$cyl, levels = c(4, 6, 8, 10))",
        "lm(mpg ~ wt, cars, subset = cyl > 4), cluster = ~factor(cyl)",
    ],
)
def test_cluster_with_unused_levels_is_rejected(arguments):
    with pytest.raises(olslab.OlslabError, match="unused levels"):
        evaluate_code(f"vcovCL({arguments})")


@pytest.mark.parametrize(
    "code",
    [
        "anova()",
        "AIC()",
        "lrtest()",
        "eta_squared(2)",
        "cor.test(2, 1:3)",
        "t.test(NULL)",
        "t.test(1:3, 1:2, paired = TRUE)",
        "leveneTest(y ~ x, 2)",
        "var.test(1, 2)",
        "chisq.test(c(1, -1))",
        "confint(2)",
        "tidy(cars)",
        "model.matrix(~1)",
        "pwr.f2.test(u = 2, f2 = 0.1, power = 2)",
        "glm(mpg ~ wt, binomial, cars)",
        "glm(mpg ~ wt, 2, cars)",
        "select(cars, 12)",
        "pull(cars, -12:-13)",
        "summarise(cars, mpg)",
        "pivot_wider(select(cars, am, mpg), names_from = am, values_from = mpg)",
        "left_join(cars, cars, by = 'absent')",
        "n()",
    ],
)
def test_invalid_arguments_raise_olslab_error(code):
    with pytest.raises(olslab.OlslabError):
        evaluate_code(code)


def test_glm_from_python_has_the_methods_of_its_class():
    interpreter = Interpreter({"fit": olslab.glm("am ~ wt", CARS, "binomial")})
    code = 'c(summary(fit)$coefficients["wt", "z value"], fit$null.deviance)'
    actual = interpreter.evaluate_expression(parse_expression(code))
    np.testing.assert_allclose(actual, [-2.8014, 43.2297], atol=5e-5)


def test_ungrouped_tibbles_are_bound_as_data_frames():
    assert evaluate_code("dim(rbind(as_tibble(cars), cars))").tolist() == [64, 11]
    assert evaluate_code("dim(cbind(as_tibble(cars), z = 1))").tolist() == [32, 12]

"""The builtins of base, stats, utils and dplyr. The expected values are those of R 4.5."""

import numpy as np
import pytest

import olslab
from olslab.interpreter.expressions import evaluate_to_array
from olslab.r.syntax.statements import parse_statements

BINDINGS = {"mtcars": olslab.dataset("mtcars")}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('c(a = 1, b = c(2, 3), d = c(x = 4))["b2"]', [3]),
        ("names(c(a = 1, b = c(2, 3), d = c(x = 4)))", ["a", "b1", "b2", "d.x"]),
        ("unlist(list(a = 1, b = list(2, 3)))", [1, 2, 3]),
        ("seq(2, 11, length.out = 4)", [2, 5, 8, 11]),
        ("rep(c(5, 7), times = c(1, 3))", [5, 7, 7, 7]),
        ("rep(1:2, each = 2, length.out = 5)", [1, 1, 2, 2, 1]),
        ('as.character(gl(2, 2, labels = c("lo", "hi")))', ["lo", "lo", "hi", "hi"]),
        ('levels(droplevels(factor(c("b", "a", "c"))[1:2]))', ["a", "b"]),
        ("order(c(2, 1, 2), c(1, 5, 3), decreasing = TRUE)", [3, 1, 2]),
        ("sort(c(3, NA, 1, 2))", [1, 2, 3]),
        ("(1:6)[-(1:2)]", [3, 4, 5, 6]),
        ("(1:6)[c(TRUE, FALSE)]", [1, 3, 5]),
        ("1:6 + c(10, 20)", [11, 22, 13, 24, 15, 26]),
        ("any(c(NA, TRUE))", [True]),
        ("matrix(1:6, , 2)[2, ]", [2, 5]),
        ('matrix(1:6, 2, byrow = TRUE, dimnames = list(c("a", "b"), NULL))["b", 2]', [5]),
        ("solve(matrix(c(2, 1, 1, 3), 2), c(1, 2))", [0.2, 0.6]),
        ("colnames(cbind(a = 1:2, b = 3))", ["a", "b"]),
        ("apply(matrix(1:6, 2), 1, sum)", [9, 12]),
        ("scale(c(1, 2, 6))[, 1]", [-0.755928946018, -0.377964473009, 1.13389341903]),
        ("tapply(mtcars$mpg, mtcars$cyl, median)", [26, 19.7, 15.2]),
        ('table(mtcars$cyl, mtcars$am)[, "1"]', [8, 3, 2]),
        ("prop.table(table(mtcars$cyl, mtcars$am), 1)[1, ]", [0.272727272727, 0.727272727273]),
        ("aggregate(mpg ~ am, mtcars, max)$mpg", [24.4, 33.9]),
        ("sapply(mtcars[1:2], mean)", [20.090625, 6.1875]),
        ('with(mtcars, cor(mpg, wt, method = "spearman"))', [-0.88642203327]),
        ('cov(c(1, 2, NA, 7), c(2, 1, 5, 4), use = "complete.obs")', [4.33333333333]),
        ("quantile(mtcars$wt, c(0.1, 0.9))", [1.9555, 4.0475]),
        ("IQR(mtcars$hp)", [83.5]),
        ("weighted.mean(mtcars$mpg, mtcars$wt)", [18.5499339498]),
        ("hat(c(1, 2, 4))", [0.714285714286, 0.357142857143, 0.928571428571]),
        ('summary(factor(c("a", "b", "a", NA)))', [2, 1, 1]),
        ("summary(c(TRUE, NA, TRUE))", ["logical", "2", "1"]),
        ("summary(c(1, 4, NA, 10))", [1, 2.5, 4, 5, 7, 10, 1]),
        ("rownames(subset(mtcars, mpg > 33, select = mpg:cyl))", ["Toyota Corolla"]),
        ("transform(mtcars, ratio = hp / wt)$ratio[1]", [41.9847328244]),
        ("names(data.frame(`a b` = 1, `2` = 2, m = diag(2)))", ["a.b", "X2", "m.1", "m.2"]),
        ("expand.grid(a = 1:2, b = c(5, 9))$b", [5, 5, 9, 9]),
        ("rownames(rbind(mtcars[1, ], mtcars[1, ]))", ["Mazda RX4", "Mazda RX41"]),
        ('nrow(na.omit(data.frame(a = c(1, NA, 3), b = c("x", "y", NA))))', [1]),
        ("tail(1:10, -7)", [8, 9, 10]),
        ("contr.treatment(3, base = 2)[, 2]", [0, 0, 1]),
        ("pf(4, 2, 10, lower.tail = FALSE)", [0.0529221494013]),
        ("qchisq(0.05, 3, lower.tail = FALSE)", [7.81472790325]),
        ("qnorm(0.9, 10, 2)", [12.5631031311]),
        ('paste0("x", 1:2, collapse = "+")', ["x1+x2"]),
        ('sprintf("%.2f%%", c(1.234, 50))', ["1.23%", "50.00%"]),
        ("format(2, nsmall = 2)", ["2.00"]),
        ("dplyr::filter(mtcars, cyl == 4, mpg > 33)$mpg", [33.9]),
        ("dplyr::mutate(mtcars, a = cyl / 2, b = a + 1)$b[1]", [4]),
        ("names(dplyr::select(mtcars, wt, mpg:cyl))", ["wt", "mpg", "cyl"]),
    ],
)
def test_builtin_matches_r(code, expected):
    (statement,) = parse_statements(code)
    actual = np.ravel(evaluate_to_array(statement.node, BINDINGS)).tolist()
    assert actual == (expected if isinstance(expected[0], str) else pytest.approx(expected, 1e-10))

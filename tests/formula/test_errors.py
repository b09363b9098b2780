"""An unsupported or oversized formula raises an error that names the cause."""

import time
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import olslab

DATA = pd.DataFrame({"y": [2.0, 3, 7, 6, 11, 10], "speed": range(6), "g": list("aababb")})


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ sped", "Did you mean 'speed'"),
        ("~ speed", "'~' is not supported"),
        ("y + speed", "response ~ predictors"),
        ("y ~ speed +", "ends too early"),
        ("y ~ body mass", "back quotes"),
        ("y ~ system('ls')", r"system\(\) is not supported"),
        ("y ~ speed[1]", r"'\['"),
        ("y ~ speed + (1 | g)", "random effects"),
        ("y ~ 2 * speed", r"inside I\(\)"),
        ("y ~ speed^0.5", "order of interaction"),
        ("y ~ poly(speed, 6)", "distinct values"),
        ("y ~ I(speed - mean(speed, trim = 0.1))", "`trim`"),
        ("y ~ factor(g, transform_state = 1)", "`transform_state`"),
        ("y ~ I(g == c('a', 'b'))", "%in%"),
        ("y ~ pmax(speed, 1:2)", "differ in length"),
        ("y ~ ifelse(speed > 1, factor(g), 'x')", "as.character"),
        ("y ~ relevel(g, 'b')", r"relevel\(factor"),
        ("y ~ cut(speed, c(1, 1))", "distinct"),
        ("y ~ log(g)", "numbers are needed"),
        ("y ~ log(speed)", r"infinite value in log\(speed\), in row 0"),
        ("y ~ mean(speed)", "one value for each row"),
        ("y ~ log(2)", "one value for each row"),
        ("I(y * 1e200) ~ speed", "too large"),
        ("y ~ I(speed + NA)", "No rows are left"),
        ("g ~ speed", "response g is text"),
        ("poly(y, 2) ~ speed", "several columns"),
        ("a$y ~ b$speed", "several tables"),
        ("y ~ " + "(" * 500 + "speed" + ")" * 500, "nests"),
    ],
)
def test_error_names_cause(formula, message):
    with pytest.raises(olslab.OlslabError, match=message):
        olslab.lm(formula, DATA)


@pytest.fixture(scope="module")
def large_table():
    x = np.arange(1e6)
    return pd.DataFrame(
        {"y": x, "x": x, "id": pd.Series(x.astype(int) % 50_000).astype(str), "k": x % 1500}
    )


def repeat_template(template, count, separator=" + "):
    return separator.join(template.format(i) for i in range(1, count + 1))


@pytest.mark.parametrize(
    "predictors",
    [
        "id",
        "factor(x)",
        "factor(k)",
        "I(id < 'a')",
        "factor(k):factor(k + 1)",
        "interaction(k, k)",
        "cut(x, 1e9)",
        "cut(x, seq(0, 1, 1e-9))",
        "poly(x, 1000)",
        "I(x %in% 1:1e8)",
        f"I(x %in% c({repeat_template('{}:1e6', 5000, ', ')}))",
        f"({repeat_template('I(x + {})', 40)})^40",
        f"(({repeat_template('I(x + {})', 10)})^10)^1000000000",
        repeat_template("I(x + {})", 1500),
        repeat_template("poly(x + {}, 30)", 60),
    ],
    ids=lambda text: text[:30],
)
def test_limits_are_checked_before_allocation(predictors, large_table):
    tracemalloc.start()
    start = time.process_time()
    try:
        with pytest.raises(olslab.OlslabError, match="limit"):
            olslab.lm(f"y ~ {predictors}", large_table)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert time.process_time() - start < 10
    assert peak_bytes < 400e6

"""A student with a calculator, who knows only what the handout says."""

import html
import math
import re

import pandas as pd
from scipy import stats


def read_page_text(path):
    page = re.sub(r"(?s)<style>.*</style>|<[^>]*>", "", path.read_text(encoding="utf-8"))
    return " ".join(html.unescape(page).split())


def solve_worksheet(handout, misconception=None, slope_error=0):
    """To all questions of a line's worksheet, with every step rounded as far as it allows."""
    text = read_page_text(handout)
    digits = int(re.search(r"at least (\d+) significant", text)[1])
    decimals = [int(d or 0) for d in re.findall(r"Round to (?:(\d+) decimal|a whole)", text)]
    new_x = float(re.search(r"new case with [^=]+= ([-\d.e]*\d)", text)[1])
    data = pd.read_csv(handout.with_suffix(".csv"), index_col=0)
    x, y = (data.iloc[:, j].tolist() for j in ((1, 0) if misconception == "swap" else (0, 1)))
    recorded = {}

    def round_step(value):
        return float(f"{value:.{digits}g}")

    def sum_rounded(values):
        return round_step(sum(map(round_step, values)))

    def record_answer(question, value):
        """Later steps reuse the answer as it was written down."""
        recorded[question] = round(value, decimals[len(recorded)])
        return recorded[question]

    n = len(x)
    df = n - 1 if misconception == "n - 1" else n - 2
    mean_x, mean_y = round_step(sum(x) / n), round_step(sum(y) / n)
    dx, dy = [round_step(v - mean_x) for v in x], [round_step(v - mean_y) for v in y]
    sxx, sxy = (
        sum_rounded(d * d for d in dx),
        sum_rounded(a * b for a, b in zip(dx, dy, strict=True)),
    )
    slope = record_answer("slope", sxy / sxx + slope_error)
    intercept = record_answer("intercept", mean_y - round_step(slope * mean_x))
    errors = [
        round_step(v - round_step(intercept + round_step(slope * u)))
        for u, v in zip(x, y, strict=True)
    ]
    sse_c = record_answer("sse_c", sum_rounded(d * d for d in dy))
    sse_a = record_answer("sse_a", sum_rounded(e * e for e in errors))
    pre = record_answer("pre", round_step(sse_c - sse_a) / sse_c)
    record_answer("f", pre / round_step((1 - pre) / df))
    s = round_step(math.sqrt(round_step(sse_a / df)))
    std_error = round_step(s / round_step(math.sqrt(sxx)))
    record_answer("t", slope / std_error)
    critical = round(stats.norm.ppf(0.975) if misconception == "z" else stats.t.ppf(0.975, df), 3)
    lower = record_answer("slope_lower", slope - round_step(critical * std_error))
    upper = record_answer("slope_upper", slope + round_step(critical * std_error))
    prediction = record_answer("prediction", intercept + round_step(slope * new_x))
    h = round_step(
        round_step(1 / n) + round_step(round_step(round_step(new_x - mean_x) ** 2) / sxx)
    )
    margin = round_step(
        critical
        * round_step(s * round_step(math.sqrt(round_step(h + (misconception != "mean only")))))
    )
    record_answer("prediction_lower", prediction - margin)
    record_answer("prediction_upper", prediction + margin)

    leverages = [round_step(round_step(1 / n) + round_step(round_step(d * d) / sxx)) for d in dx]
    cook = [e * e * h / (1 - h) ** 2 for e, h in zip(errors, leverages, strict=True)]
    sign = "is positive" if lower > 0 else "is negative" if upper < 0 else "slope open"
    return recorded | {
        "influential": data.index[cook.index(max(cook))],
        "interpretation": _find_option(handout, 0, "How much the predicted (stopping|y )"),
        "conclusion": _find_option(handout, 1, sign),
    }


def _find_option(handout, question, pattern):
    options = re.findall(r"(?s)<ol>.*?</ol>", handout.read_text(encoding="utf-8"))[question]
    items = enumerate(re.findall("<li>(.*)</li>", options), start=1)
    return next(number for number, text in items if re.search(pattern, text))

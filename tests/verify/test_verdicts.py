"""Forged documents must not pass, and true ones must not fail.

The .Rout files are R's: `R -q --no-save`, given their own code, prints them again.
"""

import json
import tracemalloc

import pytest
from click.testing import CliRunner

import olslab
from olslab.cli.verify import verify as verify_command
from olslab.interpreter.evaluator import load_builtin_registry
from olslab.interpreter.registry import Builtin
from olslab.verify.compare import verify_text
from tests.verify.test_documents import DOCUMENTS, MEAN_TRANSCRIPT, get_verdicts

REPEATED_CODE = (DOCUMENTS / "repeated_code.Rout").read_text(encoding="utf-8")
DOWNLOAD = "read.csv('https://example.org/cars.csv')"


@pytest.mark.parametrize("label", ["Error variance:", "Error:", "Error in cm:", "Warning:"])
@pytest.mark.parametrize(("printed", "expected"), [("42.98", "agrees"), ("99.98", "differs")])
def test_a_result_that_starts_like_a_message_is_compared(label, printed, expected):
    assert get_verdicts(f'> cat("{label}", mean(cars$dist))\n{label} {printed}\n') == [expected]


def test_a_row_named_error_is_compared():
    text = '> data.frame(df = c(1, 48), row.names = c("Model", "Error"))\n      df\nModel  1\n'
    assert get_verdicts(f"{text}Error 48\n") == ["agrees"]
    assert get_verdicts(f"{text}Error 49\n") == ["differs"]


def test_a_result_after_a_long_warning_is_compared():
    warning = "Warning: this line is long enough for a message to continue below it"
    assert get_verdicts(f'> cat("Mean", mean(cars$dist))\n{warning}\nMean 99.98\n') == ["differs"]


def test_an_error_in_place_of_a_result_is_unchecked():
    assert get_verdicts(f"> d <- cars\n{MEAN_TRANSCRIPT}> sd(d$dist)\nError: 99.9\n") == [
        "agrees",
        "unchecked",
    ]


@pytest.mark.parametrize("code", ["library(car)", "x <- 1"])
def test_a_number_without_code_is_unchecked(code):
    assert get_verdicts(f"> d <- cars\n{MEAN_TRANSCRIPT}> {code}\nSlope: 9.99\n") == [
        "agrees",
        "unchecked",
    ]


def test_messages_are_counted():
    verdict = verify_text(f"> d <- cars\n{MEAN_TRANSCRIPT}Warning message:\nIn f(1) : 2 things\n")
    assert verdict.to_record()["skipped_lines"] == [4, 5]
    assert "2 lines (4, 5)" in str(verdict)


def test_repeated_code_passes():
    verdict = verify_text(REPEATED_CODE)
    assert verdict.headline == "PASSED: 11 agree, 0 differ, 0 unchecked.", verdict


@pytest.mark.parametrize(
    ("original", "forged"),
    [
        ("formula = len ~ dose, data = ToothGrowth", "formula = len ~ supp, data = ToothGrowth"),
        ("formula = len ~ dose, data = ToothGrowth", "formula = dose ~ len, data = ToothGrowth"),
        ("formula = len ~ dose, data = ToothGrowth", "formula = len ~ dose, data = other"),
        ("formula = len ~ dose, data = .", "formula = len ~ supp, data = ."),
        ("Response: len", "Response: dose"),
        ("Model 2: len ~ dose", "Model 2: len ~ dose + supp"),
        ("dose = - 2", "dose = 2"),
        ("data:  ToothGrowth$len", "data:  ToothGrowth$dose"),
        ("len by supp", "len by dose"),
    ],
)
def test_code_of_another_model_differs(original, forged):
    assert get_verdicts(REPEATED_CODE.replace(original, forged, 1)).count("differs") == 1


@pytest.mark.parametrize(("printed", "expected"), [("117", "agrees"), ("118", "differs")])
def test_a_paged_table_is_compared(printed, expected):
    columns = [{"label": ["height"], "name": [1]}, {"label": ["weight"], "name": [2]}]
    table = {"columns": columns, "data": [{"1": "58", "2": "115"}, {"1": "59", "2": printed}]}
    text = '<pre class="r"><code>head(women, 2)</code></pre>\n<div data-pagedtable="false">\n'
    text += f'<script data-pagedtable-source type="application/json">{json.dumps(table)}</script>'
    assert get_verdicts(f"{text}</div>") == [expected]


@pytest.mark.parametrize(("printed", "expected"), [("117", "agrees"), ("118", "differs")])
def test_a_simple_markdown_table_is_compared(printed, expected):
    text = "```r\nknitr::kable(women[2:3, ], 'simple')\n```\n\n      height   weight\n"
    text += f"---  -------  -------\n2         59      {printed}\n3         60      120\n"
    assert get_verdicts(text) == [expected]


@pytest.mark.parametrize(
    ("code", "row_count"),
    [
        (f"d <- {DOWNLOAD}; d <- d[-1, ]", 49),
        (f"d <- {DOWNLOAD}; e <- d[-1, ]; d <- e", 49),
        (f"d <- {DOWNLOAD}; d <- women", 15),
        (f"d <- head({DOWNLOAD}, 7)", 7),
        (f"d <- {DOWNLOAD}; d <- d[-1, ]; d <- {DOWNLOAD}", 50),
        (f"if (!exists('d')) d <- {DOWNLOAD}; d <- d[-1, ]", 49),
        ("d <- mystery(); d <- subset(d, speed > 4)", 48),
        ("d <- package::d; d <- d[-1, ]", 49),
        ("e <- d[-1, ]; d <- e", 49),
        ("d <- d[-1, ]; data(d, package = 'other'); d <- d[-1, ]", 49),
    ],
)
def test_a_bound_table_replaces_only_the_load(code, row_count):
    text = f"> {code}\n> nrow(d)\n[1] {row_count}\n> nrow(d)\n[1] {row_count + 1}\n"
    assert get_verdicts(text, d=olslab.dataset("cars")) == ["agrees", "differs"]


@pytest.mark.parametrize("code", ["d <- mystery(d)", "for (i in 1:2) d <- d[-mystery(), ]"])
def test_an_unknown_change_to_a_bound_table_is_unchecked(code):
    text = f"> d <- {DOWNLOAD}\n> {code}\n{MEAN_TRANSCRIPT}"
    assert get_verdicts(text, d=olslab.dataset("cars")) == ["unchecked"]


def test_the_old_sampler_passes_with_a_note():
    """The draws are R's, under RNGkind(sample.kind = "Rounding")."""
    text = "> set.seed(11); sample(10, 4)\n[1] 3 1 5 9\n> sample(5, 6, TRUE)\n[1] 1 5 1 2 5 1\n"
    verdict = verify_text(f"{text}> runif(1)\n[1] 0.1751129\n")
    assert verdict.counts["agrees"] == 3 and "before 3.6" in str(verdict)
    assert not verify_text(text.replace("3 1 5 9", "3 1 5 8")).passed


def test_the_old_rounding_of_a_summary_passes_with_a_note():
    """The values are 11111, 16666.5, 22222, 22222, 27777.5 and 33333, to four digits."""
    text = "> summary(1:3 * 11111)\n   Min. 1st Qu.  Median    Mean 3rd Qu.    Max. \n"
    text += "  11110   16670   22220   22220   27780   33330 \n"
    verdict = verify_text(text)
    assert verdict.passed and "before 3.4" in str(verdict)
    assert not verify_text(text.replace("33330", "33333")).passed


def test_a_difference_in_a_knitted_document_names_hidden_code():
    assert "Hidden code" in str(verify_text("```r\nnrow(cars)\n```\n\n```\n## [1] 49\n```\n"))
    assert "Hidden code" not in str(verify_text("> nrow(cars)\n[1] 49\n"))


def test_prediction_weights_follow_r():
    verdict = verify_text((DOCUMENTS / "weights.Rout").read_text(encoding="utf-8"))
    assert verdict.headline == "PASSED: 9 agree, 0 differ, 0 unchecked.", verdict


@pytest.mark.parametrize("error_type", [AttributeError, TypeError, ValueError, KeyError])
def test_an_internal_error_is_no_verdict(error_type, monkeypatch, tmp_path):
    def raise_error(x):
        raise error_type("injected")

    monkeypatch.setitem(load_builtin_registry(), "nrow", Builtin(raise_error))
    (tmp_path / "a.txt").write_text(f"> d <- cars\n{MEAN_TRANSCRIPT}> nrow(d)\n[1] 50\n")
    result = CliRunner().invoke(verify_command, [str(tmp_path / "a.txt")])
    assert result.exit_code == 3
    assert error_type.__name__ in result.stderr and "line 4: nrow(d)" in result.stderr


def test_code_that_r_rejects_is_no_internal_error():
    (output,) = verify_text("> anova()\nError in anova() : no object\n").outputs
    assert (output.verdict, output.reason) == ("unchecked", "R reports an error")


@pytest.mark.parametrize(
    ("code", "expected_reason"),
    [
        ("sapply(1:2, function(i) list(i, i))", "a matrix of lists"),
        ("tapply(iris[, 1], iris$Species, range)", "one number for each group"),
        ("aggregate(len ~ supp, ToothGrowth, summary)", "one number for each group"),
        ("rownames(table(cars$speed))", "a data frame or a matrix"),
        ("prop.table(1:3)", "a table or a matrix"),
        ("options('digits')", "named settings"),
        ("max(numeric(0))", "empty vector"),
        ("quantile(numeric(0))", "empty vector"),
        ("pnorm(1:4, 1:2)", "differ in length"),
        ("solve(matrix(0, 2, 2))", "singular"),
        ("sprintf('%d', NA + 1)", "NA or Inf"),
    ],
)
def test_unsupported_arguments_have_their_own_reason(code, expected_reason):
    (output,) = verify_text(f"> {code}\n[1] 1.5\n").outputs
    assert output.verdict == "unchecked" and expected_reason in output.reason


@pytest.mark.parametrize(
    "code",
    [
        "nrow(data.frame(x = 1:2, row.names = 3:4))",
        "nrow(aggregate(ToothGrowth$len, ToothGrowth['supp'], mean))",
        "nrow(matrix(1:4, 2, dimnames = list(c('a', 'b'))))",
    ],
)
def test_valid_arguments_are_followed(code):
    assert get_verdicts(f"> {code}\n[1] 2\n") == ["agrees"]


@pytest.mark.parametrize(
    "template", ["x{} <- numeric(5e6)", "x{} <- data.frame(a = numeric(5e6))", "numeric(5e6) + {}"]
)
def test_the_total_memory_is_limited(template):
    code = "".join(f"> {template.format(index)}\n" for index in range(30))
    tracemalloc.start()
    try:
        (output,) = verify_text(f"{code}> length(numeric(5e6))\n[1] 5000000\n").outputs
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "total limit of 500 MB" in output.reason
    assert peak_bytes < 700e6


def test_overwritten_values_do_not_count_towards_the_memory_limit():
    assert get_verdicts("> x <- numeric(5e6)\n" * 30 + "> length(x)\n[1] 5000000\n") == ["agrees"]

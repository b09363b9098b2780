"""verify() on text that R printed; record.R regenerates it."""

import re
import subprocess
import sys
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import pytest

from olslab import OlslabError
from olslab.verify.compare import verify, verify_text
from tests.r_parity.records import read_records

TABLES, RECORDS = read_records(Path(__file__).with_name("pastes.jsonl").read_text(encoding="utf-8"))
OUTPUT_TEXTS = {record["name"][0]: "\n".join(record["lines"]) for record in RECORDS}
OUTPUT_TABLES = {record["name"][0]: TABLES[record["data"][0]] for record in RECORDS}
SUMMARIES = [name for name in OUTPUT_TEXTS if name not in ("glm", "print", "anova")]
CARS, CONSOLE = OUTPUT_TABLES["console"], OUTPUT_TEXTS["console"]


@pytest.mark.parametrize("name", SUMMARIES)
def test_unmodified_r_output_passes(name):
    verdict = verify(OUTPUT_TABLES[name], OUTPUT_TEXTS[name])
    assert verdict.passed and not verdict.unchecked, verdict


def iter_result_numbers(text):
    """Yield each number that is a result, and not part of the Call, a name or the legend."""
    number = r"(?<![^\s(<])-?\d+\.?\d*(e[-+]\d+)?(?=[\s,]|$)"
    for match in re.compile(number).finditer(text, text.index("Residuals:")):
        before = text[: match.start()].rpartition("\n")[2]
        in_name = text[match.end() :].startswith(", ") or before.endswith(
            ("manual ", "Hornet ", "Merc ", "(")
        )
        is_count = re.fullmatch(r"\s*\(|Coefficients: \(", before)
        if "Signif" not in before and (is_count or "R-squared" in before or not in_name):
            yield match


@pytest.mark.parametrize(
    "name", ["console", "few residuals", "missing rows", "aliased", "no df", "3 digits", "7 digits"]
)
def test_one_unit_in_any_last_digit_fails(name):
    text = OUTPUT_TEXTS[name]
    results = list(iter_result_numbers(text))
    assert len(results) >= 5
    for match in results:
        mantissa, e, exponent = match[0].partition("e")
        unit = Decimal(1).scaleb(Decimal(mantissa).as_tuple().exponent)
        for changed in (Decimal(mantissa) + unit, Decimal(mantissa) - unit):
            forged = f"{text[: match.start()]}{changed:f}{e}{exponent}{text[match.end() :]}"
            assert not verify(OUTPUT_TABLES[name], forged).passed, f"{match[0]} as {changed}"


@pytest.mark.parametrize(
    "mangle",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: re.sub("(?m)^", "#> ", text),
        lambda text: re.sub("(?m)^", "    ## ", text),
        lambda text: re.sub(r"[ \t]+", " ", text).replace("\n\n", "\n"),
        lambda text: (
            text.replace("\n", "\n\n")
            .replace(" ", "\xa0")
            .replace("-", "−")
            .replace("R−", "R-")
            .replace("F−", "F-")
            .replace("p−", "p-")
        ),
        lambda text: re.sub(r'"([^"]*)"', r"“\1”", text),
        lambda text: text.replace("codes:  ", "codes:\n"),
        lambda text: f"> set.seed(1)\n> summary(fit)\n{text}\n> ",
    ],
)
def test_copying_may_mangle_the_text(mangle):
    verdict = verify(OUTPUT_TABLES["wrapped call"], mangle(OUTPUT_TEXTS["wrapped call"]))
    assert verdict.passed and not verdict.unchecked, verdict


@pytest.mark.parametrize("name", ["console", "wrapped table", "few residuals", "missing rows"])
def test_a_missing_line_never_passes(name):
    lines = OUTPUT_TEXTS[name].strip().splitlines()
    required_indices = [
        i for i, line in enumerate(lines) if line.strip() and not line.startswith(("-", "Signif"))
    ]
    for i in required_indices:
        for remaining_lines in (lines[:i], lines[i + 1 :], lines[:i] + lines[i + 1 :]):
            with suppress(OlslabError):
                assert not verify(OUTPUT_TABLES[name], "\n".join(remaining_lines)).passed, lines[i]


def test_the_report_shows_what_differs():
    report = str(verify(CARS, CONSOLE.replace("3.9324", "3.9342")))
    assert "Estimate of speed: R printed 3.9342, the data gives 3.932409" in report
    assert "FAILED" in report


def test_other_data_fails():
    assert not verify(CARS.iloc[1:], CONSOLE).passed


def test_other_terms_fail():
    verdict = verify(CARS, CONSOLE.replace("dist ~ speed", "dist ~ log(speed)"))
    assert not verdict.passed
    assert "where 'log(speed)' should be" in str(verdict)


def test_every_pasted_summary_is_checked():
    assert len(verify(CARS, CONSOLE + OUTPUT_TEXTS["aliased"]).outputs) == 2
    assert not verify(CARS, CONSOLE + OUTPUT_TEXTS["aliased"].replace("15.38", "15.39")).passed
    assert verify(CARS, CONSOLE + OUTPUT_TEXTS["aliased"].replace("Call:", "")).unchecked


def test_other_models_do_not_stop_the_rest():
    verdict = verify(
        CARS,
        "\n".join([OUTPUT_TEXTS["glm"], OUTPUT_TEXTS["print"], OUTPUT_TEXTS["anova"], CONSOLE]),
    )
    assert [output.verdict for output in verdict.outputs] == ["unchecked", *["agrees"] * 3]


@pytest.mark.parametrize("name", ["sum coding", "sum coding of numbers", "last baseline"])
def test_coding_of_numbered_terms_is_inferred(name):
    (output,) = verify(OUTPUT_TABLES[name], OUTPUT_TEXTS[name]).outputs
    assert output.verdict == "agrees"
    assert ("contr.sum" in output.reason) == name.startswith("sum")


def test_an_anova_table_beside_the_summary_is_checked():
    verdict = verify(CARS, CONSOLE + OUTPUT_TEXTS["anova"])
    assert verdict.passed and not verdict.unchecked, verdict
    for original, forged in [("21186", "21187"), ("236.5", "236.6"), ("89.567", "89.568")]:
        assert not verify(CARS, CONSOLE + OUTPUT_TEXTS["anova"].replace(original, forged)).passed


def test_report_lists_what_is_not_compared():
    report = str(verify(CARS, CONSOLE + "\n[1] 419.1569"))
    assert "1 unchecked" in report and "PASSED" not in report
    assert "not compared" in str(verify(CARS, OUTPUT_TEXTS["perfect"]))
    assert "tension is taken as a factor: L, M, H" in str(
        verify(OUTPUT_TABLES["lost levels"], OUTPUT_TEXTS["lost levels"])
    )


@pytest.mark.parametrize(
    ("text", "expected_reason"),
    [
        (OUTPUT_TEXTS["glm"], r"only lm\(\)"),
        (CONSOLE.replace("dist ~ speed", "f"), "does not show the formula"),
        (CONSOLE.replace("cars)", "mystery(cars))"), r"mystery\(\)"),
        (CONSOLE.replace("cars)", "cars, family = 1)"), "`family`"),
        (CONSOLE.replace("cars)", "cars, weights = w)"), "w is not defined"),
        (CONSOLE.replace("cars)", "cars"), "one R call"),
    ],
    ids=range(6),
)
def test_what_cannot_be_refitted_is_unchecked(text, expected_reason):
    verdict = verify(CARS, text)
    assert not verdict.passed
    assert re.search(expected_reason, verdict.unchecked[0].reason)


def test_text_with_no_output_is_an_error():
    with pytest.raises(OlslabError, match="no output"):
        verify(CARS, "summary(lm(dist ~ speed, cars))")


def test_the_data_may_have_lost_its_row_names():
    assert verify(
        OUTPUT_TABLES["few residuals"].reset_index(drop=True), OUTPUT_TEXTS["few residuals"]
    ).passed


def test_a_warning_between_summaries_hides_neither():
    text = f"{CONSOLE}Warning message:\nIn f(1) : 2 things\n{OUTPUT_TEXTS['aliased'].lstrip()}"
    assert verify(CARS, text).headline == "PASSED: 2 agree, 0 differ, 0 unchecked."


def test_a_hidden_chunk_is_refitted_but_may_have_changed_its_data():
    prefixed = "library(car)\n" + re.sub("(?m)^", "## ", CONSOLE)
    texts = prefixed, prefixed.replace("3.9324", "3.9325"), prefixed.replace("cars)", "cars[-1, ])")
    verdicts = [verify_text(text).outputs[0].verdict for text in texts]
    assert verdicts == ["agrees", "differs", "unchecked"]


def test_public_functions_are_reachable_from_the_package():
    code = (
        "import sys, olslab.verify; assert 'pandas' not in sys.modules; "
        "olslab.verify.compare.verify, olslab.verify.compare.verify_document"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    code = "import olslab; olslab.verify.compare.verify_document"
    subprocess.run([sys.executable, "-c", code], check=True)

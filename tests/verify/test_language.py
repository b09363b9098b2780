"""Functions, loops and small builtins. The transcripts in documents/ are R's."""

import re
from pathlib import Path

import pytest

from olslab.errors import OlslabError
from olslab.interpreter import session
from olslab.interpreter.expressions import evaluate_to_array
from olslab.interpreter.file_access import DataLoader
from olslab.interpreter.objects import FailureCause
from olslab.r.syntax.parser import parse_expression
from olslab.r.syntax.statements import parse_statements
from olslab.verify.compare import verify_text

DOCUMENTS = Path(__file__).with_name("documents")
TRANSCRIPTS = [("language.Rout", 43), ("functions.Rout", 34)]


@pytest.mark.parametrize(("name", "output_count"), TRANSCRIPTS)
def test_transcript_agrees(name, output_count):
    verdict = verify_text((DOCUMENTS / name).read_text(encoding="utf-8"))
    assert verdict.counts == {"agrees": output_count, "differs": 0, "unchecked": 0}, verdict


@pytest.mark.parametrize(("name", "output_count"), TRANSCRIPTS)
def test_forged_digit_is_caught_in_every_output(name, output_count):
    text = (DOCUMENTS / name).read_text(encoding="utf-8")
    lines, expected = text.split("\n"), []
    for output in verify_text(text).outputs:
        line = lines[output.last_line - 1]
        digits = list(re.finditer(r"\d(?!\])", line))
        expected.append("differs" if digits else "agrees")
        for digit in digits[-1:]:
            forged = (int(digit[0]) + 5) % 10
            lines[output.last_line - 1] = f"{line[: digit.start()]}{forged}{line[digit.end() :]}"
    assert expected.count("differs") >= output_count - 2
    assert [output.verdict for output in verify_text("\n".join(lines)).outputs] == expected


@pytest.mark.parametrize(
    ("code", "expected_reason"),
    [
        ("repeat x <- x + 1", "limit of 20000 steps"),
        ("while (TRUE) x <- c(x, x)", "limit"),
        ("f <- function(n) f(n + 1); x <- f(1)", "nest too deeply"),
        ("x <- replicate(1e6, replicate(1e6, 1))", "limit of 20000 steps"),
        ("x <- list(); for (i in 1:99) x[[i]] <- x", "limit"),
        ("for (i in 1:2) { x <- 2; stop('no') }", "stop()"),
        ("x <- tryCatch(x[[9]], error = function(e) 1)", "past the last"),
        ("x <- tryCatch(log(-1), warning = function(w) 1)", "`warning`"),
        ("log <- function(x) x; x <- lm(dist ~ log(speed), cars)", "redefines"),
        ("head.lm <- function(x) 1; x <- head(lm(dist ~ 1, cars))", "own method"),
        ("x <- (function() break)()", "outside a loop"),
    ],
)
def test_failed_construct_leaves_its_variables_unknown(code, expected_reason, monkeypatch):
    monkeypatch.setattr(session, "MAX_STATEMENT_STEPS", 20_000)
    text = f"> x <- 1\n> {code}\n> x\n[1] 1\n> sapply(2, sqrt)\n[1] 1.414214\n"
    dependent, independent = verify_text(text).outputs
    assert dependent.verdict == "unchecked" and expected_reason in dependent.reason
    assert independent.verdict == "agrees"


def test_output_of_a_failed_print_is_not_attributed_to_the_next_statement():
    verdict = verify_text("> print(mystery()); sqrt(4)\n[1] 7\n[1] 2\n")
    assert [output.verdict for output in verdict.outputs] == ["unchecked", "agrees"]


def test_plain_statements_run_after_the_total_limit(monkeypatch):
    monkeypatch.setattr(session, "MAX_SCRIPT_STEPS", 1000)
    text = "> set.seed(1); repeat runif(1)\n> sapply(4, sqrt)\n[1] 2\n> sqrt(4)\n[1] 2\n"
    assert [output.verdict for output in verify_text(text).outputs] == ["unchecked", "agrees"]


@pytest.mark.parametrize(
    "code", ["sapply(1:1e5, sqrt)", "lapply(rep(9e6, 99), numeric)", "Reduce(c, 1:1e5)"]
)
def test_question_expression_is_bounded(code):
    with pytest.raises(OlslabError, match="steps"):
        evaluate_to_array(parse_expression(code), {})


def test_dependents_carry_the_root_cause():
    interpreter = session.RSession(DataLoader(None), {})
    script = "x <- mystery(); f <- function() x + 1; y <- f(); lm(dist ~ I(speed * y), cars)"
    causes = [
        interpreter.execute_statement(statement, line_number).root_cause
        for line_number, statement in enumerate(parse_statements(script), start=1)
    ]
    expected = FailureCause(1, "mystery() is not supported")
    assert causes == [expected, None, expected, expected]

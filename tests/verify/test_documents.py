"""Whole documents. report.Rout is R's transcript of report.Rmd; test_knitting.py makes others."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
import rdata

import olslab
from olslab.verify.compare import verify_document, verify_text
from olslab.verify.report import write_verification_page

DOCUMENTS = Path(__file__).with_name("documents")
TRANSCRIPT = (DOCUMENTS / "report.Rout").read_text(encoding="utf-8")
MEAN_TRANSCRIPT = "> mean(d$dist)\n[1] 42.98\n"


def get_verdicts(text, **data):
    return [output.verdict for output in verify_text(text, data, DOCUMENTS).outputs]


def replace_digits(text, outputs, fraction):
    """Change one digit in each output, at `fraction` of the way through it."""
    lines = text.split("\n")
    for output in outputs:
        line_indices = range(output.line - 1, output.last_line)
        # Not in a name or an HTML entity, and not in the legend or repeated code.
        positions = [
            (index, digit.start())
            for index in line_indices
            for digit in re.finditer(r"(?<![&#\w])\d(?!\d*;)", lines[index])
            if not re.search(r"Signif|0\W001 |~|data:", lines[index])
        ]
        index, offset = positions[int(fraction * (len(positions) - 1))]
        line = lines[index]
        lines[index] = f"{line[:offset]}{(int(line[offset]) + 1) % 10}{line[offset + 1 :]}"
    return "\n".join(lines)


def test_a_transcript_passes():
    verdict = verify_text(TRANSCRIPT, directory=DOCUMENTS)
    assert verdict.headline == "PASSED: 48 agree, 0 differ, 0 unchecked.", verdict


@pytest.mark.parametrize("fraction", [0.3, 1])
def test_a_changed_digit_is_caught_in_every_output(fraction):
    outputs = verify_text(TRANSCRIPT, directory=DOCUMENTS).outputs
    assert get_verdicts(replace_digits(TRANSCRIPT, outputs, fraction)) == ["differs"] * 48


@pytest.mark.parametrize(
    "code",
    [
        "d <- mystery(d)",
        "mystery(d) -> d",
        "d$dist <- mystery()",
        "d[1, 2] <- mystery()",
        "names(d) <- mystery()",
        "d %<>% mystery()",
        "d[, dist := 0]",
        "setnames(d, 'dist', 'far')",
        "for (i in 1:2) d$dist[i] <- mystery()",
        "if (mystery()) {\n+ d <- d[-1, ]\n+ }",
        "f <- function() d <<- NULL; f()",
        "sapply(1:2, function(i) d$dist[i] <<- mystery())",
        "mean <- function(x) mystery()",
        "assign('d', women)",
        "load('old.RData')",
        "source('clean.R')",
        "rm(d)",
        'd <- r"(odd)" @@ 1',
        "d <- d[-1, ]\nError in d[-1, ] : no",
        "d <- read.csv('https://example.org/cars.csv')",
        "d <- read.csv('absent.csv')",
    ],
)
def test_no_value_is_stale(code):
    assert get_verdicts(f"> d <- cars\n{MEAN_TRANSCRIPT}> {code}\n{MEAN_TRANSCRIPT}") == [
        "agrees",
        "unchecked",
    ]


def test_only_what_depends_on_unknown_code_is_unchecked():
    text = f"> d <- cars; dist <- d$dist\n> d$speed <- mystery()\n{MEAN_TRANSCRIPT}"
    text += "> mean(d$speed)\n[1] 15.4\n"
    text += "> speed <- cars$speed; coef(lm(dist ~ speed, d))[[2]]\n[1] 3.932409\n"
    first, second, third = verify_text(text).outputs
    assert (first.verdict, second.verdict, third.verdict) == ("agrees", "unchecked", "unchecked")
    assert (second.line, second.code) == (6, "mean(d$speed)")
    assert "line 2" in second.reason and "mystery()" in second.reason


@pytest.mark.parametrize(
    ("code", "expected"),
    [("plot(cars)", "agrees"), ("x <- rcauchy(1)", "unchecked"), ("plot(jitter(1))", "unchecked")],
)
def test_unknown_code_may_have_drawn_random_numbers(code, expected):
    assert get_verdicts(f"> set.seed(7); {code}\n> sample(6)\n[1] 2 3 5 4 6 1") == [expected]


def test_unknown_contrasts_leave_only_factor_models_unchecked():
    text = "> options(contrasts = mystery())\n> coef(lm(len ~ supp, ToothGrowth))[[2]]\n[1] -3.7\n"
    assert get_verdicts(f"{text}> coef(lm(dist ~ 1, cars))[[1]]\n[1] 42.98") == [
        "unchecked",
        "agrees",
    ]


@pytest.mark.parametrize(
    ("code", "printed", "expected"),
    [
        ("sum(resid(lm(dist ~ speed, cars)))", "1.110223e-14", "agrees"),
        ("sum(resid(lm(dist ~ speed, cars)))", "0", "agrees"),
        ("sum(resid(lm(dist ~ speed, cars)))", "1.110223e-08", "differs"),
        ("coef(summary(lm(dist ~ speed, cars)))[2, 4]", "1.489836e-12", "agrees"),
        ("coef(summary(lm(dist ~ speed, cars)))[2, 4]", "1.489837e-12", "differs"),
        ("coef(summary(lm(dist ~ speed, cars)))[2, 4]", "0", "differs"),
        ("mean(cars$dist)", "42,98", "agrees"),
        ("mean(cars$dist)", "43", "agrees"),
        ("mean(cars$dist)", "42.98 42.98", "differs"),
        ("range(cars$dist)", "2", "differs"),
        ("0.1 + 0.2 == 0.3", "FALSE", "unchecked"),
        ("sum(1:1e12)", "5e+23", "unchecked"),
    ],
)
def test_single_values(code, printed, expected):
    assert get_verdicts(f"{code}\n## [1] {printed}") == [expected]


def test_a_bound_table_replaces_a_download():
    text = f"> d <- read.csv('https://example.org/cars.csv')\n{MEAN_TRANSCRIPT}"
    assert "--data" in verify_text(text).outputs[0].reason
    assert get_verdicts(text, d=olslab.dataset("cars")) == ["agrees"]


def test_no_file_outside_the_directory_is_read(tmp_path):
    (tmp_path / "d.csv").write_text("dist\n42.98\n")
    (tmp_path / "inner").mkdir()
    text = f"> d <- read.csv('../d.csv')\n{MEAN_TRANSCRIPT}"
    assert verify_text(text, directory=tmp_path / "inner").counts["unchecked"] == 1
    assert verify_text(text, directory=tmp_path).passed


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_line_ends(encoding, tmp_path):
    text = "Die Größe’s Mittel:\r\n\r\ngröße <- cars$dist\r\nmean(größe)\r\n## [1] 42.98\r\n"
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert [
        (output.line, output.verdict) for output in verify_document(tmp_path / "a.txt").outputs
    ] == [(5, "agrees")]


def test_the_page_holds_the_document_as_text(tmp_path):
    script_tag = "<script>alert(1)</script>"
    verdict = verify_text(f"A {script_tag} b.\n\nmystery('{script_tag}')\n## [1] 25 {script_tag}\n")
    write_verification_page(verdict, script_tag, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<script" not in page and "? Unchecked" in page and "&lt;script&gt;" in page


def test_command_writes_json_and_html(workspace):
    workspace.write_file("a.txt", f"{MEAN_TRANSCRIPT}> mystery(1)\n[1] 1\n")
    assert "NOT CHECKED" in workspace.run_olslab("verify", "a.txt", "--html", "a.html", fails=True)
    report = workspace.run_olslab(
        "verify", "a.txt", "--data", "d=cars", "--json", "--html", "a.html"
    )
    outputs = json.loads(report)["outputs"]
    assert [(output["line"], output["verdict"]) for output in outputs] == [
        (2, "agrees"),
        (4, "unchecked"),
    ]
    assert "PARTLY CHECKED: 1 agrees, 0 differ, 1 unchecked" in (
        workspace.path / "a.html"
    ).read_text("utf-8")


def test_a_user_file_is_never_overwritten(tmp_path):
    (tmp_path / "mine.html").write_text("<p>mine</p>")
    with pytest.raises(olslab.OlslabError, match="did not write"):
        write_verification_page(verify_text(MEAN_TRANSCRIPT), "title", tmp_path / "mine.html")
    assert (tmp_path / "mine.html").read_text() == "<p>mine</p>"


def test_a_bound_file_is_read_as_the_document_reads_it():
    text = "> d <- read.csv('https://example.org/a.csv', stringsAsFactors = TRUE)\n"
    text += "> c(ncol(d), nlevels(d$note))\n[1] 6 3\n"  # the row names are a column, and "" a level
    file = DOCUMENTS / "plots.csv"
    assert verify_text(text, {"d": olslab.read_table(file)}, csv_paths={"d": file}).passed


@pytest.mark.parametrize(
    ("file", "call"),
    [("d.csv", "readr::read_csv"), ("d.xlsx", "readxl::read_excel"), ("d.rds", "readRDS")],
)
def test_other_readers(tmp_path, file, call):
    table = pd.DataFrame({"body mass": [1.5, 2.5, None, 8.0]})
    table.assign(id=range(4)).to_csv(tmp_path / "d.csv", index=False)
    table.assign(id=range(4)).to_excel(tmp_path / "d.xlsx", index=False)
    rdata.write_rds(tmp_path / "d.rds", table)
    code = (
        f'> d <- {call}("{file}")\n> mean(d$`body mass`, na.rm = TRUE)\n[1] 4\n> nrow(d)\n[1] 5\n'
    )
    assert [output.verdict for output in verify_text(code, directory=tmp_path).outputs] == [
        "agrees",
        "differs",
    ]

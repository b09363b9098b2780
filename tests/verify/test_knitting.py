"""documents/report.Rmd, knitted by R in each output_format."""

import os
import shutil
import subprocess

import pytest

from olslab.verify.compare import verify_document, verify_text
from tests.r_parity.records import run_r
from tests.verify.test_documents import DOCUMENTS, replace_digits

pytestmark = pytest.mark.tools

RENDER_SETTINGS = {
    "html": ("html_document", "html", ""),
    "held, with no prefix": ("html_document", "html", "set(comment = NA, results = 'hold')"),
    "markdown": ("md_document", "md", ""),
    "decimal comma": ("md_document", "md", "set(comment = NA); options(OutDec = ',')"),
    "narrow": (
        "github_document",
        "md",
        "set(comment = '#>', collapse = TRUE); options(width = 45)",
    ),
}


@pytest.fixture
def document_directory(tmp_path):
    for name in ("report.Rmd", "plots.csv"):
        shutil.copy(DOCUMENTS / name, tmp_path)
    return tmp_path


def assert_detects_changed_digits(path):
    verdict = verify_document(path)
    assert verdict.headline == "PASSED: 48 agree, 0 differ, 0 unchecked.", verdict
    forged = replace_digits(path.read_text(encoding="utf-8"), verdict.outputs, 0.6)
    assert verify_text(forged, None, path.parent, path.suffix).counts["differs"] == 48


def run_command(*command, cwd):
    environment = os.environ | {"LC_ALL": "en_US.UTF-8"}
    process = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


@pytest.mark.parametrize("style", RENDER_SETTINGS)
def test_r_markdown(style, document_directory):
    output_format, extension, settings = RENDER_SETTINGS[style]
    source = document_directory / "report.Rmd"
    setup = f"knitr::opts_chunk${settings}" if settings else ""
    source.write_text(source.read_text().replace("options(useFancyQuotes = TRUE)", setup))
    run_r(
        "-e",
        f"rmarkdown::render('report.Rmd', '{output_format}', quiet = TRUE)",
        cwd=document_directory,
    )
    assert_detects_changed_digits(document_directory / f"report.{extension}")


@pytest.mark.parametrize(
    "output_format", ["html_document(df_print = 'paged')", "md_document('markdown')"]
)
def test_paged_and_simple_tables(output_format, tmp_path):
    tables = ["head(mtcars)", "cars[3:5, ]", "head(iris)", "anova(lm(dist ~ speed, cars))"]
    if output_format.startswith("md"):
        tables = [f"knitr::kable({table}, 'simple')" for table in tables]
    (tmp_path / "a.Rmd").write_text("".join(f"```{{r}}\n{table}\n```\n\n" for table in tables))
    run_r(
        "-e", f"rmarkdown::render('a.Rmd', rmarkdown::{output_format}, quiet = TRUE)", cwd=tmp_path
    )
    verdict = verify_document(tmp_path / ("a.md" if output_format.startswith("md") else "a.html"))
    assert verdict.headline == "PASSED: 4 agree, 0 differ, 0 unchecked.", verdict


def test_quarto(document_directory):
    (document_directory / "report.Rmd").rename(document_directory / "report.qmd")
    run_command("quarto", "render", "report.qmd", "--to", "html", cwd=document_directory)
    assert_detects_changed_digits(document_directory / "report.html")


def test_a_transcript(document_directory):
    run_r("-e", "knitr::purl('report.Rmd', documentation = 0)", cwd=document_directory)
    run_command("R", "CMD", "BATCH", "--no-save", "report.R", cwd=document_directory)
    assert_detects_changed_digits(document_directory / "report.Rout")


@pytest.mark.parametrize("comment_prefix", ["'##'", "NA", "NA, results = 'hold'"])
def test_plain_text(comment_prefix, document_directory):
    """The text of a copied page, which has no code delimiters."""
    knit = f"knitr::opts_chunk$set(comment = {comment_prefix}); "
    knit += "knitr::knit('report.Rmd', quiet = TRUE)"
    run_r("-e", knit, cwd=document_directory)
    lines = (document_directory / "report.md").read_text(encoding="utf-8").splitlines(keepends=True)
    text = "".join(line for line in lines if not line.startswith("```"))
    (document_directory / "report.txt").write_text(text, encoding="utf-8")
    assert_detects_changed_digits(document_directory / "report.txt")


@pytest.mark.parametrize(("script", "min_output_count"), [("calls", 130), ("tables", 65)])
def test_a_script_of_many_calls(tmp_path, script, min_output_count):
    shutil.copy(DOCUMENTS / f"{script}.R", tmp_path)
    run_command("R", "CMD", "BATCH", "--no-save", f"{script}.R", cwd=tmp_path)
    verdict = verify_document(tmp_path / f"{script}.Rout")
    assert verdict.headline.startswith("PASSED") and len(verdict.outputs) > min_output_count, (
        verdict
    )

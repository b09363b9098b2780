"""Convert the lesson to PDF or Word with pandoc."""

import os
import shutil
import subprocess
from pathlib import Path

from olslab.errors import OlslabError
from olslab.lessons import files
from olslab.paths import WORKFLOW_DIRECTORY
lazy from olslab.storage.step_context import StepContext

# Users' text stays text: no raw HTML or TeX, no metadata, and no typographic substitutes.
PANDOC_INPUT_FORMAT = "commonmark+pipe_tables+tex_math_dollars-raw_html"
PDF_ENGINES = ("typst", "xelatex", "lualatex", "tectonic")
WORD_OPTIONS = [f"--lua-filter={WORKFLOW_DIRECTORY / 'word.lua'}"]


def export_report(context: StepContext) -> None:
    file_format = context.settings["format"]
    if not shutil.which("pandoc"):
        raise OlslabError(
            f"report.{file_format} needs pandoc, which is not on the PATH. "
            "Install it (see pandoc.org), "
            f"or take {file_format} out of `formats`. The Markdown and HTML lessons are ready."
        )
    options = _build_pdf_options() if file_format == "pdf" else WORD_OPTIONS
    output = context.prepare_output_path(f"report.{file_format}").absolute()
    command = ["pandoc", files.REPORT_MD, "--from", PANDOC_INPUT_FORMAT, "-o", str(output)]
    run_converter([*command, *options], context.directory, output.name)


def run_converter(
    command: list[str], working_directory: Path, output_name: str, input_text: str = ""
) -> str:
    """Run pandoc or typst, and return its standard output. `output_name` is for the error."""
    process = subprocess.run(
        command,
        cwd=working_directory,
        env=os.environ | {"SOURCE_DATE_EPOCH": "315532800"},  # no clock time in the file
        input=input_text,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if process.returncode:
        raise OlslabError(f"{command[0]} could not write {output_name}:\n{process.stderr[-2000:]}")
    return process.stdout


def _build_pdf_options() -> list[str]:
    engine = next(filter(shutil.which, PDF_ENGINES), None)
    if engine is None:
        raise OlslabError(
            f"report.pdf needs one of {', '.join(PDF_ENGINES)} on the PATH, beside pandoc. "
            "typst is the smallest. You can also print report.html from a browser."
        )
    if engine == "typst":
        return ["--pdf-engine=typst", f"--template={WORKFLOW_DIRECTORY / 'pdf.typ'}"]
    return [f"--pdf-engine={engine}", "--variable=geometry:margin=2cm"]

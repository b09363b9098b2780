"""The `olslab verify` command."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
lazy import traceback
lazy from tempfile import TemporaryDirectory

import click

from olslab.cli.options import load_table_argument, read_option
from olslab.errors import OlslabError
lazy from olslab.filesystem import serialize_json
lazy from olslab.formula.required_columns import extract_identifiers
lazy from olslab.verify import compare
lazy from olslab.verify.documents import read_document_text
lazy from olslab.verify.refit.capture import capture_fits
lazy from olslab.verify.refit.export import check_output_directory, write_output_directory
lazy from olslab.verify.refit.verdicts import RunVerdict, verify_capture
lazy from olslab.verify.report import write_verification_page

INTERNAL_ERROR_STATUS = 3  # 1 is a failing verdict, and 2 a usage error
DEFAULT_TIMEOUT_SECONDS = 600


@click.command()
@click.argument("document")
@click.argument("r_output", required=False)
@click.option(
    "--data",
    "data_options",
    multiple=True,
    metavar="NAME=FILE",
    help="Bind a name to a file or built-in table. Repeatable.",
)
@click.option(
    "--html",
    "html_path",
    type=Path,
    metavar="FILE",
    help="Write the document with each output marked.",
)
@click.option("--json", "as_json", is_flag=True, help="Print each verdict as JSON.")
@click.option("--run-r", is_flag=True, help="Run the document in R, and refit each of its models.")
@click.option(
    "--out",
    "output_directory",
    type=Path,
    metavar="DIR",
    help="With --run-r: write the data, a report and models.py.",
)
@click.option(
    "--timeout",
    "timeout_seconds",
    type=click.FloatRange(0, 10**6, min_open=True),
    metavar="SECONDS",
    help=f"With --run-r: stop R after this time (default {DEFAULT_TIMEOUT_SECONDS}).",
)
@read_option
def verify(
    document: str,
    r_output: str | None,
    data_options: tuple[str, ...],
    html_path: Path | None,
    as_json: bool,
    run_r: bool,
    output_directory: Path | None,
    timeout_seconds: float | None,
    read_options: tuple[str, ...],
) -> None:
    """Check every number that an R document prints.

    DOCUMENT is knitted HTML, Markdown, a notebook, plain text or a transcript, or - to paste it.
    If R_OUTPUT is given, that is output pasted without its code, and the first argument is its
    data. This needs no R, and runs nothing.

    With --run-r, DOCUMENT is an .R, .Rmd or .qmd file or a notebook. Your R runs its code, and
    olslab refits each lm(), aov() and glm().
    """
    verdict: compare.Verdict | RunVerdict
    if run_r:
        if r_output or data_options or html_path or read_options:
            raise OlslabError("--run-r takes one document, and no --data, --read or --html.")
        timeout_seconds = timeout_seconds or DEFAULT_TIMEOUT_SECONDS
        verdict = _verify_models(Path(document), output_directory, timeout_seconds)
    elif output_directory or timeout_seconds:
        raise OlslabError("--out and --timeout need --run-r, which runs the document's code.")
    else:
        verdict = _verify_outputs(document, r_output, data_options, html_path, read_options)
    print(serialize_json(verdict.to_record()) if as_json else f"{verdict}\n", end="")
    sys.exit(0 if verdict.passed else 1)


def _verify_models(path: Path, output_directory: Path | None, timeout_seconds: float) -> RunVerdict:
    if output_directory:
        check_output_directory(output_directory)
    # R has its own process group, which only the cleanup after an exception would stop.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with TemporaryDirectory() as capture_directory, _report_internal_errors():
        capture = capture_fits(path, Path(capture_directory), timeout_seconds)
        verdict = verify_capture(capture)
        if output_directory and verdict.models:
            write_output_directory(verdict, path.name, capture.directory, output_directory)
    return verdict


def _verify_outputs(
    document: str,
    r_output: str | None,
    data_options: tuple[str, ...],
    html_path: Path | None,
    read_options: tuple[str, ...],
) -> compare.Verdict:
    path = Path(r_output or document)
    is_stdin = path.name == "-"
    if r_output and data_options:
        raise OlslabError("Give either DATA before the output, or --data NAME=FILE.")
    if html_path and html_path.exists() and path.exists() and html_path.samefile(path):
        raise OlslabError(f"{html_path} is the document itself. Choose another name for --html.")
    text = sys.stdin.read() if is_stdin else read_document_text(path)

    sources = dict(map(_parse_data_option, data_options))
    columns = extract_identifiers(text) if sources or r_output else None
    tables = {
        name: load_table_argument(source, read_options, columns) for name, source in sources.items()
    }
    csv_paths = {
        name: Path(source)
        for name, source in sources.items()
        if source.endswith(".csv") and not read_options
    }
    with _report_internal_errors():
        if r_output:
            verdict = compare.verify(load_table_argument(document, read_options, columns), text)
        else:
            verdict = compare.verify_text(text, tables, path.parent, path.suffix.lower(), csv_paths)
    if html_path:
        write_verification_page(verdict, "Pasted text" if is_stdin else path.name, html_path)
    return verdict


@contextmanager
def _report_internal_errors() -> Iterator[None]:
    try:
        yield
    except OlslabError, OSError:
        raise
    except Exception:
        traceback.print_exc()
        print("Internal error: this is a bug in olslab, and there is no verdict.", file=sys.stderr)
        sys.exit(INTERNAL_ERROR_STATUS)


def _parse_data_option(option: str) -> tuple[str, str]:
    name, _, source = option.partition("=")
    if not (name.strip() and source):
        raise OlslabError(f"--data takes NAME=FILE, such as d=survey.csv; got {option!r}.")
    return name.strip(), source

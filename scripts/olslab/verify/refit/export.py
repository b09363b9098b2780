"""Write `--out DIR`: each model's data, a report, and a models.py that needs no R."""

from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory

from olslab.data.saved_datasets import write_dataset
from olslab.errors import OlslabError
from olslab.filesystem import compute_checksum, read_record, serialize_json, write_text_atomically
from olslab.models.spec import format_python_literal
from olslab.rendering.templates import render_template
from olslab.verify.refit.comparison import TableRows
from olslab.verify.refit.verdicts import Refit, RunVerdict

CHECKSUMS_FILE = ".checksums.json"
_OUTPUT_PATTERNS = ("models.py", "report.md", "data/table_*")


def check_output_directory(directory: Path) -> None:
    """Reject a `directory` in which writing would replace a file that the user made or edited."""
    if directory.exists() and not directory.is_dir():
        raise OlslabError(f"--out takes a directory, and {directory} is a file.")
    checksums_path = directory / CHECKSUMS_FILE
    checksums = read_record(checksums_path, dict[str, str]) if checksums_path.exists() else {}
    conflicts = [
        path
        for path in _list_output_files(directory)
        if checksums.get(path.relative_to(directory).as_posix()) != compute_checksum(path)
    ]
    if conflicts:
        raise OlslabError(
            f"{conflicts[0]} was edited, or olslab did not write it. "
            "Move it, or choose another directory for --out."
        )


def write_output_directory(
    verdict: RunVerdict, title: str, capture_directory: Path, directory: Path
) -> None:
    """Replace the files of an earlier run. `capture_directory` holds the columns that R saved."""
    check_output_directory(directory)
    (directory / "data").mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=directory) as staging_name:
        staging_directory = Path(staging_name)
        _write_files(verdict, title, capture_directory, staging_directory)
        paths = {
            path.relative_to(staging_directory).as_posix(): path
            for path in _list_output_files(staging_directory)
        }
        checksums = {name: compute_checksum(path) for name, path in paths.items()}
        for path in _list_output_files(directory):
            path.unlink()
        for name, path in paths.items():
            path.replace(directory / name)
    write_text_atomically(directory / CHECKSUMS_FILE, serialize_json(checksums))


def _list_output_files(directory: Path) -> list[Path]:
    return sorted(path for pattern in _OUTPUT_PATTERNS for path in directory.glob(pattern))


def _write_files(verdict: RunVerdict, title: str, capture_directory: Path, directory: Path) -> None:
    (directory / "data").mkdir()
    table_names: dict[object, str] = {}
    models = []
    for number, model in enumerate(verdict.models, start=1):
        context = {
            **model.to_record(),
            "number": number,
            "comments": _split_comment(f"{model.location}: {model.call}\n{model.reason}"),
            "comparisons": model.comparisons,
            "code": None,
        }
        if refit := model.refit:
            key = refit.call.columns, refit.call.subset_column
            if key not in table_names:
                table_names[key] = f"table_{len(table_names) + 1}.csv"
                table = refit.call.load_table(capture_directory)
                write_dataset(directory / "data" / table_names[key], table, {})
            context["code"] = list(_generate_test_lines(refit, table_names[key]))
        models.append(context)
    for name in ("models.py", "report.md"):
        text = render_template(
            f"verify/{name}".replace(".py", ".py.jinja"),
            None,
            title=" ".join(_split_comment(title)),
            r_version=verdict.r_version,
            headline=verdict.headline,
            remarks=verdict.remarks,
            comments=_split_comment("\n".join(verdict.remarks)),
            models=models,
        )
        (directory / name).write_text(text, encoding="utf-8")


def _split_comment(text: str) -> list[str]:
    """Split at every line break that Python knows, so that no text of the user's becomes code."""
    return [line for line in text.replace("\0", "").splitlines() if line.strip()]


def _generate_test_lines(refit: Refit, table_name: str) -> Iterator[str]:
    spec, results = refit.spec, refit.call.r_results
    keywords = [
        f"{field.name}={format_python_literal(value)}"
        for field in fields(spec)[1:]
        if (value := getattr(spec, field.name)) != field.default
    ]
    arguments = ", ".join([format_python_literal(spec.formula), "data", *keywords])
    yield f'data = olslab.read_saved(DATA_DIRECTORY / "{table_name}")'
    yield f"fit = olslab.{spec.function_name}({arguments})"
    yield "assert_matches_r("
    yield "    fit,"
    yield "    coefficients=[  # estimate, standard error, statistic, p-value"
    yield from _generate_row_lines(results.coefficients)
    yield "    statistics={"
    for name, value in results.statistics.items():
        yield f'        "{name}": {value!r},'
    yield "    },"
    if results.anova is not None:
        yield "    anova=[  # df, sum of squares, F, p-value"
        yield from _generate_row_lines(results.anova)
    if refit.min_tolerance:
        yield f"    min_tolerance={refit.min_tolerance},"
    yield ")"


def _generate_row_lines(rows: TableRows) -> Iterator[str]:
    for name, values in rows:
        yield f"        ({format_python_literal(name)}, {list(values)!r}),"
    yield "    ],"

"""Running pandoc and typst on a class's pages.

typst needs about 2.6 MB of memory for each page that it lays out. A large class is therefore
typeset in batches, whose finished pages one more run of typst concatenates.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from olslab.assignments.records import Student
from olslab.errors import OlslabError
from olslab.lessons.export import run_converter
from olslab.paper.fonts import copy_bundled_fonts, format_font_option, warn_of_missing_glyphs
from olslab.paper.html_tree import parse_page
from olslab.paper.programs import find_missing_programs
from olslab.paper.typst_markup import TypstConverter
from olslab.rendering.templates import render_template

MIN_TYPST_VERSION = (0, 14)  # the first that embeds the pages of a PDF
MAX_BATCH_LENGTH = 400_000  # characters of markup, which make about 150 pages
TYPST_PAPER_NAMES = {"a4": "a4", "letter": "us-letter"}
FORMULA_SEPARATOR = "OLSLABFORMULA"
_PAGE_COUNT = re.compile(rb"/Type\s*/Pages\s*/Count (\d+)")


def typeset_pages(
    page_paths: Sequence[tuple[Student, Path]],
    edition_code: str,
    paper_size: str,
    output_path: Path,
    template_directory: Path | None,
) -> None:
    """Write one PDF of each student's HTML page, in the order of `page_paths`."""
    _require_programs(output_path.name)
    paper_name = TYPST_PAPER_NAMES[paper_size]
    layout = render_template("paper/layout.typ", template_directory)
    with TemporaryDirectory(dir=output_path.parent) as directory_name:
        directory = Path(directory_name)
        copy_bundled_fonts(directory)
        converter = TypstConverter(directory)
        calls = [
            _convert_page(converter, index, student, edition_code, path)
            for index, (student, path) in enumerate(page_paths)
        ]
        formulas = _convert_formulas(converter.formula_indices, directory, output_path.name)
        preamble = f'{layout}\n{formulas}\n#show: style.with("{paper_name}")\n'
        batch_paths = [
            _compile_markup(preamble + batch, directory / f"{number}.pdf", output_path.name)
            for number, batch in enumerate(_join_into_batches(calls))
        ]
        if len(batch_paths) == 1:
            batch_paths[0].replace(output_path)
        else:
            markup = _format_concatenation(batch_paths, paper_name)
            _compile_markup(markup, directory / "all.pdf", output_path.name).replace(output_path)
        warn_of_missing_glyphs(converter.characters, directory, output_path.name)


def _require_programs(output_name: str) -> None:
    if missing_names := find_missing_programs():
        raise OlslabError(
            f"{output_name} needs {' and '.join(missing_names)} on the PATH. Install pandoc and "
            "typst (see pandoc.org and typst.app), or remove `paper`. The handouts, solutions "
            "and keys are ready."
        )
    version = run_converter(["typst", "--version"], Path(), output_name).strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < MIN_TYPST_VERSION:
        required = ".".join(map(str, MIN_TYPST_VERSION))
        raise OlslabError(f"{output_name} needs typst {required} or later; the PATH has {version}.")


def _convert_page(
    converter: TypstConverter, index: int, student: Student, edition_code: str, path: Path
) -> str:
    name = "" if student.name == student.id else student.name
    arguments = ", ".join(map(converter.format_text, [name, student.id, edition_code]))
    body = converter.convert_children(parse_page(path.read_text(encoding="utf-8")))
    return f"#student({index}, {arguments})[{body}]\n"


def _convert_formulas(formulas: Iterable[str], directory: Path, output_name: str) -> str:
    """Return the definition of `formulas`, an array with the equation of each MathML source."""
    html = "".join(f"<p>{formula}</p><p>{FORMULA_SEPARATOR}</p>" for formula in formulas)
    command = ["pandoc", "--from=html", "--to=typst", "--wrap=none"]
    markup = run_converter(command, directory, output_name, html)
    *equations, _ = re.split(f"(?m)^{FORMULA_SEPARATOR}$", markup)
    items = "".join(f"[{equation.strip()}],\n" for equation in equations)
    return f"#let formulas = ({items})"


def _join_into_batches(calls: Iterable[str]) -> Iterator[str]:
    batch = ""
    for call in calls:
        if batch and len(batch) + len(call) > MAX_BATCH_LENGTH:
            yield batch
            batch = ""
        batch += call
    yield batch


def _compile_markup(markup: str, pdf_path: Path, output_name: str) -> Path:
    """Write `pdf_path` and return it. The markup can read only the files beside it."""
    source_path = pdf_path.with_suffix(".typ")
    source_path.write_text(markup, encoding="utf-8")
    options = ["--root=.", "--jobs=1", "--no-pdf-tags", format_font_option()]
    run_converter(["typst", "compile", *options, source_path.name], pdf_path.parent, output_name)
    return pdf_path


def _format_concatenation(pdf_paths: list[Path], paper_name: str) -> str:
    lines = ["#set document(date: none)", f'#set page(paper: "{paper_name}", margin: 0pt)']
    for path in pdf_paths:
        match = _PAGE_COUNT.search(path.read_bytes())
        if match is None:
            raise OlslabError("This version of typst writes a PDF with no readable page count.")
        lines += [
            f'#page(image("{path.name}", page: {number}))' for number in range(1, int(match[1]) + 1)
        ]
    return "\n".join(lines)

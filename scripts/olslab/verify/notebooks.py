"""Read a Jupyter notebook with an R kernel."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from olslab.errors import OlslabError
from olslab.verify.blocks import DocumentLine
from olslab.verify.markup import Element


class _MimeBundle(msgspec.Struct):
    plain_text: str | list[str] = msgspec.field(name="text/plain", default="")
    image: object = msgspec.field(name="image/png", default=None)


@dataclass(frozen=True)
class _CellOutput:
    output_type: str
    name: str = ""
    text: str | list[str] = ""
    evalue: str = ""
    data: _MimeBundle = field(default_factory=_MimeBundle)

    @property
    def printed_text(self) -> str:
        """The text that a console would show, without messages and the captions of plots."""
        if self.output_type == "error":
            return f"Error: {' '.join(self.evalue.split())}"
        if self.name == "stderr" or self.data.image:
            return ""
        return "".join(self.text or self.data.plain_text)


@dataclass(frozen=True)
class NotebookCell:
    cell_type: str
    source: str | list[str]
    outputs: list[_CellOutput] = field(default_factory=list)
    execution_count: int | None = None

    @property
    def text(self) -> str:
        return "".join(self.source)


@dataclass(frozen=True)
class _Kernel:
    language: str = "R"


@dataclass(frozen=True)
class _Metadata:
    kernelspec: _Kernel = _Kernel()


@dataclass(frozen=True)
class _Notebook:
    cells: list[NotebookCell]
    metadata: _Metadata = _Metadata()


def parse_notebook_cells(text: str) -> list[NotebookCell]:
    try:
        notebook = msgspec.json.decode(text.removeprefix("\ufeff"), type=_Notebook)
    except (msgspec.DecodeError, RecursionError) as error:
        raise OlslabError(f"The file is not a Jupyter notebook of format 4: {error}.") from None
    if (language := notebook.metadata.kernelspec.language).lower() != "r":
        raise OlslabError(f"The notebook's kernel is for {language}; only R is supported.")
    return notebook.cells


def has_sequential_cells(text: str) -> bool:
    """Return whether the code cells were run once each, from top to bottom."""
    counts = [cell.execution_count for cell in parse_notebook_cells(text) if cell.execution_count]
    return counts == list(range(1, len(counts) + 1))


def parse_notebook_elements(text: str) -> Iterator[Element]:
    """Yield each cell and its output. Lines are numbered through all cells, from 1."""
    line_count = 0

    def build_lines(block_text: str) -> list[DocumentLine]:
        nonlocal line_count
        lines = [DocumentLine(*item) for item in enumerate(block_text.splitlines(), line_count + 1)]
        line_count += len(lines)
        return lines

    for cell in parse_notebook_cells(text):
        yield Element("r" if cell.cell_type == "code" else "prose", build_lines(cell.text))
        for output in cell.outputs:
            yield Element("pre", build_lines(output.printed_text))

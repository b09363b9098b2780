"""Write the document as an HTML page, with the verdict on each output."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

from olslab.errors import OlslabError
from olslab.filesystem import write_text_atomically
from olslab.rendering.templates import render_template
from olslab.verify.blocks import DocumentLine
from olslab.verify.compare import Verdict

GENERATOR_META_TAG = '<meta name="generator" content="olslab verify">'  # as in the template


def write_verification_page(verdict: Verdict, title: str, path: Path) -> None:
    _check_overwrite_allowed(path)
    page = render_template(
        "verify/page.html",
        None,
        title=title,
        headline=verdict.headline,
        remarks=verdict.remarks,
        root_causes=[asdict(cause) for cause in verdict.root_causes],
        outputs=[output.to_record() for output in verdict.outputs],
        blocks=list(_iter_block_contexts(verdict)),
    )
    write_text_atomically(path, page)


def _check_overwrite_allowed(path: Path) -> None:
    """Reject an existing file, unless it is a page that this command generated."""
    if path.is_symlink() or path.exists():
        with path.open("rb") as file:
            if GENERATOR_META_TAG.encode() not in file.read(300):
                raise OlslabError(
                    f"{path} exists, and olslab did not write it. Choose another name."
                )


def _iter_block_contexts(verdict: Verdict) -> Iterator[dict[str, object]]:
    """Yield the blocks for the template, with output lines regrouped by their verdict."""
    outputs = verdict.outputs
    first_line_numbers = [output.line for output in outputs]

    def find_output_index(line: DocumentLine) -> int | None:
        index = bisect_right(first_line_numbers, line.number) - 1
        return index if index >= 0 and line.number <= outputs[index].last_line else None

    for is_output, blocks in groupby(verdict.blocks, lambda block: block.kind == "output"):
        if not is_output:
            for block in blocks:
                yield {"kind": block.kind, "text": block.text.strip("\n")}
            continue
        output_lines = (line for block in blocks for line in block.lines)
        for index, group in groupby(output_lines, find_output_index):
            lines = list(group)
            if not any(line.text.strip() for line in lines):
                continue
            output = None if index is None else outputs[index]
            differences = output.differences if output else []
            differing_lines = {difference.line_number for difference in differences}
            yield {
                "kind": "output",
                "output": output.to_record() if output else None,
                "lines": [
                    {"text": line.text, "differs": line.number in differing_lines} for line in lines
                ],
            }

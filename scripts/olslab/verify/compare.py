"""Check whether the data reproduces the numbers that R printed."""

import warnings
from collections.abc import Callable, Container, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

import olslab.interpreter.builtins.document_packages  # noqa: F401
from olslab.errors import OlslabError
from olslab.interpreter.attributes import ensure_one_based_index
from olslab.interpreter.builtins.base.data_frames import make_syntactic_names
from olslab.interpreter.execution.perturbation import RoundoffPerturber
from olslab.interpreter.execution.state import StatementResult
from olslab.interpreter.file_access import DataLoader
from olslab.interpreter.session import SKIP_REASON, RSession
from olslab.progress import iter_with_progress
from olslab.r.output.renderer import TextReprMixin
from olslab.r.syntax.deparse import deparse_name
from olslab.verify.alignment import check_chunk_outputs
from olslab.verify.blocks import DocumentBlock, DocumentLine, has_console_prompts
from olslab.verify.documents import parse_document, read_document_text
from olslab.verify.execution import ExecutedChunk, execute_chunks
from olslab.verify.headline import count_verdicts, format_headline
from olslab.verify.liveness import StatementKey, find_unused_loops
from olslab.verify.matching.tokens import tokenize_output
from olslab.verify.notebooks import has_sequential_cells
from olslab.verify.root_causes import RootCause, collect_root_causes, format_root_causes
from olslab.verify.standalone_output import StandaloneOutputChecker
from olslab.verify.verdicts import MAX_LISTED_DIFFERENCES, OutputVerdict
from olslab.verify.versions import LEGACY_NOTES, detect_legacy_features

PERTURBED_RUN_COUNT = 4
HIDDEN_CODE_NOTE = (
    "Hidden code (echo = FALSE or include = FALSE) may have changed a variable that the code uses."
)
CELL_ORDER_NOTE = (
    "The notebook's cells were not run once each in order, so a variable may have had another "
    "value. Restart the kernel and run all cells."
)


@dataclass(frozen=True, repr=False)
class Verdict(TextReprMixin):
    """The verdict on a document. Its string form is the report."""

    outputs: list[OutputVerdict]
    blocks: list[DocumentBlock]
    skipped_lines: tuple[int, ...] = ()  # the line numbers of messages and other text
    notes: tuple[str, ...] = ()

    @property
    def remarks(self) -> list[str]:
        """The sentences that precede the headline."""
        count = len(self.skipped_lines)
        if not count:
            return [*self.notes]
        line_numbers = ", ".join(map(str, self.skipped_lines[:MAX_LISTED_DIFFERENCES]))
        if count > MAX_LISTED_DIFFERENCES:
            line_numbers += ", ..."
        noun = "line" if count == 1 else "lines"
        return [*self.notes, f"Not compared, as messages or text: {count} {noun} ({line_numbers})."]

    @property
    def counts(self) -> dict[str, int]:
        """The number of outputs with each verdict: "agrees", "differs" and "unchecked"."""
        return count_verdicts(output.verdict for output in self.outputs)

    @property
    def passed(self) -> bool:
        """Whether at least one output agrees and none differs. Others may be unchecked."""
        return bool(self.counts["agrees"]) and not self.counts["differs"]

    @property
    def unchecked(self) -> list[OutputVerdict]:
        return [output for output in self.outputs if output.verdict == "unchecked"]

    @property
    def headline(self) -> str:
        """The last line of the report, with the status and the counts."""
        return format_headline(self.counts)

    @property
    def root_causes(self) -> list[RootCause]:
        """The failures that block the unchecked outputs, by decreasing number of outputs."""
        return collect_root_causes(self.unchecked, self.blocks)

    def to_record(self) -> dict[str, object]:
        """Return the record that --json prints."""
        return {
            "headline": self.headline,
            **self.counts,
            "skipped_lines": [*self.skipped_lines],
            "notes": [*self.notes],
            "root_causes": [asdict(cause) for cause in self.root_causes],
            "outputs": [output.to_record() for output in self.outputs],
        }

    def __str__(self) -> str:
        details = [str(x) for x in self.outputs if x.reason and x.verdict != "unchecked"]
        causes = [format_root_causes(self.root_causes)] if self.unchecked else []
        return "\n\n".join([*details, *self.remarks, *causes, self.headline])


def verify_document(path: str | Path, data: Mapping[str, pd.DataFrame] | None = None) -> Verdict:
    r"""Interpret the code of an R document, and compare each number that it prints.

    Parameters
    ----------
    path : str or Path
        Knitted HTML or Markdown, a notebook, plain text, or a console transcript. Its code may read
        the files of its project.
    data : mapping of str to DataFrame, optional
        Tables by variable name. Each replaces the code that loads that variable.

    Returns
    -------
    Verdict
        With `outputs`, `counts`, `headline` and `passed`.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     path = Path(directory, "session.Rout")
    ...     _ = path.write_text("> mean(cars$dist)\n[1] 42.98\n")
    ...     verify_document(path)
    PASSED: 1 agrees, 0 differ, 0 unchecked.
    """
    path = Path(path)
    return verify_text(read_document_text(path), data, path.parent, path.suffix.lower())


def verify_text(
    text: str,
    data: Mapping[str, pd.DataFrame] | None = None,
    directory: Path | None = None,
    suffix: str = "",
    csv_paths: Mapping[str, Path] | None = None,
) -> Verdict:
    """Verify a document's text. Its code may read the files in `directory`.

    `csv_paths` has the source files of `data`, to reread with the document's read.csv() arguments.
    """
    bindings = {name: _normalize_table(table, text) for name, table in (data or {}).items()}
    verdict = _verify_blocks(
        parse_document(text, suffix), DataLoader(directory, csv_paths), bindings, None
    )
    if suffix == ".ipynb":
        return verdict if has_sequential_cells(text) else _add_cell_order_note(verdict)
    if verdict.counts["differs"] and not has_console_prompts(
        [DocumentLine(0, line) for line in text.splitlines()]
    ):
        return replace(verdict, notes=(*verdict.notes, HIDDEN_CODE_NOTE))
    return verdict


def _add_cell_order_note(verdict: Verdict) -> Verdict:
    """Add `CELL_ORDER_NOTE` to the verdict on a notebook, if an output differs."""
    if not verdict.counts["differs"]:
        return verdict
    return replace(verdict, notes=(*verdict.notes, CELL_ORDER_NOTE))


def verify(data: pd.DataFrame, r_output: str) -> Verdict:
    """Refit each model in R's output from its Call, and compare every number.

    Parameters
    ----------
    data : DataFrame
        The table that stands for whichever one a Call names.
    r_output : str
        Printed lm() or aov() fits, their summaries and anova() tables. Code in it is ignored.

    Returns
    -------
    Verdict
        With `outputs`, `counts`, `headline` and `passed`.

    Examples
    --------
    >>> import olslab
    >>> r_output = '''
    ... Call:
    ... lm(formula = dist ~ speed, data = cars)
    ...
    ... Coefficients:
    ... (Intercept)        speed
    ...     -17.579        3.932
    ... '''
    >>> verify(olslab.dataset("cars"), r_output).passed
    True
    """
    blocks = [
        DocumentBlock("prose", block.lines) if block.kind == "code" else block
        for block in parse_document(r_output)
    ]
    return _verify_blocks(blocks, DataLoader(None), {}, _normalize_table(data, r_output))


def _normalize_table(table: pd.DataFrame, document_text: str) -> pd.DataFrame:
    """Number the rows from 1, and name the columns as the document does.

    read.csv() renames `body mass` to body.mass. If it did not, the code quotes the original name.
    """
    table = ensure_one_based_index(table)
    names = list(map(str, table.columns))

    def is_name_preserved(name: str) -> bool:
        return (
            deparse_name(name) == name
            or f"`{name}`" in document_text
            or f'"{name}"' in document_text
        )

    renames = {
        name: syntactic_name
        for name, syntactic_name in zip(names, make_syntactic_names(names), strict=True)
        if not is_name_preserved(name) and syntactic_name not in names
    }
    return table.rename(columns=renames)


class _PerturbedRuns:
    """Reruns of the document under roundoff perturbation, which advance only on demand."""

    def __init__(
        self,
        blocks: list[DocumentBlock],
        create_session: Callable[[RoundoffPerturber], RSession],
        unused_loops: Container[StatementKey],
        run_count: int,
    ) -> None:
        self.sessions = [create_session(RoundoffPerturber(index)) for index in range(run_count)]
        runs = (execute_chunks(blocks, session, unused_loops) for session in self.sessions)
        self.chunk_iterator = enumerate(zip(*runs, strict=True))
        self.chunk_index = -1
        self.chunks: tuple[ExecutedChunk, ...] = ()

    def get_sessions(self, chunk_index: int) -> list[RSession]:
        """Advance every run to `chunk_index`, and return the sessions."""
        while self.sessions and self.chunk_index < chunk_index:
            self.chunk_index, self.chunks = next(self.chunk_iterator)
        return self.sessions

    def get_results(self, chunk_index: int, statement_index: int) -> list[StatementResult]:
        self.get_sessions(chunk_index)
        return [chunk.statement_results[statement_index] for chunk in self.chunks]


def _verify_blocks(
    blocks: list[DocumentBlock],
    data_loader: DataLoader,
    bindings: Mapping[str, pd.DataFrame],
    fixed_table: pd.DataFrame | None,
) -> Verdict:
    """Check the blocks, enabling each behavior of an earlier R that makes more outputs agree."""
    check_blocks = partial(_check_blocks, blocks, data_loader, bindings, fixed_table)
    enabled_features, unused_loops = detect_legacy_features(blocks), find_unused_loops(blocks)
    verdict, queried_features = check_blocks(enabled_features, unused_loops)
    if any(SKIP_REASON in output.reason for output in verdict.unchecked):
        unused_loops = set()
        verdict, queried_features = check_blocks(enabled_features, unused_loops)
    for feature, note in LEGACY_NOTES.items():
        differing_lines = {x.line for x in verdict.outputs if x.verdict == "differs"}
        if feature not in queried_features or not differing_lines:
            continue
        features = enabled_features | {feature}
        trial, _ = check_blocks(features, unused_loops, trial_end=max(differing_lines))
        if not any(x.verdict == "agrees" and x.line in differing_lines for x in trial.outputs):
            continue
        legacy_verdict, _ = check_blocks(features, unused_loops)
        if legacy_verdict.counts["agrees"] > verdict.counts["agrees"]:
            verdict = replace(legacy_verdict, notes=(*verdict.notes, note))
            enabled_features = features
    return verdict


def _check_blocks(
    blocks: list[DocumentBlock],
    data_loader: DataLoader,
    bindings: Mapping[str, pd.DataFrame],
    fixed_table: pd.DataFrame | None,
    legacy_features: frozenset[str],
    unused_loops: Container[StatementKey],
    trial_end: int | None = None,
) -> tuple[Verdict, set[str]]:
    """Return the verdict, and the keys of `LEGACY_NOTES` that the code depends on.

    A trial stops after the output in line `trial_end`, and makes no perturbed runs.
    """
    create_session = partial(RSession, data_loader, bindings, legacy_features=legacy_features)
    session = create_session()
    perturbed_runs = _PerturbedRuns(
        blocks, create_session, unused_loops, 0 if trial_end else PERTURBED_RUN_COUNT
    )
    standalone_checker = StandaloneOutputChecker(session, list, fixed_table)
    outputs: list[OutputVerdict] = []
    skipped_lines: set[int] = set()
    with warnings.catch_warnings(action="ignore"):
        chunks = execute_chunks(iter_with_progress(blocks, "Checking"), session, unused_loops)
        for index, chunk in enumerate(chunks):
            standalone_checker.get_perturbed_sessions = partial(perturbed_runs.get_sessions, index)
            chunk_outputs = check_chunk_outputs(
                chunk, partial(perturbed_runs.get_results, index), standalone_checker.check_outputs
            )
            if chunk.error_line:
                line_number, code = chunk.error_line.number, chunk.statement_results[-1].code
                chunk_outputs.append(
                    OutputVerdict(line_number, code, "unchecked", "R reports an error", line_number)
                )
            outputs += sorted(chunk_outputs, key=lambda output: output.line)
            skipped_lines |= _find_skipped_lines(chunk, chunk_outputs)
            if trial_end and outputs and outputs[-1].last_line >= trial_end:
                break
    if not outputs:
        raise OlslabError(
            "The text contains no output of R with a number in it. "
            "Give the knitted document or the console transcript; for the source, add --run-r."
        )
    return Verdict(outputs, blocks, tuple(sorted(skipped_lines))), session.options.queried_features


def _find_skipped_lines(chunk: ExecutedChunk, outputs: list[OutputVerdict]) -> set[int]:
    """Return the numbers of the lines that are messages, or belong to none of `outputs`."""
    covered = {number for output in outputs for number in range(output.line, output.last_line + 1)}
    messages = [line for line in chunk.messages if line != chunk.error_line]
    uncovered = [line for line in chunk.output_lines if line.number not in covered]
    return {line.number for line in messages + uncovered if tokenize_output(line.text)}

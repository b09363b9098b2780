"""Check output that has no code above it, by refitting from its Call or its anova() terms."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from olslab.errors import FormulaError, OlslabError
from olslab.interpreter.execution.state import StatementResult
from olslab.interpreter.file_access import FixedTableLoader
from olslab.interpreter.objects import RDataFrame
from olslab.interpreter.session import RSession
from olslab.r.syntax.deparse import deparse_expression, deparse_name
from olslab.r.syntax.nodes import Call, Name, Node, Subscript, UnaryOperation, walk_nodes
from olslab.r.syntax.statements import Statement, build_call_node, parse_statements
from olslab.verify.blocks import (
    MAX_STATEMENT_LINE_COUNT,
    DocumentLine,
    is_likely_r_output,
    is_prose,
)
from olslab.verify.factor_recovery import InferredFactorCoding, infer_factor_codings
from olslab.verify.verdicts import (
    MatchResult,
    OutputVerdict,
    build_output_verdict,
    build_unchecked_verdicts,
    find_best_match,
)

_PRINTOUT_START = re.compile(r"\s*(Call:|Analysis of Variance Table)")
_TRAILING_VALUES = re.compile(r"(\s+(<\s?)?(-?\d[\d.,]*(e[-+]\d+)?|NaN|NA|Inf))+[\s*.]*$")
_ANOVA_HEADINGS = re.compile(r"\s*(Df|Res\.Df|Sum Sq|Mean Sq|F value|Pr\(>F\))(\s|$)")
_MISSING_CODE_REASON = "the code that printed it is not shown"


class StandaloneOutputChecker:
    """Checks a document's standalone outputs, in order.

    `get_perturbed_sessions()` returns the perturbed counterparts of `session` at the current chunk.
    If `fixed_table` is given, it replaces whichever table a Call names.
    """

    def __init__(
        self,
        session: RSession,
        get_perturbed_sessions: Callable[[], list[RSession]],
        fixed_table: pd.DataFrame | None,
    ) -> None:
        self.session = session
        self.get_perturbed_sessions = get_perturbed_sessions
        self.fixed_table = fixed_table
        self.previous_fits: list[tuple[Call, InferredFactorCoding]] = []

    def check_outputs(self, lines: Sequence[DocumentLine]) -> list[OutputVerdict]:
        starts = [index for index, line in enumerate(lines) if _PRINTOUT_START.match(line.text)]
        outputs = self._report_unmatched_lines(lines[: starts[0]] if starts else lines)
        for start, end in pairwise([*starts, len(lines)]):
            printout_lines = lines[start:end]
            try:
                if "Call:" in printout_lines[0].text:
                    match = self._match_model(printout_lines)
                else:
                    match = self._match_anova(printout_lines)
            except OlslabError as error:
                outputs += build_unchecked_verdicts(printout_lines, "", str(error).rstrip("."))
            else:
                outputs.append(build_output_verdict(match, printout_lines))
                outputs += self._report_unmatched_lines(printout_lines[match.end_index :])
        return outputs

    def _report_unmatched_lines(self, lines: Sequence[DocumentLine]) -> list[OutputVerdict]:
        if not is_likely_r_output([line for line in lines if not is_prose(line.text)]):
            return []
        if self.fixed_table is None:
            return build_unchecked_verdicts(lines, "", _MISSING_CODE_REASON)
        reason = "it has no Call; to follow the code, leave out DATA and give --data NAME=FILE"
        return build_unchecked_verdicts(lines, "", reason)

    def _match_model(self, lines: Sequence[DocumentLine]) -> MatchResult:
        """Match a printed fit or its summary, under each candidate factor coding."""
        call = _extract_call(lines)
        text = "\n".join(line.text for line in lines)
        is_summary = "Residuals:" in text or "Std. Error" in text
        node = build_call_node("summary", call) if is_summary else call
        attempts = []
        for coding in self._infer_codings(call, text):
            match = self._match_expression(node, call, coding, lines)
            attempts.append((match, coding))
            if match.agrees:
                break
        best_match, coding = min(attempts, key=lambda attempt: attempt[0].sort_key)
        self.previous_fits.append((call, coding))
        if coding.is_ambiguous and len(best_match.mismatches) > 1:
            reason = "its terms are numbered, as by contr.sum, and the Call does not show how"
            return replace(best_match, error_message=reason, is_recognized=False)
        return self._mark_unchecked_if_data_uncertain(best_match, call)

    def _mark_unchecked_if_data_uncertain(self, match: MatchResult, call: Call) -> MatchResult:
        """Leave a mismatch unchecked if hidden code may have changed the table.

        Such a change would affect more than one number.
        """
        is_user_table = self.fixed_table is not None or any(
            name in self.session.pinned_bindings for name in _find_table_names(call)
        )
        has_wide_mismatch = len(match.mismatches) > 1 or match.error_message
        if is_user_table or not match.is_recognized or not has_wide_mismatch:
            return match
        reason = "its code is not shown, and its Call alone gives other numbers"
        return replace(match, error_message=reason, is_recognized=False)

    def _match_anova(self, lines: Sequence[DocumentLine]) -> MatchResult:
        """Match an anova() table. It has no Call, so try the arguments of each earlier fit."""
        formulas = _extract_anova_formulas(lines)
        candidates = self.previous_fits[::-1]
        if not candidates:
            if self.fixed_table is None:
                raise OlslabError(_MISSING_CODE_REASON)
            candidates = [(build_call_node("lm"), InferredFactorCoding())]
        matches = []
        for call, coding in candidates:
            arguments = [argument for argument in call.arguments if argument[0] != "formula"]
            fit_lists = [[Call("lm", (("formula", formula), *arguments)) for formula in formulas]]
            if len(formulas) == 1 and call.arguments:
                fit_lists.insert(0, [call])
            for fits in fit_lists:
                node = build_call_node("anova", *fits)
                matches.append(self._match_expression(node, fits[-1], coding, lines))
                if matches[-1].agrees:
                    return matches[-1]
        best_match = min(matches, key=lambda match: match.sort_key)
        return self._mark_unchecked_if_data_uncertain(best_match, call)

    def _resolve_table(self, call: Call, session: RSession) -> pd.DataFrame | None:
        """Return the one table that `call` uses, if it is fully known."""
        names = _find_table_names(call)
        if self.fixed_table is not None or len(names) != 1:
            return self.fixed_table
        try:
            frame = session.look_up_variable(names[0])
        except OlslabError:
            return None
        if isinstance(frame, RDataFrame) and not frame.unknown_columns:
            return frame.unchecked_table
        return None

    def _infer_codings(self, call: Call, output_text: str) -> Iterable[InferredFactorCoding]:
        table = self._resolve_table(call, self.session)
        if table is None:
            return [InferredFactorCoding()]
        return infer_factor_codings(table, deparse_expression(call), output_text)

    def _match_expression(
        self, node: Node, call: Call, coding: InferredFactorCoding, lines: Sequence[DocumentLine]
    ) -> MatchResult:
        """Evaluate `node` with `coding` applied to the table of `call`, and match its printout."""

        def evaluate_in_fork(session: RSession) -> StatementResult:
            fork = session.fork_session()
            table = self._resolve_table(call, session)
            if table is not None:
                frame = coding.apply_to_table(table, fork)
                fork.global_environment.update(dict.fromkeys(_find_table_names(call), frame))
                if self.fixed_table is not None:
                    fork.attach_frame("", frame)
                    fork.data_loader = FixedTableLoader(frame.unchecked_table)
            statement = Statement(node, deparse_expression(node))
            return fork.execute_statement(statement, lines[0].number)

        result = evaluate_in_fork(self.session)
        if result.failure_reason:
            return MatchResult(
                result, 0, len(lines), [], result.failure_reason, is_recognized=False
            )
        match = find_best_match(
            result, lines, 0, lambda: list(map(evaluate_in_fork, self.get_perturbed_sessions()))
        )
        return replace(match, note="; ".join(filter(None, [coding.note, match.note])))


def _parse_single_expression(text: str) -> Node:
    try:
        statements = parse_statements(f"({text})")
    except FormulaError:
        statements = []
    match statements:
        case [Statement(node=UnaryOperation(operand=expression))]:
            return expression
    raise OlslabError(f"{text[:200]!r} cannot be read as one R call")


def _extract_call(lines: Sequence[DocumentLine]) -> Call:
    text = ""
    for line in lines[:MAX_STATEMENT_LINE_COUNT]:
        if re.match(r"\s*(Weighted )?(Residuals|Coefficients|Terms)\b", line.text):
            break
        text += f" {line.text.strip()}"
    call = _parse_single_expression(text.strip().removeprefix("Call:").strip())
    if not isinstance(call, Call) or call.function.removeprefix("stats::") not in ("lm", "aov"):
        raise OlslabError(
            f"only lm() and aov() are checked; the Call is {deparse_expression(call)[:80]!r}"
        )
    if isinstance(formula := dict(call.arguments).get("formula"), Name):
        raise OlslabError(
            f"the Call does not show the formula, only {deparse_expression(formula)!r}"
        )
    return call


def _find_table_names(call: Call) -> list[str]:
    """Return the `d` of `d$x`, `data = d`, `data = d[rows, ]` and `data = subset(d, ...)`."""
    names = [node.owner for node in walk_nodes(call) if isinstance(node, Name) and node.owner]
    source = dict(call.arguments).get("data")
    while isinstance(source, Subscript) or (isinstance(source, Call) and source.arguments):
        source = source.target if isinstance(source, Subscript) else source.arguments[0][1]
    if isinstance(source, Name) and not source.owner:
        names.insert(0, source.name)
    return list(dict.fromkeys(names))


def _extract_anova_formulas(lines: Sequence[DocumentLine]) -> list[Node]:
    """Return the formulas that the table lists, or the one that its response and rows imply."""
    texts = [line.text.strip() for line in lines[1:] if line.text.strip()]
    heading_index = next(
        (index for index, text in enumerate(texts) if _ANOVA_HEADINGS.match(text)), len(texts)
    )
    preamble = " ".join(texts[:heading_index])
    if not preamble.startswith("Response: "):
        formulas = re.split(r"Model +\d+: ", preamble)[1:] or [preamble]
        return [_parse_single_expression(formula) for formula in formulas]
    row_names = [_TRAILING_VALUES.sub("", text[:1000]) for text in texts[heading_index + 1 :]]
    terms = row_names[: row_names.index("Residuals")] if "Residuals" in row_names else row_names
    response = preamble.removeprefix("Response: ")
    if not re.search(r"[($]", response):
        response = deparse_name(response)
    return [_parse_single_expression(f"{response} ~ {' + '.join(terms) or 1}")]

"""Deciding which of one student's submissions count, or that the evidence cannot decide."""

from collections import Counter
from pathlib import Path

from olslab.grading.answer_keys import StudentIndex
from olslab.grading.answer_tables import AnswerCells, GradingProblem, build_replacement_problem
from olslab.grading.edition_matching import (
    AMBIGUOUS_EDITION_PROBLEM,
    can_regrade,
    has_same_expected_answers,
)
from olslab.grading.identity import UPLOADER_MISMATCH_PROBLEM, Claim
from olslab.grading.scoring import GradedSubmission

WORKSHEET_MISMATCH_PROBLEM = "another worksheet"
MIN_UNRELATED_ANSWER_COUNT = 3  # numbers, all wrong, that make a file without a token suspect


def format_remedy(claim: Claim) -> str:
    return f"Grade again with --accept {claim.number} or --reject {claim.number}"


class SubmissionSelector:
    """Combines one student's undisputed claims, given in the order of the log.

    The latest answer file replaces the earlier ones whole. A table's row sets the cells that it
    fills in, or that were edited since it was last read.
    """

    def __init__(self, claims: list[Claim], student_index: StudentIndex) -> None:
        self.student_index = student_index
        self.problems: list[GradingProblem] = []
        self.hold_reasons: list[str] = []
        self.excluded: list[tuple[Claim, str]] = []  # each holds the mark if nothing else counts
        self.counted_numbers: set[int] = set()
        self._graded: dict[int, GradedSubmission] = {}

        claims = self._exclude_unclear_rows(claims)
        claims = self._exclude_revealed_worksheets(claims)
        claims = self._exclude_other_samples(claims)
        claims = self._exclude_other_worksheets(claims)
        self.submission = self._merge_claims(claims) if claims else None

    def _grade_claim(self, claim: Claim) -> GradedSubmission:
        if claim.number not in self._graded:
            edition = self.student_index.editions[claim.record.edition_code]
            key = edition.answer_keys[claim.record.variant_id]
            self._graded[claim.number] = GradedSubmission(claim.record.entries, key, edition)
        return self._graded[claim.number]

    def _report_problem(self, kind: str, claim: Claim, action: str) -> None:
        entry = f"submission {claim.number}, {claim.record.source}"
        self.problems.append(GradingProblem(kind, claim.student_id, "", entry, action))

    def _exclude_unclear_rows(self, claims: list[Claim]) -> list[Claim]:
        """A row of no known edition holds the mark, until later answers cover its questions."""
        for index, claim in enumerate(claims):
            if claim.record.edition_code:
                continue
            uncovered = {name for name, entry in claim.record.entries.items() if entry}
            for later in claims[index + 1 :]:
                uncovered -= later.record.entries.keys()
            if uncovered:
                self.hold_reasons.append(
                    f"{AMBIGUOUS_EDITION_PROBLEM} in submission {claim.number}: "
                    f"{claim.record.unclear_reason}. Grade that table again and give --edition, "
                    f"or use --reject {claim.number}"
                )
        return [claim for claim in claims if claim.record.edition_code]

    def _exclude_revealed_worksheets(self, claims: list[Claim]) -> list[Claim]:
        retained = []
        for claim in claims:
            if claim.record.is_after_feedback and not claim.is_accepted:
                reason = (
                    f"it answers edition {claim.record.edition_code}, which another seed has "
                    "replaced, and whose answers this student's feedback revealed"
                )
                self.excluded.append((claim, reason))
                action = f"not marked: {reason}. {format_remedy(claim)}"
                self._report_problem(WORKSHEET_MISMATCH_PROBLEM, claim, action)
            else:
                retained.append(claim)
        return retained

    def _exclude_other_samples(self, claims: list[Claim]) -> list[Claim]:
        """Exclude answers to another student's sample, unless a token or an account vouches."""
        if len(claims) == 1 and claims[0].record.kind == "row":
            return claims
        other_ids = {
            claim.number: other_id
            for claim in claims
            if not _is_authenticated(claim)
            and (other_id := self._grade_claim(claim).matching_student_id)
        }
        if len(other_ids) == len(claims) and all(claim.record.kind == "row" for claim in claims):
            return claims
        for claim in claims:
            if claim.number in other_ids:
                reason = f"it has no token, and its answers fit {other_ids[claim.number]}'s data"
                self.excluded.append((claim, reason))
                self._report_problem(UPLOADER_MISMATCH_PROBLEM, claim, f"not marked: {reason}")
        return [claim for claim in claims if claim.number not in other_ids]

    def _exclude_other_worksheets(self, claims: list[Claim]) -> list[Claim]:
        """Keep the worksheet of the last accepted claim, or else that of the first claim."""
        accepted = [claim for claim in claims if claim.is_accepted]
        retained = []
        for claim in claims:
            reference = accepted[-1] if accepted else claims[0]
            if self._is_same_worksheet(claim, reference):
                retained.append(claim)
            elif claims.index(claim) > claims.index(reference):
                action = (
                    f"not marked: it answers another worksheet, of edition "
                    f"{claim.record.edition_code}, than submission {reference.number}. "
                    f"{format_remedy(claim)}; a re-sit can have its own directory, with --out"
                )
                self._report_problem(WORKSHEET_MISMATCH_PROBLEM, claim, action)
        return retained

    def _is_same_worksheet(self, first: Claim, second: Claim) -> bool:
        """Files replace each other whole, so only a re-sit's seed separates them."""
        if first is second:
            return True
        one, other = self._grade_claim(first), self._grade_claim(second)
        if first.record.saved_at and second.record.saved_at:
            return one.assignment.seed == other.assignment.seed
        return has_same_expected_answers(one, other) or can_regrade(one, other)

    def _merge_claims(self, claims: list[Claim]) -> GradedSubmission:
        files = [claim for claim in claims if claim.record.saved_at]
        latest_file = self._select_latest_file(files) if files else None
        entries: AnswerCells = {}
        rows: list[Claim] = []
        counted = latest_file or claims[0]
        is_file_merged = False
        for claim in claims:
            if not claim.record.saved_at:
                changes = self._find_changed_cells(claim, rows, entries)
                rows.append(claim)
                if changes:
                    self.counted_numbers.add(claim.number)
                if latest_file is None:
                    counted = claim
            # A file that arrives again keeps its first position, so it undoes no correction.
            elif latest_file and not is_file_merged and _is_same_file(claim, latest_file):
                changes = {name: entry for name, entry in claim.record.entries.items() if entry}
                self.counted_numbers.add(latest_file.number)
                is_file_merged = True
            else:
                continue
            problem = build_replacement_problem(
                "handed in again", claim.student_id, entries, changes
            )
            is_same_table = len(rows) > 1 and rows[-2].record.source == claim.record.source
            if problem.entry and not is_same_table:
                self.problems.append(problem)
            entries |= changes
        for claim in files:
            if latest_file and claim.record.entries != latest_file.record.entries:
                action = f"replaced by submission {latest_file.number}"
                self._report_problem("handed in again", claim, action)
        worksheet = self._grade_claim(counted)
        return GradedSubmission(entries, worksheet.key, worksheet.edition)

    def _select_latest_file(self, files: list[Claim]) -> Claim:
        """Order by the LMS's receipt, and then by the time in the file where that is credible."""
        if len(files) == 1:
            return files[0]
        files = _select_last_received(files)
        # An accepted file has replaced those before it, so any other file arrived afterwards.
        files = [claim for claim in files if not claim.is_accepted] or files
        latest = max(reversed(files), key=lambda claim: claim.record.saved_at)
        credible = [claim for claim in files if not _is_postdated(claim)]
        if credible and _is_postdated(latest):
            latest = max(reversed(credible), key=lambda claim: claim.record.saved_at)
        for claim in files:
            if claim.record.entries != latest.record.entries and (
                reason := self._describe_doubt(latest, claim)
            ):
                self.hold_reasons.append(
                    f"{reason}. Grade again with --accept {claim.number} or "
                    f"--accept {latest.number}"
                )
        return latest

    def _describe_doubt(self, latest: Claim, other: Claim) -> str | None:
        """Return why `latest` may not be the student's replacement for `other`."""
        is_postdated = _is_postdated(other) and not _is_postdated(latest)
        if is_postdated and latest.record.saved_at < other.logged_at:
            return (
                f"submission {other.number} is dated {other.record.saved_at[:16]}, after it was "
                f"received, so it may be earlier or later than submission {latest.number}"
            )
        if _is_authenticated(latest):
            return None
        graded = self._grade_claim(latest)
        is_unrelated = (
            len(graded.numeric_answers) >= MIN_UNRELATED_ANSWER_COUNT
            and not graded.correct_count
            and self._grade_claim(other).correct_count
        )
        if other.record.token or is_unrelated:
            return (
                f"submission {latest.number} would replace submission {other.number}, but has no "
                "token or LMS account to show that this student sent it"
            )
        return None

    def _find_changed_cells(
        self, claim: Claim, earlier_rows: list[Claim], entries: AnswerCells
    ) -> AnswerCells:
        """Return what a row adds, so that a table that is read again undoes no correction."""
        record = claim.record
        filled = {name: entry for name, entry in record.entries.items() if entry}
        if claim.is_accepted or record.kind == "merged":
            return filled
        earlier = [row.record for row in earlier_rows]
        versions = [row for row in earlier if row.row_key == record.row_key]
        if versions and (versions[-1].row_index == record.row_index or not record.timestamp):
            return _subtract_cells(record.entries, versions[-1].entries)
        repeat_counts = Counter(row.source for row in earlier if row.entries == record.entries)
        same_table_count = 0 if record.row_index == 0 else repeat_counts[record.source]
        if max(repeat_counts.values(), default=0) > same_table_count:
            if _subtract_cells(filled, entries):
                action = f"not marked: it repeats an earlier row. --accept {claim.number} marks it"
                self._report_problem("repeated row", claim, action)
            return {}
        for row in reversed(earlier):
            edits = _subtract_cells(filled, row.entries)
            is_copy = row.source != record.source and row.timestamp == record.timestamp
            if is_copy and row.entries.keys() == record.entries.keys():
                reverted = _subtract_cells(filled, entries).keys() - edits.keys()
                if reverted and 2 * len(edits) < len(filled):
                    self.hold_reasons.append(
                        f"submission {claim.number} looks like an edited copy of {row.source}, and "
                        f"would undo a later answer to {min(reverted)}. {format_remedy(claim)}"
                    )
                    break
        return filled


def _subtract_cells(cells: AnswerCells, baseline: AnswerCells) -> AnswerCells:
    return {name: cell for name, cell in cells.items() if cell != baseline.get(name, "")}


def _is_authenticated(claim: Claim) -> bool:
    """The identity check has already excluded a wrong token and another student's account."""
    record = claim.record
    return claim.is_accepted or record.kind == "merged" or bool(record.token or record.uploader)


def _is_postdated(claim: Claim) -> bool:
    return claim.record.saved_at > claim.logged_at


def _is_same_file(first: Claim, second: Claim) -> bool:
    one, other = first.record, second.record
    return (one.saved_at, one.entries) == (other.saved_at, other.entries)


def _select_last_received(files: list[Claim]) -> list[Claim]:
    """Exclude the files that the LMS received before another.

    Files that are in one submission together were uploaded in any order, so they all remain,
    unless their dates are false.
    """
    receipts = {claim.number: receipt for claim in files if (receipt := _get_receipt(claim))}
    last_receipt = max(receipts.values(), default=None)
    last_uploads = {
        (claim.logged_at, Path(claim.record.source).parent)
        for claim in files
        if claim.number in receipts and receipts[claim.number] == last_receipt
    }
    return [
        claim
        for claim in files
        if receipts.get(claim.number, last_receipt) == last_receipt
        or (
            (claim.logged_at, Path(claim.record.source).parent) in last_uploads
            and not _is_postdated(claim)
        )
    ]


def _get_receipt(claim: Claim) -> tuple[str, int] | None:
    """Return a sort key from the LMS: Moodle's time of upload, or Canvas's number for the file."""
    uploader = claim.record.uploader
    if uploader and not claim.is_accepted and (claim.record.received_at or uploader.file_number):
        return claim.record.received_at, uploader.file_number
    return None

"""From the submission log and the keys to each student's answers. It reads no file or clock."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import msgspec

from olslab.assignments.records import Student
from olslab.errors import ConfigError
from olslab.grading.answer_keys import Edition, StudentIndex
from olslab.grading.answer_tables import GradingProblem
from olslab.grading.edition_matching import can_regrade
from olslab.grading.identity import UPLOADER_MISMATCH_PROBLEM, Claim, IdentityResolver
from olslab.grading.log import LogBatch
from olslab.grading.scoring import GradedSubmission, SubmissionsByStudent
from olslab.grading.selection import SubmissionSelector, format_remedy

HELD_PROBLEM = "mark held"
LATE_PROBLEM = "late"


@dataclass
class Resolution:
    """A student is in `submissions`, in `hold_reasons`, or has handed in nothing."""

    students: list[Student] = field(default_factory=list)  # with their accounts in the LMS
    submissions: SubmissionsByStudent = field(default_factory=dict)
    hold_reasons: dict[str, str] = field(default_factory=dict)
    problems: list[GradingProblem] = field(default_factory=list)
    counted_numbers: set[int] = field(default_factory=set)
    claims_by_student: dict[str, list[Claim]] = field(default_factory=dict)  # the undisputed ones
    is_moodle_roster_current: bool = True  # False if the uploads are from another assignment

    def hold_mark(self, student_id: str, reason: str) -> None:
        self.submissions.pop(student_id, None)
        self.hold_reasons.setdefault(student_id, reason)
        self.problems.append(GradingProblem(HELD_PROBLEM, student_id, action=reason))


def resolve_log(batches: list[LogBatch], student_index: StudentIndex) -> Resolution:
    """Decide whose each submission is and which ones count, and hold the marks in doubt."""
    claims = _list_claims(batches, student_index)
    identities = IdentityResolver(claims, student_index)
    resolution = Resolution(is_moodle_roster_current=identities.is_moodle_roster_current)
    claims_by_student = resolution.claims_by_student = defaultdict[str, list[Claim]](list)
    holds = defaultdict[str, list[str]](list)
    fallback_holds: dict[str, str] = {}  # they apply to a student with no other submission
    for claim in claims:
        if (dispute := identities.find_dispute(claim)) is None:
            claims_by_student[claim.student_id].append(claim)
            continue
        action = f"not marked: {dispute.reason}"
        entry = f"submission {claim.number}, {claim.record.source}"
        resolution.problems.append(
            GradingProblem(UPLOADER_MISMATCH_PROBLEM, claim.student_id, "", entry, action)
        )
        reason = _format_exclusion(claim, dispute.reason)
        if dispute.is_undecided:
            holds[claim.student_id].append(reason)
        fallback_holds.setdefault(claim.student_id, reason)
        if dispute.sender_id:
            advice = (
                f"their submission {claim.number} is {claim.student_id}'s file or has that ID. Ask "
                f"for their own, or grade again with --reject {claim.number}"
            )
            fallback_holds.setdefault(dispute.sender_id, advice)

    regrade_codes = [code for batch in batches if (code := batch.regrade_edition_code)]
    regrade_edition = student_index.editions.get(regrade_codes[-1]) if regrade_codes else None
    for student in student_index.students.values():
        student_claims = claims_by_student[student.id]
        selector = SubmissionSelector(student_claims, student_index)
        resolution.problems += selector.problems
        reasons = holds[student.id] + selector.hold_reasons
        if not (selector.submission or reasons):
            reasons = [_format_exclusion(*excluded) for excluded in selector.excluded]
            if student.id in fallback_holds:
                reasons.append(fallback_holds[student.id])
        for reason in reasons:
            resolution.hold_mark(student.id, reason)
        if selector.submission and not reasons:
            resolution.counted_numbers |= selector.counted_numbers
            resolution.submissions[student.id] = _regrade_submission(
                selector.submission, regrade_edition, resolution.problems
            )
        if any(claim.record.uploader and claim.record.uploader.is_late for claim in student_claims):
            resolution.problems.append(
                GradingProblem(LATE_PROBLEM, student.id, action="no penalty")
            )
        if student.id in student_index.roster or student_claims or reasons:
            resolution.students.append(_attach_accounts(student, student_claims, identities))
    return resolution


def _list_claims(batches: list[LogBatch], student_index: StudentIndex) -> list[Claim]:
    """Apply the instructor's decisions. An accepted file replaces the student's earlier claims."""
    claims: list[Claim] = []
    active: dict[int, Claim] = {}
    for batch in batches:
        for record in batch.submissions:
            student_id = student_index.find_student_id(record.variant_id)
            edition = student_index.editions.get(record.edition_code)
            has_key = edition is not None and record.variant_id in edition.answer_keys
            if student_id is None or (record.edition_code and not has_key):
                raise ConfigError(
                    f"The marks hold {record.variant_id}'s answers to edition "
                    f"{record.edition_code}, whose key is not in keys/{batch.class_name}/. Restore "
                    "it, or choose another directory with --out."
                )
            claims.append(Claim(len(claims) + 1, record, student_id, batch.logged_at))
            active[len(claims)] = claims[-1]
        for number in batch.accepted_numbers:
            accepted = replace(claims[number - 1], is_accepted=True)
            active = {
                other.number: other
                for other in active.values()
                if other.number != number
                and not (accepted.record.saved_at and other.student_id == accepted.student_id)
            }
            active[number] = accepted
        for number in batch.rejected_numbers:
            active.pop(number, None)
    return list(active.values())


def _format_exclusion(claim: Claim, reason: str) -> str:
    return (
        f"submission {claim.number} names {claim.student_id}, but {reason}. {format_remedy(claim)}"
    )


def _regrade_submission(
    submission: GradedSubmission, edition: Edition | None, problems: list[GradingProblem]
) -> GradedSubmission:
    """Grade against the corrected `edition`, if it asks what the student's worksheet asked."""
    if edition is None or edition is submission.edition:
        return submission
    if key := edition.answer_keys.get(submission.key.student.id):
        regraded = GradedSubmission(submission.entries, key, edition)
        if can_regrade(submission, regraded):
            return regraded
    action = (
        f"marked against {submission.edition.code}: {edition.code} has other data or questions "
        "than this student saw"
    )
    problems.append(GradingProblem("earlier edition", submission.key.student.id, action=action))
    return submission


def _attach_accounts(
    student: Student, claims: list[Claim], identities: IdentityResolver
) -> Student:
    """Return `student` with the accounts that may be sent their grade and feedback."""
    accounts = dict(student.accounts)
    if not identities.is_moodle_roster_current:
        accounts.pop("moodle", None)
    for claim in claims:
        uploader, account = claim.record.uploader, claim.account
        if uploader and account and identities.owner_ids.get(account) == student.id:
            accounts[uploader.lms] = uploader.account
    return msgspec.structs.replace(student, accounts=accounts)

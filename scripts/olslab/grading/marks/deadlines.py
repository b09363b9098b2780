"""Applying a class's deadlines to the times at which an LMS or a form received the submissions."""

import statistics
from collections import defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

from olslab.config.deadlines import format_time, parse_deadline, parse_extension, parse_offset
from olslab.config.records import ClassConfig, LatePenaltyConfig
from olslab.errors import ConfigError, format_suggestion
from olslab.grading.answer_keys import StudentIndex
from olslab.grading.answer_tables import GradingProblem, parse_timestamp
from olslab.grading.identity import Claim
from olslab.grading.resolution import LATE_PROBLEM, Resolution
from olslab.lms.lateness import Lateness, compute_lateness
from olslab.rendering.markdown import format_count

NO_RECEIPT_PROBLEM = "no time of receipt"
MIN_STUDENT_COUNT = 5  # for a pattern in the times to be more than chance
MAX_PACKING_DURATION = timedelta(minutes=1)
MAX_CLOCK_GAP_HOURS = 0.4  # under the half hour by which common zones differ


class DeadlinePolicy(NamedTuple):
    due: datetime
    extensions: dict[str, datetime]  # by student ID
    penalty: LatePenaltyConfig | None

    def get_deadline(self, student_id: str) -> datetime:
        return self.extensions.get(student_id, self.due)


def build_deadline_policy(
    class_name: str, class_config: ClassConfig, student_index: StudentIndex
) -> DeadlinePolicy | None:
    """Return None without `due`. Raise ConfigError unless each extension names its own student."""
    if not class_config["due"]:
        return None
    due = parse_deadline(class_config["due"])
    extensions: dict[str, datetime] = {}
    for identifier, text in (class_config["extensions"] or {}).items():
        location = f"classes.{class_name}.extensions.{identifier}"
        if (student_id := student_index.identify_student(identifier)) is None:
            suggestion = format_suggestion(identifier, student_index.students)
            raise ConfigError(f"{location}: the class has no such student. {suggestion}")
        if student_id in extensions:
            raise ConfigError(f"{location}: {student_id} has two extensions. Remove one.")
        extensions[student_id] = parse_extension(text, due)
    return DeadlinePolicy(due, extensions, class_config["late_penalty"])


def apply_deadlines(resolution: Resolution, policy: DeadlinePolicy) -> None:
    """Set each submission's lateness, and report those that are late or have no time."""
    all_claims = [claim for claims in resolution.claims_by_student.values() for claim in claims]
    receipts = _ReceiptTimes(all_claims, policy.due)
    resolution.problems += _check_time_zone(all_claims, receipts.times, policy.due)
    for student_id, submission in resolution.submissions.items():
        claims, deadline = resolution.claims_by_student[student_id], policy.get_deadline(student_id)
        counted = [claim for claim in claims if claim.number in resolution.counted_numbers]
        times = {
            claim.number: time
            for claim in counted
            if (time := receipts.find_first_receipt(claim, claims))
        }
        if not times:
            action = f"no penalty: {receipts.describe_missing_time((counted or claims)[-1])}"
            resolution.problems.append(
                GradingProblem(NO_RECEIPT_PROBLEM, student_id, action=action)
            )
            continue
        number = max(times, key=times.__getitem__)
        if lateness := compute_lateness(times[number], deadline, policy.penalty):
            submission.lateness = lateness
            action = _describe_lateness(lateness, submission.late_penalty)
            if any(receipts.times.get(claim.number, times[number]) <= deadline for claim in claims):
                action += f". --reject {number} restores an earlier submission"
            entry = f"submission {number}"
            resolution.problems.append(GradingProblem(LATE_PROBLEM, student_id, "", entry, action))


class _ReceiptTimes:
    """The times of receipt, by submission number. One without an offset has the zone of `due`."""

    def __init__(self, claims: list[Claim], due: datetime) -> None:
        self.times: dict[int, datetime] = {}
        self._due = due
        self._packed_numbers: set[int] = set()
        responses_by_table = defaultdict[str, list[Claim]](list)
        uploads_by_zip = defaultdict[tuple[str, str], list[Claim]](list)
        for claim in claims:
            record = claim.record
            if record.uploader and record.received_at:
                zip_name = record.source.partition(record.uploader.account)[0]
                uploads_by_zip[claim.logged_at, zip_name].append(claim)
            elif record.timestamp and not record.uploader:  # an uploader writes their own cells
                responses_by_table[record.source].append(claim)
        for uploads in uploads_by_zip.values():
            self._add_uploads(uploads)
        for responses in responses_by_table.values():
            self._add_responses(responses)

    def find_first_receipt(self, claim: Claim, student_claims: list[Claim]) -> datetime | None:
        """Return when these answers first arrived: to repeat them is not to hand in late."""
        times = (
            self.times[other.number]
            for other in student_claims
            if other.number in self.times and other.record.entries == claim.record.entries
        )
        return min(times, default=None)

    def describe_missing_time(self, claim: Claim) -> str:
        record = claim.record
        if claim.number in self._packed_numbers:
            return "all files of its zip have one time, which must be when it was packed"
        if record.uploader and record.uploader.lms == "canvas":
            return "Canvas's zip has no times of upload"
        if record.uploader:
            return "Moodle's time is only in its zip; grade that, as it was downloaded"
        if record.timestamp:
            return f"{record.timestamp!r} is not clearly one date; write the column year first"
        return "it came from neither Moodle's zip nor a form"

    def _add_uploads(self, uploads: list[Claim]) -> None:
        times = {
            claim.number: datetime.fromisoformat(claim.record.received_at).replace(
                tzinfo=self._due.tzinfo
            )
            for claim in uploads
        }
        first, last = min(times.values()), max(times.values())
        student_count = len({claim.student_id for claim in uploads})
        is_packing_time = student_count >= MIN_STUDENT_COUNT and last - first < MAX_PACKING_DURATION
        if is_packing_time and last > self._due:  # a zip packed before `due` has no late file
            self._packed_numbers.update(times)
        else:
            self.times |= times

    def _add_responses(self, responses: list[Claim]) -> None:
        """Read 3/5/2027 in the order of day and month that the table's other dates show."""
        day_first_flags = {
            int(record.timestamp[:2]) > 12 if record.timestamp[:2].isdecimal() else False
            for record in (claim.record for claim in responses)
            if record.received_at and int(record.received_at[8:10]) > 12
        }
        for claim in responses:
            cell, local_time = claim.record.timestamp, claim.record.received_at
            if not local_time and len(day_first_flags) == 1:
                month_first, day_first = parse_timestamp(cell)
                local_time = day_first if True in day_first_flags else month_first
            if local_time:
                zone = parse_offset(cell.split()[-1]) or self._due.tzinfo
                time = datetime.fromisoformat(local_time).replace(tzinfo=zone)
                self.times[claim.number] = time.astimezone(self._due.tzinfo)


def _describe_lateness(lateness: Lateness, penalty_points: float) -> str:
    unit = "point" if penalty_points == 1 else "points"
    return (
        f"received {format_time(lateness.received_at)}, "
        f"{format_count(lateness.day_count, 'day')} late; "
        + (f"{penalty_points:g} {unit} off" if penalty_points else "no penalty")
    )


def _check_time_zone(
    claims: list[Claim], times: dict[int, datetime], due: datetime
) -> list[GradingProblem]:
    """Many students upload a file soon after they save it, so a gap suggests another zone."""
    gaps_in_hours = [
        (times[claim.number] - datetime.fromisoformat(claim.record.saved_at)) / timedelta(hours=1)
        for claim in claims
        if claim.number in times and claim.record.saved_at
    ]
    if len(gaps_in_hours) < MIN_STUDENT_COUNT:
        return []
    lower_quartile = statistics.quantiles(gaps_in_hours, method="inclusive")[0]
    if not MAX_CLOCK_GAP_HOURS < abs(lower_quartile) < 24:
        return []
    action = (
        f"read as {due.tzinfo}, Moodle's times are about {abs(lower_quartile):.1f} hours "
        f"{'after' if lower_quartile > 0 else 'before'} students saved their files. Check that "
        "`due` is in the site's default time zone"
    )
    return [GradingProblem("time zone", action=action)]

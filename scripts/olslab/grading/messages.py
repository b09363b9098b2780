"""The text that `olslab grade` prints."""

from collections import Counter
from pathlib import Path

from olslab.grading.answer_keys import StudentIndex
from olslab.grading.answer_tables import GradingProblem
from olslab.grading.feedback import count_misconceptions
from olslab.grading.overrides import OVERRIDES_FILENAME
from olslab.grading.resolution import HELD_PROBLEM
from olslab.grading.scoring import SubmissionsByStudent
from olslab.grading.submissions import SubmissionFile
from olslab.rendering.markdown import format_count

MAX_PRINTED_PROBLEMS = 20


def format_sources(
    files: list[SubmissionFile], submissions: SubmissionsByStudent, student_index: StudentIndex
) -> list[str]:
    id_columns = dict.fromkeys(file.id_column for file in files if file.id_column)
    lines = [f"The students' IDs were taken from the column {column!r}." for column in id_columns]
    if len(student_index.editions) > 1:
        counts = Counter(submission.edition.code for submission in submissions.values())
        lines += [
            f"Edition {code}: {format_count(count, 'submission')}."
            for code, count in counts.items()
        ]
        lines.append(f"The latest edition is {student_index.latest_edition.code}.")
    return lines


def format_summary(
    submissions: SubmissionsByStudent, student_count: int, output_directory: Path
) -> list[str]:
    lines = [f"Marked {len(submissions)} of {format_count(student_count, 'student')}."]
    ungraded_count = sum(submission.ungraded_count for submission in submissions.values())
    if submissions:
        mean = sum(submission.total_points for submission in submissions.values()) / len(
            submissions
        )
        max_points = max(submission.assignment.total_points for submission in submissions.values())
        label = "mean so far" if ungraded_count else "mean"
        unit = "point" if max_points == 1 else "points"
        lines[0] += f" The {label} is {mean:.1f} of {max_points:g} {unit}."
    if late_count := sum(bool(submission.lateness) for submission in submissions.values()):
        lines[0] += f" Late: {format_count(late_count, 'student')}."
    lines += [
        f"  {name}: {format_count(count, 'student')}"
        for name, count in count_misconceptions(submissions)
    ]
    if ungraded_count:
        lines.append(
            f"{format_count(ungraded_count, 'essay')} to mark: fill in `points` in "
            f"{output_directory / OVERRIDES_FILENAME}, and grade again. Until then the files for "
            "an LMS leave those students out."
        )
    return lines


def format_renamed_files(new_names: dict[str, str], output_directory: Path) -> list[str]:
    return [
        f"{output_directory / name} has been edited, so it was kept; see "
        f"{output_directory / new_name}."
        for name, new_name in new_names.items()
    ]


def format_problems(problems: list[GradingProblem], output_directory: Path) -> list[str]:
    if not problems:
        return []
    counts = Counter(problem.kind for problem in problems)
    kinds = ", ".join(f"{kind} ({count})" for kind, count in counts.items())
    lines = [f"To check, all listed in {output_directory / 'problems.csv'}: {kinds}"]
    # After the holds come the rarest kinds, so that many blanks cannot hide one unknown student.
    for problem in sorted(
        problems, key=lambda problem: (problem.kind != HELD_PROBLEM, counts[problem.kind])
    )[:MAX_PRINTED_PROBLEMS]:
        details = [
            problem.student_id,
            problem.question,
            problem.entry and repr(problem.entry[-120:]),
        ]
        words = filter(None, [f"{problem.kind}:", *details, f"({problem.action})"])
        lines.append(f"  {' '.join(words)}")
    return lines

"""The one calculation of marks that `olslab grade` and `olslab gradebook` share."""

from pathlib import Path
from typing import NamedTuple

from olslab.assignments.editions import get_keys_directory
from olslab.grading.marks.cache import GradeCache
from olslab.grading.marks.deadlines import apply_deadlines
from olslab.grading.marks.loading import BuiltClass
from olslab.grading.overrides import UNKNOWN_OVERRIDE_PROBLEM, OverrideTable
from olslab.grading.resolution import HELD_PROBLEM, Resolution
from olslab.grading.selection import WORKSHEET_MISMATCH_PROBLEM

BLOCKING_PROBLEMS = (HELD_PROBLEM, WORKSHEET_MISMATCH_PROBLEM, UNKNOWN_OVERRIDE_PROBLEM)


class ClassMarks(NamedTuple):
    resolution: Resolution
    overrides: OverrideTable
    cache: GradeCache

    @property
    def is_complete(self) -> bool:
        """Whether nothing waits for the instructor's decision."""
        return not any(problem.kind in BLOCKING_PROBLEMS for problem in self.resolution.problems)


def compute_marks(
    built_class: BuiltClass, resolution: Resolution, marks_directory: Path, encoding: str | None
) -> ClassMarks:
    """Apply the overrides and then the deadlines to `resolution`. Write no file."""
    student_index = built_class.student_index
    keys_directory = get_keys_directory(built_class.results_directory)
    cache = GradeCache(marks_directory, keys_directory, student_index)
    overrides = OverrideTable(marks_directory, student_index, encoding)
    overrides.apply_overrides(resolution)
    cache.restore_results(resolution.submissions)
    if built_class.deadlines:
        apply_deadlines(resolution, built_class.deadlines)
    return ClassMarks(resolution, overrides, cache)

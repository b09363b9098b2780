"""The records of a term's gradebook."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from olslab.assignments.records import Student

# As written to the gradebook. "missing" counts as 0; "held" and "to mark" withhold the grade.
type MarkStatus = Literal[
    "marked", "missing", "held", "to mark", "not due", "not enrolled", "not graded"
]


class Mark(NamedTuple):
    status: MarkStatus
    fraction: float | None = None  # of the class's points, after any late penalty
    days_late: int = 0


@dataclass
class TermClass:
    name: str
    title: str
    roster_source: str | None  # None for numbered variants
    students: list[Student] = field(default_factory=list)
    enrolled_ids: set[str] = field(default_factory=set)
    marks: dict[str, Mark] = field(default_factory=dict)  # by student ID
    is_graded: bool = False
    is_complete: bool = True  # False while something waits for the instructor's decision


@dataclass
class TermStudent:
    student: Student  # with the accounts of all rosters
    ids_by_class: dict[str, str] = field(default_factory=dict)
    is_enrolled: bool = False  # on some class's current roster


class Category(NamedTuple):
    name: str
    class_names: list[str]
    weight: float
    drop_count: int


class TermGrade(NamedTuple):
    """One student's row of the gradebook."""

    student: Student
    is_enrolled: bool
    marks: dict[str, Mark]  # by class name
    dropped_classes: set[str]
    category_fractions: dict[str, float | None]
    fraction: float | None


class TermGradebook(NamedTuple):
    classes: list[TermClass]
    categories: list[Category]
    grades: list[TermGrade]
    notes: list[str]  # for the instructor

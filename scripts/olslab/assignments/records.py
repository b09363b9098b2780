"""The stored records of one variant: its student, answer key and quiz text.

A field's key on disk is its `field(name=...)`, or else the field's own name, and the keys are
written in the order of the fields. To rename a field, declare its present name as its key.
The Snakefile imports this module, so it imports no numerical library.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, NamedTuple, Self, TypedDict

import msgspec
from msgspec import Struct, field

from olslab.assignments.seeds import shuffle_options
from olslab.filesystem import convert_numpy_value
from olslab.storage.migrations.editions import JsonObject

# A plain `float` field would load a stored 1 as 1.0, which changes the bytes and the hash codes.
type Number = int | float
type Scalar = str | bool | int | float
type AccountType = Literal[
    "email", "username", "number", "section", "canvas", "moodle", "participant"
]
type StudentAccounts = dict[AccountType, str]

_PORTABLE_FILE_STEM = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}")
_WINDOWS_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def serialize_record(record: object) -> JsonObject:
    """Convert a record to built-in types, under its stored keys."""
    serialized: JsonObject = msgspec.to_builtins(record, enc_hook=convert_numpy_value)
    return serialized


def qualify_question_id(part_id: str, question_id: str) -> str:
    """Return `a.slope` for the question `slope` of part `a`. A class's only part has the ID ""."""
    return f"{part_id}.{question_id}" if part_id else question_id


class StudentFiles(NamedTuple):
    """Paths relative to the class's results directory."""

    worksheet: str
    data: str
    solution: str


class Student(Struct, frozen=True):
    id: str
    name: str = ""
    accounts: StudentAccounts = field(default_factory=dict)

    @property
    def file_stem(self) -> str:
        """The ID if every file system accepts it; otherwise its ASCII letters and a checksum."""
        if _PORTABLE_FILE_STEM.fullmatch(self.id) and not _WINDOWS_DEVICE_NAME.match(self.id):
            return self.id
        ascii_id = unicodedata.normalize("NFKD", self.id).encode("ascii", "ignore").decode()
        prefix = "_".join(re.findall("[A-Za-z0-9]+", ascii_id))[:40] or "student"
        return f"{prefix}-{hashlib.sha256(self.id.encode()).hexdigest()[:8]}"

    @property
    def files(self) -> StudentFiles:
        stem = self.file_stem
        return StudentFiles(
            f"handouts/{stem}.html", f"handouts/{stem}.csv", f"solutions/{stem}.html"
        )

    def get_data_file(self, part_id: str) -> str:
        return f"handouts/{self.file_stem}-{part_id}.csv" if part_id else self.files.data


class ExpectedAnswer(Struct, frozen=True):
    """A number with its tolerance, or a string: a row name or an option number, with its ties."""

    value: Number | str
    tolerance: Number = 0.0
    alternatives: tuple[str, ...] = field(default=(), name="also")

    @classmethod
    def from_accepted_values(cls, accepted_values: Iterable[object]) -> Self:
        first, *alternatives = map(str, accepted_values)
        return cls(first, alternatives=tuple(alternatives))

    @property
    def numeric_value(self) -> float:
        return float(self.value)

    @property
    def accepted_strings(self) -> tuple[str, ...]:
        return str(self.value), *self.alternatives

    def accepts_answer(self, answer: float | str) -> bool:
        if isinstance(self.value, str) or isinstance(answer, str):
            return answer in (self.value, *self.alternatives)
        return abs(answer - self.value) <= self.tolerance


class InfluenceSummary(Struct, frozen=True):
    """What the worked solution shows about influence."""

    # Its name, under "row", and its value in each column of the manual calculation.
    most_influential_row: dict[str, Number | str] = field(name="top")
    unit_leverage_rows: list[str] = field(name="decisive")


class CoefficientRow(Struct, frozen=True, array_like=True):
    """One row of the table of coefficients in the feedback."""

    estimate: float
    std_error: float
    case_value: float  # its column of the prediction case's design row


class SerializedSample(TypedDict, total=False):
    """A student's rows. Empty unless follow-through, a printout or a figure needs the fit again."""

    rows: list[object]  # the row names
    cells: dict[str, list[object]]
    levels: dict[str, tuple[list[object], bool]]  # of each factor, and whether it is ordered


class AnswerKey(Struct, frozen=True, kw_only=True):
    student: Student
    seed: int
    rejection_reasons: list[str] = field(name="rejected")  # one for each earlier seed
    sample_checksum: str = field(name="rows")  # of the set of row numbers
    quantities: dict[str, Number]
    answers: dict[str, ExpectedAnswer]  # by ID, of this student's questions, in their order
    influence: InfluenceSummary | None
    sample: SerializedSample
    token: str = ""  # written into the worksheet and its answer files; formats 1 and 2 have none
    # In the order of `Assignment.coefficient_names`. Empty for a line, and in formats 1 and 2.
    coefficients: list[CoefficientRow] = field(default_factory=list)
    part_keys: dict[str, AnswerKey] = field(default_factory=dict, name="parts")  # of an exam
    # Of the banks' other questions. Grading compares other students' entries with them.
    undrawn_answers: dict[str, ExpectedAnswer] = field(default_factory=dict, name="undrawn")

    @property
    def parts(self) -> dict[str, AnswerKey]:
        """The key of each part, by part ID."""
        return self.part_keys or {"": self}

    def get_option_order(self, option_names: Iterable[str]) -> list[str]:
        """Return a question's option names in the order of this student's worksheet."""
        return shuffle_options(option_names, self.seed)


class PoolVariant(Struct, frozen=True, kw_only=True):
    """A variant for an LMS quiz, as stored in work/BATCH.pool.json."""

    key: AnswerKey
    scenario_html: str = field(name="situation")  # links to `files` by name
    working_html: dict[str, str] = field(name="working")  # by question ID
    files: dict[str, str]  # base64 content, by name
    # Of an exam: the piece of `scenario_html` that belongs to each part, by part ID.
    part_scenarios: dict[str, str] = field(default_factory=dict, name="situations")

    def serialize_anonymously(self) -> JsonObject:
        key = serialize_record(self.key) | {"student": {"id": ""}}
        return serialize_record(self) | {"key": key}

"""The students of a class, from a count or from a roster, which may be an LMS's export."""

import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from olslab.assignments.moodle_worksheet import (
    extract_participant_number,
    parse_grading_worksheet,
    translate_worksheet_headings,
)
from olslab.assignments.records import AccountType, Student, StudentAccounts
from olslab.assignments.text_tables import (
    FIRST_NAME_HEADINGS,
    FULL_NAME_HEADINGS,
    ID_HEADINGS,
    LAST_NAME_HEADINGS,
    NAME_HEADINGS,
    TextTable,
    find_column,
    normalize_heading,
    read_text_table,
)
from olslab.errors import DataError, OlslabError, format_suggestion

QUIZ_ID_PREFIX = "quiz\n"  # no ID in a roster can contain a line break
STUDENT_ENTERED_ACCOUNT_TYPES: tuple[AccountType, ...] = ("email", "username", "number")

_ACCOUNT_HEADINGS: dict[AccountType, tuple[str, ...]] = {
    "email": ("email", "emailaddress"),
    "username": ("username", "sisloginid", "login"),
    "number": ("sisuserid", "idnumber", "studentid", "studentnumber", "id"),
    "section": ("section",),
}
# The headings of first and last names in German, French, Spanish, Italian, Portuguese and Dutch.
_TRANSLATED_NAME_HEADINGS = (
    ("vorname", "nachname"), ("vorname", "familienname"), ("prénom", "nomdefamille"),
    ("prénom", "nom"), ("nombre", "apellidos"), ("nombre", "apellido"), ("nome", "cognome"),
    ("nome", "sobrenome"), ("voornaam", "achternaam"),
)  # fmt: skip
_NON_ACCOUNT_HEADINGS = (*NAME_HEADINGS, "identifier")
_CANVAS_FIRST_COLUMNS = ("Student", "LastName")
_CANVAS_METADATA_ROW_NAMES = ("", "pointspossible")
_CANVAS_TEST_STUDENT_NAMES = ("studenttest", "teststudent")


def create_numbered_students(count: int) -> list[Student]:
    return [Student(str(number)) for number in range(1, count + 1)]


def create_quiz_students(count: int) -> list[Student]:
    """Create the placeholder students whose IDs seed the variants of an LMS quiz."""
    return [Student(f"{QUIZ_ID_PREFIX}{number}") for number in range(1, count + 1)]


def read_roster(path: Path, id_column: str | None, settings: Mapping[str, object]) -> list[Student]:
    """Read a user's own table of students, or an unedited export of Moodle or Canvas."""
    table = read_text_table(path, settings)
    is_moodle_worksheet = {"Identifier", "Status"} <= table.keys()
    if worksheet := parse_grading_worksheet(table):
        selected = {id_column: table[id_column]} if id_column and id_column in table else {}
        table, is_moodle_worksheet = translate_worksheet_headings(worksheet) | selected, True
    # A partly empty column still counts, or one new student would change every variant.
    nonempty_columns = {name: cells for name, cells in table.items() if any(cells)}
    column = id_column or find_column(nonempty_columns, (*ID_HEADINGS, "identifier"))
    if column is None or column not in table:
        raise DataError(
            f"{path.name} has no column {id_column or 'id'!r}. Put that heading above the "
            f"students' IDs, or set `id_column`. {format_suggestion(id_column or '', table)}"
        )
    names = _extract_names(table) or [""] * len(table[column])
    accounts = _extract_accounts(table, column, names)
    if is_moodle_worksheet:
        for row_accounts, name, identifier in zip(
            accounts, names, table["Identifier"], strict=True
        ):
            if number := extract_participant_number(identifier):
                row_accounts["moodle"] = _build_moodle_directory_name(name, number)
                row_accounts["participant"] = identifier
    students = [
        Student(table[column][row], names[row], accounts[row])
        for row in _find_student_rows(table, names)
    ]
    if not students:
        raise DataError(f"{path.name} lists no student.")
    _validate_ids(students, f"{path.name}, column {column!r}")
    return students


def _extract_names(table: TextTable) -> list[str]:
    first_name = find_column(table, FIRST_NAME_HEADINGS)
    last_name = find_column(table, LAST_NAME_HEADINGS)
    if first_name and last_name:
        rows = zip(table[first_name], table[last_name], strict=True)
        return [" ".join(parts).strip() for parts in rows]
    column = find_column(table, FULL_NAME_HEADINGS) or last_name or first_name
    if column:
        return table[column]
    for first_heading, last_heading in _TRANSLATED_NAME_HEADINGS:
        first, last = find_column(table, [first_heading]), find_column(table, [last_heading])
        if first and last:
            return _extract_names({"firstname": table[first], "lastname": table[last]})
    return []


def _extract_accounts(table: TextTable, id_column: str, names: list[str]) -> list[StudentAccounts]:
    """Return the accounts in each row."""
    canvas_column = _find_canvas_id_column(table)
    candidates = {
        name: cells for name, cells in table.items() if any(cells) and name != canvas_column
    }
    columns = {
        account_type: column
        for account_type, headings in _ACCOUNT_HEADINGS.items()
        if (column := find_column(candidates, headings))
    }
    if canvas_column:
        columns["canvas"] = canvas_column
    elif (
        id_column not in columns.values()
        and normalize_heading(id_column) not in _NON_ACCOUNT_HEADINGS
    ):
        # Moodle translates its headings, and a user's own roster may have any.
        columns.setdefault("email" if "@" in table[id_column][0] else "number", id_column)
    accounts = {account_type: table[column] for account_type, column in columns.items()}
    return [
        {account_type: cells[row] for account_type, cells in accounts.items() if cells[row]}
        for row in range(len(names))
    ]


def _find_canvas_id_column(table: TextTable) -> str | None:
    """Return the column of Canvas's user numbers, if `table` is a Canvas gradebook."""
    has_canvas_columns = (
        find_column(table, ["sisloginid", "sisuserid"])
        or next(iter(table)) in _CANVAS_FIRST_COLUMNS
    )
    if has_canvas_columns and find_column(table, ["section"]):
        return find_column(table, ["id"])
    return None


def _find_student_rows(table: TextTable, names: list[str]) -> list[int]:
    """Exclude Canvas's rows for the posting policy, the points possible and the test student."""
    if not (canvas_column := _find_canvas_id_column(table)):
        return list(range(len(names)))
    rows = zip(map(normalize_heading, names), table[canvas_column], strict=True)
    return [
        index
        for index, (name, canvas_id) in enumerate(rows)
        if name not in (_CANVAS_TEST_STUDENT_NAMES if canvas_id else _CANVAS_METADATA_ROW_NAMES)
    ]


def _build_moodle_directory_name(name: str, participant_number: str) -> str:
    """Moodle splits the name at underscores, and every version accepts a trailing one."""
    safe_name = " ".join(re.findall(r"[^\W_]+", name)) or "Participant"
    return f"{safe_name}_{participant_number}_assignsubmission_file_"


def _validate_ids(students: list[Student], location: str) -> None:
    first_positions: dict[str, int] = {}
    for position, student in enumerate(students, start=1):
        if not student.id:
            raise DataError(
                f"{location}: student {position} has no ID. Add one, remove the row, or choose "
                "another `id_column`."
            )
        # File names are case-insensitive on Windows and macOS.
        first_position = min(
            first_positions.setdefault(name.casefold(), position)
            for name in (student.id, student.file_stem)
        )
        if first_position != position:
            raise DataError(
                f"{location}: students {first_position} and {position} have the IDs "
                f"{students[first_position - 1].id!r} and {student.id!r}. IDs must differ, and by "
                "more than upper and lower case."
            )


@contextmanager
def prefix_errors(prefix: str) -> Iterator[None]:
    """Start the message of any OlslabError with `prefix`."""
    try:
        yield
    except OlslabError as error:
        raise type(error)(f"{prefix}{error}") from None


def prefix_variant_errors(student: Student) -> AbstractContextManager[None]:
    name = student.id.replace(QUIZ_ID_PREFIX, "of the LMS pool, number ").replace("\n", " ")
    return prefix_errors(f"Variant {name}: ")

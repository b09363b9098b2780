"""Rosters and answer sheets: tables whose cells are all read as text, so that 007 stays 007."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from olslab.data.loader import read_table

type TextTable = dict[str, list[str]]  # the cells of each column

# Headings are normalized by `normalize_heading`, and listed in order of preference.
ID_HEADINGS = (
    "variant", "studentid", "id", "idnumber", "studentnumber", "sisuserid", "userid", "username",
    "login", "email", "emailaddress", "student", "name", "fullname", "studentname",
)  # fmt: skip
FULL_NAME_HEADINGS = ("name", "fullname", "studentname", "student")
FIRST_NAME_HEADINGS = ("firstname", "givenname")
LAST_NAME_HEADINGS = ("lastname", "surname", "familyname")
NAME_HEADINGS = (*FULL_NAME_HEADINGS, *FIRST_NAME_HEADINGS, *LAST_NAME_HEADINGS)
# The columns that key.csv and online forms have besides IDs, names and answers.
_METADATA_HEADINGS = (
    "seed", "tolerance", "alsoaccepted", "timestamp", "score", "totalscore", "starttime",
    "completiontime", "lastmodifiedtime", "totalpoints", "quizfeedback", "gradepostedtime",
)  # fmt: skip
EDITION_COLUMN = "edition"
# Of answer sheets and the gradebook, where they would collide with a question's ID.
RESERVED_COLUMNS = (EDITION_COLUMN, "question", "answer", "total", "possible", "percent", "to_mark")
HOLD_COLUMN = "mark held"  # of the gradebook; no question's ID has a space


def read_text_table(path: Path, settings: Mapping[str, object]) -> TextTable:
    """Read every cell as text. An empty cell is '', and no row is dropped as a footer."""
    options: dict[str, Any] = {**settings, "footer": False}
    column_names = list(map(str, read_table(path, **options, columns=[])))
    options["text"] = column_names
    table = read_table(path, **options).fillna("")
    return {name: [normalize_cell(cell) for cell in table[name].tolist()] for name in column_names}


def normalize_cell(cell: str) -> str:
    """Collapse whitespace, compose accents and remove a spreadsheet's leading apostrophe."""
    return re.sub(r"^'(?=[-+=@\d])", "", " ".join(unicodedata.normalize("NFC", cell).split()))


def normalize_heading(heading: str) -> str:
    """Keep only letters and digits, in lower case, so that `Student ID` equals `student_id`."""
    return re.sub(r"[\W_]", "", heading.casefold())


def find_column(table: TextTable, headings: Iterable[str]) -> str | None:
    """Return the column that matches the first of the normalized `headings` that `table` has."""
    columns = {normalize_heading(name): name for name in reversed(table)}
    return next((columns[heading] for heading in headings if heading in columns), None)


def is_metadata_column(column: str) -> bool:
    """Return whether an answer sheet may have `column` for something other than a question."""
    return normalize_heading(column) in (*ID_HEADINGS, *NAME_HEADINGS, *_METADATA_HEADINGS)

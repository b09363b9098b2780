"""The questions that a class takes from bank files, and each student's draw of them."""

from collections.abc import Mapping
from typing import TypeIs

from msgspec.structs import replace

from olslab.assignments.definition import Assignment, BankDraw
from olslab.assignments.records import Number, Student
from olslab.assignments.roster import QUIZ_ID_PREFIX
from olslab.assignments.seeds import derive_bank_seed, shuffle_options
from olslab.config.records import LoadedBank, QuestionConfig
from olslab.errors import ConfigError

POINT_DECIMALS = 3  # the most that a Moodle cloze question can represent

type _Entry = str | QuestionConfig
type _Setting = list[_Entry | LoadedBank] | str | None


def expand_banks(setting: _Setting) -> tuple[list[_Entry] | str | None, dict[str, str]]:
    """Replace each bank in `questions` with all its entries.

    Also return, by the name of each such entry, its file and line as a prefix for error messages.
    """
    if not isinstance(setting, list):
        return setting, {}
    entries: list[_Entry] = []
    locations = {}
    for item in setting:
        if _is_bank(item):
            entries += item["entries"]
            for entry, location in zip(item["entries"], item["locations"], strict=True):
                locations[get_entry_name(entry)] = f"{location}: "
        else:
            entries.append(item)
    return entries, locations


def get_entry_name(entry: _Entry) -> str:
    return entry if isinstance(entry, str) else entry["id"]


def add_bank_draws(
    assignment: Assignment, setting: _Setting, points_setting: Mapping[str, Number]
) -> Assignment:
    """Return `assignment`, which has the questions of `expand_banks`, with the banks' settings."""
    points, draws = dict(assignment.points), []
    for bank in filter(_is_bank, setting if isinstance(setting, list) else []):
        ids_by_entry = {
            name: [item.id for item in assignment.questions.values() if name == item.id]
            or [item.id for item in assignment.questions.values() if name == item.group_name]
            for name in map(get_entry_name, bank["entries"])
        }
        for name, question_ids in ids_by_entry.items():
            if "points" in bank and name not in points_setting:
                points |= _split_points(bank["points"], question_ids)
        if (count := int(bank.get("draw", len(ids_by_entry)))) < len(ids_by_entry):
            _require_equal_points(bank["bank"], ids_by_entry, points)
            draws.append(BankDraw(count, list(ids_by_entry.values())))
    return replace(assignment, points=points, draws=draws)


def draw_question_ids(assignment: Assignment, student: Student) -> list[str]:
    """Return the IDs of the student's questions, in the assignment's order.

    Distributed worksheets depend on this function: never change what it draws.
    """
    seed, undrawn_ids = derive_bank_seed(assignment.seed, student.id), set()
    for draw in assignment.draws:
        entries = {question_ids[0]: question_ids for question_ids in draw.entries}
        order = shuffle_options(entries, seed)
        drawn = order[: draw.count]
        if student.id.startswith(QUIZ_ID_PREFIX):  # an LMS quiz has a fixed number of essay boxes
            essays = [name for name in order if assignment.questions[name].is_essay]
            others = [name for name in order if name not in essays]
            essay_count = round(draw.count * len(essays) / len(order))
            drawn = essays[:essay_count] + others[: draw.count - essay_count]
        undrawn_ids |= {item for name in order if name not in drawn for item in entries[name]}
    return [question_id for question_id in assignment.points if question_id not in undrawn_ids]


def can_share_worksheet(assignment: Assignment, first_id: str, second_id: str) -> bool:
    """Return False if the questions are in different entries of a bank that gives only one."""
    return not any(
        sum(first_id in entry or second_id in entry for entry in draw.entries) > draw.count
        for draw in assignment.draws
    )


def _is_bank(item: _Entry | LoadedBank) -> TypeIs[LoadedBank]:
    return isinstance(item, dict) and "bank" in item


def _split_points(total: float, question_ids: list[str]) -> dict[str, Number]:
    """Divide `total` equally. The last question takes the remainder of the rounding."""
    share = round(total / len(question_ids), POINT_DECIMALS)
    values = dict.fromkeys(question_ids, share)
    values[question_ids[-1]] = round(total - share * (len(question_ids) - 1), 6)
    # The edition code distinguishes 2.0 from 2.
    return {name: int(value) if value.is_integer() else value for name, value in values.items()}


def _require_equal_points(
    file_name: str, ids_by_entry: dict[str, list[str]], points: dict[str, Number]
) -> None:
    names_by_total = {
        round(sum(points[question_id] for question_id in question_ids), 6): name
        for name, question_ids in reversed(ids_by_entry.items())
    }
    if len(names_by_total) > 1:
        low, high = min(names_by_total), max(names_by_total)
        raise ConfigError(
            f"In {file_name}, {names_by_total[low]!r} is worth {low:g} and "
            f"{names_by_total[high]!r} {high:g}, so a draw would give students different totals. "
            f"Make the entries equal, or add `points: {high:g}` beside `draw`."
        )

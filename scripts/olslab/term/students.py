"""Joining the rosters of a term's classes by student."""

from collections import Counter

from olslab.assignments.records import Student
from olslab.assignments.roster import STUDENT_ENTERED_ACCOUNT_TYPES
from olslab.errors import DataError
from olslab.grading.answer_keys import normalize_id
from olslab.grading.identity import list_name_forms
from olslab.term.records import TermClass, TermStudent


def join_students(classes: list[TermClass]) -> list[TermStudent]:
    """Match students by ID or account. Raise DataError where the rosters contradict each other.

    007 matches 7, and an ID matches an account, unless two students of some class share that key.
    """
    _validate_anonymous_rosters(classes)
    ambiguous_keys = {
        key
        for term_class in classes
        for key, count in Counter(
            key for student in term_class.students for key in _list_join_keys(student)
        ).items()
        if count > 1
    }
    joined: list[TermStudent] = []
    indices_by_key: dict[str, int] = {}
    for term_class in classes:
        for student in term_class.students:
            keys = _list_join_keys(student) - ambiguous_keys
            indices = sorted({indices_by_key[key] for key in keys if key in indices_by_key})
            matches = [joined[index] for index in indices]
            _validate_matches(student, term_class.name, matches)
            if not indices:
                indices.append(len(joined))
                joined.append(TermStudent(student))
            match = joined[indices[0]]
            match.student = _merge_students(match.student, student)
            match.ids_by_class[term_class.name] = student.id
            match.is_enrolled |= student.id in term_class.enrolled_ids
            indices_by_key |= dict.fromkeys(keys, indices[0])
    return joined


def _list_join_keys(student: Student) -> set[str]:
    accounts = student.accounts
    identifiers = [accounts[name] for name in STUDENT_ENTERED_ACCOUNT_TYPES if name in accounts]
    keys = {f"any:{normalize_id(identifier)}" for identifier in [student.id, *identifiers]}
    if "canvas" in accounts:
        keys.add(f"canvas:{accounts['canvas']}")
    return keys | {f"id:{student.id}"}


def _merge_students(earlier: Student, later: Student) -> Student:
    """Prefer the later roster, except where a spreadsheet has removed its leading zeros."""

    def select_text(first: str, second: str) -> str:
        has_lost_zeros = first.isdecimal() and first.lstrip("0") == second
        return first if has_lost_zeros else second

    accounts = earlier.accounts | {
        name: select_text(earlier.accounts.get(name, ""), account)
        for name, account in later.accounts.items()
    }
    return Student(select_text(earlier.id, later.id), later.name or earlier.name, accounts)


def _validate_matches(student: Student, class_name: str, matches: list[TermStudent]) -> None:
    if not matches:
        return
    subject = f"{_describe_student(student)} of {class_name}"
    others = [
        f"{_describe_student(match.student)} of {list(match.ids_by_class)[-1]}" for match in matches
    ]
    if len(matches) > 1:
        problem = f"{subject} matches both {others[0]} and {others[1]}"
    elif class_name in matches[0].ids_by_class:
        problem = f"{subject} matches the same student of an earlier class as {others[0]}"
    elif _is_another_person(student, matches[0].student):
        problem = f"{subject} has an ID or account of {others[0]}, but another name"
    else:
        return
    raise DataError(f"{problem}. Correct the rosters, and run `olslab run`.")


def _is_another_person(first: Student, second: Student) -> bool:
    """A name may change, but then an email address, a username or a part of the name remains."""
    if any(
        name in first.accounts
        and first.accounts[name].casefold() == second.accounts.get(name, "").casefold()
        for name in ("email", "username", "canvas")
    ):
        return False
    first_words, second_words = (
        {form for word in student.name.split() for form in list_name_forms(word)}
        | list_name_forms(student.name)
        for student in (first, second)
    )
    return bool(first_words and second_words) and first_words.isdisjoint(second_words)


def _validate_anonymous_rosters(classes: list[TermClass]) -> None:
    """Moodle numbers the participants anew for each assignment."""
    sources = {term_class.roster_source for term_class in classes if term_class.students}
    anonymous_names = [
        term_class.name
        for term_class in classes
        if any(item.id == item.accounts.get("participant") for item in term_class.students)
    ]
    if anonymous_names and len(sources) > 1:
        raise DataError(
            f"The roster of {anonymous_names[0]} has only Moodle's participant numbers, which "
            "identify nobody in another roster. Leave it out of `gradebook`."
        )


def _describe_student(student: Student) -> str:
    return f"{student.id} ({student.name})" if student.name else student.id

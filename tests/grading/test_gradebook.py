"""Moodle's grading worksheet: as a roster, and filled in."""

import pytest

from olslab.assignments.roster import read_roster
from tests.grading.term import EMAILS, NAMES, build_worksheet

GERMAN_HEADINGS = (
    "ID,Vollständiger Name,ID-Nummer,E-Mail-Adresse,Status,Bewertung,Bestwertung,Änderbar,"
    "Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar"
)
FRENCH_HEADINGS = (
    "Identifiant,Nom complet,Numéro,Adresse de courriel,Statut,Note,Note maximale,Modifiable,"
    "Dernière modification (travail remis),Dernière modification (note),Feedback par commentaires"
)


def test_the_roster_is_filled_in_and_scaled_to_its_maximum(term):
    term.run_grade(term.write_zip([(0, term.build_file(0)), (2, term.build_file(2, 2))]))
    worksheet = term.read_table("moodle_worksheet.csv").set_index("Identifier")
    assert worksheet["Grade"].to_dict() == {"Participant 71": 100, "Participant 73": 40}
    assert list(worksheet)[-1] == "Last modified (grade)"
    assert term.read_table("moodle.csv")["week"].tolist() == [100, 40]


@pytest.mark.parametrize(
    ("headings", "prefix"), [(GERMAN_HEADINGS, "Teilnehmer/in"), (FRENCH_HEADINGS, "Participant ")]
)
def test_a_worksheet_in_another_language(term, headings, prefix):
    text = build_worksheet(201, headings=headings, maximum="20,00").replace("Participant ", prefix)
    path = term.write_file(text, ".csv")
    students = read_roster(path, None, {})
    assert [(student.id, student.name) for student in students] == list(
        zip(EMAILS, NAMES, strict=True)
    )
    assert students[1].accounts["moodle"] == "May Lee_202_assignsubmission_file_"

    term.run_grade(term.write_zip([(1, term.build_file(1, 4))], first_number=201))
    assert not (term.marks_directory / "moodle_worksheet.csv").exists()
    term.run_grade(path)
    worksheet = term.read_table("moodle_worksheet.csv")
    assert worksheet.iloc[:, [0, 5]].to_numpy().tolist() == [[f"{prefix}202", 16]]
    assert list(worksheet)[-1] == headings.split(",")[-2]

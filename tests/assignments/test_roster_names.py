"""Students' names under translated headings."""

import pytest

from olslab.assignments.roster import read_roster


@pytest.mark.parametrize("headings", ["Vorname;Nachname", "Prénom;Nom", "Nombre;Apellido(s)"])
def test_translated_headings_give_names(tmp_path, headings):
    (path := tmp_path / "roster.csv").write_text(f"ID;{headings}\n007;Zoë;Student\n", "utf-8")
    assert [student.name for student in read_roster(path, None, {})] == ["Zoë Student"]

"""Which submission counts, and whose it is."""

import json
from zipfile import ZipFile, ZipInfo

import pytest

from olslab import OlslabError
from tests.grading.term import EMAILS, NUMBERS

# A process caches the checksum of the roster, which `load_stage` replaces.
pytestmark = pytest.mark.filterwarnings("ignore:The config or its data has changed")
FUTURE = "2999-01-01T00:00:00Z"


def list_feedback_directories(term):
    with ZipFile(term.marks_directory / "moodle_feedback.zip") as archive:
        return [name.split("_")[1] for name in archive.namelist()]


def test_a_later_file_erases_an_answer(term):
    term.run_grade(term.write_file(term.build_file(0, 5)))
    assert term.run_grade(term.write_file(term.build_file(0, 3, day=2))) == {0: 3}


def test_the_time_of_receipt_outranks_the_date_in_a_file(term):
    later = term.write_zip([(0, term.build_file(0, 5))], day=9)
    earlier = term.write_zip([(0, term.build_file(0, 1, saved=FUTURE))], day=8)
    assert term.run_grade(later) == term.run_grade(earlier) == {0: 5}
    received = term.read_table("submissions.csv")["received"].tolist()
    assert received == ["2026-02-09T12:00:00", "2026-02-08T12:00:00"]


def test_of_two_files_in_one_submission_the_one_saved_last_counts(term):
    path = term.write_zip([(0, term.build_file(0, 5, day=2))])
    with ZipFile(path, "a") as archive:
        member = ZipInfo("Amy Lee_71_assignsubmission_file/old.json", (2026, 2, 1, 12, 0, 30))
        archive.writestr(member, term.build_file(0, 1))
    assert term.run_grade(path) == {0: 5}


def test_a_postdated_file_holds_the_mark_until_one_is_accepted(term):
    assert term.run_grade(term.write_file(term.build_file(0, 1, saved=FUTURE))) == {0: 1}
    assert term.run_grade(term.write_file(term.build_file(0, 5))) == {}
    assert not term.is_complete and "--accept 1 or --accept 2" in term.output
    assert not (term.marks_directory / f"feedback/{EMAILS[0]}.html").exists()
    assert term.run_grade(accept=[2]) == term.run_grade() == {0: 5} and term.is_complete
    with pytest.raises(OlslabError, match="no submission 3"):
        term.run_grade(reject=[3])


@pytest.mark.parametrize("timestamps", [["1/2/2026 9:00:00", "1/2/2026 9:30:00"], None])
def test_a_sheet_downloaded_again_undoes_no_correction(term, timestamps):
    rows = [{"Email": EMAILS[0], **term.build_entries(0), "slope": slope} for slope in (98, 99)]
    if timestamps:
        rows = [row | {"Timestamp": time} for row, time in zip(rows, timestamps, strict=True)]
    assert term.run_grade(term.write_table(*rows)) == {0: 4}
    term.run_grade(term.write_table({"variant": EMAILS[0], **term.build_entries(0, 1)}))
    assert term.run_grade(term.write_table(*rows), term.write_table(rows[0])) == {0: 5}


def test_a_sheet_sorted_with_the_latest_response_first(term):
    row = {"Email": EMAILS[0], **term.build_entries(0)}
    later, earlier = {"Timestamp": "2026/01/05 1:00:00 PM GMT+1"}, {"Timestamp": "2026/01/05 9:00"}
    assert term.run_grade(term.write_table(row | later, row | earlier | {"slope": 99})) == {0: 5}


def test_an_edited_copy_of_a_corrected_sheet_is_held(term):
    row = {"variant": EMAILS[0], **term.build_entries(0), "slope": 99}
    term.run_grade(term.write_table(row))
    term.run_grade(term.write_table({"variant": EMAILS[0], **term.build_entries(0, 1)}))
    assert term.run_grade(term.write_table(row | {"sse_c": 1})) == {}
    assert term.run_grade(reject=[3]) == {0: 5}


@pytest.mark.parametrize("directory", ["marks/week", "marks/resit"])
def test_a_revealed_worksheet_earns_nothing_at_the_resit(term, directory):
    term.run_grade(term.write_file(term.build_file(0, 1)))
    revealed, unrevealed = term.build_file(0, 5, day=2), term.build_file(1, 5)
    term.load_stage("resit")
    term.marks_directory = term.path / directory
    totals = term.run_grade(term.write_file(revealed), term.write_file(unrevealed))
    assert totals == ({0: 1, 1: 5} if directory == "marks/week" else {1: 5})
    assert not term.is_complete and "feedback revealed" in term.output


def test_a_corrected_edition_grades_no_question_that_the_student_never_saw(term):
    term.load_stage("numbered")
    file, row = term.build_file(0), {"variant": NUMBERS[1], **term.build_entries(1)}
    term.load_stage("edited")
    term.run_grade(term.write_file(file), term.write_file(term.build_file(2)))
    term.run_grade(term.write_table(row), edition=term.edition_code)
    assert term.run_grade(edition=term.edition_code) == {0: 5, 1: 5, 2: 5.5}
    assert len(term.list_problems("earlier edition")) == 2


def test_a_very_wide_table_is_refused_and_the_rest_are_graded(term):
    wide = term.write_file(f"variant{',x' * 100_000}\n{EMAILS[1]}{',1' * 100_000}\n", ".csv")
    assert term.run_grade(wide, term.write_file(term.build_file(0))) == {0: 5}
    assert "2000 columns" in term.output


@pytest.mark.parametrize("fields", [{}, {"token": ""}, {"token": "0123456789abcdef"}])
def test_an_edited_id_overwrites_nobody(term, fields):
    forged = term.write_file(term.build_file(3, 4, day=2, id=EMAILS[0], **fields))
    assert term.run_grade(term.write_file(term.build_file(0)), forged) == {0: 5}
    assert len(term.list_problems("another student's file")) == 1


def test_a_file_without_a_token_is_graded_but_replaces_none_that_has_one(term):
    without_token = json.loads(term.build_file(0, 1, day=2))
    del without_token["token"]
    assert term.run_grade(term.write_file(json.dumps(without_token))) == {0: 1}
    assert term.run_grade(term.write_file(term.build_file(0, 5))) == {}
    assert term.run_grade(term.write_file(term.build_file(0, 4, day=3))) == {0: 4}


def test_an_anonymous_copier_who_uploads_first_takes_over_nothing(term):
    options = {"first_number": 201, "is_anonymous": True}
    term.run_grade(term.write_zip([(3, term.build_file(0, 2))], **options))
    assert term.run_grade(term.write_zip([(0, term.build_file(0))], **options)) == {}
    assert not term.is_complete and not (term.marks_directory / "moodle_feedback.zip").exists()
    assert term.run_grade(accept=[2]) == {0: 5}
    assert list_feedback_directories(term) == ["201"]


def test_an_anonymous_copier_with_a_file_of_their_own_is_identified(term):
    uploads = [(3, term.build_file(0, 2)), (3, term.build_file(3, 4)), (0, term.build_file(0))]
    assert term.run_grade(term.write_zip(uploads, 1, 201, is_anonymous=True)) == {0: 5, 3: 4}
    assert list_feedback_directories(term) == ["201", "204"]


@pytest.mark.parametrize("is_anonymous", [False, True])
def test_namesakes_and_anagrams_with_the_roster_of_an_earlier_assignment(term, is_anonymous):
    uploads = [(index, term.build_file(index, index + 1)) for index in range(3)]
    assert term.run_grade(term.write_zip(uploads, 1, 201, is_anonymous)) == {0: 1, 1: 2, 2: 3}
    assert term.is_complete and list_feedback_directories(term) == ["201", "202", "203"]


def test_a_roster_whose_id_column_fills_up(term):
    term.run_grade(term.write_file(term.build_file(0, 2)))
    uploads = [(1, term.build_file(1, 3))]
    term.load_stage("numbered")
    assert term.run_grade(term.write_zip([*uploads, (2, term.build_file(2))])) == {0: 2, 1: 3, 2: 5}
    assert term.read_table("gradebook.csv")["variant"].tolist() == NUMBERS


def test_the_log_only_grows_and_an_unfinished_line_is_dropped(term):
    first, log_path = (
        term.write_file(term.build_file(0)),
        term.marks_directory / "submissions.jsonl",
    )
    term.run_grade(first)
    content = log_path.read_bytes()
    term.run_grade(first)
    assert log_path.read_bytes() == content
    log_path.write_bytes(content + content[:50])
    assert term.run_grade(term.write_file(term.build_file(1, 2))) == {0: 5, 1: 2}
    assert log_path.read_bytes().startswith(content) and term.run_grade() == {0: 5, 1: 2}

"""Late penalties, from the times in Moodle's zip and in a form's sheet."""

import json
from zipfile import ZipFile, ZipInfo

import pytest

from olslab.errors import ConfigError
from tests.grading.term import EMAILS, NAMES, WEEK

DUE = "2026-03-27 17:00 Europe/Berlin"  # the clocks go forward on the 29th
PENALTY = {"per_day": 0.1}  # half of a point, as the class has 5


def set_deadline(term, due=DUE, late_penalty=PENALTY, **settings):
    entry = WEEK | {"due": due, "late_penalty": late_penalty} | settings
    (term.path / "config.yaml").write_text(json.dumps({"classes": {"week": entry}}))


def write_moodle_zip(term, *uploads):
    """Each upload is a student's index, their file, and its day in March, hour and minute."""
    path = term.write_file("", ".zip")
    with ZipFile(path, "w") as archive:
        for index, text, time in uploads:
            member = f"{NAMES[index]}_{71 + index}_assignsubmission_file/answers.json"
            archive.writestr(ZipInfo(member, (2026, 3, *time, 0)), text)
    return path


def read_feedback(term, index):
    stem = term.keys[index]["student"]["id"]
    return (term.marks_directory / f"feedback/{stem}.html").read_text(encoding="utf-8")


def test_each_started_day_by_moodles_clock_costs_its_share(term):
    set_deadline(term)
    times = [(27, 17, 0), (27, 17, 1), (28, 17, 0), (29, 17, 1), (31, 9, 0)]
    correct_counts = [5, 5, 5, 5, 1]
    uploads = [
        (index, term.build_file(index, correct_counts[index]), time)  # all saved in January
        for index, time in enumerate(times)
    ]
    assert term.run_grade(write_moodle_zip(term, *uploads)) == {0: 5, 1: 4.5, 2: 4.5, 3: 3.5, 4: 0}
    gradebook = term.read_table("gradebook.csv").fillna(0)
    assert gradebook["days late"].tolist() == [0, 1, 1, 3, 4]
    assert gradebook["late penalty"].tolist() == [0, 0.5, 0.5, 1.5, 1]
    assert gradebook["percent"].tolist() == [100, 90, 90, 70, 0]
    for name in ("moodle.csv", "moodle_worksheet.csv"):
        assert term.read_table(name).select_dtypes("number").eq(70).any(axis=None)
    assert term.read_table("canvas.csv").iloc[1:, -1].tolist() == [5, 4.5, 4.5, 3.5, 0]
    page = read_feedback(term, 3)
    assert "3.5 of 5 points" in page
    assert "received at 2026-03-29 17:01 Europe/Berlin" in page
    assert "A late penalty of 1.5 was taken off the 5 points" in page
    assert "days late" not in read_feedback(term, 0)

    set_deadline(
        term,
        late_penalty=PENALTY | {"grace_minutes": 5, "maximum": 0.15},
        extensions={
            EMAILS[2]: "2026-03-28",
            EMAILS[4].upper(): "2026-03-31 03:00 America/New_York",
        },
    )
    assert term.run_grade() == {0: 5, 1: 5, 2: 5, 3: 4.25, 4: 1}
    assert "day late" not in read_feedback(term, 2)


def test_the_submission_that_counts_decides_and_a_repeat_is_on_time(term):
    set_deadline(term)
    first = [term.build_file(index, 3) for index in range(3)]
    term.run_grade(write_moodle_zip(term, *[(i, first[i], (26, 9, i)) for i in range(3)]))
    second = write_moodle_zip(
        term,
        (0, term.build_file(0, 5, day=2), (27, 9, 0)),
        (1, term.build_file(1, 5, day=2), (28, 9, 0)),
        (2, term.build_file(2, 3, day=2), (28, 9, 0)),
    )
    assert term.run_grade(second) == {0: 5, 1: 4.5, 2: 3}
    (late,) = term.list_problems("late").itertuples()
    number = int(late.entry.split()[-1])
    assert f"--reject {number} restores" in late.action
    assert term.run_grade(reject=[number]) == {0: 5, 1: 3, 2: 3}


def test_an_override_or_a_corrected_entry_does_not_cancel_the_penalty(term):
    set_deadline(term)
    term.run_grade(write_moodle_zip(term, (0, term.build_file(0, 3), (28, 9, 0))))
    (term.marks_directory / "your_marks.csv").write_text(
        f"variant,question,points\n{EMAILS[0]},prediction,1\n"
    )
    assert term.run_grade() == {0: 3.5}
    correction = {"variant": EMAILS[0], "sse_a": term.build_entries(0)["sse_a"]}
    assert term.run_grade(term.write_table(correction)) == {0: 4.5}


def test_without_a_time_of_receipt_nothing_is_taken_off(term):
    set_deadline(term, due="2025-12-01 UTC")
    canvas_zip = term.write_file("", ".zip")
    with ZipFile(canvas_zip, "w") as archive:
        archive.writestr("leemay_LATE_102_5002_answers.json", term.build_file(1))
    table = term.write_table({"variant": EMAILS[3], **term.build_entries(3)})
    totals = term.run_grade(term.write_file(term.build_file(0)), canvas_zip, table)
    assert totals == {0: 5, 1: 5, 3: 5}
    actions = term.list_problems("no time of receipt")["action"].tolist()
    assert ["Canvas" in action for action in actions] == [False, True, False]


def test_the_time_at_which_a_zip_was_packed_is_no_time_of_receipt(term):
    set_deadline(term)
    uploads = [(index, term.build_file(index), (30, 9, 0)) for index in range(5)]
    assert term.run_grade(write_moodle_zip(term, *uploads)) == dict.fromkeys(range(5), 5)
    assert len(term.list_problems("no time of receipt")) == 5


@pytest.mark.parametrize(("zone", "problem_count"), [("Europe/Berlin", 0), ("UTC", 1)])
def test_a_deadline_in_another_zone_than_moodles_is_noticed(term, zone, problem_count):
    set_deadline(term, due=f"2026-03-27 17:00 {zone}")
    uploads = [
        (index, term.build_file(index, saved=f"2026-03-2{index}T10:00:00Z"), (20 + index, 11, 2))
        for index in range(5)
    ]
    term.run_grade(write_moodle_zip(term, *uploads))
    assert len(term.list_problems("time zone")) == problem_count


@pytest.mark.parametrize(
    ("timestamps", "expected"),
    [
        (["2026/03/05 4:30:00 PM GMT+1", "2026/03/05 4:30:00 PM GMT"], {0: 5, 1: 4.5}),
        (["2/27/2026 9:00:00", "3/6/2026 9:00:00"], {0: 5, 1: 4.5}),
        (["27/02/2026 09:00:00", "06/03/2026 09:00:00"], {0: 5, 1: 4.5}),
        (["3/4/2026 9:00:00", "3/6/2026 9:00:00"], {0: 5, 1: 5}),
    ],
)
def test_a_forms_timestamp_counts_if_it_is_unambiguous(term, timestamps, expected):
    set_deadline(term, due="2026-03-05 17:00 +01:00")
    rows = [
        {"Timestamp": timestamp, "Email Address": EMAILS[index], **term.build_entries(index)}
        for index, timestamp in enumerate(timestamps)
    ]
    assert term.run_grade(term.write_table(*rows)) == expected


def test_an_unknown_student_or_an_invalid_config_leaves_the_marks_unchanged(term):
    set_deadline(term)
    assert term.run_grade(write_moodle_zip(term, (0, term.build_file(0), (28, 9, 0)))) == {0: 4.5}
    set_deadline(term, extensions={"s0@example.com": "2026-04-01"})
    with pytest.raises(ConfigError, match=r"extensions.s0@example.com: .* mean 's0@example.org'"):
        term.run_grade()
    set_deadline(term, late_penalty={"per_day": 10})
    with pytest.raises(ConfigError, match="per_day"):
        term.run_grade()
    assert term.read_table("gradebook.csv")["total"][0] == 4.5

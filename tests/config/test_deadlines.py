"""Deadlines as people type them, and the constraints on them and on the gradebook."""

from datetime import UTC

import pytest

from olslab.config.deadlines import find_term_violation, parse_deadline, parse_extension
from olslab.config.loader import load_config


@pytest.mark.parametrize(
    ("text", "expected_utc"),
    [
        ("2027-03-05 17:00 +01:00", "03-05 16:00:00"),
        ("2027-03-05 17:00:00 +01:00", "03-05 16:00:00"),  # a YAML timestamp
        ("2027-03-05T17:00:00-05:30", "03-05 22:30:00"),
        ("2027-03-05T17:00:00Z", "03-05 17:00:00"),
        ("2027-03-05 17:00 \N{MINUS SIGN}0500", "03-05 22:00:00"),
        ("2027-03-05 9:00 GMT+1", "03-05 08:00:00"),
        ("2027-03-05 17:00 Europe/Berlin", "03-05 16:00:00"),
        ("2027-04-05 17:00 Europe/Berlin", "04-05 15:00:00"),
        ("2027-03-05 11:59 PM America/New_York", "03-06 04:59:00"),
        ("2027-03-05 12:00am America/New_York", "03-05 05:00:00"),
        ("2027-03-05 Asia/Kolkata", "03-05 18:29:59"),
    ],
)
def test_a_deadline_in_a_config_is_the_expected_instant(tmp_path, text, expected_utc):
    path = tmp_path / "config.yaml"
    entry = f"    data: cars\n    formula: dist ~ speed\n    n: 9\n    seed: 1\n    due: {text}\n"
    path.write_text(f"classes:\n  week:\n    variants: 2\n{entry}", encoding="utf-8")
    due = parse_deadline(load_config(path)["classes"]["week"]["due"])
    assert f"{due.astimezone(UTC):%m-%d %H:%M:%S}" == expected_utc


def test_an_extension_is_converted_to_the_zone_of_due():
    due = parse_deadline("2027-03-26 17:00 Europe/Berlin")
    assert parse_extension("2027-03-29", due).isoformat() == "2027-03-29T23:59:59+02:00"
    abroad = parse_extension("2027-03-29 09:00 America/New_York", due)
    assert abroad.isoformat() == "2027-03-29T15:00:00+02:00"


DUE = {"due": "2027-03-26 17:00 +01:00"}


@pytest.mark.parametrize(
    ("entry", "key_path", "message"),
    [
        ({"due": "2027-03-05 17:00"}, ["due"], "has no time zone"),
        ({"due": "2027-03-05"}, ["due"], "has no time zone"),
        ({"due": "5/3/2027 17:00 UTC"}, ["due"], "is not a deadline"),
        ({"due": "2027-02-30 17:00 UTC"}, ["due"], "not a valid date"),
        ({"due": "2027-03-05 17:00 pm UTC"}, ["due"], "1..12"),
        ({"due": "2027-03-05 17:00 CST"}, ["due"], "neither an offset nor"),
        ({"due": "2027-03-05 17:00 europe/berln"}, ["due"], "Did you mean 'Europe/Berlin'"),
        ({"due": "2027-03-28 02:30 Europe/Berlin"}, ["due"], "does not exist"),
        ({"due": "2027-10-31 02:30 Europe/Berlin"}, ["due"], "occurs twice"),
        ({"late_penalty": {"per_day": 0.1}}, ["late_penalty"], "needs `due`"),
        (DUE | {"extensions": {"7": "2027-03-25"}}, ["extensions", "7"], "before `due`"),
        (DUE | {"extensions": {"7": "2027-03-29 +02:00"}}, ["extensions", "7"], "another offset"),
    ],
)
def test_an_invalid_deadline_is_reported_with_its_key(entry, key_path, message):
    violation = find_term_violation({"classes": {"week": entry}})
    assert violation.key_path == ["classes", "week", *key_path]
    assert message in violation.message


@pytest.mark.parametrize(
    ("category", "message"),
    [
        ({"classes": ["exan"]}, "Did you mean 'exam'"),
        ({"classes": ["exam", "hw2"]}, "'hw2' is already in the category 'homework'"),
        ({"classes": ["exam"], "drop_lowest": 1}, "must be less than"),
    ],
)
def test_an_invalid_category_is_reported(category, message):
    config = {
        "classes": {"hw1": {}, "hw2": {}, "exam": {}},
        "gradebook": {"homework": {"classes": ["hw*"], "drop_lowest": 1}},
    }
    assert find_term_violation(config) is None
    config["gradebook"]["exams"] = category
    assert message in find_term_violation(config).message

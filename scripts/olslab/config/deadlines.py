"""Parsing deadlines, and the constraints on them and on `gradebook` that the schema lacks."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from fnmatch import fnmatchcase
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from olslab.config.schema import ConfigViolation
from olslab.errors import ConfigError, format_suggestion
from olslab.filesystem import JsonObject, JsonValue

_EXAMPLE = "2027-03-05 17:00 Europe/Berlin"
_DEADLINE = re.compile(
    r"(?P<date>2\d{3}-\d\d-\d\d)"
    r"(?:[T ](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?: ?(?P<meridiem>[ap]m)\b)?)?"
    r" ?(?P<zone>[-+a-z]\S*)?",
    re.IGNORECASE | re.ASCII,
)
_OFFSET = re.compile(r"(?:UTC|GMT)?([-+])(0?\d|1[0-4])(?::?([0-5]\d))?")
_END_OF_DAY = time(23, 59, 59)


def parse_deadline(text: str, default_zone: tzinfo | None = None) -> datetime:
    """Return the aware time of `text`, or raise ConfigError. A date alone ends with that day.

    >>> parse_deadline("2027-07-05 17:00 Europe/Berlin").isoformat()
    '2027-07-05T17:00:00+02:00'
    """
    normalized = " ".join(text.replace("\N{MINUS SIGN}", "-").split())
    if not (match := _DEADLINE.fullmatch(normalized)):
        raise ConfigError(f"{text!r} is not a deadline. Write it as in {_EXAMPLE}.")
    try:
        local = datetime.combine(date.fromisoformat(match["date"]), _parse_time(match))
    except ValueError as error:
        raise ConfigError(f"{text!r} is not a valid date and time: {error}.") from None
    zone = _parse_zone(match["zone"]) if match["zone"] else default_zone
    if zone is None:
        raise ConfigError(
            f"{text!r} has no time zone. Add that of the LMS, as in {normalized} Europe/Berlin "
            f"or {normalized} +01:00."
        )
    first, second = (local.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    if first.timestamp() > second.timestamp():
        raise ConfigError(
            f"{local:%Y-%m-%d %H:%M} does not exist in {zone}: the clocks go forward then. Choose "
            "another time."
        )
    if first.timestamp() < second.timestamp():
        raise ConfigError(
            f"{local:%Y-%m-%d %H:%M} occurs twice in {zone}: the clocks go back then. Choose "
            "another time."
        )
    return first


def parse_extension(text: str, due: datetime) -> datetime:
    """Return the extended deadline in the zone of `due`, which is also its default zone."""
    extension = parse_deadline(text, due.tzinfo)
    if extension.timestamp() < due.timestamp():
        raise ConfigError(f"{text!r} is before `due`, {format_time(due)}.")
    # Another offset may mean daylight saving time, which the LMS's times would follow.
    if isinstance(due.tzinfo, timezone) and extension.utcoffset() != due.utcoffset():
        raise ConfigError(
            f"{text!r} has another offset than `due`, so the LMS's offset on that day is unknown. "
            f"Name the LMS's zone in `due`, as in {_EXAMPLE}."
        )
    return extension.astimezone(due.tzinfo)


def parse_offset(text: str) -> tzinfo | None:
    """Parse `+01:00`, `-0500`, `GMT+1`, `UTC` or `Z`. Return None for other text."""
    if text.upper() in ("Z", "UTC", "GMT"):
        return UTC
    if not (match := _OFFSET.fullmatch(text.upper())):
        return None
    offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
    return timezone(offset if match[1] == "+" else -offset)


def format_time(moment: datetime) -> str:
    """Format as in a config, with the seconds unless they are 0."""
    timespec = "seconds" if moment.second else "minutes"
    return f"{moment.date()} {moment.time().isoformat(timespec)} {moment.tzinfo}"


def match_class_names(patterns: Iterable[str], class_names: Iterable[str]) -> list[str]:
    """Return the `class_names` that match some pattern, in their own order."""
    return [name for name in class_names if any(fnmatchcase(name, item) for item in patterns)]


def find_term_violation(config: JsonValue) -> ConfigViolation | None:
    """Check the deadlines and `gradebook` of a config that satisfies the schema."""
    classes = _get_object(config, "classes")
    for name in classes:
        if violation := _find_deadline_violation(_get_object(classes, name)):
            return ConfigViolation(["classes", name, *violation.key_path], violation.message)
    categories = _get_object(config, "gradebook")
    category_by_class: dict[str, str] = {}
    for name in categories:
        category = _get_object(categories, name)
        if violation := _find_category_violation(category, list(classes), category_by_class):
            return ConfigViolation(["gradebook", name, *violation.key_path], violation.message)
        category_by_class |= dict.fromkeys(
            match_class_names(_list_patterns(category), classes), name
        )
    return None


def _parse_time(match: re.Match[str]) -> time:
    if not match["hour"]:
        return _END_OF_DAY
    hour = int(match["hour"])
    if match["meridiem"]:
        if not 1 <= hour <= 12:
            raise ValueError(f"hour must be in 1..12 before {match['meridiem']}, not {hour}")
        hour = hour % 12 + (12 if match["meridiem"].lower() == "pm" else 0)
    return time(hour, int(match["minute"]), int(match["second"] or 0))


def _parse_zone(text: str) -> tzinfo:
    if offset := parse_offset(text):
        return offset
    if "/" not in text:  # CST and IST each stand for several zones
        raise ConfigError(
            f"{text!r} is neither an offset nor the name of a time zone. Write one such as +01:00, "
            "Europe/Berlin or America/New_York."
        )
    try:
        return ZoneInfo(text)
    except ZoneInfoNotFoundError, ValueError, OSError:
        suggestion = format_suggestion(text, sorted(available_timezones()))
        raise ConfigError(f"there is no time zone {text!r}. {suggestion}") from None


def _find_deadline_violation(entry: JsonObject) -> ConfigViolation | None:
    if "due" not in entry:
        keys = [key for key in ("extensions", "late_penalty") if entry.get(key)]
        return ConfigViolation(keys[:1], f"it needs `due`, as in {_EXAMPLE}.") if keys else None
    key_path = ["due"]
    try:
        due = parse_deadline(str(entry["due"]))
        for student_id, text in _get_object(entry, "extensions").items():
            key_path = ["extensions", student_id]
            parse_extension(str(text), due)
    except ConfigError as error:
        return ConfigViolation(key_path, str(error))
    return None


def _find_category_violation(
    category: JsonObject, class_names: list[str], category_by_class: dict[str, str]
) -> ConfigViolation | None:
    """`category_by_class` has the classes of the earlier categories."""
    patterns = _list_patterns(category)
    for pattern in patterns:
        if not match_class_names([pattern], class_names):
            suggestion = format_suggestion(pattern, class_names) if class_names else ""
            return ConfigViolation(["classes"], f"no class matches {pattern!r}. {suggestion}")
    members = match_class_names(patterns, class_names)
    if shared := next((name for name in members if name in category_by_class), None):
        message = f"{shared!r} is already in the category {category_by_class[shared]!r}."
        return ConfigViolation(["classes"], message)
    drop_count = category.get("drop_lowest", 0)
    if isinstance(drop_count, int | float) and drop_count >= len(members):
        message = f"it must be less than the number of the category's classes, {len(members)}."
        return ConfigViolation(["drop_lowest"], message)
    return None


def _list_patterns(category: JsonObject) -> list[str]:
    patterns = category["classes"]
    return list(map(str, patterns)) if isinstance(patterns, list) else []


def _get_object(parent: JsonValue, key: str) -> JsonObject:
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, dict) else {}

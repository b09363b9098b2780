"""The last line of a report, for printed outputs and for refitted models alike."""

from collections import Counter
from collections.abc import Iterable, Mapping


def count_verdicts(verdicts: Iterable[str]) -> dict[str, int]:
    counter = Counter(verdicts)
    return {verdict: counter[verdict] for verdict in ("agrees", "differs", "unchecked")}


def format_headline(
    counts: Mapping[str, int], omitted_count: int = 0, is_complete: bool = True
) -> str:
    """Format the status and the counts. `is_complete` is false if R stopped before the end."""
    agree_count, differ_count, unchecked_count = counts.values()
    if differ_count:
        status = "FAILED"
    elif not agree_count:
        status = "NOT CHECKED"
    elif not is_complete:
        status = "INCOMPLETE"
    else:
        status = "PARTLY CHECKED" if unchecked_count or omitted_count else "PASSED"
    omitted_text = f", {omitted_count} left out" if omitted_count else ""
    return (
        f"{status}: {agree_count} {'agrees' if agree_count == 1 else 'agree'}, "
        f"{differ_count} {'differs' if differ_count == 1 else 'differ'}, "
        f"{unchecked_count} unchecked{omitted_text}."
    )

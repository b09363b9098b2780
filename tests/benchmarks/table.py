"""The rows of the benchmarks' Markdown table."""

from itertools import zip_longest

HEADINGS = ("Work", "Peer", "olslab", "Peer's time", "Ratio", "Target", "Peak memory")


def format_cells(*cells):
    """Format a table row, with empty cells after the last of `cells`."""
    return f"| {' | '.join(cell for cell, _ in zip_longest(cells, HEADINGS, fillvalue=''))} |"


TABLE_HEADER = f"{format_cells(*HEADINGS)}\n{format_cells(*['---'] * len(HEADINGS))}"


def format_row(work, peer, seconds, peer_seconds, target=None, memory=""):
    """Format one comparison. `target` is the largest acceptable `seconds` / `peer_seconds`."""
    ratio, target_text = seconds / peer_seconds, ""
    if target is not None:
        target_text = f"{target:g}" if ratio <= target else f"{target:g}, missed"
    times = map(_format_seconds, (seconds, peer_seconds))
    ratio_text = f"{ratio:.3f}" if ratio < 0.1 else f"{ratio:.2f}"
    return format_cells(work, peer, *times, ratio_text, target_text, memory)


def _format_seconds(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"

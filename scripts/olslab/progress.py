"""Progress reports for long loops."""

import sys
import time
from collections.abc import Collection, Iterator

import click

MIN_ITEMS_FOR_PROGRESS_BAR = 200
PROGRESS_DELAY_SECONDS = 2.0


def iter_with_progress[T](items: Collection[T], label: str) -> Iterator[T]:
    """Yield `items`, with a progress bar on a terminal if there are many."""
    hidden = len(items) < MIN_ITEMS_FOR_PROGRESS_BAR or not sys.stderr.isatty()
    with click.progressbar(items, label=label, file=sys.stderr, hidden=hidden) as bar:
        yield from bar


def iter_with_delayed_progress[T](items: Collection[T], label: str) -> Iterator[T]:
    """Yield `items`, and report the percentage done once PROGRESS_DELAY_SECONDS have elapsed.

    Unlike click's bar, this also shows in a notebook, whose stderr is not a terminal.
    """
    is_interactive = sys.stderr.isatty() or "ipykernel" in sys.modules
    deadline, shown_percentage = time.monotonic() + PROGRESS_DELAY_SECONDS, None
    for index, item in enumerate(items):
        percentage = 100 * index // len(items)
        if is_interactive and percentage != shown_percentage and time.monotonic() >= deadline:
            print(f"\r{label}: {percentage}%", end="", file=sys.stderr, flush=True)
            shown_percentage = percentage
        yield item
    if shown_percentage is not None:
        print(f"\r{label}: 100%", file=sys.stderr)

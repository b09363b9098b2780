"""How late a submission is, and the penalty that follows."""

import math
from datetime import datetime, timedelta
from typing import NamedTuple

from olslab.config.records import LatePenaltyConfig


class Lateness(NamedTuple):
    """Both times are in the zone of the class's `due`."""

    received_at: datetime
    deadline: datetime
    day_count: int  # a part of a day counts as one
    penalty_fraction: float  # of the possible points


def compute_lateness(
    received_at: datetime, deadline: datetime, penalty: LatePenaltyConfig | None
) -> Lateness | None:
    """Return None unless `received_at` is after `deadline` and its grace period.

    A day ends at the deadline's local time, so it has 23 or 25 hours when the clocks change.
    """
    rules = penalty or LatePenaltyConfig(per_day=0)
    if received_at.timestamp() - deadline.timestamp() <= 60 * rules.get("grace_minutes", 0):
        return None
    local_delay = received_at.replace(tzinfo=None) - deadline.replace(tzinfo=None)
    day_count = max(1, math.ceil(local_delay / timedelta(days=1)))
    fraction = min(day_count * rules["per_day"], rules.get("maximum", 1))
    return Lateness(received_at, deadline, day_count, fraction)

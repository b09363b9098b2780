"""Logistic regression on one binary predictor, from its 2 by 2 table."""

import math
from typing import TypedDict

import numpy as np


class OddsRow(TypedDict):
    successes: float
    failures: float
    total: float
    proportion: float
    odds: float
    log_odds: float


class OddsTable(TypedDict):
    rows: list[OddsRow]  # where the indicator is 0, then 1
    odds_ratio: float
    log_odds_ratio: float
    std_error: float  # of the log odds ratio


def compute_odds_table(
    indicator: np.ndarray, proportions: np.ndarray, trials: np.ndarray
) -> OddsTable:
    """Compute the odds in each group, and their ratio. All four counts must be positive."""
    rows = []
    for value in (0, 1):
        group_trials = trials * (indicator == value)
        total, successes = float(group_trials.sum()), float(group_trials @ proportions)
        odds = successes / (total - successes)
        rows.append(
            OddsRow(
                successes=successes,
                failures=total - successes,
                total=total,
                proportion=successes / total,
                odds=odds,
                log_odds=math.log(odds),
            )
        )
    odds_ratio = rows[1]["odds"] / rows[0]["odds"]
    return OddsTable(
        rows=rows,
        odds_ratio=odds_ratio,
        log_odds_ratio=math.log(odds_ratio),
        std_error=math.sqrt(sum(1 / row["successes"] + 1 / row["failures"] for row in rows)),
    )

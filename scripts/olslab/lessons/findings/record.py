"""`Finding`: one fact about the data, with its evidence and any remedy."""

from typing import Literal, TypedDict

from olslab.lessons.findings.claims import Claim
from olslab.lessons.findings.remedies import Remedy

type FindingKind = Literal[
    "decisive_rows",
    "sole_rows",
    "binary_response",
    "overdispersion",
    "collinearity",
    "reversal",
    "no_interaction",
    "comparison",
    "answer",
    "unclear",
    "autocorrelation",
    "uneven_spread",
    "curve",
    "unequal_slopes",
    "influential_rows",
    "outlier",
    "coded_predictor",
    "miscalibration",
    "explained",
    "non_normal",
    "too_large",
]


class Finding(TypedDict, total=False):
    """One sentence of the summary. docs/reference/findings.md lists the keys of each kind."""

    kind: FindingKind
    priority: int  # the rank, starting at 1
    is_caveat: bool  # whether every form of the lesson must state it
    claim: Claim  # with its size and interval
    claims: list[Claim]
    rows: list[str]  # the rows at issue; for an answer, those that it leaves out
    columns: list[str]
    values: list[float]
    statistic: float | None
    p_value: float | None
    hides_slopes: bool  # the model is clearly better than the mean, yet no term is clear
    overall: Claim  # the test of the model against the mean
    is_row_decisive: bool | None  # for the decisive rows, under the remedy; None if borderline
    overturned_by: str  # the kind of robust errors under which the verdict differs
    remedy: Remedy | None

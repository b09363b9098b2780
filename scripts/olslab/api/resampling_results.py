"""The results of the bootstrap, a permutation test and cross-validation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from olslab.inference.resampling import bootstrap, cross_validation
from olslab.inference.resampling.refits import RefitStatus
from olslab.r.output.data_frame import format_table
from olslab.r.output.renderer import TextReprMixin


@dataclass(frozen=True, repr=False, eq=False)
class BootstrapResult(TextReprMixin):
    """`draws` has each resample's estimates: NaN if it has none, and infinite if it separates."""

    estimates: pd.Series
    draws: pd.DataFrame
    statuses: Sequence[RefitStatus]
    last_error: str
    level: float
    seed: int

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each coefficient's bias, error and percentile limits, and its count of finite draws."""
        finite = self.draws.where(self.draws.abs() < np.inf)
        tail = (1 - self.level) / 2
        limits = np.array(
            [bootstrap.compute_percentiles(x, (tail, 1 - tail)) for x in self.draws.to_numpy().T]
        ).reshape(-1, 2)
        columns = {
            "term": self.estimates.index,
            "estimate": self.estimates.to_numpy(),
            "bias": finite.mean().to_numpy() - self.estimates.to_numpy(),
            "std_error": finite.std().to_numpy(),
            "lower": limits[:, 0],
            "upper": limits[:, 1],
            "replicates": finite.count().to_numpy(),
        }
        return pd.DataFrame(columns)

    def glance(self) -> dict[str, int]:
        """Return the number of `replicates`, and of those with each status."""
        return {"replicates": len(self.draws), **_count_statuses(self.statuses)}

    def build_notes(self) -> list[str]:
        """Return a sentence for each kind of incomplete refit."""
        consequences = {
            RefitStatus.RANK_DEFICIENT: "Each is left out for the coefficients that it cannot "
            "estimate.",
            RefitStatus.SEPARATED: "Their infinite estimates count for the limits, but not for "
            "`bias` and `std_error`.",
            RefitStatus.FAILED: f"They are left out. The last error: {self.last_error}",
        }
        return _describe_statuses(self.statuses, "resamples", consequences)

    def __str__(self) -> str:
        title = (
            f"Case bootstrap: {len(self.draws)} resamples, seed {self.seed}, "
            f"{100 * self.level:g}% percentile limits"
        )
        return _format_result(title, self.table.set_index("term"), self.build_notes())


@dataclass(frozen=True, repr=False, eq=False)
class PermutationTestResult(TextReprMixin):
    """`table` has the observed F and its p-value, and `draws` the F of each permutation."""

    table: pd.DataFrame
    draws: np.ndarray
    seed: int

    def __str__(self) -> str:
        title = f"Freedman-Lane permutation test: {len(self.draws)} permutations, seed {self.seed}"
        return _format_result(title, self.table.set_index("term"), [])


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidationResult(TextReprMixin):
    """`predictions` has each row's fold and its prediction from the other folds."""

    predictions: pd.DataFrame
    losses: pd.DataFrame
    statuses: Sequence[RefitStatus]
    last_error: str
    seed: int

    @cached_property
    def table(self) -> pd.DataFrame:
        """The losses of each fold, and the status of its refit."""
        by_fold = dict(iter(self.losses.groupby("fold")))
        rows = [
            {
                "fold": fold,
                **cross_validation.summarize_losses(by_fold.get(fold, self.losses.iloc[:0])),
                "status": status.value,
            }
            for fold, status in enumerate(self.statuses, start=1)
        ]
        return pd.DataFrame(rows)

    def glance(self) -> dict[str, float]:
        """Return the losses over all rows, and the counts of unpredicted rows and of statuses."""
        return {
            **cross_validation.summarize_losses(self.losses),
            "folds": len(self.statuses),
            "unpredicted": self._unpredicted_count,
            **_count_statuses(self.statuses),
        }

    @property
    def _unpredicted_count(self) -> int:
        return int((self.predictions["weight"] > 0).sum()) - len(self.losses)

    def build_notes(self) -> list[str]:
        """Return a sentence for each kind of incomplete refit, and for unpredicted rows."""
        consequences = {
            RefitStatus.SEPARATED: "Their extreme predictions are included in the losses.",
            RefitStatus.FAILED: f"The last error: {self.last_error}",
        }
        notes = _describe_statuses(self.statuses, "training sets", consequences)
        if count := self._unpredicted_count:
            notes.append(
                f"{count} of {count + len(self.losses)} rows could not be predicted from the "
                "other folds, and are left out of the losses."
            )
        return notes

    def __str__(self) -> str:
        title = f"{len(self.statuses)}-fold cross-validation, seed {self.seed}"
        table = pd.DataFrame([cross_validation.summarize_losses(self.losses)], [""])
        return _format_result(title, table, self.build_notes())


def _count_statuses(statuses: Sequence[RefitStatus]) -> dict[str, int]:
    counts = Counter(statuses)
    return {status.value: counts[status] for status in RefitStatus}


def _describe_statuses(
    statuses: Sequence[RefitStatus], noun: str, consequences: dict[RefitStatus, str]
) -> list[str]:
    events = {
        RefitStatus.RANK_DEFICIENT: "lost a level or had collinear columns",
        RefitStatus.SEPARATED: "showed separation",
        RefitStatus.FAILED: "could not be fitted",
    }
    counts, total = Counter(statuses), len(statuses)
    return [
        f"{counts[status]} of {total} {noun} {event}. {consequences.get(status, '')}".strip()
        for status, event in events.items()
        if counts[status]
    ]


def _format_result(title: str, table: pd.DataFrame, notes: list[str]) -> str:
    text = f"{title}\n\n{format_table(table)}"
    return "\n".join([text, "", *notes]) if notes else text

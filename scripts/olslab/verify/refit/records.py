"""The records of a fit that workflow/capture.R writes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

type LabelledRows = list[tuple[str, list[float]]]


@dataclass(frozen=True)
class CapturedColumn:
    """An R vector. `file` holds it as doubles: a factor as its codes from 1, and NA as NaN."""

    name: str
    file: str
    type: Literal["double", "integer", "logical", "factor", "date"]
    levels: tuple[str, ...]
    ordered: bool

    def read_numbers(self, directory: Path) -> np.ndarray:
        numbers = np.fromfile(directory / self.file, "<f8")
        numbers[np.isnan(numbers)] = np.nan  # R's NA is a signalling NaN
        return numbers

    def read_series(self, directory: Path) -> pd.Series:
        numbers = pd.Series(self.read_numbers(directory))
        match self.type:
            case "factor":
                codes = numbers.fillna(0).astype(int) - 1
                dtype = pd.CategoricalDtype(list(self.levels), self.ordered)
                return pd.Series(pd.Categorical.from_codes(codes.to_numpy(), dtype=dtype))
            case "date":
                return pd.to_datetime(numbers, unit="D").dt.date
            case "integer":
                return numbers.astype("Int64")
            case "logical":
                return numbers.astype("boolean")
        return numbers


@dataclass(frozen=True)
class CapturedVariable:
    """A variable of a formula, such as log(x), on all rows of the data."""

    label: str
    code: str | None  # in terms of `columns`; None if it needs other objects or functions of R
    is_rewritten: bool  # whether `code` differs from `label`, as poly(x, 3) does from poly(x, k)
    columns: list[CapturedColumn]
    values: list[CapturedColumn]  # as R evaluated it; those of a matrix are named by their suffix
    contrasts: str | LabelledRows | None


@dataclass(frozen=True)
class RResults:
    coefficients: LabelledRows  # estimate, standard error, statistic, p-value
    statistics: dict[str, float]
    anova: LabelledRows | None  # of aov(): df, sum of squares, F, p-value


@dataclass(frozen=True)
class CapturedFit:
    call: str
    location: str
    formula: str  # variable i is written .vi, from 1
    variables: list[CapturedVariable]
    weights: CapturedColumn | None
    offset: CapturedColumn | None
    subset: CapturedColumn | None  # row numbers from 1
    tol: float | None
    family: str | None  # None for lm() and aov()
    link: str | None
    is_converged: bool
    has_start: bool
    epsilon: float | None
    maxit: float | None
    results: RResults


@dataclass(frozen=True)
class UncapturedFit:
    """A fit of which R recorded only the call."""

    call: str
    location: str
    error: str

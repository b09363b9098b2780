"""The tables and printouts that marginal means and their contrasts share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from olslab.inference.estimates import Estimates
from olslab.inference.multiplicity import STEPWISE_METHODS
from olslab.inference.response_scale import ResponseScale
from olslab.r.output.emmeans import build_emmeans_printout
from olslab.r.output.numbers import DEFAULT_PRINT_DIGITS
from olslab.r.output.printout import Printout
from olslab.r.output.renderer import TextReprMixin, render_printout

NON_ESTIMABLE_MEAN_NOTE = "nonEst: it needs a combination of predictors that the data does not have"


@dataclass(frozen=True, repr=False, eq=False)
class ContrastTable(TextReprMixin):
    """Tests of contrasts. `table` has the intervals too, adjusted as the p-values are.

    Holm's and the FDR method have no intervals, so they get Bonferroni's.
    """

    table: pd.DataFrame
    by: list[str]
    level: float
    notes: list[str]
    ratio_scale: ResponseScale | None = None  # if the estimates are back-transformed to ratios

    def build_printout(self, digits: int, shows_intervals: bool = False) -> Printout:
        """Build emmeans' table of tests, or that of confint(), under the option `digits`."""
        labels, groups, numbers = split_table(self.table, 1, len(self.by))
        scale, notes = self.ratio_scale, list(self.notes)
        heading = scale.ratio_heading if scale and scale.ratio_heading else "estimate"
        if shows_intervals:
            columns = select_interval_columns(numbers, heading)
            adjustments = [note for note in notes if note.startswith("P value")]
            notes = [note for note in notes if note not in adjustments]
            notes += [format_level_note(self.level), *map(_convert_to_interval_note, adjustments)]
            if scale:
                notes.append(f"Intervals are back-transformed from the {scale.name} scale")
        else:
            columns = _select_estimate_columns(numbers, heading)
            if scale:
                columns["null"] = np.ones(len(numbers))
                notes.append(f"Tests are performed on the {scale.name} scale")
            statistic_heading = "z.ratio" if _is_asymptotic(numbers) else "t.ratio"
            columns[statistic_heading] = numbers["statistic"].to_numpy()
            columns["p.value"] = numbers["p_value"].to_numpy()
        return build_emmeans_printout(labels, groups, columns, notes, digits)

    def __str__(self) -> str:
        text = render_printout(self.build_printout(DEFAULT_PRINT_DIGITS))
        has_missing = self.table.iloc[:, 1 + len(self.by)].isna().any()
        return f"{text}\n{NON_ESTIMABLE_MEAN_NOTE}" if has_missing else text


def build_result_columns(
    estimates: Estimates, critical_value: float, p_value: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the numeric columns of a `table`."""
    lower, upper = estimates.compute_limits(critical_value)
    return {
        "estimate": estimates.values,
        "std_error": estimates.std_errors,
        "df": np.where(np.isnan(estimates.values), np.nan, estimates.df),
        "lower": lower,
        "upper": upper,
        "statistic": estimates.t_tests["statistic"],
        "p_value": p_value,
    }


def back_transform_columns(
    columns: Mapping[str, np.ndarray], scale: ResponseScale
) -> dict[str, np.ndarray]:
    """Transform the estimates and limits, and their errors by the delta method. Tests remain."""
    ends = scale.back_transform(columns["lower"]), scale.back_transform(columns["upper"])
    derivatives = np.abs(scale.compute_derivative(columns["estimate"]))
    return dict(columns) | {
        "estimate": scale.back_transform(columns["estimate"]),
        "std_error": derivatives * columns["std_error"],
        "lower": np.minimum(*ends),
        "upper": np.maximum(*ends),
    }


def build_back_transformed_extras(
    columns: Mapping[str, np.ndarray], scale: ResponseScale, name: str
) -> dict[str, np.ndarray]:
    """Return the back-transformed estimates and limits, as `name`, `name`_lower, `name`_upper."""
    transformed = back_transform_columns(columns, scale)
    sources = {name: "estimate", f"{name}_lower": "lower", f"{name}_upper": "upper"}
    return {target: transformed[source] for target, source in sources.items()}


def join_columns(
    labels: Mapping[str, Sequence[object] | np.ndarray], numbers: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """Join the columns, appending an underscore to a label that collides, such as `df`."""
    return pd.DataFrame(
        {f"{name}_" if name in numbers else name: cells for name, cells in labels.items()}
        | dict(numbers)
    )


def split_table(
    table: pd.DataFrame, label_count: int, group_count: int
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Split a `table` into its labels, its groups and its numbers."""
    end = label_count + group_count
    return table.iloc[:, :label_count], table.iloc[:, label_count:end], table.iloc[:, end:]


def select_interval_columns(numbers: pd.DataFrame, estimate_heading: str) -> dict[str, np.ndarray]:
    """Return the estimates and limits under emmeans' headings."""
    lower, upper = (
        ("asymp.LCL", "asymp.UCL") if _is_asymptotic(numbers) else ("lower.CL", "upper.CL")
    )
    limits = {lower: numbers["lower"].to_numpy(), upper: numbers["upper"].to_numpy()}
    return _select_estimate_columns(numbers, estimate_heading) | limits


def format_level_note(level: float) -> str:
    return f"Confidence level used: {level:g}"


def _select_estimate_columns(numbers: pd.DataFrame, estimate_heading: str) -> dict[str, np.ndarray]:
    headings = {"estimate": estimate_heading, "std_error": "SE", "df": "df"}
    return {heading: numbers[name].to_numpy() for name, heading in headings.items()}


def _is_asymptotic(numbers: pd.DataFrame) -> bool:
    return bool(numbers["df"].max() == np.inf)


def _convert_to_interval_note(note: str) -> str:
    for method in STEPWISE_METHODS:
        note = note.replace(method, "bonferroni")
    return note.replace("P value", "Conf-level").replace("tests", "estimates")

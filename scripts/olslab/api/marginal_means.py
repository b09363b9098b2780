"""Marginal means and simple slopes, and the comparisons among them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from numbers import Real

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from olslab.api import means_tables
from olslab.api.means_specs import resolve_specs
from olslab.api.means_specs import split_specs as split_specs
from olslab.api.means_tables import ContrastTable as ContrastTable
from olslab.errors import OlslabError, format_suggestion
from olslab.inference import contrast_families, multiplicity
from olslab.inference.coefficients import CoefficientEstimates, estimate_coefficients
from olslab.inference.contrast_families import DEFAULT_ADJUSTMENTS, Contrasts
from olslab.inference.covariance import VcovArgument
from olslab.inference.estimates import Estimates, compute_critical_value
from olslab.inference.reference_grid import MAX_GRID_CELLS, ReferenceGrid
from olslab.inference.response_scale import (
    ResponseScale,
    detect_response_scale,
    find_uninvertible_response,
    format_response_label,
)
from olslab.models.base import FittedModel
from olslab.r.output.emmeans import build_emmeans_printout
from olslab.r.output.numbers import DEFAULT_PRINT_DIGITS
from olslab.r.output.printout import Printout
from olslab.r.output.renderer import TextReprMixin, render_printout
from olslab.r.values import format_level_label
from olslab.validation import check_choice, describe_value
lazy from olslab.plotting.means_plot import plot_means

NESTING_NOTE = "NOTE: A nesting structure was detected in the fitted model:"
INTERACTION_NOTE = "NOTE: Results may be misleading due to involvement in interactions"
_T_DISTRIBUTED_FAMILIES = ("gaussian", "Gamma")  # for any other, emmeans uses normal limits


@dataclass(frozen=True, repr=False, eq=False)
class MarginalMeans(TextReprMixin):
    """Marginal means, or slopes, for each cell of `names` within each of `by`."""

    grid: ReferenceGrid
    estimates: Estimates  # on the scale of the linear predictor
    names: list[str]
    by: list[str]
    level: float
    along: str | None
    coefficients: CoefficientEstimates
    rows: np.ndarray  # each estimate's weights on the coefficients, then its offset
    scale: ResponseScale | None  # None for slopes, and for means in the response's own units
    is_back_transformed: bool

    @classmethod
    def from_model(
        cls,
        model: FittedModel,
        names: object,
        by: object,
        at: Mapping[str, object] | None,
        level: float,
        vcov: VcovArgument,
        along: str | None = None,
        *,
        type: str = "link",
        weights: str = "equal",
    ) -> MarginalMeans:
        """Compute means or, with `along`, slopes, for which `names` is the `by` of `Fit.slopes`."""
        if not isinstance(level, Real):
            raise OlslabError(f"`level` must be a number, such as 0.95; got {level!r}.")
        compute_critical_value(float(level), None)  # refuses a bad level now, and not at printing
        check_choice("type", type, ("link", "response"))
        check_choice("weights", weights, ("equal", "proportional"))
        grid = ReferenceGrid(model, at, is_proportional=weights == "proportional")
        columns, groups = resolve_specs(grid, names, by, "names" if along is None else "by")
        if along is None:
            rows, scale = grid.average_design_rows(columns + groups), detect_response_scale(model)
        else:
            rows, scale = grid.compute_slope_rows(along, columns + groups), None
        df = model.df_residual if model.family.name in _T_DISTRIBUTED_FAMILIES else np.inf
        coefficients = replace(estimate_coefficients(model, vcov), df=df)
        return cls(
            grid=grid,
            estimates=coefficients.combine_linearly(rows[:, :-1], rows[:, -1]),
            names=columns,
            by=groups,
            level=float(level),
            along=along,
            coefficients=coefficients,
            rows=rows,
            scale=scale,
            is_back_transformed=type == "response",
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        """The cells and their estimates. Tests are always on the scale of the linear predictor.

        On the log scale, `response` and its limits are in the response's own units.
        """
        critical_value = compute_critical_value(self.level, self.estimates.df)
        p_values = self.estimates.t_tests["p_value"]
        columns = means_tables.build_result_columns(self.estimates, critical_value, p_values)
        if self.scale and self.is_back_transformed:
            columns = means_tables.back_transform_columns(columns, self.scale)
        elif self.scale and self.scale.is_logged_response:
            columns |= means_tables.build_back_transformed_extras(columns, self.scale, "response")
        return means_tables.join_columns(self.grid.expand_cells(self.names + self.by), columns)

    def pairs(self, adjust: str = "tukey") -> ContrastTable:
        """Compare each estimate with each later one, within each group of `by`.

        Parameters
        ----------
        adjust : str
            The multiplicity adjustment, as in `contrast`.

        Returns
        -------
        ContrastTable

        Examples
        --------
        >>> import olslab
        >>> means = olslab.lm("breaks ~ tension", olslab.dataset("warpbreaks")).means("tension")
        >>> means.pairs().table["estimate"].round(2).tolist()
        [10.0, 14.72, 4.72]
        """
        return self.contrast("pairwise", adjust)

    def contrast(
        self,
        weights: str | Mapping[str, Sequence[float]],
        adjust: str | None = None,
        *,
        ref: object = None,
    ) -> ContrastTable:
        """Test a family of comparisons within each group of `by`.

        Parameters
        ----------
        weights : str or mapping
            "pairwise", "revpairwise", "trt.vs.ctrl", "trt.vs.ctrlk", "consec", "poly", "eff" or
            "del.eff"; or, for each contrast's name, one weight per estimate in a group.
        adjust : str, optional
            "tukey", "dunnett" (or "mvt"), "dunnettx", "scheffe", "sidak", "holm", "bonferroni",
            "fdr" or "none". The default is emmeans' for the family, and "none" for a mapping.
        ref : str or number, optional
            The control level of "trt.vs.ctrl", not its position; by default the first.

        Returns
        -------
        ContrastTable
            Ratios, if the means are back-transformed from a log or logit; otherwise differences.

        Examples
        --------
        >>> import olslab
        >>> means = olslab.lm("breaks ~ tension", olslab.dataset("warpbreaks")).means("tension")
        >>> means.contrast({"L - H": [1, 0, -1]}).table["estimate"].round(2).tolist()
        [14.72]
        >>> means.contrast("trt.vs.ctrl", "dunnett").table["p_value"].round(3).tolist()
        [0.028, 0.001]
        """
        family = weights if isinstance(weights, str) else None
        if ref is not None and family != "trt.vs.ctrl":
            raise OlslabError("`ref` goes with the family 'trt.vs.ctrl' only.")
        if adjust == "tukey" and family not in ("pairwise", "revpairwise"):
            raise OlslabError("Tukey's method is for all pairs. Use adjust='holm' or 'bonferroni'.")
        if family is not None:
            return self._test_family(family, adjust, ref)
        if not isinstance(weights, Mapping) or not weights:
            raise OlslabError(
                "`weights` must name a family, or give each contrast a name and its weights, "
                f"as {{'name': [-1, 1, 0]}}; got {describe_value(weights)}."
            )
        return self._test_contrasts(
            lambda rows: contrast_families.build_planned_contrasts(
                weights, [self._labels[k] for k in rows], " and ".join(self.names)
            ),
            "none" if adjust is None else adjust,
        )

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the estimates and their confidence intervals.

        Parameters
        ----------
        ax : Axes, optional
            The matplotlib axes to draw on; by default, those of a new figure.

        Returns
        -------
        Figure
            The first predictor is on the x axis, and the others define the series.

        Examples
        --------
        >>> import olslab
        >>> fit = olslab.lm("breaks ~ wool * tension", olslab.dataset("warpbreaks"))
        >>> fit.means("tension", by="wool").plot().axes[0].get_xlabel()
        'tension'
        """
        model, predictors = self.grid.model, self.names + self.by
        cells, _, numbers = means_tables.split_table(self.table, len(predictors), 0)
        cells = cells.set_axis(predictors, axis="columns")
        for name in predictors:
            if self.grid.columns[name][1] or name in self.grid.codes:
                cells[name] = cells[name].map(format_level_label)
        title = "Marginal means" if self.along is None else f"Slopes of {self.along}"
        y_label = format_response_label(model, self.is_back_transformed)
        if self.along is not None:
            y_label = f"change in {y_label} per unit of {self.along}"
        title += f", with {100 * self.level:g}% confidence intervals"
        return plot_means(cells, numbers, title, y_label, ax)

    def _test_family(self, family: str, adjust: str | None, ref: object) -> ContrastTable:
        if family not in DEFAULT_ADJUSTMENTS:
            suggestion = format_suggestion(family, DEFAULT_ADJUSTMENTS)
            raise OlslabError(f"`weights` names the unknown family {family!r}. {suggestion}")
        largest_size = max(map(len, self._group_rows))
        if largest_size == 1:
            raise OlslabError(
                "There is only one estimate, so there is no pair. Give values in `at`."
            )
        contrasts_per_estimate = largest_size / 2 if family.endswith("pairwise") else 1
        if contrasts_per_estimate * largest_size * len(self.rows) > MAX_GRID_CELLS:
            raise OlslabError(f"The pairs among {largest_size} estimates are past the limit.")
        is_ratio = self.is_back_transformed and self.scale and self.scale.ratio_heading

        def build_contrasts(rows: list[int]) -> Contrasts:
            if len(rows) == 1:
                return Contrasts([], np.empty((0, 1)))
            labels, control = [self._labels[k] for k in rows], self._find_control_index(rows, ref)
            operator = "/" if is_ratio else "-"
            return contrast_families.build_contrast_family(family, labels, control, operator)

        default = DEFAULT_ADJUSTMENTS[family]
        return self._test_contrasts(build_contrasts, default if adjust is None else adjust)

    def _find_control_index(self, rows: list[int], ref: object) -> int:
        """Return the index in `rows` of the estimate whose level, or printed label, is `ref`."""
        if ref is None:
            return 0
        cells = self.grid.expand_cells(self.names + self.by)
        levels = [" ".join(format_level_label(cells[x][k]) for x in self.names) for k in rows]
        label = format_level_label(ref)
        for candidates in (levels, [self._labels[k] for k in rows]):
            if label in candidates:
                return candidates.index(label)
        raise OlslabError(
            f"`ref` is {ref!r}, which is no level. {format_suggestion(label, levels)}"
        )

    def _test_contrasts(
        self, build_contrasts: Callable[[list[int]], Contrasts], adjust: str
    ) -> ContrastTable:
        parts, family_sizes, sums_to_zero = [], set[int](), True
        names, first_rows = list[str](), list[int]()
        for rows in self._group_rows:
            group_names, weights = build_contrasts(rows)
            family = self._combine_estimates(rows, weights)
            test_count = int(np.isfinite(family.values).sum())
            p_values, critical_value = multiplicity.adjust_for_multiplicity(
                family, adjust, self.level, multiplicity.count_means(test_count)
            )
            parts.append(means_tables.build_result_columns(family, critical_value, p_values))
            is_scheffe = adjust == "scheffe"
            family_sizes.add(
                multiplicity.compute_correlation_root(family).shape[1] if is_scheffe else test_count
            )
            names += group_names
            first_rows += rows[:1] * len(group_names)
            sums_to_zero &= np.allclose(weights.sum(axis=1), 0)
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        notes, ratio_scale = self._describe_averaging(), None
        if self.scale and self.scale.ratio_heading and sums_to_zero:
            scale = self.scale.build_ratio_scale()
            if self.is_back_transformed:
                columns, ratio_scale = means_tables.back_transform_columns(columns, scale), scale
            else:
                notes.append(_format_scale_note(scale))
                if scale.is_logged_response:
                    columns |= means_tables.build_back_transformed_extras(columns, scale, "ratio")
        elif self.scale:
            notes.append(f"Note: contrasts are still on the {self.scale.name} scale.")
        if adjust != "none" and len(set(first_rows)) < len(names):
            notes.append(_format_adjustment_note(adjust, family_sizes))
        cells = self.grid.expand_cells(self.names + self.by)
        groups = {name: np.array(cells[name])[first_rows] for name in self.by}
        table = means_tables.join_columns({"contrast": names, **groups}, columns)
        return ContrastTable(table, self.by, self.level, notes, ratio_scale)

    def _combine_estimates(self, rows: list[int], weights: np.ndarray) -> Estimates:
        """Apply `weights` to `rows`. A difference can be estimable although its means are not."""
        group = self.estimates.select_subset(rows)
        if np.isfinite(group.values).all():
            return group.combine_linearly(weights)
        combined = weights @ np.nan_to_num(self.rows[rows])
        combined[weights[:, np.isnan(self.rows[rows]).any(axis=1)].any(axis=1)] = np.nan
        return self.coefficients.combine_linearly(combined[:, :-1], combined[:, -1])

    @cached_property
    def _group_rows(self) -> list[list[int]]:
        """The row indexes of each group of `by`. With nesting, the groups differ in size."""
        cells = self.grid.expand_cells(self.names + self.by)
        indexes = range(len(self.estimates.values))
        groups = groupby(indexes, lambda k: [cells[name][k] for name in self.by])
        return [list(rows) for _, rows in groups]

    @cached_property
    def _labels(self) -> list[str]:
        def format_label(name: str, value: object) -> str:
            text = format_level_label(value)
            if name in self.grid.ranges or text.replace(".", "").isdecimal():
                text = name + text
            return f"({text})" if set(text) & set("-+*/") else text

        cells = self.grid.expand_cells(self.names + self.by)
        return [
            " ".join(format_label(name, cells[name][k]) for name in self.names) or "overall"
            for k in range(len(self.estimates.values))
        ]

    def build_footnotes(self) -> list[str]:
        """Return the notes that emmeans prints below the table."""
        notes = self._describe_averaging()
        if self.scale and not self.is_back_transformed:
            notes.append(_format_scale_note(self.scale))
        return notes

    def _describe_averaging(self) -> list[str]:
        others = ", ".join(self.grid.list_averaged_predictors(self.names + self.by))
        return [f"Results are averaged over the levels of: {others}"] if others else []

    def describe_nesting(self) -> list[str]:
        """Return the lines of emmeans' message about nested factors."""
        nests = [
            f"{child} %in% {parents[0] if len(parents) == 1 else f'({"*".join(parents)})'}"
            for child, parents in self.grid.nesting.items()
        ]
        return [NESTING_NOTE, f"    {', '.join(nests)}"] if nests else []

    @property
    def has_interaction(self) -> bool:
        """Whether these average over, or fix, a predictor that changes their differences."""
        terms, named = self.grid.model.frame.terms, {*self.names, *self.by}
        uses = (terms.collect_source_columns(term) for term in terms.terms if len(term) > 1)
        return not self.along and any(named and named < used for used in uses)

    def build_printout(self, digits: int) -> Printout:
        """Build emmeans' table under the option `digits`."""
        labels, groups, numbers = means_tables.split_table(
            self.table, len(self.names), len(self.by)
        )
        if not self.names:
            labels = pd.DataFrame({"1": ["overall"] * len(numbers)})
        heading = "emmean" if self.along is None else f"{self.along}.trend"
        notes = [*self.build_footnotes(), means_tables.format_level_note(self.level)]
        if self.scale and self.is_back_transformed:
            heading = self.scale.heading
            notes.append(f"Intervals are back-transformed from the {self.scale.name} scale")
        columns = means_tables.select_interval_columns(numbers, heading)
        return build_emmeans_printout(labels, groups, columns, notes, digits)

    def __str__(self) -> str:
        lines = [*self.describe_nesting(), *self.grid.describe_fixed_logicals()]
        if self.has_interaction:
            lines.append(INTERACTION_NOTE)
        if self.is_back_transformed and (label := find_uninvertible_response(self.grid.model)):
            lines.append(f"NOTE: The response is {label}, and the results are in its units")
        lines.append(render_printout(self.build_printout(DEFAULT_PRINT_DIGITS)))
        if self.scale and self.scale.is_logged_response and not self.is_back_transformed:
            back_transformed = replace(self, is_back_transformed=True)
            lines += ["", render_printout(back_transformed.build_printout(DEFAULT_PRINT_DIGITS))]
        if np.isnan(self.estimates.values).any():
            lines.append(means_tables.NON_ESTIMABLE_MEAN_NOTE)
        return "\n".join(lines)


def _format_scale_note(scale: ResponseScale) -> str:
    return f"Results are given on the {scale.link_name or scale.name} (not the response) scale."


def _format_adjustment_note(method: str, family_sizes: set[int]) -> str:
    """Format emmeans' note. A size is a number of tests or, for Scheffé's method, a rank."""
    size, is_constant = max(family_sizes), len(family_sizes) == 1
    if method == "scheffe":
        family = f"with rank {size}" if is_constant else "with varying rank"
    elif method != "tukey":
        family = f"for {size if is_constant else 'varying numbers of'} tests"
    elif is_constant:
        family = f"for comparing a family of {multiplicity.count_means(size):g} estimates"
    else:
        family = "for varying family sizes"
    return f"P value adjustment: {'mvt' if method == 'dunnett' else method} method {family}"

"""A regression table: several fits side by side."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from olslab.api import table_formats
from olslab.api.table_formats import Cell, TableContent
from olslab.errors import OlslabError, format_suggestion
from olslab.formula.model_frame import find_terms
from olslab.inference.covariance import DESCRIPTION_KEY, VcovArgument, describe_standard_errors
from olslab.models.base import FittedModel
from olslab.models.linear import LinearModel
from olslab.r.output.renderer import TextReprMixin
from olslab.validation import check_boolean, check_choice, describe_value
lazy from olslab.api.fit import Fit

DEFAULT_DECIMALS, MAX_DECIMALS = 3, 22
_STATISTIC_LABELS = {
    "nobs": "N",
    "r_squared": "R²",
    "adj_r_squared": "Adjusted R²",
    "sigma": "Residual SE",
    "statistic": "F",
    "p_value": "p-value of F",
    "df": "Model df",
    "df_residual": "Residual df",
    "null_deviance": "Null deviance",
    "df_null": "Null df",
    "deviance": "Deviance",
    "dispersion": "Dispersion",
    "iterations": "Iterations",
    "log_lik": "Log likelihood",
    "aic": "AIC",
    "bic": "BIC",
}
_COUNT_STATISTICS = ("nobs", "df", "df_residual", "df_null", "iterations", "converged")
_LINEAR_STATISTICS = ("nobs", "r_squared", "adj_r_squared", "sigma", "aic", "bic")
_GLM_STATISTICS = ("nobs", "deviance", "log_lik", "aic", "bic")


def compare(
    *fits: Fit,
    names: Sequence[str] | None = None,
    vcov: VcovArgument | Sequence[VcovArgument] = "classical",
    digits: int | None = None,
    omit: str | Sequence[str] = (),
    rename: Mapping[str, str] | None = None,
    statistics: str | Sequence[str] | None = None,
    stars: Sequence[float] = (0.05, 0.01, 0.001),
    exponentiate: bool = False,
) -> ModelTable:
    """Tabulate fits side by side.

    Parameters
    ----------
    *fits : Fit
        One column for each.
    names : sequence of str, optional
        The column headings; by default "(1)", "(2)" and so on.
    vcov : str or list
        One kind of covariance for all fits, or a kind or a matrix for each.
    digits : int, optional
        The number of decimals. The default is 3, or as many as the smallest error needs.
    omit : str or list of str
        The terms, columns or coefficients to hide. A hidden factor gets a row of Yes and No.
    rename : mapping, optional
        The labels of coefficients, hidden factors, responses and statistics.
    statistics : str or list of str, optional
        The keys of `Fit.glance` to show, in order.
    stars : list of float
        The p-values below which an estimate gets one more star; empty for no stars.
    exponentiate : bool
        Whether to show exp(estimate), such as an odds ratio, with its delta-method error.

    Returns
    -------
    ModelTable
        It prints as text, and has `to_markdown`, `to_html` and `to_latex`.

    Examples
    --------
    >>> import olslab
    >>> fit = olslab.lm("mpg ~ wt", olslab.dataset("mtcars"))
    >>> olslab.compare(fit, fit.update(". ~ . + hp")).glance["r_squared"].round(3).tolist()
    [0.753, 0.827]
    """
    if not fits or not all(isinstance(fit, Fit) for fit in fits):
        raise OlslabError("compare() takes fits from lm() or glm(): compare(small, large).")
    check_choice("digits", digits, (None, *range(MAX_DECIMALS + 1)))
    check_boolean("exponentiate", exponentiate)
    if names is not None and not is_list_like(names):
        raise OlslabError("`names` must be a list with one name for each fit.")
    names = [f"({k + 1})" for k in range(len(fits))] if names is None else list(map(str, names))
    covariances = _list_covariances(vcov, len(fits))
    if not len(set(names)) == len(names) == len(covariances) == len(fits):
        raise OlslabError(
            f"`names` and `vcov` need one entry for each of {len(fits)} fits, and no name twice."
        )
    tidy = {
        name: fit.tidy(covariance)
        for name, fit, covariance in zip(names, fits, covariances, strict=True)
    }
    table = pd.concat(tidy, names=["model"]).reset_index("model").reset_index(drop=True)
    if exponentiate:
        table["estimate"] = np.exp(table["estimate"])
        table["std_error"] *= table["estimate"]
    models: list[FittedModel] = [fit.model for fit in fits]
    glance = pd.DataFrame([fit.glance() for fit in fits], names)
    hidden_coefficients, indicators = _resolve_omitted(_list_strings("omit", omit), models)
    result = ModelTable(
        table=table,
        glance=glance,
        responses=[model.frame.terms.response_name for model in models],
        digits=None if digits is None else int(digits),
        families=_describe_families(models),
        hidden_coefficients=hidden_coefficients,
        indicators=indicators,
        labels=_validate_labels(rename),
        statistics=_resolve_statistics(statistics, models, glance),
        star_levels=_validate_star_levels(stars),
        errors=list(map(_describe_errors, covariances)),
        is_exponentiated=bool(exponentiate),
    )
    result.check_labels()
    return result


@dataclass(frozen=True, repr=False, eq=False)
class ModelTable(TextReprMixin):
    """`table` has a row for each coefficient of each model, and `glance` one for each model."""

    table: pd.DataFrame
    glance: pd.DataFrame
    responses: list[str]
    digits: int | None
    families: list[str]  # empty if all fits are linear models
    hidden_coefficients: set[str]
    indicators: dict[str, list[bool]]  # whether each model has a hidden factor
    labels: dict[str, str]
    statistics: list[str]
    star_levels: list[float]  # in descending order
    errors: list[str]  # the name of each model's standard errors
    is_exponentiated: bool

    def __str__(self) -> str:
        return table_formats.format_text(self._content)

    def to_markdown(self) -> str:
        """Return a Markdown pipe table.

        Returns
        -------
        str
            The table's source, with names escaped.

        Examples
        --------
        >>> import olslab
        >>> table = olslab.compare(olslab.lm("dist ~ speed", olslab.dataset("cars")))
        >>> "| speed | 3.932" in table.to_markdown()
        True
        """
        return table_formats.format_markdown(self._content)

    def to_html(self) -> str:
        """Return an HTML table element and its legend.

        Returns
        -------
        str
            The table's source, with names escaped.

        Examples
        --------
        >>> import olslab
        >>> table = olslab.compare(olslab.lm("dist ~ speed", olslab.dataset("cars")))
        >>> "3.932" in table.to_html()
        True
        """
        return table_formats.format_html(self._content)

    def to_latex(self) -> str:
        """Return a LaTeX tabular that needs no package.

        Returns
        -------
        str
            The table's source, with names escaped.

        Examples
        --------
        >>> import olslab
        >>> table = olslab.compare(olslab.lm("dist ~ speed", olslab.dataset("cars")))
        >>> "speed & 3.932" in table.to_latex()
        True
        """
        return table_formats.format_latex(self._content)

    def _repr_html_(self) -> str:
        return self.to_html()

    def check_labels(self) -> None:
        """Reject a key of `labels` that names nothing, and two equal labels in one model."""
        terms = [*self.table["term"], *self.indicators]
        parts = [part for term in terms for part in term.split(":")]
        known = [*terms, *parts, *self.responses, *self.statistics]
        if unknown := [name for name in self.labels if name not in known]:
            suggestion = format_suggestion(unknown[0], known)
            raise OlslabError(f"In `rename`, the table has no {unknown[0]!r}. {suggestion}")
        rows = self._visible_rows
        if (is_duplicate := rows.duplicated(["model", "label"])).any():
            label = rows["label"][is_duplicate].iloc[0]
            raise OlslabError(
                f"Two coefficients of one fit have the label {label!r}; see `rename`."
            )

    def _get_label(self, name: str) -> str:
        """Return the label of `name`, or else of each part of an interaction."""
        return self.labels.get(name, ":".join(self.labels.get(x, x) for x in name.split(":")))

    @cached_property
    def _visible_rows(self) -> pd.DataFrame:
        rows = self.table[~self.table["term"].isin(self.hidden_coefficients)]
        return rows.assign(label=rows["term"].map(self._get_label))

    @cached_property
    def _content(self) -> TableContent:
        headings = [list(self.glance.index), list(map(self._get_label, self.responses))]
        if self.families:
            headings.append(self.families)
        summary_rows = [
            [Cell(self._get_label(name)), *(Cell("Yes" if x else "No") for x in is_present)]
            for name, is_present in self.indicators.items()
        ]
        summary_rows += map(self._build_statistic_row, self.statistics)
        blocks = [
            [[Cell(""), *map(Cell, heading)] for heading in headings],
            self._build_coefficient_rows(),
            summary_rows,
        ]
        return TableContent([block for block in blocks if block], self._build_legend())

    def _build_coefficient_rows(self) -> list[list[Cell]]:
        decimals = self._choose_decimals()
        cells: dict[tuple[str, str], tuple[Cell, Cell]] = {}
        for row in self._visible_rows.to_dict("records"):
            stars = "*" * sum(row["p_value"] < level for level in self.star_levels)
            cells[row["label"], row["model"]] = (
                Cell(_format_number(row["estimate"], decimals), stars, is_number=True),
                Cell(f"({_format_number(row['std_error'], decimals)}", ")", is_number=True),
            )
        rows, blank = [], (Cell(""), Cell(""))
        for label in dict.fromkeys(self._visible_rows["label"]):
            pairs = [cells.get((label, model), blank) for model in self.glance.index]
            rows.append([Cell(label), *(estimate for estimate, _ in pairs)])
            rows.append([Cell(""), *(error for _, error in pairs)])
        return rows

    def _choose_decimals(self) -> int:
        """Return `digits`, or else enough decimals that no standard error rounds to zero."""
        if self.digits is not None:
            return self.digits
        errors, estimates = self._visible_rows["std_error"], self._visible_rows["estimate"]
        # The errors of a perfect fit are rounding error, which deserves no digits.
        is_meaningful = errors > 1e-10 * estimates.abs()
        smallest = min([1.0, *errors[is_meaningful & (errors < 1)]])
        return min(max(math.ceil(-math.log10(smallest)), DEFAULT_DECIMALS), MAX_DECIMALS)

    def _build_statistic_row(self, key: str) -> list[Cell]:
        decimals = DEFAULT_DECIMALS if self.digits is None else self.digits
        texts = [
            "" if np.isnan(x) else _format_number(x, 0 if key in _COUNT_STATISTICS else decimals)
            for x in self.glance[key].astype(float)
        ]
        label = self.labels.get(key, _STATISTIC_LABELS.get(key, key))
        return [Cell(label), *(Cell(text, is_number=True) for text in texts)]

    def _build_legend(self) -> list[str]:
        legend = ["Estimates are exponentiated."] if self.is_exponentiated else []
        models_by_errors: dict[str, list[str]] = {}
        for model, errors in zip(self.glance.index, self.errors, strict=True):
            models_by_errors.setdefault(errors, []).append(model)
        for errors, models in models_by_errors.items():
            scope = f" for {', '.join(models)}" if len(models_by_errors) > 1 else ""
            legend.append(f"{errors[0].upper()}{errors[1:]} in parentheses{scope}.")
        levels = [f"{'*' * k} p < {x:g}" for k, x in enumerate(self.star_levels, start=1)]
        return [*legend, "; ".join(levels[::-1])] if levels else legend


def _format_number(value: float, decimals: int) -> str:
    return "NA" if np.isnan(value) else f"{value:z.{decimals}f}"


def _list_covariances(vcov: object, fit_count: int) -> list[VcovArgument]:
    if isinstance(vcov, list | tuple):
        return list(vcov)
    if isinstance(vcov, str) or (fit_count == 1 and isinstance(vcov, pd.DataFrame | np.ndarray)):
        return [vcov] * fit_count
    raise OlslabError(
        "`vcov` must be one kind for all fits, or a list with a kind or a matrix for each: "
        "a matrix belongs to one model."
    )


def _describe_errors(vcov: VcovArgument) -> str:
    if isinstance(vcov, str):
        return describe_standard_errors(vcov)
    attributes = vcov.attrs if isinstance(vcov, pd.DataFrame) else {}
    return str(attributes.get(DESCRIPTION_KEY, "standard errors from a supplied covariance"))


def _describe_families(models: Sequence[FittedModel]) -> list[str]:
    if all(isinstance(model, LinearModel) for model in models):
        return []
    return [
        "OLS"
        if isinstance(model, LinearModel)
        else f"{model.family.name} ({model.family.link.name})"
        for model in models
    ]


def _list_strings(parameter: str, value: object) -> list[str]:
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not all(isinstance(item, str) for item in items):
        raise OlslabError(f"`{parameter}` must be a list of names; got {describe_value(value)}.")
    return list(map(str, items))


def _resolve_omitted(
    names: Sequence[str], models: Sequence[FittedModel]
) -> tuple[set[str], dict[str, list[bool]]]:
    """Return the coefficients that `names` denote, and which models have each hidden factor."""
    hidden, indicators = set[str](), dict[str, list[bool]]()
    for name in names:
        matches = [_match_coefficients(name, model) for model in models]
        if not any(coefficients for coefficients, _ in matches):
            known = [x for model in models for x in model.frame.terms.labels[1:]]
            known += [x for model in models for x in model.design.column_names]
            suggestion = format_suggestion(name, known)
            raise OlslabError(f"In `omit`, no fit has the term {name!r}. {suggestion}")
        hidden.update(*(coefficients for coefficients, _ in matches))
        if any(is_factor for _, is_factor in matches):
            indicators[name] = [bool(coefficients) for coefficients, _ in matches]
    return hidden, indicators


def _match_coefficients(name: str, model: FittedModel) -> tuple[list[str], bool]:
    """Return the coefficients of a term, a column or a coefficient, and whether it is a factor."""
    terms, design = find_terms(model.frame.terms, name), model.design
    numbers = [model.frame.terms.terms.index(term) + 1 for term in terms]
    columns = zip(design.column_names, design.assign, strict=True)
    coefficients = [column for column, number in columns if number in numbers or column == name]
    return coefficients, any(model.frame.factors.keys() & term for term in terms)


def _validate_labels(rename: object) -> dict[str, str]:
    if not isinstance(rename, Mapping | None):
        raise OlslabError(
            f"`rename` must map names to labels, as {{'wt': 'Weight'}}; "
            f"got {describe_value(rename)}."
        )
    return {str(name): str(label) for name, label in (rename or {}).items()}


def _resolve_statistics(
    statistics: object, models: Sequence[FittedModel], glance: pd.DataFrame
) -> list[str]:
    if statistics is None:
        defaults = {
            key
            for model in models
            for key in (_LINEAR_STATISTICS if isinstance(model, LinearModel) else _GLM_STATISTICS)
        }
        return [key for key in _STATISTIC_LABELS if key in defaults and glance[key].notna().any()]
    keys = _list_strings("statistics", statistics)
    if unknown := [key for key in keys if key not in glance]:
        suggestion = format_suggestion(unknown[0], glance.columns)
        raise OlslabError(f"In `statistics`, no fit has {unknown[0]!r}. {suggestion}")
    return keys


def _validate_star_levels(stars: object) -> list[float]:
    items = list(stars) if isinstance(stars, Iterable) else [stars]
    levels = [float(x) for x in items if isinstance(x, Real) and 0 < float(x) < 1]
    if len(levels) < len(items):
        raise OlslabError(
            "`stars` must be a list of p-values between 0 and 1, or [] for no stars; "
            f"got {describe_value(stars)}."
        )
    return sorted(set(levels), reverse=True)

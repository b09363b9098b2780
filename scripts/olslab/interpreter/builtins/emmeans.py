"""Builtins of the R package emmeans."""

from dataclasses import dataclass, replace

import numpy as np

from olslab.api.marginal_means import ContrastTable, MarginalMeans, split_specs
from olslab.errors import OlslabError
from olslab.inference.nesting import detect_nesting
from olslab.interpreter.arguments import (
    match_choice_argument,
    parse_flag_argument,
    parse_number_argument,
    parse_string_argument,
)
from olslab.interpreter.model_object import require_model
from olslab.interpreter.objects import (
    RFormula,
    RList,
    RValue,
    coerce_to_strings,
    flatten_to_numeric,
    flatten_to_vector,
    list_fields,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.output.printout import Printout
from olslab.r.syntax.deparse import deparse_with_line_breaks
from olslab.r.syntax.nodes import Call, Constant
from olslab.r.values import CharacterVector, Factor, LogicalVector, coerce_to_numeric

# emmeans computes its method "mvt" by simulation, so its digits cannot be reproduced.
_ADJUSTMENTS = ("tukey", "holm", "bonferroni", "sidak", "scheffe", "fdr", "dunnettx", "none")
_FAMILIES = ("pairwise", "revpairwise", "trt.vs.ctrl", "trt.vs.ctrlk", "poly", "eff", "del.eff")


@dataclass(frozen=True)
class EmmGrid:
    """Means or contrasts, and whether their printout shows intervals or tests."""

    result: MarginalMeans | ContrastTable
    shows_intervals: bool

    @property
    def r_list(self) -> RList:
        return RList([], "emmGrid", self.build_printout, self)

    def build_printout(self, digits: int) -> Printout:
        if isinstance(self.result, MarginalMeans):
            return self.result.build_printout(digits)
        return self.result.build_printout(digits, self.shows_intervals)


def _get_result(value: RValue) -> MarginalMeans | ContrastTable:
    if not (isinstance(value, RList) and isinstance(value.source, EmmGrid)):
        raise OlslabError("the result of emmeans() or emtrends() is needed")
    return value.source.result


def _require_means(value: RValue) -> MarginalMeans:
    if not isinstance(means := _get_result(value), MarginalMeans):
        raise OlslabError("means or slopes are needed, not their contrasts")
    return means


@register_builtin("summary", package="base", r_class="emmGrid")
def summarize_grid(object: RList, *, type: RValue = None) -> RList:
    if type is None:
        return object
    is_back_transformed = match_choice_argument(type, "link", "response") == "response"
    means = replace(_require_means(object), is_back_transformed=is_back_transformed)
    return EmmGrid(means, shows_intervals=True).r_list


@register_builtin("confint", package="stats", r_class="emmGrid")
def compute_grid_intervals(object: RList, *, level: RValue = None) -> RList:
    result = _get_result(object)
    if level is not None and isinstance(result, ContrastTable):
        raise OlslabError("`level` is not supported for contrasts")
    result = replace(result, level=parse_number_argument(level, "level", result.level))
    return EmmGrid(result, shows_intervals=True).r_list


def _parse_specs(specs: RValue) -> tuple[str, list[str], list[str]]:
    """Return the contrast family, the predictors and the `by` groups of `pairwise ~ a * b | c`."""
    if isinstance(specs, RFormula):
        return split_specs(specs.node)
    return "", [name for name in coerce_to_strings(specs) if name != "1"], []


def _check_covariate_nesting(means: MarginalMeans) -> None:
    """Refuse the x of cut(x, 3) if emmeans nests it in a factor, whose levels share no x."""
    grid, model = means.grid, means.grid.model
    binned = {
        name: np.unique_inverse(
            coerce_to_numeric(value)[model.observation_selector]
        ).inverse_indices
        for name, (value, grouped) in grid.columns.items()
        if name in grid.binned and not grouped and name not in grid.codes
    }
    if nested := binned.keys() & detect_nesting(model.frame.terms, grid.codes | binned):
        raise OlslabError(f"emmeans nests the covariate {min(nested)}, which is not supported")


def _compute_marginal_means(
    model: RValue,
    specs: RValue,
    by: RValue,
    at: RValue,
    level: RValue,
    adjust: RValue,
    *,
    along: str | None = None,
    type: RValue = None,
    weights: RValue = None,
) -> RList:
    family, names, groups = _parse_specs(specs)
    values = {
        name: coerce_to_strings(x)
        if isinstance(flatten_to_vector(x), Factor | LogicalVector)
        else flatten_to_numeric(x).tolist()
        for name, x in ([] if at is None else list_fields(at))
    }
    groups = groups or coerce_to_strings(by)
    means = MarginalMeans.from_model(
        require_model(model).regression,
        [name for name in names if name not in groups],
        groups,
        values,
        parse_number_argument(level, "level", 0.95),
        "classical",
        along,
        type=match_choice_argument(type, "link", "response"),
        weights=match_choice_argument(weights, "equal", "proportional"),
    )
    _check_covariate_nesting(means)
    grid = EmmGrid(means, shows_intervals=True).r_list
    if family:
        contrasts = _compute_contrast_family(means, family, adjust)
        return RList.from_mapping(
            {"emtrends" if along else "emmeans": grid, "contrasts": contrasts}
        )
    if adjust is not None:
        raise OlslabError("`adjust` is supported for contrasts only")
    return grid


@register_builtin("emmeans", package="emmeans")
def estimate_means(
    object: RValue,
    specs: RValue,
    by: RValue = None,
    *,
    at: RValue = None,
    level: RValue = None,
    adjust: RValue = None,
    type: RValue = None,
    weights: RValue = None,
) -> RList:
    return _compute_marginal_means(object, specs, by, at, level, adjust, type=type, weights=weights)


@register_builtin("emtrends", package="emmeans")
def estimate_slopes(
    object: RValue,
    specs: RValue,
    var: RValue,
    *,
    at: RValue = None,
    level: RValue = None,
    adjust: RValue = None,
) -> RList:
    along = parse_string_argument(var, "var")
    return _compute_marginal_means(object, specs, None, at, level, adjust, along=along)


def _compute_contrast_family(means: MarginalMeans, family: str, adjust: RValue) -> RList:
    if family not in _FAMILIES:
        raise OlslabError(f"the contrasts {family!r} are not supported")
    if means.by and means.grid.nesting.keys() & {*means.names, *means.by}:
        # emmeans reorders the groups, and can count all groups' pairs as Tukey's family.
        raise OlslabError("contrasts of a nested factor within `by` groups are not supported")
    method = None if adjust is None else match_choice_argument(adjust, *_ADJUSTMENTS)
    return EmmGrid(means.contrast(family, method), shows_intervals=False).r_list


@register_builtin("pairs", package=("graphics", "emmeans"))
def compare_pairs(x: RValue, *, reverse: RValue = None, adjust: RValue = None) -> RList:
    family = "revpairwise" if parse_flag_argument(reverse) else "pairwise"
    return _compute_contrast_family(_require_means(x), family, adjust)


def _deparse_weights(weights: RValue) -> str:
    """Return the label that emmeans gives an unnamed contrast: the first line of its R code."""
    arguments = tuple((None, Constant(text, text)) for text in coerce_to_strings(weights))
    return deparse_with_line_breaks(Call("c", arguments)).splitlines()[0]


@register_builtin("contrast", package="emmeans")
def compute_contrasts(object: RValue, method: RValue, *, adjust: RValue = None) -> RList:
    means = _require_means(object)
    if isinstance(method, CharacterVector):
        return _compute_contrast_family(means, parse_string_argument(method, "method"), adjust)
    fields = list_fields(method)
    weights = {
        name or _deparse_weights(row): flatten_to_numeric(row).tolist() for name, row in fields
    }
    if len(weights) < len(fields):
        raise OlslabError("the contrasts in `method` must have distinct names")
    adjustment = "none" if adjust is None else match_choice_argument(adjust, *_ADJUSTMENTS)
    return EmmGrid(means.contrast(weights, adjustment), shows_intervals=False).r_list

"""Question targets: the groups, contrasts, terms, interactions, logarithms and curves of a model.

Targets are found once, on the whole data set. questions_by_model.yaml has the questions on each
kind, and inputs.py evaluates the targets on a student's sample.
"""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from olslab.assignments.definition import (
    Assignment,
    ContrastTarget,
    GroupTarget,
    RatioTarget,
    SimpleSlopeTarget,
    TargetsByKind,
    TermTarget,
)
from olslab.assignments.records import Scalar
from olslab.assignments.topics.targets import find_topic_targets
from olslab.formula.model_frame import normalize_variable_label
from olslab.inference.model_structure import classify_coefficients, is_indicator
from olslab.inference.transformations import detect_log_transform
from olslab.models.linear import LinearModel
from olslab.models.predictors import Predictor, extract_predictors
from olslab.models.spec import RegressionModel
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Name, collect_variable_names
from olslab.r.values import Factor, format_level_label
from olslab.rendering.labels import VariableLabels
from olslab.rendering.markdown import format_difference_unit, format_single_unit, join_with_and

MAX_TARGET_GROUP_COUNT = 12
OTHER_PREDICTORS_PHRASE = ", with the other predictors equal"
ANOVA_TYPE_DESCRIPTIONS = {
    1: "sequential (type I) sums of squares, with the terms in the formula's order",
    2: "type II sums of squares",
    3: "type III sums of squares, with factors coded to sum to zero",
}


class _GroupingFactor(NamedTuple):
    variable_index: int
    predictor: Predictor
    values_by_level: dict[str, Scalar]


class QuestionTargets:
    def __init__(
        self,
        model: RegressionModel,
        data: pd.DataFrame,
        assignment: Assignment,
        labels: VariableLabels,
    ) -> None:
        self.model, self.assignment, self.labels = model, assignment, labels
        self.data = data
        self.terms, self.predictors = model.frame.terms, extract_predictors(model, data)
        self.source_columns = {
            index: collect_variable_names(self.terms.variables[index])
            for index in self.terms.predictor_indices
        }
        self.coefficient_interpretation = classify_coefficients(model)[assignment.term_index]
        # The variables of `assignment.term` take precedence.
        term_number = model.design.assign[assignment.term_index]
        term_variables = sorted(self.terms.terms[term_number - 1]) if term_number else []
        self.variable_indices = list(
            dict.fromkeys([*term_variables, *self.terms.predictor_indices])
        )

    def group_by_kind(self) -> TargetsByKind:
        if not isinstance(self.model, LinearModel):
            return TargetsByKind(ratio=self._find_ratios())
        targets = TargetsByKind(
            group=self._find_groups(),
            contrast=self._find_contrasts(),
            term=self._find_terms(),
            simple_slope=self._find_simple_slopes(),
        )
        targets |= find_topic_targets(self.model, self.data, self.assignment)
        return targets | self._find_logarithms() | self._find_curves()

    def compute_traits(self) -> dict[str, bool]:
        """Return the further variables of `suits`, and of the conditions of the core sets."""
        variables = self.model.frame.variables
        is_factor = [isinstance(variables[index], Factor) for index in self.variable_indices]
        return {
            "numeric_slope": self.coefficient_interpretation["kind"] == "slope",
            "has_groups": any(is_factor),
            "has_numbers": not all(is_factor),
            "has_product": any(len(term) > 1 for term in self.terms.terms),
            "several_terms": len(self.terms.terms) > 1,
            "has_ratio": bool(self._find_ratios()),
        }

    def _find_ratios(self) -> list[RatioTarget]:
        """Return the odds ratio or rate ratio of the term, if one ratio holds for all cases."""
        interpretation, link = self.coefficient_interpretation, self.model.family.link.name
        if link not in ("logit", "log") or interpretation["kind"] not in ("slope", "level"):
            return []
        if interpretation["partners"]:
            return []
        values, step = self.model.design.build_block()[:, self.assignment.term_index], 1.0
        label = self.labels.get_label(interpretation["variable"])
        if interpretation["kind"] == "level":
            phrase = f"for {label} = {interpretation['level']} against {interpretation['baseline']}"
        elif is_indicator(values):
            phrase = f"for {label} = 1 against 0"
        else:
            # In other units, the ratio for one unit can be 1.00002 or 1e40.
            step = 10.0 ** math.floor(math.log10(2 * values.std()))
            unit = self.assignment.presentation.predictor.unit
            phrase = f"for an increase of {_format_increase(step, unit)} in {label}"
        name = "odds ratio" if link == "logit" else "rate ratio"
        return [
            RatioTarget(
                ratio="odds_ratio" if link == "logit" else "rate_ratio",
                name=name,
                title=name.capitalize(),
                mean="rate" if self.terms.offsets else "count",
                between=phrase,
                step=step,
            )
        ]

    @cached_property
    def _grouping_factor(self) -> _GroupingFactor | None:
        """The first factor whose levels are the values of one column."""
        for index in self.variable_indices:
            factor, predictor = self.model.frame.variables[index], self._find_predictor(index)
            if not (isinstance(factor, Factor) and predictor and predictor.is_categorical):
                continue
            if (
                set(factor.levels) == set(predictor.levels)
                and len(factor.levels) <= MAX_TARGET_GROUP_COUNT
            ):
                values = {
                    level: _convert_to_builtin(predictor.levels[level]) for level in factor.levels
                }
                return _GroupingFactor(index, predictor, values)
        return None

    def _find_groups(self) -> list[GroupTarget]:
        if not self._grouping_factor:
            return []
        _, predictor, values_by_level = self._grouping_factor
        others = [other for other in self.predictors.values() if other is not predictor]
        covariates = [
            self.labels.get_label(other.name) for other in others if not other.is_categorical
        ]
        factors = [self.labels.get_label(other.name) for other in others if other.is_categorical]
        conditions = [f"{label} at its mean in your sample" for label in covariates]
        conditions += [f"each level of {label} counting equally" for label in factors]
        kind: Literal["Mean", "Adjusted mean", "Marginal mean"] = (
            "Adjusted mean" if covariates else "Marginal mean" if factors else "Mean"
        )
        return [
            GroupTarget(
                column=predictor.name,
                factor=self.labels.get_label(predictor.name),
                kind=kind,
                held=join_with_and(conditions),
                name=level,
                value=value,
            )
            for level, value in values_by_level.items()
        ]

    def _find_contrasts(self) -> list[ContrastTarget]:
        """Return the config's named contrasts, or else the second group minus the first."""
        if not self._grouping_factor:
            return []
        variable_index, _, levels = self._grouping_factor
        configured = {
            normalize_variable_label(label): contrasts
            for label, contrasts in (self.assignment.spec.contrasts or {}).items()
        }
        weights_by_name = configured.get(self.terms.labels[variable_index])
        if not isinstance(weights_by_name, Mapping):
            first, second, *remaining = levels
            weights_by_name = {f"{second} − {first}": [-1, 1, *[0] * len(remaining)]}
        group = self._find_groups()[0]
        return [
            ContrastTarget(
                factor=group["factor"],
                kind=group["kind"],
                held=group["held"],
                name=name,
                levels=list(levels),
                weights=list(weights),
                shown=[format_level_label(float(weight)).replace("-", "−") for weight in weights],
                sum=" + ".join(
                    f"({weight!r}) * mean_{number}"
                    for number, weight in enumerate(weights, start=1)
                ),
            )
            for name, weights in weights_by_name.items()
        ]

    def _find_terms(self) -> list[TermTarget]:
        if len(self.terms.terms) < 2:
            return []
        return [
            TermTarget(
                name=self.terms.format_term_label(term),
                df=self.model.design.assign.count(number),
                sums=ANOVA_TYPE_DESCRIPTIONS[self.assignment.anova_type],
            )
            for number, term in enumerate(self.terms.terms, start=1)
        ]

    def _find_simple_slopes(self) -> list[SimpleSlopeTarget]:
        """Use the first untransformed numeric predictor that interacts with just one variable."""
        for index in self.variable_indices:
            label, predictor = self.terms.labels[index], self._find_predictor(index)
            partners = {other for term in self.terms.terms if index in term for other in term} - {
                index
            }
            moderator = self._find_predictor(min(partners)) if len(partners) == 1 else None
            is_untransformed = isinstance(
                self.terms.variables[index], Name
            ) and not self._shares_columns(index)
            if not (
                predictor
                and moderator
                and is_untransformed
                and label in self.model.design.column_names
            ):
                continue
            values_by_name = (
                moderator.levels
                if moderator.is_categorical
                else {format_level_label(value): value for value in _choose_probe_values(moderator)}
            )
            return [
                SimpleSlopeTarget(
                    along=label,
                    column=predictor.name,
                    label=self.labels.get_label(predictor.name),
                    by=moderator.name,
                    moderator=self.labels.get_label(moderator.name),
                    coefficient="slope" if label == self.assignment.term else "main_slope",
                    name=name,
                    value=_convert_to_builtin(value),
                )
                for name, value in list(values_by_name.items())[:MAX_TARGET_GROUP_COUNT]
            ]
        return []

    def _find_logarithms(self) -> TargetsByKind:
        interpretation = self.coefficient_interpretation
        if interpretation["kind"] not in ("slope", "level") or interpretation["partners"]:
            return {}
        variable = self.terms.variables[self.terms.labels.index(interpretation["variable"])]
        x_log, y_log = detect_log_transform(variable), detect_log_transform(self.terms.variables[0])
        step = 1.0
        if x_log and not x_log.shift:
            step = math.log(1.1, x_log.base)
            phrase = (
                f"when {self.labels.get_label(deparse_expression(x_log.argument))} is 10% larger"
            )
        elif interpretation["kind"] == "level":
            phrase = f"in the group {interpretation['level']}, against {interpretation['baseline']}"
        else:
            predictor = self.assignment.presentation.predictor
            phrase = f"when {predictor.label} is {format_single_unit(predictor.unit)} higher"
        if y_log and not y_log.shift:
            response = self.labels.get_label(deparse_expression(y_log.argument))
            rate = step * math.log(y_log.base)
            return {"logged_response": [{"response": response, "between": phrase, "rate": rate}]}
        return {"logged_predictor": [{"between": phrase, "rate": step}]} if step != 1 else {}

    def _find_curves(self) -> TargetsByKind:
        """Use the first numeric predictor that has several design columns to itself."""
        for predictor in self.predictors.values():
            if predictor.is_categorical:
                continue
            name, terms = predictor.name, self.terms.terms
            variables = {index for index, names in self.source_columns.items() if name in names}
            term_numbers = [
                number for number, term in enumerate(terms, start=1) if term & variables
            ]
            columns = [
                index
                for index, number in enumerate(self.model.design.assign)
                if number in term_numbers
            ]
            has_interaction = any(len(terms[number - 1]) > 1 for number in term_numbers)
            values = _choose_probe_values(predictor)
            if has_interaction or len(columns) < 2 or len(values) < 2:
                continue
            if not all(map(self._find_predictor, variables)):
                continue
            label = self.labels.get_label(name)
            phrase = OTHER_PREDICTORS_PHRASE if len(self.predictors) > 1 else ""
            targets = TargetsByKind(
                curve=[
                    {
                        "column": name,
                        "label": label,
                        "low": values[0],
                        "high": values[-1],
                        "others": phrase,
                    }
                ]
            )
            if self._spans_linear_term(predictor):
                targets["bend"] = [
                    {"column": name, "label": label, "columns": columns, "df": len(columns) - 1}
                ]
            return targets
        return {}

    def _spans_linear_term(self, predictor: Predictor) -> bool:
        design, values = self.model.design.build_block(), predictor.column.to_numpy(float)
        design = design / np.linalg.norm(design, axis=0)
        residuals = values - design @ np.linalg.lstsq(design, values)[0]
        return bool(np.abs(residuals).max() < 1e-6 * np.ptp(values))

    def _find_predictor(self, variable_index: int) -> Predictor | None:
        """Return the variable's source column, if it has exactly one."""
        names = [name for name in self.source_columns[variable_index] if name in self.predictors]
        return self.predictors[names[0]] if len(names) == 1 else None

    def _shares_columns(self, variable_index: int) -> bool:
        columns = set(self.source_columns[variable_index])
        return any(
            columns.intersection(names)
            for index, names in self.source_columns.items()
            if index != variable_index
        )


def _format_increase(step: float, unit: str) -> str:
    if step == 1:
        return format_single_unit(unit)
    number = np.format_float_positional(step, trim="-")
    if unit[:1].isdigit():  # such as 1000 lb
        return f"{number} × {unit}"
    return f"{number} {format_difference_unit(unit or 'units')}"


def _choose_probe_values(predictor: Predictor) -> list[float]:
    """Return the outer quartiles, or the range if they are equal, rounded as they are printed."""
    quartiles = predictor.compute_quartiles()
    low, high = quartiles[0], quartiles[-1]
    return sorted(
        {float(f"{value:.10g}") for value in ((low, high) if low < high else predictor.range)}
    )


def _convert_to_builtin(value: object) -> Scalar:
    builtin = value.item() if isinstance(value, np.generic) else value
    return builtin if isinstance(builtin, str | int | float) else str(builtin)

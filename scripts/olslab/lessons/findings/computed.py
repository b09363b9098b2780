"""Predictors that a formula computes from several columns, such as I(students / teachers).

Varying one source column with the other held fixed leaves the range of the data, so a lesson
varies the computed value itself.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.formula.evaluator import FormulaEvaluator
from olslab.inference.model_structure import ModelStructure
from olslab.inference.transformations import detect_log_transform
from olslab.lessons.findings.alternatives import refit_on_same_rows
from olslab.lessons.findings.estimates import ComputedAliases
from olslab.lessons.saved_results import load_fitted_model, load_model_spec
from olslab.models.linear import LinearModel
from olslab.models.spec import require_linear_model
from olslab.r.syntax.deparse import deparse_expression, deparse_name
from olslab.r.syntax.nodes import Call, Name, Node
from olslab.r.values import coerce_to_numeric
from olslab.storage.step_context import StepContext


def load_fit(context: StepContext) -> Fit:
    return Fit(load_fitted_model(context), context.sample, load_model_spec(context))


def load_substituted_model(context: StepContext) -> tuple[LinearModel, pd.DataFrame]:
    """Return the saved model and its data, with a column for each computed predictor."""
    fit = substitute_computed_predictors(load_fit(context))
    return require_linear_model(fit.model, "A linear lesson"), fit.data


def find_computed_predictors(fit: Fit) -> dict[int, Node]:
    """Return, by variable index, each expression of several columns that no other variable reads.

    For log(a / b), the expression is a / b.
    """
    terms, structure = fit.model.frame.terms, ModelStructure(fit.model)
    expressions = {}
    for index in terms.predictor_indices:
        columns = terms.collect_source_columns([index]) & structure.predictor_values.keys()
        is_exclusive = all(structure.find_variable_indices(name) == [index] for name in columns)
        if len(columns) > 1 and is_exclusive and structure.is_scalar_variable(index):
            variable = terms.variables[index]
            log_transform = detect_log_transform(variable)
            is_plain_log = log_transform is not None and not log_transform.shift
            expressions[index] = (
                log_transform.argument if log_transform and is_plain_log else variable
            )
    return expressions


def substitute_computed_predictors(fit: Fit) -> Fit:
    """Return the same fit, with a column named after each computed predictor."""
    expressions = find_computed_predictors(fit)
    if not expressions:
        return fit
    names = {index: deparse_expression(node) for index, node in expressions.items()}
    evaluator = FormulaEvaluator(fit.data, {})
    with np.errstate(all="ignore"):
        columns = {
            names[index]: coerce_to_numeric(evaluator.evaluate_per_row(node))
            for index, node in expressions.items()
        }
    extended = Fit(fit.model, fit.data.assign(**columns), fit.spec)
    return refit_on_same_rows(extended, _format_formula(fit, expressions, names))


def build_computed_aliases(fit: Fit) -> ComputedAliases | None:
    expressions = find_computed_predictors(fit)
    if not expressions:
        return None
    aliases = {index: f"computed_{number}" for number, index in enumerate(expressions, start=1)}
    return ComputedAliases(
        formula=_format_formula(fit, expressions, aliases),
        names={deparse_expression(node): aliases[index] for index, node in expressions.items()},
    )


def _format_formula(fit: Fit, expressions: dict[int, Node], names: dict[int, str]) -> str:
    terms = fit.model.frame.terms
    labels = list(terms.labels)
    for index, node in expressions.items():
        variable = terms.variables[index]
        if isinstance(variable, Call) and variable != node:
            arguments = ((None, Name(names[index])), *variable.arguments[1:])
            labels[index] = deparse_expression(Call(variable.function, arguments))
        else:
            labels[index] = deparse_name(names[index])
    return replace(terms, labels=tuple(labels)).format_formula(terms.terms)

"""Compute, cross-check and save the working of the lesson's `focus`."""

from collections.abc import Callable
from dataclasses import asdict
from typing import TypedDict

from olslab.lessons import files
from olslab.lessons.focus import resolve_focus
from olslab.lessons.glm.fit import load_glm
from olslab.lessons.saved_results import TemplateRow, load_fitted_model, load_model_spec
from olslab.lessons.topics import (
    bootstrap,
    collinearity,
    glm_bootstrap,
    glm_selection,
    influence,
    matrix,
    selection,
)
from olslab.lessons.topics.base import GlmTopicInputs, TopicInputs, TopicWorking
from olslab.manual.crosscheck import require_agreement
from olslab.storage.step_context import StepContext

WORKING_BY_FOCUS: dict[str, Callable[[TopicInputs], TopicWorking]] = {
    "matrix": matrix.compute_working,
    "influence": influence.compute_working,
    "collinearity": collinearity.compute_working,
    "selection": selection.compute_working,
    "bootstrap": bootstrap.compute_working,
}
GLM_WORKING_BY_FOCUS: dict[str, Callable[[GlmTopicInputs], TopicWorking]] = {
    "selection": glm_selection.compute_working,
    "bootstrap": glm_bootstrap.compute_working,
}


class TopicResult(TypedDict):
    focus: str
    terms: list[str]
    is_weighted: bool
    is_generalized: bool
    working: TemplateRow  # the keys depend on `focus`
    pairs: list[TemplateRow]


def save_topic(context: StepContext) -> None:
    settings, focus = context.settings, str(resolve_focus(context))
    spec, level = load_model_spec(context), settings["levels.coefficients"]
    formulas = [formula for formula in (settings["compact"], *settings["rivals"]) if formula]
    if spec.family is None:
        inputs = TopicInputs(load_fitted_model(context), spec, context.sample, formulas, level)
        terms, (values, pairs, points) = inputs.terms, WORKING_BY_FOCUS[focus](inputs)
    else:
        glm = load_glm(context, use_quasi=True)
        glm_inputs = GlmTopicInputs(glm, spec, context.sample, formulas, level)
        terms, (values, pairs, points) = glm_inputs.terms, GLM_WORKING_BY_FOCUS[focus](glm_inputs)
    require_agreement(pairs)
    context.write_output(files.TOPIC_POINTS_CSV, points)
    pair_rows = [asdict(pair) | {"digits": pair.matching_digits} for pair in pairs]
    result = TopicResult(
        focus=focus,
        terms=terms,
        is_weighted=spec.weights is not None,
        is_generalized=spec.family is not None,
        working=values,
        pairs=pair_rows,
    )
    files.TOPIC_JSON.write(context, result)

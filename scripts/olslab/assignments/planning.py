"""Building an assignment from a class's settings.

Every value comes from the whole data set, so nothing that the worksheets share reveals one
student's answers.
"""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from olslab.assignments.definition import (
    DEFAULT_ANOVA_TYPE,
    INTERCEPT,
    Assignment,
    ModelSettings,
    Presentation,
    VariableDescription,
)
from olslab.assignments.editions import compute_edition_code
from olslab.assignments.generalized.fitting import (
    describe_response,
    validate_family,
    validate_population_fit,
)
from olslab.assignments.questions.banks import add_bank_draws, expand_banks
from olslab.assignments.questions.disclosure import check_shown_numbers
from olslab.assignments.questions.ordering import validate_question_order
from olslab.assignments.questions.precision import choose_decimal_places, summarize_population
from olslab.assignments.questions.selection import QuestionsSetting, select_questions
from olslab.assignments.questions.targets import QuestionTargets
from olslab.assignments.questions.tolerances import choose_significant_digits
from olslab.assignments.records import Scalar
from olslab.assignments.sampling import build_model_comparison, fit_compared_models
from olslab.assignments.topics.plot_questions import choose_plot_question
from olslab.assignments.worksheets.figures import build_plot_layout, compute_plot_positions
from olslab.config.families import is_generalized
from olslab.errors import ConfigError, format_suggestion
from olslab.formula.column_usage import find_label_columns
from olslab.formula.design_matrix import DesignMatrix
from olslab.formula.model_frame import ModelFrame, build_prediction_frame
from olslab.formula.terms import expand_formula
from olslab.inference.anova import is_nested
from olslab.models.families import resolve_family
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.spec import DEFAULT_ALIAS_TOLERANCE, ModelSpec, RegressionModel
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import collect_variable_names
from olslab.r.syntax.parser import parse_expression
from olslab.r.values import LabelledFactor, coerce_to_numeric, convert_series_to_vector
from olslab.rendering.labels import VariableLabels

# In the order in which they are stored, and hashed into the edition code.
MODEL_SETTING_DEFAULTS = {
    "weights": None,
    "subset": None,
    "contrasts": None,
    "compact": None,
    "null_value": None,
    "tol": DEFAULT_ALIAS_TOLERANCE,
    "anova_type": DEFAULT_ANOVA_TYPE,
}


def strip_data_attributes(data: pd.DataFrame, formula: str) -> pd.DataFrame:
    """Remove what a student's CSV file cannot hold: contrasts, and either a label or its code."""
    stripped = data.copy(deep=False)
    label_columns = find_label_columns(expand_formula(formula, tuple(data.columns)))
    for name in data.attrs.keys() - label_columns:
        vector = convert_series_to_vector(data[name])
        if isinstance(vector, LabelledFactor) and isinstance(vector.underlying_values, np.ndarray):
            stripped[name] = coerce_to_numeric(vector)
    stripped.attrs = {}
    return stripped


def format_simulation(settings: Mapping[str, Any]) -> dict[str, str]:
    """Return the entries of `simulate` as R code; YAML parses some as numbers."""
    return {name: str(value).strip() for name, value in (settings["simulate"] or {}).items()}


def build_assignment(
    data: pd.DataFrame,
    metadata: dict[str, Any],
    settings: Mapping[str, Any],
    class_name: str,
    parameter_names: Sequence[str] = (),
) -> Assignment:
    """Build the assignment. Raise ConfigError if `settings` are invalid for `data`.

    With `simulate`, `data` holds trial draws, and `parameter_names` are its single numbers.
    """
    model_settings, sample_size = _extract_model_settings(settings), int(settings["n"])
    spec = ModelSpec.from_settings({**model_settings, "formula": settings["formula"]})
    comparison = build_model_comparison(spec, data, model_settings)
    model, compact_model = fit_compared_models(spec, comparison)
    _validate_model(model, sample_size, len(data))
    _validate_compact_model(model, compact_model, model_settings)

    frame, term = model.frame, _select_term(model, settings["term"])
    if term == INTERCEPT:
        model_settings = ModelSettings(null_value=0) | model_settings
    term_index = model.design.column_names.index(term)
    x, y = model.design.build_block()[:, term_index], model.response
    labels = VariableLabels.from_settings(metadata, settings)
    layout = build_plot_layout(model, term, data, labels)
    plot_x = (
        compute_plot_positions(layout, model, data)[0]
        if frame.terms.terms
        else np.array([1, sample_size])
    )
    questions, locations = expand_banks(settings["questions"])
    columns = _select_columns(data, frame, questions)
    factors = {frame.terms.labels[index]: factor for index, factor in frame.factors.items()}
    presentation = Presentation(
        has_intercept=model.design.has_intercept,
        predictor=_describe_variable(labels, term),
        response=_describe_variable(labels, frame.terms.labels[0]),
        columns={name: _describe_variable(labels, name) for name in columns},
        factor_levels={name: list(factor.levels) for name, factor in factors.items()},
        ordered_factors=[name for name, factor in factors.items() if factor.ordered],
        is_term_separable=term != INTERCEPT and _is_term_separable(model, term),
        r_arguments=_format_r_arguments(spec, columns),
        instructions=settings["instructions"],
        data_description=metadata["about"],
        credit=settings["credit"] or metadata.get("credit"),
        case_name=settings["case"] or metadata.get("case"),
        design=settings["design"] or metadata.get("design"),
        is_simple_regression=not spec.family and comparison.is_simple_regression,
        plot_layout=layout,
    )
    if isinstance(model, GeneralizedLinearModel):
        presentation = describe_response(presentation, model, labels)
    population_statistics = summarize_population(model, compact_model, sample_size, term_index)
    assignment = Assignment(
        title=settings["title"] or class_name,
        formula=deparse_expression(
            frame.terms.expand_dot(frame.terms.formula), include_qualifiers=False
        ),
        seed=int(settings["seed"]),
        sample_size=sample_size,
        population_size=len(data),
        columns=columns,
        coefficient_names=model.design.column_names,
        term=term,
        confidence_level=settings["level"],
        prediction_case=_choose_prediction_case(data, frame, x, settings["predict"] or {}),
        points={},
        follow_through_credit=settings["follow_through"],
        significant_digits=choose_significant_digits(
            population_statistics["sigma"],
            model.coef[term_index],
            x,
            model.linear_predictor if isinstance(model, GeneralizedLinearModel) else y,
        ),
        decimals_by_quantity={},
        axis_limits=[[float(values.min()), float(values.max())] for values in (plot_x, y)],
        presentation=presentation,
        edition_code="",
        model_settings=model_settings,
        question_records=[],
        targets={},
        simulation=format_simulation(settings),
        parameter_names=list(parameter_names),
    )

    targets = QuestionTargets(model, data, assignment, labels)
    assignment = select_questions(assignment, targets, questions, settings["points"], locations)
    assignment = add_bank_draws(assignment, settings["questions"], settings["points"])
    validate_question_order(assignment)
    # A number that is shown is rounded as if it were asked for.
    rounded_points = assignment.points | {item.id: 0 for item in assignment.shown_questions}
    decimals = choose_decimal_places(
        replace(assignment, points=rounded_points), population_statistics, data[columns]
    )
    assignment = replace(assignment, decimals_by_quantity=decimals)
    assignment = choose_plot_question(assignment, data[columns])
    check_shown_numbers(assignment, data[columns], locations)
    if assignment.simulation:  # the last bits of a draw may depend on the platform
        code = [
            (name, deparse_expression(parse_expression(text)))
            for name, text in assignment.simulation.items()
        ]
        return replace(assignment, edition_code=compute_edition_code(assignment, json.dumps(code)))
    row_hashes = pd.util.hash_pandas_object(data[columns]).to_numpy()
    data_checksum = hashlib.sha256(row_hashes.tobytes()).hexdigest()
    return replace(assignment, edition_code=compute_edition_code(assignment, data_checksum))


def _extract_model_settings(settings: Mapping[str, Any]) -> ModelSettings:
    """Return the settings that differ from their defaults, so that equal models hash equally."""
    changed = {
        key: settings[key]
        for key, default in MODEL_SETTING_DEFAULTS.items()
        if settings[key] != default
    }
    if is_generalized(settings):
        family = resolve_family(settings["family"], settings["link"])
        validate_family(family)
        changed["family"] = family.name
        if not family.has_default_link:
            changed["link"] = family.link.name
    return msgspec.convert(changed, ModelSettings)


def _validate_model(model: RegressionModel, sample_size: int, population_size: int) -> None:
    design = model.design
    if isinstance(model, GeneralizedLinearModel):
        validate_population_fit(model)
    elif model.frame.terms.offsets:
        raise ConfigError("A class's `formula` cannot have an offset. Subtract it: I(y - z) ~ x.")
    if model.observation_count < design.row_count:
        raise ConfigError(
            "A class's `weights` must be above 0, as must any number of trials. "
            "Exclude rows with `subset`."
        )
    if sample_size > population_size:
        raise ConfigError(
            f"n is {sample_size}, but the data has only {population_size} rows. Reduce `n`."
        )
    if sample_size <= design.column_count:
        raise ConfigError(
            f"n is {sample_size}, but {design.column_count} coefficients need "
            f"{design.column_count + 1} or more rows."
        )
    if aliased := [design.column_names[index] for index in model.aliased_columns]:
        raise ConfigError(
            f"{aliased[0]} is constant or collinear with the other predictors, so no sample can "
            "estimate its coefficient. Remove it from `formula`."
        )
    if model.is_perfect_fit:
        raise ConfigError("The model fits the whole data set perfectly, so every residual is 0.")


def _validate_compact_model(
    model: RegressionModel, compact_model: RegressionModel, model_settings: ModelSettings
) -> None:
    has_terms = bool(model.frame.terms.terms)
    if "null_value" in model_settings and has_terms:
        raise ConfigError("`null_value` requires a model of the mean alone, such as y ~ 1.")
    if (compact := model_settings.get("compact")) is None:
        return
    if not has_terms:
        raise ConfigError("The mean alone is tested against `null_value`. Remove `compact`.")
    if not (is_nested(compact_model, model) and compact_model.rank < model.rank):
        raise ConfigError(f"compact: {compact} is not a smaller model in `formula`.")


def _select_term(model: RegressionModel, requested_term: str | None) -> str:
    slopes = model.design.column_names[model.design.has_intercept :] or [INTERCEPT]
    if requested_term is not None and requested_term not in slopes:
        raise ConfigError(
            f"term is {requested_term!r}, which is not a slope. "
            f"{format_suggestion(requested_term, slopes)}"
        )
    return requested_term or slopes[0]


def _select_columns(
    data: pd.DataFrame, frame: ModelFrame, questions: QuestionsSetting
) -> list[str]:
    """Return the columns that the model reads, or that a custom answer takes from the sample."""
    used = set(frame.source_columns)
    used |= {name for node in frame.terms.variables for name in collect_variable_names(node)}
    for question in questions if isinstance(questions, list) else ():
        answer = "" if isinstance(question, str) else str(question.get("answer", ""))
        if re.search(r"\b(data|fit)\b", answer):
            used |= {
                name
                for name in data.columns
                if re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.(])", answer)
            }
    return [name for name in data.columns if name in used]


def _choose_prediction_case(
    data: pd.DataFrame, frame: ModelFrame, x: np.ndarray, requested: dict[str, Scalar]
) -> dict[str, Scalar | None]:
    """Return the row at the upper quartile of `x`, overridden by the values of `predict`."""
    variables = {
        name
        for index in (*frame.terms.predictor_indices, *frame.terms.offsets)
        for name in collect_variable_names(frame.terms.variables[index])
    }
    predictors = [name for name in data.columns if name in variables]
    if unknown := sorted(requested.keys() - predictors):
        raise ConfigError(
            f"predict names {unknown[0]!r}, not a predictor. "
            f"{format_suggestion(unknown[0], predictors)}"
        )
    if not predictors:
        return {}
    row_name = frame.rows[np.argsort(x, kind="stable")[3 * len(x) // 4]]
    values = data.loc[[row_name], predictors].to_dict("records")[0]
    case: dict[str, Scalar | None] = {}
    for name in predictors:
        value = requested.get(name, values[name])
        if not isinstance(value, str | int | float):
            raise ConfigError(f"{name} holds dates. For a class, convert it to a number of days.")
        if isinstance(value, str) and data[name].dtype.kind in "if":
            raise ConfigError(f"predict gives {name} as {value!r}, but it must be a number.")
        case[name] = float(f"{value:.10g}") if isinstance(value, float) else value  # as printed
    design = DesignMatrix(build_prediction_frame(frame, pd.DataFrame([case]))).build_block()
    if np.isnan(design).any():
        raise ConfigError(f"predict gives {requested}, where the formula evaluates to NaN.")
    return case


def _describe_variable(labels: VariableLabels, name: str) -> VariableDescription:
    return VariableDescription(
        labels.get_label(name), labels.get_unit(name), labels.format_axis_label(name)
    )


def _format_r_arguments(spec: ModelSpec, columns: list[str]) -> str:
    """Format the arguments besides the formula and the data, each with a leading comma."""
    return "".join(
        f", {name} = {deparse_expression(value)}"
        for name, value in spec.to_r_arguments(columns).items()
        if name not in ("formula", "data")
    )


def _is_term_separable(model: RegressionModel, term: str) -> bool:
    """Return whether `term` can vary while the other terms are fixed, as x cannot beside x²."""
    terms, design = model.frame.terms, model.design
    source_columns = [terms.collect_source_columns(variables) for variables in terms.terms]
    term_columns = source_columns.pop(design.assign[design.column_names.index(term)] - 1)
    return term in terms.labels and not any(term_columns & other for other in source_columns)

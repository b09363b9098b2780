"""The families of glm(), and the methods that are particular to its fits."""

from dataclasses import replace

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.errors import OlslabError
from olslab.interpreter.arguments import parse_string_argument
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.model_object import (
    RModel,
    build_family_object,
    raise_unsupported_component,
    require_model,
)
from olslab.interpreter.objects import BuiltinReference, RList, RMatrix, RValue
from olslab.interpreter.printing import PrintedAlternatives
from olslab.interpreter.registry import register_builtin
from olslab.models.families import FAMILIES, Family, resolve_family
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.irls import fit_irls
from olslab.models.links import LINKS
from olslab.models.spec import ModelSpec, RegressionModel
from olslab.r.output.linear_model import build_call_section, build_residual_section
from olslab.r.output.numbers import compute_model_digits
from olslab.r.output.printout import Printout, build_printed_text
from olslab.r.output.tables import COEFFICIENT_HEADINGS, Z_COEFFICIENT_HEADINGS
from olslab.r.syntax.nodes import Name, Node

_GLM_FIT_STEPS = 300


def _register_family(name: str) -> None:
    @register_builtin(name, package="stats", quoting=True)
    def build_family(link: Node | None = None, *, interpreter: Interpreter) -> RList:
        if link is None or (isinstance(link, Name) and link.name in LINKS):
            link_name = link.name if link else None
        else:
            link_name = parse_string_argument(interpreter.evaluate_argument(link), "link")
        return build_family_object(resolve_family(name, link_name))


for _name in FAMILIES:
    _register_family(_name)


@register_builtin("family", package="stats")
def get_family(object: RValue) -> RList:
    return build_family_object(require_model(object).regression.family)


def parse_family_argument(value: RValue) -> Family:
    """Convert a family object, a family function or its name. The default is gaussian."""
    if isinstance(value, RList) and isinstance(value.source, Family):
        return value.source
    if isinstance(value, BuiltinReference):
        return resolve_family(value.name.rpartition("::")[2])
    return resolve_family(parse_string_argument(value, "family", "gaussian"))


def reject_divergence(model: RegressionModel) -> None:
    """Refuse a separated or unconverged GLM, for which R prints its last iterate."""
    if isinstance(model, GeneralizedLinearModel) and (message := model.convergence_message):
        cause = message.partition(". ")[0]
        raise OlslabError(f"the fit has no valid estimates: {cause[0].lower()}{cause[1:]}")


def fit_with_roundoff(spec: ModelSpec, table: pd.DataFrame, interpreter: Interpreter) -> Fit:
    """Fit `spec`. In a perturbed run, a GLM gets its noise in the linear predictor.

    Noise in the response, as a linear model gets it, would leave the family's range.
    """
    if spec.family is None:
        return interpreter.fit_model(spec, table)
    if interpreter.options.na_action:
        raise interpreter.options.na_action.build_error()
    interpreter.step_budget.add_steps(_GLM_FIT_STEPS)
    fit = Fit(spec.fit_model(table), table, spec)
    model = RModel(fit).generalized_model
    reject_divergence(model)
    magnitudes = np.pi * np.hypot(1, model.linear_predictor)
    noise = interpreter.perturb_value(magnitudes) - magnitudes
    if not noise.any():
        return fit
    problem = model.result.problem
    result = fit_irls(replace(problem, offset=problem.offset + noise))
    perturbed_model = GeneralizedLinearModel(
        model.frame, model.design, result.solution, model.encoded_response, result
    )
    return Fit(perturbed_model, table, spec)


@register_builtin("summary", package="base", r_class="glm", inexact=True)
@register_builtin("summary.glm", package="stats", inexact=True)
def summarize_glm(object: RValue) -> RList:
    model = require_model(object)
    return RList.from_mapping(
        _collect_summary_fields(model),
        "summary.glm",
        lambda digits: _build_summary_printout(model, digits),
    )


def _collect_summary_fields(model: RModel) -> dict[str, object]:
    regression = model.generalized_model
    tests = np.column_stack(list(model.fit.estimates.t_tests.values()))
    has_t_tests = regression.family.has_estimated_dispersion
    headings = COEFFICIENT_HEADINGS if has_t_tests else Z_COEFFICIENT_HEADINGS
    unscaled_covariance = regression.covariance_root @ regression.covariance_root.T
    coefficients: np.ndarray = tests[regression.estimable_columns]
    is_aliased: np.ndarray = np.isnan(model.fit.estimates.values)
    aliased = pd.Series(is_aliased, regression.design.column_names)
    scaled_covariance: np.ndarray = regression.dispersion * unscaled_covariance
    return {
        "call": raise_unsupported_component,
        "terms": raise_unsupported_component,
        "family": build_family_object(regression.family),
        "deviance": regression.deviance,
        "aic": regression.fit_statistics["aic"],
        "contrasts": raise_unsupported_component,
        "df.residual": regression.df_residual,
        "null.deviance": regression.null_deviance,
        "df.null": regression.df_null,
        "iter": regression.iterations,
        "deviance.resid": lambda: model.attach_row_names(regression.residuals),
        "coefficients": RMatrix(coefficients, regression.estimable_names, headings),
        "aliased": aliased,
        "dispersion": regression.dispersion,
        "df": [regression.rank, regression.df_residual, regression.design.column_count],
        "cov.unscaled": model.attach_coefficient_names(unscaled_covariance),
        "cov.scaled": model.attach_coefficient_names(scaled_covariance),
    }


def _build_summary_printout(model: RModel, digits: int) -> Printout:
    """Build the summary, with the deviance residuals that R printed before version 4.3."""
    regression, call_section = model.generalized_model, build_call_section(model.call_text)
    residual_vector = build_residual_section(
        regression.residuals,
        regression.frame.rows,
        {"df_residual": max(1, regression.df_residual)},
        compute_model_digits(digits),
        is_weighted=False,
    )[-1]
    residual_section: Printout = [build_printed_text("Deviance Residuals:"), residual_vector]
    printout = model.fit.summary().build_printout(digits, model.call_text)
    return [
        *call_section,
        PrintedAlternatives.from_layouts(residual_section, []),
        *printout[len(call_section) :],
    ]

"""The lines of Python and R that only a GLM lesson has."""

from dataclasses import replace

from olslab.lessons.codegen.python import PythonCodeGenerator
from olslab.lessons.codegen.r import RCodeGenerator
from olslab.lessons.glm import files as glm_files
from olslab.lessons.step import TemplateContext
from olslab.models.spec import format_python_literal
from olslab.storage.step_context import StepContext


def build_python_context(context: StepContext) -> TemplateContext:
    generator = PythonCodeGenerator.from_context(context)
    fit, findings = glm_files.FIT_JSON.read(context), glm_files.FINDINGS_JSON.read(context)
    quasi_spec = replace(generator.spec, family=fit["quasi_family"] or fit["family"])
    model = "quasi" if fit["quasi_family"] else "fit"
    test_argument = ', test="F"' if findings["test"] == "F" else ""
    lines = [
        "X = fit.model_matrix().loc[:, fit.coef.notna()].to_numpy()",
        "y = fit.model.response",
        "w = 1"
        if fit["kind"] != "proportion" and not quasi_spec.weights
        else "w = fit.model.prior_weights",
    ]
    if fit["offsets"]:
        lines.append("offset = fit.model.frame.offset")
    return {
        "data": generator.data,
        "lm": generator.lm,
        "cases": generator.cases,
        "format_remedy_model": generator.format_remedy_model,
        "quasi": generator.format_fit_call(quasi_spec),
        "format_literal": format_python_literal,
        "newton_inputs": "\n".join(lines),
        "term_tests": f"{model}.anova(type={findings['anova_type']}{test_argument})",
    }


def build_r_context(context: StepContext) -> TemplateContext:
    generator = RCodeGenerator.from_context(context)
    fit = glm_files.FIT_JSON.read(context)
    quasi_spec = replace(generator.spec, family=fit["quasi_family"] or fit["family"])
    model = "quasi" if fit["quasi_family"] else "fit"
    link_arguments = ', type = "link", se.fit = TRUE'
    return {
        "data": generator.data,
        "saved_data": generator.saved_data,
        "lm": generator.lm,
        "cases": generator.cases,
        "format_remedy_model": generator.format_remedy_model,
        "can_predict": fit["r_predict"] != "recomputes",
        "quasi": generator.format_fit_call(quasi_spec) if fit["quasi_family"] else None,
        "has_estimated_dispersion": quasi_spec.resolved_family.has_estimated_dispersion,
        "compact": generator.format_compact_model("fit"),
        "term_tests": format_r_term_tests(context, generator),
        "link_predictions": f"as.data.frame(predict({model}, {generator.prediction_rows}"
        f"{link_arguments}))[seq_len(nrow(new)), 1:2]",
        "response_predictions": generator.format_predict_call(', type = "response"', model),
    }


def format_r_term_tests(context: StepContext, generator: RCodeGenerator) -> str | None:
    """Return the call for the terms' deviance tests; None if car cannot handle the model."""
    fit, findings = glm_files.FIT_JSON.read(context), glm_files.FINDINGS_JSON.read(context)
    model, is_f_test = "quasi" if fit["quasi_family"] else "fit", findings["test"] == "F"
    if findings["anova_type"] == 1:
        return f'anova({model}, test = "{"F" if is_f_test else "Chisq"}")'
    arguments = ', test.statistic = "F"' if is_f_test else ""
    if findings["anova_type"] == 2:
        return f"car::Anova({model}{arguments})"
    if fit["rank"] < len(fit["meanings"]):
        return None
    sum_coded = replace(
        generator.spec,
        family=fit["quasi_family"] or fit["family"],
        contrasts=dict.fromkeys(fit["factors"], "contr.sum"),
    )
    return f"car::Anova({generator.format_fit_call(sum_coded)}, type = 3{arguments})"

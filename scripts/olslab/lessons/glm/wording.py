"""The names of a model and its quantities, for prose and figures."""

from typing import TypedDict

from olslab.lessons import files
from olslab.lessons.glm import files as glm_files
from olslab.lessons.glm.fit import GlmFitResult
from olslab.lessons.saved_results import load_variable_labels, to_template_rows
from olslab.lessons.step import TemplateContext
from olslab.lessons.steps.fit import read_printout
from olslab.rendering.labels import VariableLabels
from olslab.storage.step_context import StepContext

_MODEL_NAMES = {
    ("binomial", "logit"): "logistic regression",
    ("binomial", "probit"): "probit regression",
    ("quasibinomial", "logit"): "quasi-binomial logistic regression",
    ("poisson", "log"): "Poisson regression",
    ("quasipoisson", "log"): "quasi-Poisson regression",
}


class Wording(TypedDict):
    model: str  # such as "logistic regression"
    subject: str  # what the title says is predicted
    event: str  # a success, such as "low = 1"
    response: str  # what a fitted value is
    mean: str  # what the model estimates, such as "probability of low = 1"
    axis: str  # the same, short enough for an axis
    compared: str  # what a comparison changes, such as "odds of low = 1"
    ratio: str | None  # such as "odds ratio"; None if the link gives no ratio


def load_wording(context: StepContext) -> Wording:
    return build_wording(glm_files.FIT_JSON.read(context), load_variable_labels(context))


def build_wording(fit: GlmFitResult, labels: VariableLabels) -> Wording:
    family, link, name = fit["family"], fit["link"], labels.get_label(fit["response"])
    event, ratio = name, "ratio of means"
    mean = response = axis = f"mean {labels.format_axis_label(fit['response'])}"
    if fit["kind"] in ("binary", "proportion"):
        if fit["kind"] == "binary":
            event = f"{name} = {fit['success'] or 1}"
        elif fit["success"] and fit["response"] not in labels.labels:
            event = name = labels.get_label(fit["success"])
        elif not fit["success"]:
            event = f"success ({name})"
        mean, response, axis, ratio = (
            f"probability of {event}",
            "probability",
            "probability",
            "risk ratio",
        )
    elif fit["exposure"]:
        mean = f"rate of {name} per unit of {labels.format_axis_label(fit['exposure'])}"
        axis, ratio = "rate", "rate ratio"
    compared = f"rate of {name}" if fit["exposure"] else mean
    return Wording(
        model=_MODEL_NAMES.get((family, link), f"the {family} family with the {link} link"),
        subject=name,
        event=event,
        response=response,
        mean=mean,
        axis=axis,
        compared=f"odds of {event}" if link == "logit" else compared,
        ratio={"logit": "odds ratio", "log": ratio}.get(link),
    )


def derive_template_values(context: StepContext) -> TemplateContext:
    coefficients = to_template_rows(context.read_table(files.COEFFICIENTS_CSV))
    return {
        "words": load_wording(context),
        "coefficients": coefficients,
        "aliased": [row["term"] for row in coefficients if row["estimate"] is None],
        "printouts": {files.SUMMARY_TXT: read_printout(context, files.SUMMARY_TXT)},
    }

"""The steps of a GLM lesson after `sample`, in build order. The Snakefile imports this module."""

from collections.abc import Iterable
from typing import Any, ClassVar

lazy from matplotlib.figure import Figure

from olslab.lessons import files
from olslab.lessons.glm import files as glm_files
from olslab.lessons.step import LessonStep, TemplateContext
lazy from olslab.lessons.codegen.base import ParityCheck
lazy from olslab.lessons.codegen.r import RCodeGenerator
lazy from olslab.lessons.figures import glm as figures
lazy from olslab.lessons.findings.parity import build_remedy_checks
lazy from olslab.lessons.glm import (
    by_hand,
    confint,
    diagnostics,
    findings,
    fit,
    parity,
    predictions,
    wording,
)
lazy from olslab.lessons.steps.crosscheck import CrosscheckResult
lazy from olslab.storage.step_context import StepContext

GLM_OPTIONS = ("formula", "family", "link", "weights", "subset", "compact", "contrasts")

type CrosscheckRecord = CrosscheckResult  # an alias is evaluated lazily


class GlmStep[Result](LessonStep[Result]):
    model_kinds = ("glm",)


class GlmFitStep(GlmStep["fit.GlmFitResult"]):
    """Fit the model with glm(), and test for overdispersion."""

    result_file = glm_files.FIT_JSON
    template_variable = "fit"
    other_files = (
        files.SOLUTION_NPY,
        files.COEFFICIENTS_CSV,
        files.FITTED_CSV,
        files.MODEL_FRAME_CSV,
        files.SUMMARY_TXT,
    )
    options = GLM_OPTIONS

    def save_results(self, context: StepContext) -> None:
        fit.save_fit(context)

    def derive_template_values(self, context: StepContext) -> TemplateContext:
        return wording.derive_template_values(context)


class GlmByHandStep(GlmStep["by_hand.GlmByHandResult"]):
    """Maximize the likelihood by Newton's method, keeping every iteration."""

    result_file = glm_files.BY_HAND_JSON
    template_variable = "hand"
    other_files = (files.BY_HAND_ROWS_CSV,)

    def save_results(self, context: StepContext) -> None:
        by_hand.save_by_hand(context)

    def derive_template_values(self, context: StepContext) -> TemplateContext:
        return by_hand.derive_template_values(context)


class GlmCrosscheckStep(GlmStep[CrosscheckRecord]):
    """Fail unless Newton's method and the saved fit agree."""

    result_file = files.CROSSCHECK_JSON
    template_variable = "check"

    def save_results(self, context: StepContext) -> None:
        by_hand.save_crosscheck(context)

    def derive_template_values(self, context: StepContext) -> TemplateContext:
        return by_hand.derive_crosscheck_values(context)


class GlmConfintStep(GlmStep["confint.GlmConfintResult"]):
    """Compute profile intervals, and odds or rate ratios."""

    result_file = glm_files.CONFINT_JSON
    template_variable = "confint"
    other_files = (files.CONFINT_CSV,)
    options = ("levels.coefficients",)

    def save_results(self, context: StepContext) -> None:
        confint.save_confint(context)

    def derive_template_values(self, context: StepContext) -> TemplateContext:
        return confint.derive_template_values(context)


class GlmFindingsStep(GlmStep["findings.GlmFindingsResult"]):
    """Compute the deviance tests, and the comparisons that answer the lesson's question."""

    result_file = glm_files.FINDINGS_JSON
    template_variable = "findings"
    options = ("anova_type", "rivals")
    figure_captions: ClassVar = {"findings": "The comparisons, with their intervals."}

    def save_results(self, context: StepContext) -> None:
        findings.save_findings(context)

    def plot_figures(self, context: StepContext) -> Iterable[tuple[str, Figure]]:
        return figures.plot_findings(context)

    def build_parity_checks(
        self, context: StepContext, generator: RCodeGenerator
    ) -> Iterable[ParityCheck]:
        return parity.build_parity_checks(context, generator)


class GlmPredictionsStep(GlmStep["predictions.GlmPredictionsResult"]):
    """Predict on the link and response scales: at given cases, and along each predictor."""

    result_file = glm_files.INTERVALS_JSON
    template_variable = "intervals"
    other_files = (files.PREDICTIONS_CSV, files.BANDS_CSV, glm_files.OBSERVED_CSV)
    options = ("predict", "levels.bands")
    figure_captions: ClassVar = {
        "observed": "The mean response in groups of rows, along each predictor.",
        "predictions": "The fitted mean along each predictor, with its confidence band.",
    }

    def save_results(self, context: StepContext) -> None:
        predictions.save_predictions(context)

    def plot_figures(self, context: StepContext) -> Iterable[tuple[str, Figure]]:
        return figures.plot_predictions(context)

    def derive_template_values(self, context: StepContext) -> TemplateContext:
        return predictions.derive_template_values(context)


class GlmDiagnosticsStep(GlmStep["diagnostics.GlmDiagnosticsResult"]):
    """Measure classification, calibration and each row's influence, and rank the findings."""

    result_file = glm_files.DIAGNOSTICS_JSON
    template_variable = "diagnostics"
    other_files = (files.DIAGNOSTICS_CSV,)
    options = ("leverage_cutoff", "levels.coefficients")
    figure_captions: ClassVar = {
        "calibration": "Observed against fitted means, in groups of rows.",
        "residuals": "Deviance residuals, and each row's Cook's distance.",
    }

    def save_results(self, context: StepContext) -> None:
        diagnostics.save_diagnostics(context)

    def plot_figures(self, context: StepContext) -> Iterable[tuple[str, Figure]]:
        return figures.plot_diagnostics(context)

    def derive_template_values(self, context: StepContext) -> TemplateContext:
        return {"ranked_findings": self.result_file.read(context)["ranked"]}

    def build_parity_checks(
        self, context: StepContext, generator: RCodeGenerator
    ) -> Iterable[ParityCheck]:
        return build_remedy_checks(context, self.result_file.read(context)["ranked"], generator)


FIT = GlmFitStep()
BY_HAND = GlmByHandStep()
CROSSCHECK = GlmCrosscheckStep()
CONFINT = GlmConfintStep()
FINDINGS = GlmFindingsStep()
PREDICTIONS = GlmPredictionsStep()
DIAGNOSTICS = GlmDiagnosticsStep()
STEPS: tuple[LessonStep[Any], ...] = (
    FIT,
    BY_HAND,
    CROSSCHECK,
    CONFINT,
    FINDINGS,
    PREDICTIONS,
    DIAGNOSTICS,
)

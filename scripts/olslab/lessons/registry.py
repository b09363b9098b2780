"""The steps of a lesson, in build order.

The Snakefile imports this module, so each step's implementation is imported lazily, and result
types are named in strings.
"""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

lazy from matplotlib.figure import Figure

from olslab.config.schema import get_schema_properties
from olslab.lessons import files
from olslab.lessons.glm import registry as glm_registry
from olslab.lessons.step import MODEL_OPTIONS, LessonStep, TemplateContext
lazy from olslab.inference.effect_curves import EffectsLayout
lazy from olslab.lessons.codegen.base import ParityCheck
lazy from olslab.lessons.codegen.r import RCodeGenerator
lazy from olslab.lessons.figures import findings as finding_figures
lazy from olslab.lessons.figures import model as model_figures
lazy from olslab.lessons.figures import topics as topic_figures
lazy from olslab.lessons.figures.patterns import describe_figures
lazy from olslab.lessons.steps import (
    by_hand,
    confint,
    crosscheck,
    data,
    diagnostics,
    effects,
    findings,
    fit,
    intervals,
    robustness,
    sample,
)
lazy from olslab.lessons.topics import step as topic
lazy from olslab.stats.diagnostics import DiagnosticsSummary
lazy from olslab.storage.step_context import StepContext

REPORT_OPTIONS = tuple(get_schema_properties("analysis"))  # provenance.json records every option

# Aliases are evaluated lazily, so a base class can name these types without importing them.
type EffectsRecord = EffectsLayout
type DiagnosticsRecord = DiagnosticsSummary


class DataStep(LessonStep["data.DataMetadata"]):
    """Read the data from its source, and save it in one format."""

    result_file = files.DATA_JSON
    template_variable = "data"
    other_files = (files.DATA_CSV,)
    options = ("data", "sha256", "read", "formula", "weights", "subset", "row_order")
    model_kinds = ("lm", "glm")

    def save_results(self, context: StepContext) -> None:
        data.save_data(context)

    def derive_template_values(self, context: StepContext) -> TemplateContext:
        return {"figure_patterns": describe_figures(context)}


class SampleStep(LessonStep["sample.SampleMetadata"]):
    """Select rows by name, or as R samples them from a seed."""

    result_file = files.SAMPLE_JSON
    template_variable = "sample"
    other_files = (files.SAMPLE_CSV,)
    options = ("sample",)
    model_kinds = ("lm", "glm")

    def save_results(self, context: StepContext) -> None:
        sample.save_sample(context)


class ByHandStep(LessonStep[dict[str, Any]]):
    """Compute the regression from sums, keeping every intermediate column."""

    result_file = files.BY_HAND_JSON
    template_variable = "hand"
    other_files = (files.BY_HAND_ROWS_CSV,)
    options = MODEL_OPTIONS

    def save_results(self, context: StepContext) -> None:
        by_hand.save_by_hand(context)

    def derive_template_values(self, context: StepContext) -> TemplateContext:
        return by_hand.derive_template_values(context)


class FitStep(LessonStep["fit.FitResult"]):
    """Fit the model with lm(), and save R's printouts and components."""

    result_file = files.FIT_JSON
    template_variable = "fit"
    other_files = (
        files.SOLUTION_NPY,
        files.COMPACT_SOLUTION_NPY,
        files.COEFFICIENTS_CSV,
        files.FITTED_CSV,
        files.MODEL_FRAME_CSV,
        files.MODEL_TXT,
        files.SUMMARY_TXT,
        files.ANOVA_TXT,
    )
    options = MODEL_OPTIONS

    def save_results(self, context: StepContext) -> None:
        fit.save_fit(context)

    def derive_template_values(self, context: StepContext) -> TemplateContext:
        return fit.derive_template_values(context)


class CrosscheckStep(LessonStep["crosscheck.CrosscheckResult"]):
    """Fail unless the manual calculation, the saved fit and SciPy agree."""

    result_file = files.CROSSCHECK_JSON
    template_variable = "check"

    def save_results(self, context: StepContext) -> None:
        crosscheck.save_crosscheck(context)

    def derive_template_values(self, context: StepContext) -> TemplateContext:
        return crosscheck.derive_template_values(context)


class ConfintStep(LessonStep["confint.ConfintResult"]):
    """Compute coefficient intervals from the t and normal distributions."""

    result_file = files.CONFINT_JSON
    template_variable = "confint"
    other_files = (files.CONFINT_CSV,)
    options = ("levels.coefficients",)

    def save_results(self, context: StepContext) -> None:
        confint.save_confint(context)

    def derive_template_values(self, context: StepContext) -> TemplateContext:
        return confint.derive_template_values(context)


class EffectsStep(LessonStep[EffectsRecord]):
    """Show the data and the model one predictor at a time."""

    result_file = files.EFFECTS_JSON
    template_variable = "effects"
    other_files = (files.EFFECT_CURVES_CSV, files.EFFECT_POINTS_CSV, files.ADDED_VARIABLES_CSV)
    figure_captions: ClassVar = {
        "scatter": "The response against each predictor.",
        "line": "The least-squares fit or, with several predictors, added-variable plots.",
        "fitted": "Fitted values beside the observed ones.",
        "smooth": "The fit with its 95% confidence band.",
    }

    def save_results(self, context: StepContext) -> None:
        effects.save_effects(context)

    def plot_figures(self, context: StepContext) -> Iterable[tuple[str, Figure]]:
        return model_figures.plot_effects(context)

    def derive_template_values(self, context: StepContext) -> TemplateContext:
        return effects.derive_template_values(context)


class FindingsStep(LessonStep["findings.FindingsResult"]):
    """Compute the tests, means and slopes that answer the lesson's question."""

    result_file = files.FINDINGS_JSON
    template_variable = "findings"
    options = ("levels.coefficients", "anova_type", "rivals", "sample_size")
    figure_section = "effects"
    figure_captions: ClassVar = {"findings": "The estimates that answer the lesson's question."}

    def save_results(self, context: StepContext) -> None:
        findings.save_findings(context)

    def plot_figures(self, context: StepContext) -> Iterable[tuple[str, Figure]]:
        return finding_figures.plot_findings(context)

    def derive_template_values(self, context: StepContext) -> TemplateContext:
        return findings.derive_template_values(context)

    def build_parity_checks(
        self, context: StepContext, generator: RCodeGenerator
    ) -> Iterable[ParityCheck]:
        return findings.build_parity_checks(context, generator)


class IntervalsStep(LessonStep["intervals.IntervalsResult"]):
    """Predict with intervals: at given cases, at each row and on a grid."""

    result_file = files.INTERVALS_JSON
    template_variable = "intervals"
    other_files = (files.INTERVALS_CSV, files.PREDICTIONS_CSV, files.BANDS_CSV)
    options = ("predict", "levels.bands")
    figure_section = "intervals"
    figure_captions: ClassVar = {
        "predictions": "The predicted values, marked where they extrapolate.",
        "bands": "The confidence band, inside the wider prediction band.",
    }

    def save_results(self, context: StepContext) -> None:
        intervals.save_intervals(context)

    def plot_figures(self, context: StepContext) -> Iterable[tuple[str, Figure]]:
        return model_figures.plot_intervals(context)

    def derive_template_values(self, context: StepContext) -> TemplateContext:
        return intervals.derive_template_values(context)


class DiagnosticsStep(LessonStep[DiagnosticsRecord]):
    """Measure influence and the residual distribution, and test the assumptions."""

    result_file = files.DIAGNOSTICS_JSON
    template_variable = "diagnostics"
    other_files = (files.DIAGNOSTICS_CSV,)
    options = ("leverage_cutoff", "row_order")
    figure_section = "diagnostics"
    figure_captions: ClassVar = {
        "leverage": "Each row's leverage, with the cutoff.",
        "studentized": "Studentized deleted residuals against fitted values.",
        "outliers_and_leverage": "Studentized deleted residuals against leverage.",
        "cooks_distance": "Each row's Cook's distance, with the cutoff 4/n.",
        "qq": "Normal Q-Q plot of the residuals.",
        "spread": "The spread of the residuals along the fitted values.",
    }

    def save_results(self, context: StepContext) -> None:
        diagnostics.save_diagnostics(context)

    def plot_figures(self, context: StepContext) -> Iterable[tuple[str, Figure]]:
        return model_figures.plot_diagnostics(context)

    def build_parity_checks(
        self, context: StepContext, generator: RCodeGenerator
    ) -> Iterable[ParityCheck]:
        return diagnostics.build_parity_checks(context, generator)


class RobustnessStep(LessonStep["robustness.RobustnessResult"]):
    """Refit without the flagged rows, and with robust standard errors."""

    result_file = files.ROBUSTNESS_JSON
    template_variable = "robustness"
    options = ("levels.coefficients",)

    def save_results(self, context: StepContext) -> None:
        robustness.save_robustness(context)

    def derive_template_values(self, context: StepContext) -> TemplateContext:
        return robustness.derive_template_values(context)

    def build_parity_checks(
        self, context: StepContext, generator: RCodeGenerator
    ) -> Iterable[ParityCheck]:
        return robustness.build_parity_checks(context, generator)


class ExtraPlotsStep(LessonStep[dict[str, object]]):
    """Draw R's four diagnostic panels, and bar plots of influence."""

    result_file = files.PLOT_LM_JSON
    template_variable = "plot_lm"
    other_files = (files.DFBETAS_CSV, files.PLOT_LM_CSV)
    figure_captions: ClassVar = {
        "plot_lm": "The four panels of R's plot(fit).",
        "studentized_bars": "Each row's studentized deleted residual.",
        "dffits": "How far each row moves its own fitted value.",
        "dfbetas": "How far each row moves each coefficient.",
    }

    def is_applicable(self, entry: Mapping[str, object]) -> bool:
        return bool(entry.get("extra_plots")) and super().is_applicable(entry)

    def save_results(self, context: StepContext) -> None:
        diagnostics.save_extra_diagnostics(context)

    def plot_figures(self, context: StepContext) -> Iterable[tuple[str, Figure]]:
        return model_figures.plot_extra_diagnostics(context)


class TopicStep(LessonStep["topic.TopicResult"]):
    """Compute and cross-check the working of a `focus` that goes beyond fitting the model."""

    result_file = files.TOPIC_JSON
    template_variable = "topic"
    other_files = (files.TOPIC_POINTS_CSV,)
    options = ("focus", "compact", "rivals", "levels.coefficients")
    figure_captions: ClassVar = {"topic": "The working of the lesson's focus."}
    model_kinds = ("lm", "glm")
    focuses = ("matrix", "influence", "collinearity", "selection", "bootstrap")

    def is_applicable(self, entry: Mapping[str, object]) -> bool:
        return entry.get("focus") in self.focuses and super().is_applicable(entry)

    def save_results(self, context: StepContext) -> None:
        topic.save_topic(context)

    def plot_figures(self, context: StepContext) -> Iterable[tuple[str, Figure]]:
        return topic_figures.plot_topic(context)


DATA = DataStep()
SAMPLE = SampleStep()
BY_HAND = ByHandStep()
FIT = FitStep()
CROSSCHECK = CrosscheckStep()
CONFINT = ConfintStep()
EFFECTS = EffectsStep()
FINDINGS = FindingsStep()
INTERVALS = IntervalsStep()
DIAGNOSTICS = DiagnosticsStep()
ROBUSTNESS = RobustnessStep()
EXTRA_PLOTS = ExtraPlotsStep()
TOPIC = TopicStep()
STEPS: tuple[LessonStep[Any], ...] = (
    DATA,
    SAMPLE,
    BY_HAND,
    FIT,
    CROSSCHECK,
    CONFINT,
    EFFECTS,
    FINDINGS,
    INTERVALS,
    DIAGNOSTICS,
    ROBUSTNESS,
    EXTRA_PLOTS,
    *glm_registry.STEPS,
    TOPIC,
)


def select_steps(entry: Mapping[str, object]) -> list[LessonStep[Any]]:
    """Return the steps of the analysis that `entry` configures."""
    return [step for step in STEPS if step.is_applicable(entry)]

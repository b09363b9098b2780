"""The names of a lesson's files, and the record that each JSON file holds."""

from typing import Any

lazy from olslab.inference.effect_curves import EffectsLayout
lazy from olslab.lessons.parity import ParityResult
lazy from olslab.lessons.steps.confint import ConfintResult
lazy from olslab.lessons.steps.crosscheck import CrosscheckResult
lazy from olslab.lessons.steps.data import DataMetadata
lazy from olslab.lessons.steps.findings import FindingsResult
lazy from olslab.lessons.steps.fit import FitResult
lazy from olslab.lessons.steps.intervals import IntervalsResult
lazy from olslab.lessons.steps.robustness import RobustnessResult
lazy from olslab.lessons.steps.sample import SampleMetadata
lazy from olslab.lessons.topics.step import TopicResult
lazy from olslab.stats.diagnostics import DiagnosticsSummary
lazy from olslab.storage.step_context import StepContext


class JsonFile[Record](str):
    """The name of a JSON file that holds a `Record`. NaN and infinity are read back as None."""

    def read(self, context: StepContext) -> Record:
        record: Record = context.read_json(self)
        return record

    def write(self, context: StepContext, record: Record) -> None:
        context.write_output(self, record)


DATA_JSON: JsonFile[DataMetadata] = JsonFile("data.json")
SAMPLE_JSON: JsonFile[SampleMetadata] = JsonFile("sample.json")
BY_HAND_JSON: JsonFile[dict[str, Any]] = JsonFile("by_hand.json")
FIT_JSON: JsonFile[FitResult] = JsonFile("fit.json")
CROSSCHECK_JSON: JsonFile[CrosscheckResult] = JsonFile("crosscheck.json")
CONFINT_JSON: JsonFile[ConfintResult] = JsonFile("confint.json")
EFFECTS_JSON: JsonFile[EffectsLayout] = JsonFile("effects.json")
FINDINGS_JSON: JsonFile[FindingsResult] = JsonFile("findings.json")
INTERVALS_JSON: JsonFile[IntervalsResult] = JsonFile("intervals.json")
DIAGNOSTICS_JSON: JsonFile[DiagnosticsSummary] = JsonFile("diagnostics.json")
ROBUSTNESS_JSON: JsonFile[RobustnessResult] = JsonFile("robustness.json")
PLOT_LM_JSON: JsonFile[dict[str, object]] = JsonFile("plot_lm.json")
TOPIC_JSON: JsonFile[TopicResult] = JsonFile("topic.json")
PROVENANCE_JSON: JsonFile[object] = JsonFile("provenance.json")
PARITY_JSON: JsonFile[ParityResult] = JsonFile("parity.json")

DATA_CSV = "data.csv"
SAMPLE_CSV = "sample.csv"
BY_HAND_ROWS_CSV = "by_hand_rows.csv"
SOLUTION_NPY = "solution.npy"
COMPACT_SOLUTION_NPY = "compact_solution.npy"
COEFFICIENTS_CSV = "coefficients.csv"
FITTED_CSV = "fitted.csv"
MODEL_FRAME_CSV = "model_frame.csv"
MODEL_TXT = "model.txt"
SUMMARY_TXT = "summary.txt"
ANOVA_TXT = "anova.txt"
CONFINT_CSV = "confint.csv"
EFFECT_CURVES_CSV = "effect_curves.csv"
EFFECT_POINTS_CSV = "effect_points.csv"
ADDED_VARIABLES_CSV = "added_variables.csv"
INTERVALS_CSV = "intervals.csv"
PREDICTIONS_CSV = "predictions.csv"
BANDS_CSV = "bands.csv"
DIAGNOSTICS_CSV = "diagnostics.csv"
DFBETAS_CSV = "dfbetas.csv"
PLOT_LM_CSV = "plot_lm.csv"
TOPIC_POINTS_CSV = "topic_points.csv"
REPORT_MD = "report.md"
REPORT_HTML = "report.html"
REPORT_IPYNB = "report.ipynb"
REPORT_QMD = "report.qmd"
SLIDES_HTML = "slides.html"
ANALYSIS_R = "analysis.R"
PARITY_MD = "parity.md"

# The files that the `formats` option adds to Markdown, HTML and the notebook.
OPTIONAL_FORMATS = {
    "slides": SLIDES_HTML,
    "qmd": REPORT_QMD,
    "pdf": "report.pdf",
    "docx": "report.docx",
}
# Self-contained files that hold no more of the data than the lesson shows, by link text.
PUBLIC_FILES = {
    "Lesson": REPORT_HTML,
    "Slides": SLIDES_HTML,
    "Notebook": REPORT_IPYNB,
    "PDF": OPTIONAL_FORMATS["pdf"],
    "Word": OPTIONAL_FORMATS["docx"],
}


def format_figure_path(figure_name: str) -> str:
    return f"figures/{figure_name}.png"

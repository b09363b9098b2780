"""Build a lesson in this process, with the functions that the pipeline's rules call."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from olslab.config.records import AnalysisConfig
from olslab.lessons.course import EarlierLesson
from olslab.lessons.registry import REPORT_OPTIONS, select_steps
from olslab.lessons.report import save_quarto, save_r_script, save_report, save_slides
from olslab.lessons.step import LABEL_OPTIONS, select_settings
from olslab.storage.step_context import StepContext


def build_lesson(
    entry: AnalysisConfig,
    output_directory: Path,
    config_directory: Path,
    template_directory: Path | None = None,
    include_figures: bool = True,
    earlier_lessons: Sequence[EarlierLesson] = (),
) -> None:
    """Build the analysis `entry`, as `load_config` returns it, in the empty `output_directory`."""

    def create_context(options: Iterable[str], **extra_settings: object) -> StepContext:
        settings = select_settings(entry, options) | extra_settings
        return StepContext(
            output_directory, output_directory, settings, config_directory, template_directory
        )

    for step in select_steps(entry):
        step.save_results(create_context(step.options))
        if include_figures and step.needs_figures(entry, template_directory is not None):
            step.save_figures(create_context(LABEL_OPTIONS))
    context = create_context(REPORT_OPTIONS, earlier_lessons=earlier_lessons)
    save_report(context)
    save_r_script(context)
    if "slides" in entry["formats"]:
        save_slides(context)
    if "qmd" in entry["formats"]:
        save_quarto(context)

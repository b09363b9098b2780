"""The base class of a lesson's steps. The Snakefile imports it, so heavy imports are lazy."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import ClassVar, Literal

lazy from matplotlib.figure import Figure

from olslab.config.families import is_generalized
from olslab.lessons.files import JsonFile, format_figure_path
lazy from olslab.lessons.codegen.base import ParityCheck
lazy from olslab.lessons.codegen.r import RCodeGenerator
lazy from olslab.plotting.theme import encode_figure_png
lazy from olslab.storage.step_context import StepContext

MODEL_OPTIONS = ("formula", "weights", "subset", "compact", "tol", "contrasts", "null_value")
LABEL_OPTIONS = ("labels", "units")

type TemplateContext = dict[str, object]


class LessonStep[Result](ABC):
    """One step of a lesson, which saves a `Result` and may draw figures.

    To add a step, name its files in `files`, write its module in `steps`, list a subclass in
    `registry.STEPS`, and give it a rule. The targets, the report's inputs and template context,
    analysis.R and the in-process build all follow from `STEPS`.
    """

    result_file: JsonFile[Result]
    template_variable: str  # the name under which templates read `result_file`
    other_files: tuple[str, ...] = ()  # the other outputs of `save_results`
    options: tuple[str, ...] = ()  # the config keys that `save_results` reads
    figure_captions: ClassVar[Mapping[str, str]] = {}  # by figure name
    figure_section: str | None = None  # if only one section shows the figures
    model_kinds: tuple[Literal["lm", "glm"], ...] = ("lm",)  # the fits that this step suits

    @property
    def result_files(self) -> tuple[str, ...]:
        return self.result_file, *self.other_files

    @property
    def figure_files(self) -> tuple[str, ...]:
        return tuple(map(format_figure_path, self.figure_captions))

    def is_applicable(self, entry: Mapping[str, object]) -> bool:
        """Return whether the analysis that `entry` configures has this step."""
        return ("glm" if is_generalized(entry) else "lm") in self.model_kinds

    def needs_figures(self, entry: Mapping[str, object], has_user_templates: bool) -> bool:
        """Return False only for a lesson with a `focus` that cannot show this step's figures.

        A user's `text` or templates may show any figure.
        """
        if not self.figure_section or not entry["focus"] or entry["text"] or has_user_templates:
            return True
        sections = entry["sections"]
        assert isinstance(sections, list)
        return self.figure_section in sections

    @abstractmethod
    def save_results(self, context: StepContext) -> None:
        """Compute and write `result_files`."""

    def plot_figures(self, context: StepContext) -> Iterable[tuple[str, Figure]]:
        """Yield the name and figure for each key of `figure_captions`, from saved results."""
        return ()

    def derive_template_values(self, context: StepContext) -> TemplateContext:
        """Return plain data for the templates, in addition to the saved result."""
        return {}

    def build_parity_checks(
        self, context: StepContext, generator: RCodeGenerator
    ) -> Iterable[ParityCheck]:
        """Yield the R calls that reproduce this step's results, beyond those of lm()."""
        return ()

    def save_figures(self, context: StepContext) -> None:
        for name, figure in self.plot_figures(context):
            context.write_output(format_figure_path(name), encode_figure_png(figure))

    def build_template_context(self, context: StepContext) -> TemplateContext:
        return {
            self.template_variable: self.result_file.read(context),
            **self.derive_template_values(context),
        }


def select_settings(entry: Mapping[str, object], options: Iterable[str]) -> dict[str, object]:
    """Return the `options` of a config entry. A dotted option, as `levels.bands`, is nested."""
    settings = {}
    for option in options:
        key, _, nested_key = option.partition(".")
        value = entry.get(key)
        settings[option] = value[nested_key] if nested_key and isinstance(value, dict) else value
    return settings

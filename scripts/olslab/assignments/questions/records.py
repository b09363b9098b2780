"""Question records, from which the key, tolerance, follow-through, solution and LMS item derive.

The built-in records are in workflow/questions*.yaml. All but those of questions.yaml, and a
config's custom questions, are copied into the stored assignment, so the keys declared here are both
the keys of those YAML files and keys on disk.
"""

from functools import cache
from typing import Literal

import msgspec
from msgspec import Struct, field
from ruamel.yaml import YAML

from olslab.assignments.records import Number
from olslab.paths import WORKFLOW_DIRECTORY

BASE_QUESTIONS_FILENAME = "questions.yaml"
MODEL_QUESTIONS_FILENAME = "questions_by_model.yaml"
TOPIC_QUESTIONS_FILENAME = "questions_by_topic.yaml"
GLM_QUESTIONS_FILENAME = "questions_glm.yaml"
PRINTOUT_NAMES = ("summary", "anova", "confint")

type QuestionRecord = dict[str, object]  # only the keys that the YAML or the config gives
type QuestionKind = Literal["number", "choice", "row", "essay"]


class Misconception(Struct, frozen=True, forbid_unknown_fields=True):
    """A common mistake: a change to some inputs of the answer expressions, or a wrong option."""

    name: str
    advice: str
    # One mapping for each form of the mistake: from an input to the R expression that replaces it.
    substitutions: list[dict[str, str]] = field(default_factory=list, name="changes")
    condition: str | None = field(default=None, name="when")
    selected_options: tuple[str, ...] = field(default=(), name="selects")
    # The option that must be the correct one for `advice` to be true; None for any.
    correct_option: str | None = field(default=None, name="in_place_of")


class Question(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A question, or an intermediate step, which has no prompt.

    Expressions are in R, and may use the quantities of inputs.py and the IDs of earlier questions.
    Conditions may use `Assignment.model_traits`.
    """

    id: str
    answer: str | None = None  # None if the quantity is an input
    alternative_answers: tuple[str, ...] = field(default=(), name="or_else")
    simple_regression_answers: tuple[str, ...] = field(default=(), name="for_a_line")
    condition: str | None = field(default=None, name="when")  # for it to exist
    auto_condition: str | None = field(default=None, name="suits")  # for `auto` to ask it
    is_default: bool = field(default=True, name="usual")  # asked if the config has no `questions`
    title: str = ""
    prompt: str = field(default="", name="ask")
    working: str = ""
    group_name: str = field(default="", name="asked_as")  # its name in a config, if not its ID
    # A number, or an expression of the statistics of the fit to the whole data set.
    decimal_places: Number | str | None = field(default=None, name="digits")
    # What a student's answer must satisfy for later answers to follow through from it.
    validity_condition: str | None = field(default=None, name="possible")
    is_proportion: bool = field(default=False, name="proportion")  # may be typed as a percentage
    options: dict[str, str] = field(default_factory=dict)  # text by name; `answer` gives a name
    # The answer is the row where this column of the manual calculation is largest.
    argmax_column: str = field(default="", name="largest")
    misconceptions: tuple[Misconception, ...] = field(default=(), name="slips")
    target: dict[str, object] = field(default_factory=dict, name="item")  # see `TargetsByKind`
    is_essay: bool = field(default=False, name="essay")
    # From a config: its text is Markdown without Jinja, and its answer may use `fit` and `data`.
    is_custom: bool = field(default=False, name="own")
    # Of a custom question: the quantity that each variable of `answer` refers to.
    dependencies: dict[str, str] = field(default_factory=dict, name="uses")
    is_reworded: bool = field(default=False, name="reworded")  # its prompt is a config's Markdown
    tolerance: Number | None = None  # overrides the tolerance derived from rounding
    # The student's printouts and figures that follow the prompt; see worksheets/displays.py.
    displays: tuple[str, ...] = field(default=(), name="show")
    # The answer is a number in one of those printouts, which is copied as it is printed.
    is_read_from_printout: bool = field(default=False, name="reads")
    # The quantity of each {{ name }} in the prompt and the options. A built-in record writes
    # {{ shown.name }}.
    shown_quantities: dict[str, str] = field(default_factory=dict, name="numbers")
    # The same for a custom question's working, which may show the answers.
    working_quantities: dict[str, str] = field(default_factory=dict, name="working_numbers")

    @property
    def is_illustrated(self) -> bool:
        """Whether it shows a student's number, a printout, a figure or a picture."""
        return bool(self.displays or self.shown_quantities) or "![" in self.prompt

    @property
    def printout_names(self) -> list[str]:
        return [name for name in self.displays if name in PRINTOUT_NAMES]

    @property
    def quantity(self) -> str:
        """The answer's name in calculations, where a custom ID must not shadow a built-in one."""
        return f"own.{self.id}" if self.is_custom else self.id

    @property
    def config_name(self) -> str:
        return self.group_name or self.id

    @property
    def kind(self) -> QuestionKind:
        if self.options:
            return "choice"
        if self.argmax_column:
            return "row"
        return "essay" if self.is_essay else "number"

    @property
    def is_numeric(self) -> bool:
        return self.kind == "number"

    def list_answer_expressions(self, is_simple_regression: bool) -> list[str]:
        """Return the expressions that give its number from other quantities; none for an input."""
        if not self.is_numeric or (self.is_custom and not self.dependencies):
            return []
        expressions = [self.answer] if self.answer else []
        expressions += self.alternative_answers
        if is_simple_regression:
            expressions += self.simple_regression_answers
        return expressions


def parse_question(record: QuestionRecord) -> Question:
    return msgspec.convert(record, Question)


@cache
def load_question_records(filename: str) -> list[QuestionRecord]:
    """Return the records of a file in workflow/, in the order of calculation."""
    records: list[QuestionRecord] = YAML(typ="safe").load(WORKFLOW_DIRECTORY / filename)
    return records

"""The stored record of an assignment: all that its variants have in common (exercise.json).

Keys on disk are declared as in records.py. A TypedDict's keys are its keys on disk.
"""

from collections.abc import Collection
from functools import cached_property
from typing import Literal, TypedDict

from msgspec import Struct, field
from msgspec.structs import replace

from olslab.assignments.records import Number, Scalar
lazy from olslab.assignments.questions.expressions import evaluate_condition
lazy from olslab.assignments.questions.records import (
    BASE_QUESTIONS_FILENAME,
    Misconception,
    Question,
    load_question_records,
    parse_question,
)
lazy from olslab.models.spec import ModelSpec

INTERCEPT = "(Intercept)"
DEFAULT_ANOVA_TYPE = 2


class VariableDescription(Struct, frozen=True):
    label: str
    unit: str
    axis_label: str = field(name="axis")


class PlotLayout(Struct, frozen=True, kw_only=True):
    """What the plot of a sample shows. A variable is given by its index in the model frame."""

    x_variable: int | None = field(name="across")  # None for y ~ 1, plotted by row number
    x_column: str | None = field(name="column")  # replaces a matrix variable such as poly(x, 2)
    x_label: str = field(name="label")
    tick_labels: tuple[str, ...] = field(name="ticks")  # the levels, if x is a factor
    color_variable: int | None = field(name="colour")
    series_labels: tuple[str, ...] = field(name="series")
    is_straight_line: bool = field(name="straight")


class GeneralizedResponse(Struct, frozen=True, kw_only=True):
    """The response of a generalized linear model."""

    outcome: str  # a success, or what is counted, as a phrase
    failure_label: str | None = field(name="failure")  # None if the response is numeric
    is_binary: bool = field(name="binary")
    has_offset: bool = field(name="offset")


class Presentation(Struct, frozen=True, kw_only=True):
    """Labels, text and model properties for the templates. The edition code ignores them."""

    has_intercept: bool = field(name="intercept")
    predictor: VariableDescription = field(name="x")  # of `Assignment.term`
    response: VariableDescription = field(name="y")
    columns: dict[str, VariableDescription]
    factor_levels: dict[str, list[str]] = field(name="levels")  # a CSV file loses their order
    ordered_factors: list[str] = field(name="ordered")
    is_term_separable: bool = field(name="separable")
    r_arguments: str = field(name="arguments")  # of lm() or glm(), after the formula and the data
    instructions: str | None
    data_description: str | None = field(name="about")
    credit: str | None
    case_name: str | None = field(name="case")
    design: str | None
    is_simple_regression: bool = field(name="line")  # students then calculate by hand
    plot_layout: PlotLayout = field(name="layout")
    generalized_response: GeneralizedResponse | None = field(default=None, name="generalized")


class Rewording(Struct, frozen=True):
    """A config's own words for a built-in question, and what they show; see `Question`."""

    title: str
    prompt: str = field(name="ask")
    displays: tuple[str, ...] = field(default=(), name="show")
    is_read_from_printout: bool = field(default=False, name="reads")
    shown_quantities: dict[str, str] = field(default_factory=dict, name="numbers")


class BankDraw(Struct, frozen=True):
    """A bank of which each student gets `count` entries. All entries have equal points."""

    count: int
    entries: list[list[str]]  # the question IDs of each, such as both limits of an interval


class ModelSettings(TypedDict, total=False):
    """The config's settings of the model, besides the formula, that differ from the defaults."""

    weights: str
    subset: str
    contrasts: dict[str, object]
    compact: str
    null_value: Number
    tol: Number
    anova_type: Number
    family: str  # absent for a linear model
    link: str


class GroupTarget(TypedDict):
    column: str
    factor: str  # its label
    kind: Literal["Mean", "Adjusted mean", "Marginal mean"]
    held: str  # how the other predictors are fixed, as a phrase
    name: str
    value: Scalar


class ContrastTarget(TypedDict):
    factor: str
    kind: Literal["Mean", "Adjusted mean", "Marginal mean"]
    held: str
    name: Scalar
    levels: list[str]
    weights: list[Number]
    shown: list[str]  # the formatted weights
    sum: str  # an R expression of the group means


class TermTarget(TypedDict):
    name: str
    df: int
    sums: str  # the type of the sums of squares, as a phrase


class SimpleSlopeTarget(TypedDict):
    along: str  # the predictor's coefficient
    column: str
    label: str
    by: str  # the moderator's column
    moderator: str  # the moderator's label
    coefficient: Literal["slope", "main_slope"]  # the quantity that holds `along`
    name: str
    value: Scalar


class LogPredictorTarget(TypedDict):
    between: str  # the two cases that are compared, as a phrase
    rate: float  # times the slope, the difference between their predictions


class LogResponseTarget(LogPredictorTarget):
    response: str  # `rate` gives a difference in its natural logarithm


class CurveTarget(TypedDict):
    column: str
    label: str
    low: float
    high: float
    others: str  # a phrase, if there are other predictors


class CurvatureTarget(TypedDict):
    column: str
    label: str
    columns: list[int]  # the curve's columns in the design matrix
    df: int


class RatioTarget(TypedDict):
    ratio: Literal["odds_ratio", "rate_ratio"]  # its question's ID
    name: str
    title: str
    mean: str  # what a rate ratio multiplies
    between: str  # the two cases that are compared, as a phrase
    step: float  # their difference in the term


class ResamplingTarget(TypedDict):
    call: str  # R code that fits the model to the data frame `mine`
    seed: int
    count: int  # of resamples or folds
    has_missing: bool


class CollinearityTarget(TypedDict):
    decimals: int  # of the auxiliary R²


class ModelTarget(TypedDict):
    """The whole model, for a topic that needs no further description."""


class TargetsByKind(TypedDict, total=False):
    """The model's parts that questions are about, under the names that `for_each` uses."""

    group: list[GroupTarget]
    contrast: list[ContrastTarget]
    term: list[TermTarget]
    simple_slope: list[SimpleSlopeTarget]
    logged_response: list[LogResponseTarget]
    logged_predictor: list[LogPredictorTarget]
    curve: list[CurveTarget]
    bend: list[CurvatureTarget]
    ratio: list[RatioTarget]
    printout: list[ModelTarget]
    residual_plot: list[ModelTarget]
    highest_residual: list[ModelTarget]
    lowest_residual: list[ModelTarget]
    matrix: list[ModelTarget]
    influence: list[ModelTarget]
    deletion: list[ModelTarget]
    collinearity: list[CollinearityTarget]
    bootstrap: list[ResamplingTarget]
    cross_validation: list[ResamplingTarget]


class Assignment(Struct, frozen=True, kw_only=True, dict=True):
    title: str
    formula: str
    seed: int
    sample_size: int = field(name="n")
    population_size: int = field(name="population")  # the rows that samples are drawn from
    columns: list[str]  # those that students get
    coefficient_names: list[str] = field(name="coefficients")
    term: str  # the coefficient that questions call "the slope"
    confidence_level: float = field(name="level")
    prediction_case: dict[str, Scalar | None] = field(name="new_case")
    # By question ID, in the worksheet's order. With `draws`, a student gets only some of them.
    points: dict[str, Number]
    follow_through_credit: Number = field(name="follow_through")  # a fraction of the points
    significant_digits: int = field(name="digits")  # for intermediate results
    decimals_by_quantity: dict[str, int] = field(name="decimals")
    axis_limits: list[list[float]] = field(name="limits")  # of x and of y
    presentation: Presentation = field(name="words")
    edition_code: str = field(name="edition")
    model_settings: ModelSettings = field(name="model")
    # Of the questions that are not in questions.yaml; see `Question` for their keys.
    question_records: list[dict[str, object]] = field(name="records")
    targets: TargetsByKind = field(name="subjects")
    simulation: dict[str, str] = field(default_factory=dict, name="simulate")  # R code, by name
    parameter_names: list[str] = field(default_factory=list, name="parameters")  # of `simulation`
    rewordings: dict[str, Rewording] = field(default_factory=dict)  # by question ID
    draws: list[BankDraw] = field(default_factory=list)
    pictures: dict[str, str] = field(default_factory=dict)  # data URLs, by the name that texts use

    @cached_property
    def spec(self) -> ModelSpec:
        return ModelSpec.from_settings({**self.model_settings, "formula": self.formula})

    @property
    def anova_type(self) -> int:
        return int(self.model_settings.get("anova_type", DEFAULT_ANOVA_TYPE))

    @property
    def is_simple_regression(self) -> bool:
        return self.presentation.is_simple_regression

    @property
    def is_generalized(self) -> bool:
        return "family" in self.model_settings

    @property
    def has_slope(self) -> bool:
        return self.term != INTERCEPT

    @property
    def has_weights(self) -> bool:
        return "weights" in self.model_settings

    @property
    def has_compact_formula(self) -> bool:
        return "compact" in self.model_settings

    @property
    def term_index(self) -> int:
        return self.coefficient_names.index(self.term)

    @property
    def total_points(self) -> Number:
        """Of one worksheet."""
        undrawn_points = sum(
            self.points[question_id]
            for draw in self.draws
            for entry in draw.entries[draw.count :]
            for question_id in entry
        )
        return round(sum(self.points.values()) - undrawn_points, 6)

    @property
    def drawn_ids(self) -> set[str]:
        """The IDs of the questions that only some students get."""
        return {name for draw in self.draws for entry in draw.entries for name in entry}

    def restrict_questions(self, question_ids: Collection[str]) -> Assignment:
        """Return the assignment of the student who drew `question_ids`."""
        if not self.draws:
            return self
        points = {name: value for name, value in self.points.items() if name in question_ids}
        return replace(self, points=points, draws=[])

    @cached_property
    def model_traits(self) -> dict[str, bool | float]:
        """The variables of a question's `when` condition. Stored records use these names."""
        family, response = self.spec.resolved_family, self.presentation.generalized_response
        return {
            "generalized": self.is_generalized,
            "binomial": family.is_binomial,
            "quasi": self.is_generalized and family.has_estimated_dispersion,
            **{link: family.link.name == link for link in ("logit", "probit", "cloglog")},
            "binary": bool(response and response.is_binary),
            "has_offset": bool(response and response.has_offset),
            "line": self.is_simple_regression,
            "has_intercept": self.presentation.has_intercept,
            "has_slope": self.has_slope,
            "weighted": self.has_weights,
            "has_compact": self.has_compact_formula,
            "level": self.confidence_level,
        }

    @cached_property
    def questions_by_quantity(self) -> dict[str, Question]:
        """Every question and intermediate step, asked or not, in the order of calculation."""
        base_questions = [
            question
            for question in map(parse_question, load_question_records(BASE_QUESTIONS_FILENAME))
            if not self.is_generalized and evaluate_condition(question.condition, self.model_traits)
        ]
        questions = [*base_questions, *map(parse_question, self.question_records)]
        return {question.quantity: question for question in questions}

    @cached_property
    def questions(self) -> dict[str, Question]:
        """The worksheet's questions, by ID."""
        by_id = {question.id: question for question in self.questions_by_quantity.values()}
        for question_id, words in self.rewordings.items():
            original = by_id[question_id]
            by_id[question_id] = replace(
                original,
                title=words.title,
                prompt=words.prompt,
                is_reworded=True,
                displays=words.displays or original.displays,
                is_read_from_printout=words.is_read_from_printout or original.is_read_from_printout,
                shown_quantities=original.shown_quantities | words.shown_quantities,
            )
        return {question_id: by_id[question_id] for question_id in self.points}

    @cached_property
    def shown_questions(self) -> list[Question]:
        """The questions that are not asked, and whose answers other prompts show."""
        questions = self.questions.values()
        shown = {name for question in questions for name in question.shown_quantities.values()}
        return [
            question
            for quantity, question in self.questions_by_quantity.items()
            if quantity in shown and question.prompt and question.id not in self.points
        ]

    @cached_property
    def decimal_places(self) -> dict[str, int]:
        """Of the worksheet's numeric answers, by question ID."""
        return {
            question.id: self.decimals_by_quantity[question.quantity]
            for question in self.questions.values()
            if question.is_numeric
        }

    @cached_property
    def answer_expressions(self) -> dict[str, list[str]]:
        """The equivalent expressions of each quantity that is not an input."""
        return {
            quantity: expressions
            for quantity, question in self.questions_by_quantity.items()
            if (expressions := question.list_answer_expressions(self.is_simple_regression))
        }

    @cached_property
    def misconceptions(self) -> list[Misconception]:
        return [
            misconception
            for question in self.questions_by_quantity.values()
            for misconception in question.misconceptions
            if evaluate_condition(misconception.condition, self.model_traits)
        ]

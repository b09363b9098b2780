"""The types of a loaded config. They mirror workflow/config.schema.json.

`load_config` fills in every key of an analysis or class: an omitted key has the schema's default,
or None.
"""

from typing import Literal, NotRequired, TypedDict

from olslab.data.read_options import ReadOptions as ReadOptions

type Scalar = str | float | bool
type ContrastSetting = str | dict[str, list[float]]  # a function name, or weights by column name
type FamilyName = Literal[
    "gaussian", "binomial", "poisson", "Gamma", "inverse.gaussian", "quasibinomial", "quasipoisson"
]
type LinkName = Literal[
    "identity", "log", "logit", "probit", "cauchit", "cloglog", "sqrt", "inverse", "1/mu^2"
]
type AnovaType = Literal[1, 2, 3]
type StudyDesign = Literal["experiment", "observational"]
type LessonFocus = Literal[
    "mean", "line", "groups", "multiple", "interaction", "logarithms", "curve", "weights",
    "logistic", "counts", "matrix", "influence", "collinearity", "selection", "bootstrap",
]  # fmt: skip
type LessonLength = Literal["full", "short"]
type CodeLanguage = Literal["both", "python", "r", "none"]
type ReportFormat = Literal["md", "html", "ipynb", "pdf", "docx", "slides", "qmd"]
type SectionName = Literal[
    "data", "by_hand", "fit", "crosscheck", "effects", "intervals", "diagnostics", "conclusions"
]


class SampleConfig(TypedDict, total=False):
    """Either `n` and `seed`, or `rows`."""

    n: int
    seed: int
    rows: list[str | int]


class SampleSizeConfig(TypedDict, total=False):
    power: float
    pre: float


class ConfidenceLevels(TypedDict):
    coefficients: float
    bands: float


class QuestionConfig(TypedDict):
    """An instructor's custom question."""

    id: str
    ask: str
    title: NotRequired[str]
    answer: NotRequired[Scalar]
    options: NotRequired[list[Scalar] | dict[str, Scalar]]
    essay: NotRequired[bool]
    digits: NotRequired[int]
    tolerance: NotRequired[float]
    points: NotRequired[float]
    solution: NotRequired[str]
    show: NotRequired[str | list[str]]
    reads: NotRequired[bool]


class BankReference(TypedDict):
    """An entry of `questions` that names a bank file."""

    bank: str
    draw: NotRequired[int]
    points: NotRequired[float]


class LoadedBank(BankReference):
    """A reference with the contents of its file, which `load_config` adds."""

    entries: list[str | QuestionConfig]
    locations: list[str]  # the file and line of each entry


class DataConfig(TypedDict):
    """The keys that locate and parse the data."""

    data: str
    sha256: str | None
    read: ReadOptions


class ModelConfig(TypedDict):
    """The keys that define the model and its tests."""

    formula: str
    family: FamilyName | None
    link: LinkName | None
    weights: str | None
    subset: str | None
    contrasts: dict[str, ContrastSetting] | None
    compact: str | None
    null_value: float | None
    anova_type: AnovaType
    tol: float


class DescriptionConfig(TypedDict):
    """The keys that describe the study in prose and figures."""

    title: str | None
    labels: dict[str, str]
    units: dict[str, str]
    credit: str | None
    case: str | None
    design: StudyDesign | None


class EntryConfig(DataConfig, ModelConfig, DescriptionConfig):
    """The keys common to an analysis and a class."""


class AnalysisConfig(EntryConfig):
    rivals: list[str]
    sample_size: SampleSizeConfig | None
    sample: SampleConfig | None
    predict: dict[str, Scalar | list[Scalar]] | None
    levels: ConfidenceLevels
    leverage_cutoff: float | None
    row_order: str | bool
    extra_plots: bool
    text: dict[str, str]
    focus: LessonFocus | None
    publish_data: bool
    length: LessonLength
    sections: list[SectionName]
    code: CodeLanguage
    formats: list[ReportFormat]


class ProblemConfig(EntryConfig):
    """The keys common to a part and a class. `data` is "" unless a data set is loaded."""

    simulate: dict[str, str | float] | None
    questions: list[str | QuestionConfig | LoadedBank] | Literal["auto", "core"] | None
    term: str | None
    level: float
    predict: dict[str, Scalar] | None
    points: dict[str, float]


class PartConfig(ProblemConfig):
    id: str
    text: str | None
    n: int


class LatePenaltyConfig(TypedDict):
    per_day: float
    maximum: NotRequired[float]
    grace_minutes: NotRequired[float]


class ClassConfig(ProblemConfig):
    """With `parts`, `formula` lists the parts' formulas, for the index page."""

    parts: list[PartConfig] | None
    n: int | None
    seed: int
    variants: int | None
    roster: str | None
    id_column: str | None
    roster_read: ReadOptions
    instructions: str | None
    follow_through: float
    pool: int
    practice: int | None
    paper: Literal["a4", "letter"] | None
    due: str | None
    extensions: dict[str, str] | None
    late_penalty: LatePenaltyConfig | None


class CategoryConfig(TypedDict):
    """Classes that count together in the term's gradebook."""

    classes: list[str]
    weight: float
    drop_lowest: int


class ProjectConfig(TypedDict):
    templates: str | None
    analyses: dict[str, AnalysisConfig]
    classes: dict[str, ClassConfig]
    gradebook: dict[str, CategoryConfig]

"""Resolving a class's `questions` and `points` settings into question records."""

from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from olslab.assignments.definition import Assignment, Rewording, TargetsByKind
from olslab.assignments.questions.banks import get_entry_name
from olslab.assignments.questions.core_sets import CORE_QUESTIONS, list_core_names
from olslab.assignments.questions.custom import SAMPLE_VARIABLE_NAMES
from olslab.assignments.questions.expressions import evaluate_condition, list_expression_variables
from olslab.assignments.questions.number_fields import resolve_number_fields
from olslab.assignments.questions.records import (
    GLM_QUESTIONS_FILENAME,
    MODEL_QUESTIONS_FILENAME,
    TOPIC_QUESTIONS_FILENAME,
    Question,
    QuestionRecord,
    load_question_records,
    parse_question,
)
from olslab.assignments.questions.targets import QuestionTargets
from olslab.assignments.records import Number, serialize_record
from olslab.assignments.roster import prefix_errors
from olslab.assignments.simulation import TRUE_VALUE_PREFIX
from olslab.assignments.text_tables import RESERVED_COLUMNS, is_metadata_column
from olslab.config.records import QuestionConfig
from olslab.errors import ConfigError, FormulaError, format_suggestion
from olslab.r.syntax.deparse import deparse_name, deparse_string
from olslab.r.values import format_level_label

AUTO_QUESTIONS = "auto"
_RESERVED_IDS = (*SAMPLE_VARIABLE_NAMES, AUTO_QUESTIONS, *RESERVED_COLUMNS)
_JINJA_KEYS = ("ask", "working", "options")  # their braces are not format fields
_PLACEMENT_KEYS = ("for_each", "before", "after")  # not in questions.yaml, and not stored


type QuestionEntry = str | QuestionConfig
type QuestionsSetting = list[QuestionEntry] | str | None
type _TargetRecords = dict[str, list[dict[str, object]]]


def select_questions(
    assignment: Assignment,
    targets: QuestionTargets,
    questions_setting: QuestionsSetting,
    points_setting: Mapping[str, Number],
    locations: Mapping[str, str],
) -> Assignment:
    """Return `assignment` with its points, and the question records and targets that it needs.

    `locations` has the prefix of the error messages on each entry that comes from a bank.
    """
    target_records = msgspec.convert(
        serialize_record(targets.group_by_kind()), dict[str, list[dict[str, object]]]
    )
    model_records = _instantiate_model_records(assignment, target_records)
    available = _list_available_questions(assignment, model_records)
    traits = assignment.model_traits | targets.compute_traits()
    entries = _expand_entries(questions_setting, available, traits)
    config_entries = [entry for entry in entries if not isinstance(entry, str)]
    rewordings = {}
    for config_entry in config_entries:
        with prefix_errors(locations.get(config_entry["id"], "")):
            if rewording := _parse_rewording(config_entry, available):
                rewordings[config_entry["id"]] = rewording
    custom_ids = {entry["id"] for entry in config_entries} - rewordings.keys()

    selected: list[Question] = []
    custom_records: list[QuestionRecord] = []
    points: dict[str, Number] = {}

    def add_entry(entry: QuestionEntry) -> None:
        default_points: Number
        if isinstance(entry, str):
            group, default_points = _find_question_group(entry, available), 1
        elif entry["id"] in rewordings:
            group = _find_question_group(entry["id"], available)
            default_points = entry.get("points", 1)
        else:
            earlier = [*available, *map(parse_question, custom_records)]
            custom_records.append(
                _build_custom_record(entry, earlier, custom_ids, assignment.parameter_names)
            )
            group, default_points = [parse_question(custom_records[-1])], entry.get("points", 1)
        for question in group:
            if question.id in points:
                raise ConfigError(f"questions: two are called {question.id!r}. IDs must be unique.")
            value = points_setting.get(get_entry_name(entry), default_points)
            # The edition code distinguishes 2.0 from 2.
            points[question.id] = int(value) if value.is_integer() else value
        selected.extend(group)

    for entry in entries:
        with prefix_errors(locations.get(get_entry_name(entry), "")):
            add_entry(entry)

    records_by_id = {record["id"]: record for record in custom_records}
    showable = [*available, *map(parse_question, custom_records)]
    shown_quantities: set[str] = set()
    for config_entry in config_entries:
        name = config_entry["id"]
        with prefix_errors(f"{locations.get(name, '')}The question {name!r} "):
            texts = [config_entry["ask"], *_parse_options(config_entry).values()]
            shown = resolve_number_fields(texts, showable, assignment)
            worked = resolve_number_fields([config_entry.get("solution", "")], showable, assignment)
        shown_quantities.update(shown.values(), worked.values())
        if name in rewordings:
            rewordings[name] = replace(rewordings[name], shown_quantities=shown)
        else:
            records_by_id[name] |= {"numbers": shown, "working_numbers": worked}

    names = list(map(get_entry_name, entries))
    if unknown := sorted(points_setting.keys() - names):
        raise ConfigError(
            f"points names {unknown[0]!r}, which is not asked. "
            f"{format_suggestion(unknown[0], names)}"
        )
    required_records = _find_required_records(model_records, selected, shown_quantities)
    kinds = sorted({str(record["for_each"]) for record in required_records if "for_each" in record})
    return replace(
        assignment,
        points=points,
        rewordings=rewordings,
        question_records=[*map(_strip_placement_keys, required_records), *custom_records],
        targets=msgspec.convert({kind: target_records[kind] for kind in kinds}, TargetsByKind),
    )


def replace_topic(assignment: Assignment, old_kind: str, new_kind: str) -> Assignment:
    """Replace the questions of the topic `old_kind` with those of `new_kind`, matched by ID."""
    new_records = {
        record["id"]: _strip_placement_keys(record)
        for record in _instantiate_model_records(assignment, {new_kind: [{}]})
        if record.get("for_each") == new_kind
    }
    records = [
        record if record.get("own") else new_records.get(record["id"], record)
        for record in assignment.question_records
    ]
    targets = {kind: value for kind, value in assignment.targets.items() if kind != old_kind}
    new_targets = msgspec.convert(targets | {new_kind: [{}]}, TargetsByKind)
    return replace(assignment, question_records=records, targets=new_targets)


def _instantiate_model_records(
    assignment: Assignment, targets: _TargetRecords
) -> list[QuestionRecord]:
    """Return the applicable records that editions store, one copy for each target."""
    alpha = round(1 - assignment.confidence_level, 12)
    records: list[QuestionRecord] = []
    for template in _list_record_templates(assignment):
        condition = parse_question(_strip_placement_keys(template)).condition
        if not evaluate_condition(condition, assignment.model_traits):
            continue
        instances = targets.get(str(template["for_each"]), []) if "for_each" in template else [{}]
        for number, target in enumerate(instances, start=1):
            fields = target | {"k": number, "alpha": alpha}
            record = {
                key: value if key in _JINJA_KEYS else _format_fields(value, fields)
                for key, value in template.items()
            }
            records.append(record | {"item": fields, "usual": False})
    return records


def _list_record_templates(assignment: Assignment) -> list[QuestionRecord]:
    if assignment.is_generalized:
        return load_question_records(GLM_QUESTIONS_FILENAME)
    topic_records = load_question_records(TOPIC_QUESTIONS_FILENAME)
    return [
        *load_question_records(MODEL_QUESTIONS_FILENAME),
        *(record | {"suits": "FALSE"} for record in topic_records),
    ]


def _format_fields(value: object, fields: dict[str, object]) -> object:
    """Apply `str.format_map` to every string nested in `value`."""
    if isinstance(value, dict):
        return {
            _format_fields(key, fields): _format_fields(item, fields) for key, item in value.items()
        }
    if isinstance(value, list):
        return [_format_fields(item, fields) for item in value]
    return value.format_map(fields) if isinstance(value, str) else value


def _strip_placement_keys(record: QuestionRecord) -> QuestionRecord:
    return {key: value for key, value in record.items() if key not in _PLACEMENT_KEYS}


def _list_available_questions(
    assignment: Assignment, model_records: list[QuestionRecord]
) -> list[Question]:
    """Return every built-in question for this model, in the order that `auto` uses."""
    questions = [
        question for question in assignment.questions_by_quantity.values() if question.prompt
    ]
    for record in model_records:
        if "ask" not in record:
            continue
        indices = (
            index for index, other in enumerate(questions) if other.id == record.get("before")
        )
        questions.insert(
            next(indices, len(questions)), parse_question(_strip_placement_keys(record))
        )
    return questions


def _expand_entries(
    setting: QuestionsSetting, available: list[Question], traits: Mapping[str, bool | float]
) -> list[QuestionEntry]:
    """Replace the default, `core` and `auto` with the names that they stand for."""
    if setting is None and traits["generalized"]:
        setting = CORE_QUESTIONS
    if setting is None and traits["has_slope"]:
        return list(
            dict.fromkeys(question.config_name for question in available if question.is_default)
        )
    entries: list[QuestionEntry] = (
        setting if isinstance(setting, list) else [setting or AUTO_QUESTIONS]
    )
    listed_names = set(map(get_entry_name, entries))
    core_names = []
    if CORE_QUESTIONS in entries:
        core_names = list_core_names(available, traits, listed_names)
        listed_names.update(core_names)
    auto_names = dict.fromkeys(
        question.config_name
        for question in available
        if question.config_name not in listed_names
        and evaluate_condition(question.auto_condition, traits)
    )
    expanded: list[QuestionEntry] = []
    for entry in entries:
        if entry == CORE_QUESTIONS:
            expanded.extend(core_names)
        else:
            expanded.extend(auto_names if entry == AUTO_QUESTIONS else [entry])
    return expanded


def _find_question_group(name: str, available: list[Question]) -> list[Question]:
    """Return the questions that `name` selects, such as both limits of an interval."""
    if group := [question for question in available if name in (question.group_name, question.id)]:
        return group
    if name.endswith((".yaml", ".yml")):
        raise ConfigError(f"questions: to use {name} as a bank, write {{bank: {name}}}.")
    names = dict.fromkeys(question.config_name for question in available)
    raise ConfigError(
        f"questions: {name!r} is not available for this model. "
        "docs/reference/built-in-questions.md says what each question needs. "
        f"{format_suggestion(name, names)}"
    )


def _parse_rewording(entry: QuestionConfig, available: list[Question]) -> Rewording | None:
    """Return None unless `entry` names a built-in question and has no answer of its own."""
    name = entry["id"]
    group = [question for question in available if name in (question.group_name, question.id)]
    if not group or "answer" in entry or entry.get("essay"):
        return None
    if (question_ids := [question.id for question in group]) != [name]:
        raise ConfigError(
            f"questions: to reword {name!r}, name each of: {', '.join(question_ids)}."
        )
    if other_keys := sorted(entry.keys() - {"id", "ask", "title", "points", "show", "reads"}):
        raise ConfigError(
            f"The question {name!r} rewords a built-in one, so it cannot change its "
            f"`{other_keys[0]}`. Remove that key, or give an `answer`."
        )
    title = entry.get("title", group[0].title)
    return Rewording(title, entry["ask"], _parse_displays(entry), entry.get("reads", False))


def _parse_displays(entry: QuestionConfig) -> tuple[str, ...]:
    names = entry.get("show", [])
    return (names,) if isinstance(names, str) else tuple(names)


def _find_required_records(
    model_records: list[QuestionRecord], selected: list[Question], shown_quantities: set[str]
) -> list[QuestionRecord]:
    """Return the records that are selected or shown, and their transitive dependencies."""
    names = shown_quantities.union(*(question.shown_quantities.values() for question in selected))
    names |= {
        name
        for question in selected
        for name in (question.dependencies.values() if question.is_custom else [question.id])
    }
    required = []
    for record in reversed(model_records):
        question = parse_question(_strip_placement_keys(record))
        if question.id in names:
            expressions = [
                question.answer,
                *question.alternative_answers,
                *question.simple_regression_answers,
            ]
            for expression in filter(None, expressions):
                names.update(list_expression_variables(expression))
            required.append(record)
    return required[::-1]


def _build_custom_record(
    settings: QuestionConfig,
    earlier_questions: list[Question],
    custom_ids: set[str],
    parameter_names: list[str],
) -> QuestionRecord:
    question_id, is_essay, options = (
        settings["id"],
        settings.get("essay", False),
        _parse_options(settings),
    )

    def build_error(problem: str) -> ConfigError:
        return ConfigError(f"The question {question_id!r} {problem}")

    if (
        question_id in _RESERVED_IDS
        or is_metadata_column(question_id)
        or deparse_name(question_id) != question_id
    ):
        raise build_error("has an `id` that is reserved by olslab or R. Choose another.")
    if is_essay == ("answer" in settings):
        raise build_error("needs either an `answer` or `essay: true`.")
    has_numeric_settings = "digits" in settings or "tolerance" in settings
    if (is_essay and options) or ((is_essay or options) and has_numeric_settings):
        raise build_error("must be one kind: a number, a choice of `options`, or an essay.")
    answer = None if is_essay else format_level_label(settings["answer"])
    if answer is not None and answer in options:
        answer = deparse_string(answer)
    try:
        variables = list_expression_variables(answer) if answer else []
    except FormulaError as error:
        raise build_error(f"has an answer that is not R. {error}") from None

    questions_by_id = {question.id: question for question in earlier_questions}
    dependencies = {}
    for name in variables:
        if name in parameter_names:
            if name in questions_by_id or name in SAMPLE_VARIABLE_NAMES:
                raise build_error(
                    f"uses {name!r}, which has a meaning in answers and is also a parameter of "
                    f"`simulate`. Rename the parameter, as true_{name}."
                )
            dependencies[name] = TRUE_VALUE_PREFIX + name
        elif name in questions_by_id:
            if not questions_by_id[name].is_numeric:
                raise build_error(f"uses {name!r}, whose answer is not a number.")
            dependencies[name] = questions_by_id[name].quantity
        elif name in custom_ids and name not in SAMPLE_VARIABLE_NAMES:
            raise build_error(f"uses {name!r}, which must be asked before it.")
    return {
        "id": question_id,
        "own": True,
        "title": settings.get("title")
        or (question_id[0].upper() + question_id[1:]).replace("_", " "),
        "ask": settings["ask"],
        "working": settings.get("solution", ""),
        "answer": answer,
        "uses": dependencies,
        "options": options,
        "essay": is_essay,
        "digits": settings.get("digits"),
        "tolerance": settings.get("tolerance"),
        "show": _parse_displays(settings),
        "reads": settings.get("reads", False),
    }


def _parse_options(settings: QuestionConfig) -> dict[str, str]:
    """Return each option's text by its name. In a list, the text is also the name."""
    options = settings.get("options", {})
    pairs = options.items() if isinstance(options, dict) else zip(options, options, strict=True)
    return {format_level_label(name): format_level_label(text) for name, text in pairs}

"""Functions of the R package recipes, whose steps learn from one table and transform others."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from olslab.errors import OlslabError
from olslab.formula.arguments import TransformState, call_with_r_arguments
from olslab.formula.functions import FORMULA_FUNCTIONS, as_numeric
from olslab.formula.terms import expand_formula
from olslab.interpreter.arguments import parse_flag_argument, parse_number_argument, require_source
from olslab.interpreter.builtins.base.data_frames import (
    convert_strings_to_factors,
    make_syntactic_names,
)
from olslab.interpreter.builtins.base.random import draw_indices
from olslab.interpreter.builtins.base.vectors import list_elements
from olslab.interpreter.builtins.dplyr.frames import build_tibble_from_columns, take_columns
from olslab.interpreter.builtins.dplyr.selection import select_column_names
from olslab.interpreter.builtins.dplyr.vectors import count_distinct
from olslab.interpreter.builtins.stats.fitting import as_formula
from olslab.interpreter.builtins.tidymodels.rsample import list_padded_names
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import convert_to_tibble
from olslab.interpreter.objects import (
    QuotedArguments,
    RDataFrame,
    RList,
    RValue,
    UnknownValue,
    convert_to_r_value,
    flatten_to_vector,
    require_data_frame,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Call, Name, Node, replace_nodes
from olslab.r.syntax.statements import build_call_node
from olslab.r.values import (
    Factor,
    VectorValue,
    coerce_to_factor,
    coerce_to_numeric,
    get_backing_array,
)
lazy from olslab.interpreter.session import RSession

_STEP_ID_ALPHABET_SIZE, _STEP_ID_LENGTH = 62, 5  # each new step draws a random name
TUNE_PLACEHOLDER = RList([], "tune")

type Transform = Callable[[RDataFrame], RDataFrame]
type _Options = Mapping[str, RValue]
# From a column's name, its training values and the options, to the columns that replace it.
type _ColumnTransform = Callable[[VectorValue], Mapping[str, RValue]]
type _Trainer = Callable[[str, VectorValue, _Options], _ColumnTransform]


@dataclass(frozen=True)
class Step:
    name: str
    train: _Trainer
    selectors: QuotedArguments
    options: _Options


@dataclass(frozen=True)
class Recipe:
    template: RDataFrame  # the predictors, and then the outcome
    outcome_name: str
    steps: tuple[Step, ...] = ()
    transform: Transform | None = None  # after prep(), which transforms `template` too

    @property
    def r_list(self) -> RList:
        return RList([], "recipe", source=self)

    def with_parameters(self, parameters: _Options) -> Recipe:
        """Replace each tune() with the value in `parameters` that has its argument's name."""
        steps = (
            replace(
                step,
                options={
                    key: parameters.get(key, x) if x is TUNE_PLACEHOLDER else x
                    for key, x in step.options.items()
                },
            )
            for step in self.steps
        )
        return replace(self, steps=tuple(steps))

    def train_steps(
        self, training: RDataFrame, interpreter: Interpreter
    ) -> tuple[RDataFrame, Transform]:
        """Return the transformed `training` table, and the function that transforms new rows."""
        if self.transform or not set(names := self.template.names) <= set(training.names):
            raise OlslabError("a recipe must be untrained, and the data must have all its columns")
        frame = convert_strings_to_factors(convert_to_tibble(take_columns(training, names)))
        columns = {name: frame.get_column(name) for name in names}
        levels = {name: x.levels for name, x in columns.items() if isinstance(x, Factor)}
        trained: list[tuple[str, _ColumnTransform]] = []
        for step in self.steps:
            selectors = [(key, self._resolve_roles(node, columns)) for key, node in step.selectors]
            for name in select_column_names(frame, selectors, interpreter):
                trained.append((name, step.train(name, columns[name], step.options)))
                _apply_transform(columns, *trained[-1])
            frame = build_tibble_from_columns(columns)

        def transform_rows(data: RDataFrame) -> RDataFrame:
            if absent_names := set(names) - {*data.names, self.outcome_name}:
                raise OlslabError(f"the new data has no column {min(absent_names)!r}")
            new_columns = {name: data.get_column(name) for name in names if name in data.names}
            for name in levels.keys() & new_columns.keys():
                new_columns[name] = coerce_to_factor(new_columns[name]).align_to_fitted_levels(
                    levels[name]
                )
            for name, transform in trained:
                if name in new_columns:
                    _apply_transform(new_columns, name, transform)
            return build_tibble_from_columns(new_columns)

        return frame, transform_rows

    def _resolve_roles(self, selector: Node, columns: Mapping[str, VectorValue]) -> Node:
        """Replace all_predictors(), all_numeric() and the like with the names that they select."""

        def list_role_names(node: Node) -> Node | None:
            pattern = r"all(_numeric|_nominal|_factor)?(_predictors|_outcomes)?"
            if not (isinstance(node, Call) and (match := re.fullmatch(pattern, node.function))):
                return None
            column_type = np.ndarray if match[1] == "_numeric" else Factor
            names = [
                name
                for name, column in columns.items()
                if not match[1] or isinstance(column, column_type)
                if not match[2] or (name == self.outcome_name) == (match[2] == "_outcomes")
            ]
            return build_call_node("c", *map(Name, names))

        return replace_nodes(selector, list_role_names)


def _apply_transform(
    columns: dict[str, VectorValue], name: str, transform: _ColumnTransform
) -> None:
    """Replace the column `name`. Columns with new names come last."""
    results = transform(columns[name])
    if name not in results:
        del columns[name]
    columns.update({key: flatten_to_vector(value) for key, value in results.items()})


@register_builtin("recipe", package="recipes")
def build_recipe(x: RValue = None, data: RValue = None, *, formula: RValue = None) -> RList:
    if isinstance(x, RDataFrame):
        x, data = data, x
    frame, node = require_data_frame(data), as_formula(x or formula).node
    terms = expand_formula(deparse_expression(node), tuple(frame.names))
    names = [variable.name for variable in terms.variables if isinstance(variable, Name)]
    if (
        len(names) < len(terms.variables)
        or len(names) != len(terms.terms) + 1
        or not set(names) <= set(frame.names)
    ):
        raise OlslabError("the formula of a recipe must have the form `y ~ a + b` or `y ~ .`")
    return Recipe(take_columns(frame, [*names[1:], names[0]]), names[0]).r_list


def _register_step(name: str, *option_names: str) -> Callable[[_Trainer], _Trainer]:
    def register_trainer(train: _Trainer) -> _Trainer:
        @register_builtin(f"step_{name}", package="recipes", quoting=True, stateful=True)
        def add_step(recipe: Node, *, dots: QuotedArguments, interpreter: RSession) -> RList:
            plan = require_source(interpreter.evaluate_argument(recipe), Recipe, "a recipe")
            options = {key: interpreter.evaluate_argument(node) for key, node in dots if key}
            if unknown_names := set(options) - set(option_names):
                raise OlslabError(
                    f"the argument `{min(unknown_names)}` of step_{name}() is not supported"
                )
            if not isinstance(interpreter.state.random_stream, UnknownValue):
                draw_indices(
                    _STEP_ID_ALPHABET_SIZE, _STEP_ID_LENGTH, interpreter, has_replacement=True
                )
            step = Step(
                f"step_{name}", train, [(None, node) for key, node in dots if not key], options
            )
            return replace(plan, steps=(*plan.steps, step)).r_list

        return train

    return register_trainer


@_register_step("rm")
def train_removal(name: str, column: VectorValue, options: _Options) -> _ColumnTransform:
    return lambda x: {}


@_register_step("zv")
def train_constant_filter(name: str, column: VectorValue, options: _Options) -> _ColumnTransform:
    is_constant = count_distinct(column, na_rm=convert_to_r_value(True)) < 2
    return lambda x: {} if is_constant else {name: x}


@_register_step("log", "base", "offset")
def train_logarithm(name: str, column: VectorValue, options: _Options) -> _ColumnTransform:
    base = parse_number_argument(options.get("base"), "base", math.e)
    offset = parse_number_argument(options.get("offset"), "offset", 0)
    return lambda x: {name: np.log(coerce_to_numeric(x) + offset) / np.log(base)}


def _register_scaling(step_name: str, *, centers: bool, scales: bool) -> None:
    @_register_step(step_name)
    def train_scaling(name: str, column: VectorValue, options: _Options) -> _ColumnTransform:
        values = coerce_to_numeric(column)
        center = float(np.nanmean(values)) if centers else 0
        if not (scale := float(np.nanstd(values, ddof=1)) if scales else 1):
            raise OlslabError(
                f"step_{step_name}() is not supported for the constant column {name!r}"
            )
        return lambda x: {name: (coerce_to_numeric(x) - center) / scale}


_register_scaling("center", centers=True, scales=False)
_register_scaling("scale", centers=False, scales=True)
_register_scaling("normalize", centers=True, scales=True)


@_register_step("dummy", "one_hot")
def train_indicators(name: str, column: VectorValue, options: _Options) -> _ColumnTransform:
    if type(column) is not Factor or column.ordered or column.contrasts:
        raise OlslabError(f"step_dummy() is supported for unordered factors, not for {name!r}")
    first_code = 0 if parse_flag_argument(options.get("one_hot")) else 1
    labels = make_syntactic_names(list(column.levels))

    def build_indicators(x: VectorValue) -> Mapping[str, RValue]:
        codes = as_numeric(x) - 1
        return {
            f"{name}_{labels[code]}": np.where(np.isnan(codes), np.nan, codes == code)
            for code in range(first_code, len(labels))
        }

    return build_indicators


def _register_basis(step_name: str, **parameters: str) -> None:
    """Register a step that calls a formula function. `parameters` renames its options."""

    @_register_step(step_name, "options", *parameters)
    def train_basis(name: str, column: VectorValue, options: _Options) -> _ColumnTransform:
        values = {"degree": np.asarray(2.0)} if step_name == "poly" else {}
        arguments: dict[str, RValue] = {**values, **dict(list_elements(options.get("options")))}
        arguments |= {parameters[key]: value for key, value in options.items() if key != "options"}
        settings = [(key, flatten_to_vector(value)) for key, value in arguments.items()]
        state = TransformState()

        def build_basis(x: VectorValue) -> Mapping[str, RValue]:
            function = FORMULA_FUNCTIONS[step_name]
            basis = get_backing_array(
                call_with_r_arguments(function, [(None, x), *settings], transform_state=state)
            )
            prefix, count = f"{name}_{step_name}_", basis.shape[1]
            names = (
                [f"{prefix}{k + 1}" for k in range(count)]
                if step_name == "poly"
                else list_padded_names(prefix, count)
            )
            return dict(zip(names, basis.T, strict=True))

        build_basis(column)
        return build_basis


_register_basis("poly", degree="degree")
_register_basis("ns", deg_free="df")
_register_basis("bs", deg_free="df", degree="degree")


@register_builtin("tune", package=("tune", "hardhat", "parsnip"))
def get_placeholder() -> RList:
    return TUNE_PLACEHOLDER


@register_builtin("prep", package="recipes")
def train_recipe(x: RValue, training: RValue = None, *, interpreter: Interpreter) -> RList:
    recipe = require_source(x, Recipe, "a recipe")
    frame, transform = recipe.train_steps(
        require_data_frame(training or recipe.template), interpreter
    )
    return replace(recipe, template=frame, transform=transform).r_list


@register_builtin("bake", "juice", package="recipes")
def apply_recipe(object: RValue, new_data: RValue = None) -> RDataFrame:
    recipe = require_source(object, Recipe, "a recipe")
    if recipe.transform is None:
        raise OlslabError("the recipe must be trained by prep()")
    return recipe.template if new_data is None else recipe.transform(require_data_frame(new_data))

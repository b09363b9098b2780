"""Functions of the R packages parsnip and workflows, for the engines "lm" and "glm"."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    match_choice_argument,
    parse_string_argument,
    require_source,
)
from olslab.interpreter.builtins.base.vectors import rename_columns
from olslab.interpreter.builtins.dplyr.frames import build_tibble_from_columns
from olslab.interpreter.builtins.dplyr.joins import bind_table_columns
from olslab.interpreter.builtins.stats.fitting import as_formula, build_new_design, fit_formula
from olslab.interpreter.builtins.stats.prediction import tabulate_predictions
from olslab.interpreter.builtins.tidymodels.recipes import Recipe, Transform
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.grouped_frames import convert_to_tibble
from olslab.interpreter.model_object import RModel
from olslab.interpreter.objects import (
    RArguments,
    RDataFrame,
    RFormula,
    RList,
    RValue,
    convert_to_r_value,
    flatten_to_numeric,
    require_data_frame,
)
from olslab.interpreter.printing import build_printout
from olslab.interpreter.registry import register_builtin
from olslab.r.output.printout import Printout, build_printed_text
from olslab.r.syntax.nodes import Name, Node, OperatorChain
from olslab.r.syntax.statements import build_call_node
from olslab.r.values import Factor

_GENERICS = ("parsnip", "generics", "workflows")
_FIT_CLASSES = ("model_fit", "workflow")
_OUTCOME_NAME = "..y"  # in the table that a workflow gives its engine
_DEFAULT_ENGINES = {"linear_reg": "lm", "logistic_reg": "glm"}


@dataclass(frozen=True)
class Specification:
    model_type: str  # a key of `_DEFAULT_ENGINES`

    @property
    def r_list(self) -> RList:
        return RList([], "model_spec", lambda _: self.build_printout(), self)

    def build_printout(self) -> Printout:
        is_linear = self.model_type == "linear_reg"
        name, mode = ("Linear", "regression") if is_linear else ("Logistic", "classification")
        return [
            build_printed_text(f"{name} Regression Model Specification ({mode})"),
            build_printed_text(f"Computational engine: {_DEFAULT_ENGINES[self.model_type]}"),
        ]

    def fit_engine(self, formula: RFormula, data: RDataFrame, interpreter: Interpreter) -> RModel:
        engine = _DEFAULT_ENGINES[self.model_type]
        family = build_call_node("::", Name("stats"), Name("binomial"))
        options = {"family": family} if engine == "glm" else {}
        model = fit_formula(engine, formula, data, interpreter, **options)
        call = model.call_node and replace(model.call_node, function=f"stats::{engine}")
        return replace(model, call_node=call)


@dataclass(frozen=True)
class Workflow:
    """A model and its preprocessor. A fit from parsnip alone has no `preprocessor`."""

    specification: Specification | None = None
    preprocessor: Recipe | RFormula | None = None
    model: RModel | None = None
    transform: Transform | None = None
    outcome: Node | None = None
    scope: Interpreter | None = None  # in which the formula finds what new rows lack

    @property
    def r_list(self) -> RList:
        if self.model and not self.preprocessor:
            return RList(
                [("fit", self.model)], "model_fit", partial(build_printout, self.model), self
            )
        return RList([], "workflow", self.build_printout, self)

    @property
    def engine_fit(self) -> RModel:
        if self.model is None:
            raise OlslabError("the workflow must be fitted by fit()")
        return self.model

    def build_printout(self, digits: int) -> Printout:
        if not (self.specification and isinstance(recipe := self.preprocessor, Recipe)):
            raise OlslabError("the printout of a workflow is supported with a model and a recipe")
        noun = "Step" if len(recipe.steps) == 1 else "Steps"
        return [
            build_printed_text(
                f"Preprocessor: Recipe Model: {self.specification.model_type}() Preprocessor"
            ),
            build_printed_text(
                f"{len(recipe.steps)} Recipe {noun}", *(step.name for step in recipe.steps), "Model"
            ),
            *(
                build_printout(self.model, digits)
                if self.model
                else self.specification.build_printout()
            ),
        ]

    def fit_data(self, data: RDataFrame, interpreter: Interpreter) -> Workflow:
        if not (self.specification and self.preprocessor):
            raise OlslabError("the workflow needs a model, and a recipe or a formula")
        if isinstance(self.preprocessor, Recipe):
            outcome: Node = Name(name := self.preprocessor.outcome_name)
            frame, transform = self.preprocessor.train_steps(data, interpreter)
        else:
            model = self.specification.fit_engine(self.preprocessor, data, interpreter)
            outcome, name = model.regression.frame.terms.variables[0], _OUTCOME_NAME
            transform = partial(_expand_predictors, model, interpreter)
            frame = transform(data).with_column(
                name, interpreter.with_data_scope(data).evaluate_argument(outcome)
            )
        table = rename_columns(frame, [_OUTCOME_NAME if x == name else x for x in frame.names])
        formula = RFormula(OperatorChain(Name(_OUTCOME_NAME), (("~", Name(".")),)))
        model = self.specification.fit_engine(formula, table, interpreter)
        return replace(self, model=model, transform=transform, outcome=outcome)

    def predict_columns(
        self, data: RDataFrame, kinds: Sequence[str], interpreter: Interpreter, level: RValue = None
    ) -> dict[str, object]:
        """Return the columns of predict() for each `type` in `kinds`."""
        model, cases = self.engine_fit, self.transform(data) if self.transform else data
        interval = {"conf_int": "confidence", "pred_int": "prediction"}.get(kinds[0], "none")
        table = tabulate_predictions(
            model,
            cases,
            self.scope or interpreter,
            interval=convert_to_r_value(interval),
            level=level,
            scale="response",
        )
        if interval != "none":
            return {".pred_lower": table["lwr"].to_numpy(), ".pred_upper": table["upr"].to_numpy()}
        means = interpreter.perturb_value(table["fit"].to_numpy())
        if model.r_class == "lm":
            return {".pred": means}
        outcome = model.regression.frame.response_value
        if type(outcome) is not Factor or len(outcome.levels) != 2:
            raise OlslabError("logistic_reg() needs a factor of two levels as its outcome")
        columns: dict[str, object] = {}
        if "class" in kinds:
            columns[".pred_class"] = Factor(
                np.where(np.isnan(means), -1, means >= 0.5), outcome.levels
            )
        if "prob" in kinds:
            columns |= {
                f".pred_{outcome.levels[0]}": 1 - means,
                f".pred_{outcome.levels[1]}": means,
            }
        return columns


def _expand_predictors(model: RModel, interpreter: Interpreter, data: RDataFrame) -> RDataFrame:
    design = model.regression.design
    if not design.has_intercept or model.regression.frame.terms.offsets:
        raise OlslabError("the formula of a workflow must have an intercept, and no offset")
    columns = build_new_design(model, data, interpreter).T
    return build_tibble_from_columns(dict(zip(design.column_names[1:], columns[1:], strict=True)))


def require_workflow(value: RValue) -> Workflow:
    return require_source(value, Workflow, "a workflow or a fit from parsnip")


def _require_specification(value: RValue) -> Specification:
    return require_source(value, Specification, "linear_reg() or logistic_reg()")


@register_builtin("set_engine", package="parsnip")
def check_engine(object: RValue, engine: RValue, *, dots: RArguments) -> RList:
    specification, name = _require_specification(object), parse_string_argument(engine, "engine")
    if name != _DEFAULT_ENGINES[specification.model_type] or dots:
        raise OlslabError(
            f"the engine {name!r} of {specification.model_type}() is not supported, or has options"
        )
    return specification.r_list


@register_builtin("set_mode", package="parsnip")
def check_mode(object: RValue, mode: RValue) -> RList:
    """Return `object`, since each model has one mode."""
    return _require_specification(object).r_list


def _register_model_type(name: str) -> None:
    @register_builtin(name, package="parsnip")
    def build_specification(
        mode: RValue = None, engine: RValue = None, penalty: RValue = None, mixture: RValue = None
    ) -> RList:
        if penalty is not None or mixture is not None:
            raise OlslabError(f"a penalized {name}() is not supported")
        specification = Specification(name).r_list
        return specification if engine is None else check_engine(specification, engine, dots=())


for _name in _DEFAULT_ENGINES:
    _register_model_type(_name)


@register_builtin("workflow", package="workflows")
def build_workflow(preprocessor: RValue = None, spec: RValue = None) -> RList:
    workflow = Workflow(None if spec is None else _require_specification(spec)).r_list
    return workflow if preprocessor is None else add_preprocessor(workflow, preprocessor)


@register_builtin("add_model", "update_model", package="workflows")
def add_specification(x: RValue, spec: RValue) -> RList:
    return Workflow(_require_specification(spec), require_workflow(x).preprocessor).r_list


@register_builtin(
    "add_recipe", "add_formula", "update_recipe", "update_formula", package="workflows"
)
def add_preprocessor(x: RValue, recipe: RValue = None, *, formula: RValue = None) -> RList:
    value = recipe if formula is None else formula
    preprocessor = (
        value if isinstance(value, RFormula) else require_source(value, Recipe, "a recipe")
    )
    return Workflow(require_workflow(x).specification, preprocessor).r_list


# Stateful, since an engine that is not supported may draw random numbers.
@register_builtin("fit", package=_GENERICS, r_class="model_spec", stateful=True)
def fit_specification(
    object: RList, formula: RValue, data: RValue, *, interpreter: Interpreter
) -> RList:
    specification = _require_specification(object)
    model = specification.fit_engine(as_formula(formula), require_data_frame(data), interpreter)
    return Workflow(
        specification,
        model=model,
        outcome=model.regression.frame.terms.variables[0],
        scope=interpreter,
    ).r_list


@register_builtin("fit", package=_GENERICS, r_class="workflow", stateful=True)
def fit_workflow(object: RList, data: RValue, *, interpreter: Interpreter) -> RList:
    return require_workflow(object).fit_data(require_data_frame(data), interpreter).r_list


@register_builtin("extract_fit_engine", package=(*_GENERICS, "hardhat"))
def get_engine_fit(x: RValue) -> RModel:
    return require_workflow(x).engine_fit


@register_builtin("extract_fit_parsnip", "pull_workflow_fit", package=("workflows", "hardhat"))
def get_parsnip_fit(x: RValue) -> RList:
    return Workflow(require_workflow(x).specification, model=get_engine_fit(x)).r_list


def _register_engine_method(name: str) -> None:
    @register_builtin(name, package=("broom", "generics"), r_class=_FIT_CLASSES)
    def call_on_engine_fit(x: RList, *, dots: RArguments, interpreter: Interpreter) -> RValue:
        return interpreter.call_builtin(f"broom::{name}", [(None, get_engine_fit(x)), *dots])


_register_engine_method("tidy")
_register_engine_method("glance")


@register_builtin("predict", package="stats", r_class=_FIT_CLASSES)
def predict_tibble(
    object: RList,
    new_data: RValue,
    type: RValue = None,
    *,
    level: RValue = None,
    interpreter: Interpreter,
) -> RDataFrame:
    workflow = require_workflow(object)
    is_linear = workflow.engine_fit.r_class == "lm"
    kind = match_choice_argument(
        type, *(("numeric", "conf_int", "pred_int") if is_linear else ("class", "prob"))
    )
    return build_tibble_from_columns(
        workflow.predict_columns(require_data_frame(new_data), [kind], interpreter, level)
    )


@register_builtin("augment", package=("broom", "generics"), r_class=_FIT_CLASSES)
def add_predictions(x: RList, new_data: RValue, *, interpreter: Interpreter) -> RDataFrame:
    workflow, frame = require_workflow(x), convert_to_tibble(require_data_frame(new_data))
    columns = workflow.predict_columns(frame, ["class", "prob"], interpreter)
    is_legacy = interpreter.options.is_legacy("augment")
    has_outcome = isinstance(outcome := workflow.outcome, Name) and outcome.name in frame.names
    if has_outcome and ".pred" in columns and not (is_legacy and workflow.preprocessor):
        observed = flatten_to_numeric(interpreter.with_data_scope(frame).evaluate_argument(outcome))
        columns[".resid"] = observed - flatten_to_numeric(convert_to_r_value(columns[".pred"]))
    tables = [build_tibble_from_columns(columns), frame]
    return bind_table_columns(
        dots=[(None, table) for table in (tables[::-1] if is_legacy else tables)]
    )

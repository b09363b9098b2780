"""lm(), glm(), aov() and update(), whose formulas may use the caller's variables."""

import re
import warnings
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.errors import OlslabError
from olslab.formula.column_usage import classify_r_prediction
from olslab.formula.design_matrix import DesignMatrix
from olslab.formula.evaluator import ENVIRONMENT_ATTRIBUTE, FormulaEnvironment
from olslab.formula.model_frame import build_prediction_frame, normalize_variable_label
from olslab.formula.terms import expand_formula
from olslab.interpreter.arguments import (
    parse_integer_argument,
    parse_number_argument,
    parse_string_argument,
)
from olslab.interpreter.attributes import is_time_series
from olslab.interpreter.builtins.base.data_frames import convert_to_data_frame
from olslab.interpreter.builtins.stats.contrast_matrices import (
    get_default_contrasts,
    parse_contrasts_argument,
)
from olslab.interpreter.builtins.stats.generalized import fit_with_roundoff, parse_family_argument
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.execution.scopes import iter_scopes
from olslab.interpreter.indexing import resolve_indices
from olslab.interpreter.model_object import RModel, require_model
from olslab.interpreter.objects import (
    VECTOR_TYPES,
    NamedVector,
    QuotedArguments,
    RDataFrame,
    RFormula,
    RList,
    RMatrix,
    RValue,
    build_default_row_names,
    coerce_to_strings,
    convert_to_r_value,
    describe_r_type,
    flatten_to_vector,
    get_r_length,
    list_fields,
    require_data_frame,
)
from olslab.interpreter.registry import register_builtin
from olslab.models.spec import DEFAULT_ALIAS_TOLERANCE, ModelSpec
from olslab.r.syntax.deparse import deparse_expression, deparse_name, deparse_string
from olslab.r.syntax.nodes import Call, Name, Node, OperatorChain, UnaryOperation, walk_nodes
from olslab.r.syntax.parser import parse_expression
from olslab.r.values import (
    CharacterVector,
    ContrastSpec,
    Factor,
    LogicalVector,
    VariableMatrix,
    VectorValue,
)

# Each function's supported parameters, in R's order.
_LM_PARAMETERS = (
    "formula", "data", "subset", "weights", "na.action", "method", "model", "x", "y", "qr",
    "singular.ok", "contrasts", "offset", "tol",
)  # fmt: skip
_GLM_PARAMETERS = (
    "formula", "family", "data", "weights", "subset", "na.action", "offset", "model", "x", "y",
    "singular.ok", "contrasts", "maxit",
)  # fmt: skip
_PARAMETERS = {"lm": _LM_PARAMETERS, "aov": _LM_PARAMETERS, "glm": _GLM_PARAMETERS}
_POSITIONAL_COUNTS = {"lm": 5, "aov": 2, "glm": 6}  # of those that may be given without a name


@register_builtin("formula", "as.formula", package="stats")
def as_formula(x: RValue) -> RFormula:
    if isinstance(x, CharacterVector):
        node = parse_expression(f"({parse_string_argument(x, 'x')})")
        return RFormula(node.operand if isinstance(node, UnaryOperation) else node)
    if not isinstance(x, RModel | RFormula):
        raise OlslabError(f"a formula is needed, not {describe_r_type(x)}")
    return x.formula if isinstance(x, RModel) else x


@register_builtin("reformulate", package="stats", nonempty=True)
def build_formula(termlabels: RValue, response: RValue = None) -> RFormula:
    terms = " + ".join(coerce_to_strings(termlabels))
    text = f"{parse_string_argument(response, 'response', '')} ~ {terms}"
    return as_formula(convert_to_r_value(text))


def attach_formula_environment(frame: RDataFrame, interpreter: Interpreter) -> pd.DataFrame:
    """Return the table, with a snapshot of the variables for a formula to fall back on."""
    snapshot = copy(interpreter)
    variables: dict[str, object] = {}
    for scope in reversed([*iter_scopes(interpreter.variables)]):  # faster than a ChainMap's items
        variables.update(scope)
    snapshot.variables = variables | dict(frame.unknown_columns)

    def evaluate_variable(node: Node, table: pd.DataFrame) -> VectorValue:
        value = snapshot.with_data_scope(RDataFrame(table)).evaluate_argument(node)
        if isinstance(value, RMatrix):
            numbered = [str(k + 1) for k in range(value.values.shape[1])]
            single = len(numbered) == 1
            return VariableMatrix(
                value.values, ("",) if single else tuple(value.column_names or numbered)
            )
        return flatten_to_vector(value)

    # Unknown columns are dropped, so that a use of one reaches `evaluate_variable` and raises.
    table = frame.unchecked_table.copy(deep=False)
    for name in frame.unknown_columns:
        del table[name]
    table.attrs[ENVIRONMENT_ATTRIBUTE] = FormulaEnvironment(evaluate_variable)
    return table


def coerce_to_data_frame(value: RValue) -> RDataFrame:
    """Return a data frame unchanged, and convert a list of columns."""
    if isinstance(value, RList) and value.r_class == "list" and value.fields:
        columns = list_fields(value)
        frame = RDataFrame(
            pd.DataFrame(index=build_default_row_names(max(get_r_length(x) for _, x in columns)))
        )
        for name, column in columns:
            frame = frame.with_column(name, column)
        return frame
    if is_time_series(value):
        return convert_to_data_frame(value)
    return require_data_frame(value)


def _collect_model_data(formula: Node, data: RValue, interpreter: Interpreter) -> RDataFrame:
    """Return `data`, adding each variable of `formula` that has one value per row."""
    if not (isinstance(formula, OperatorChain) and formula.rest[0][0] == "~"):
        raise OlslabError("the formula needs a response")
    if data is None:
        response = interpreter.evaluate_argument(formula.first)
        row_count = (
            len(response.values) if isinstance(response, RMatrix) else get_r_length(response)
        )
        row_names = response.names if isinstance(response, NamedVector) else []
        has_row_names = len(set(row_names)) == row_count
        index = row_names if has_row_names else build_default_row_names(row_count)
        frame = RDataFrame(pd.DataFrame(index=index))
    else:
        frame = coerce_to_data_frame(data)
    names = [node.name for node in walk_nodes(formula) if isinstance(node, Name) and not node.owner]
    if "." in names:
        frame.require_known_columns(frame.unknown_columns)
        return frame
    for name in dict.fromkeys(names):
        if name not in frame.names and name in interpreter.variables:
            value = interpreter.look_up_variable(name)
            if isinstance(value, VECTOR_TYPES) and not isinstance(value, RMatrix):
                has_row_count = get_r_length(value) == len(frame.unchecked_table)
                frame = frame.with_column(name, value) if has_row_count else frame
    return frame


def _fit_from_arguments(
    function: str, arguments: dict[str, Node], interpreter: Interpreter
) -> RModel:
    parameters = _PARAMETERS[function]
    if unknown_names := set(arguments) - set(parameters):
        raise OlslabError(f"the argument `{min(unknown_names)}` of {function}() is not supported")

    def evaluate_argument(name: str) -> RValue:
        return interpreter.evaluate_argument(arguments.get(name))

    formula = as_formula(evaluate_argument("formula")).node
    frame = _collect_model_data(formula, evaluate_argument("data"), interpreter)
    formula_text = _deparse_with_single_owner(formula)
    if "offset" in arguments:
        formula_text += f" + offset({deparse_expression(arguments['offset'])})"
    scope = interpreter.with_data_scope(frame)
    weights = scope.evaluate_argument(arguments.get("weights"))
    subset = scope.evaluate_argument(arguments.get("subset"))
    spec = ModelSpec(
        formula_text,
        None if weights is None else deparse_expression(arguments["weights"]),
        None if subset is None else _convert_subset(subset, arguments["subset"], frame),
        parse_number_argument(evaluate_argument("tol"), "tol", DEFAULT_ALIAS_TOLERANCE),
    )
    if function == "glm":
        family = parse_family_argument(evaluate_argument("family"))
        max_iterations = parse_integer_argument(evaluate_argument("maxit"), "maxit", spec.maxit)
        spec = replace(spec, family=family.name, link=family.link.name, maxit=max_iterations)
    table = attach_formula_environment(frame, interpreter)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        codings = _resolve_contrasts(spec, table, evaluate_argument("contrasts"), interpreter)
        fit = fit_with_roundoff(replace(spec, contrasts=codings or None), table, interpreter)
    action = deparse_expression(arguments.get("na.action", Name("na.omit"))).strip('"')
    if fit.model.frame.missing_row_count and action not in ("na.omit", "na.exclude"):
        raise OlslabError(f"na.action = {action} is not supported where values are missing")
    ordered_arguments = tuple((name, arguments[name]) for name in parameters if name in arguments)
    return RModel(fit, Call(function, ordered_arguments), is_aov=function == "aov")


def _deparse_with_single_owner(formula: Node) -> str:
    """Rewrite `$` as `[[ ]]` for all tables but the last, since a formula may name only one."""
    owned = [node for node in walk_nodes(formula) if isinstance(node, Name) and node.owner]
    text = deparse_expression(formula)
    for node in (node for node in owned if node.owner != owned[-1].owner):
        other = f"{deparse_name(str(node.owner))}[[{deparse_string(node.name)}]]"
        text = re.sub(
            rf"(?<![\w.$]){re.escape(deparse_expression(node))}(?![\w.])",
            other.replace("\\", r"\\"),
            text,
        )
    return text


def _convert_subset(value: RValue, code: Node, frame: RDataFrame) -> str | np.ndarray:
    if isinstance(flatten_to_vector(value), LogicalVector):
        return deparse_expression(code)  # so that a condition that is NA counts as a missing value
    indices = resolve_indices(value, len(frame.unchecked_table), frame.unchecked_table.index)
    return np.asarray(indices + 1)


def _resolve_contrasts(
    spec: ModelSpec, table: pd.DataFrame, arguments: RValue, interpreter: Interpreter
) -> dict[str, ContrastSpec]:
    """Return each factor's coding, from the `contrasts` argument or else from options()."""
    if arguments is None and interpreter.options.contrasts == ("contr.treatment", "contr.poly"):
        return {}
    explicit_contrasts = (
        {}
        if arguments is None
        else {normalize_variable_label(name): x for name, x in list_fields(arguments)}
    )
    frame, codings = spec.build_frame(table), {}
    for i in frame.terms.predictor_indices:
        if isinstance(factor := frame.variables[i], Factor):
            label = frame.terms.labels[i]
            if label in explicit_contrasts:
                codings[label] = parse_contrasts_argument(factor, explicit_contrasts[label])
            elif factor.contrasts is None:
                codings[label] = get_default_contrasts(factor, interpreter)
    return codings


def _match_arguments(function: str, dots: QuotedArguments) -> dict[str, Node]:
    """Return the arguments of a call of `function` by their full names."""
    parameters, arguments = _PARAMETERS[function], dict[str, Node]()
    for keyword, node in dots:
        if keyword:
            matches = [name for name in parameters if name.startswith(keyword)]
            arguments[matches[0] if len(matches) == 1 else keyword] = node
    positional_names = parameters[: _POSITIONAL_COUNTS[function]]
    unmatched_names = (name for name in positional_names if name not in arguments)
    for node in [node for keyword, node in dots if not keyword]:
        arguments[next(unmatched_names, "without a name")] = node
    return arguments


@register_builtin("lm", package="stats", quoting=True)
def fit_lm(*, dots: QuotedArguments, interpreter: Interpreter) -> RModel:
    return _fit_from_arguments("lm", _match_arguments("lm", dots), interpreter)


@register_builtin("glm", package="stats", quoting=True)
def fit_glm(*, dots: QuotedArguments, interpreter: Interpreter) -> RModel:
    return _fit_from_arguments("glm", _match_arguments("glm", dots), interpreter)


@register_builtin("aov", package="stats", quoting=True)
def fit_aov(*, dots: QuotedArguments, interpreter: Interpreter) -> RModel:
    arguments = _match_arguments("aov", dots)
    model = interpreter.evaluate_argument(arguments.get("formula"))
    if isinstance(model, RModel) and model.r_class != "glm" and len(arguments) == 1:
        return RModel(model.fit, Call("aov", tuple(arguments.items())), is_aov=True)
    return _fit_from_arguments("aov", arguments, interpreter)


def fit_formula(
    function: str, formula: RFormula, data: RDataFrame, interpreter: Interpreter, **options: Node
) -> RModel:
    """Call `function`, lm or glm, as a package does: in the formula's scope, on a table `data`."""
    scope = copy(interpreter)
    if formula.environment is not None:
        scope.variables = formula.environment
    arguments = {"formula": formula.node, "data": Name("data"), **options}
    return _fit_from_arguments(function, arguments, scope.with_variables({"data": data}))


def build_new_design(model: RModel, data: RDataFrame, interpreter: Interpreter) -> np.ndarray:
    """Return the rows of the design matrix of `model` for the cases in `data`."""
    if classify_r_prediction(model.regression.frame.terms) == "recomputes":
        raise OlslabError("R would take this formula's means or breaks from the new rows")
    table = attach_formula_environment(data, interpreter)
    return DesignMatrix(build_prediction_frame(model.regression.frame, table)).build_block()


def deparse_formula(formula: RValue) -> str:
    """Return the text of a formula, or of a fit's formula."""
    return deparse_expression(as_formula(formula).node)


@register_builtin("update", package="stats", quoting=True)
def update_model(
    object: Node, formula_: Node | None = None, *, dots: QuotedArguments, interpreter: Interpreter
) -> RModel:
    """Evaluate the modified call on the current values of its variables, as R does."""
    model = require_model(interpreter.evaluate_argument(object))
    change = None if formula_ is None else deparse_formula(interpreter.evaluate_argument(formula_))
    return refit_model(model, change, dots, interpreter)


def refit_model(
    model: RModel, formula_change: str | None, dots: QuotedArguments, interpreter: Interpreter
) -> RModel:
    """Apply `formula_change`, such as ". ~ . - x", and the arguments `dots` to a fit's call."""
    if model.call_node is None:  # from Python: its data has no name
        if dots or formula_change is None:
            raise OlslabError("only the formula of this fit can be updated")
        return RModel(model.fit.update(formula_change))
    if not all(keyword for keyword, _ in dots):
        raise OlslabError("the arguments of update() after the formula must have names")
    arguments = {str(key): node for key, node in model.call_node.arguments}
    arguments |= _match_arguments(model.r_class, dots)
    if formula_change is not None:
        model.reject_offset_argument()
        columns = tuple(map(str, model.fit.data))
        terms = model.regression.frame.terms.update_formula(formula_change, columns)
        arguments["formula"] = parse_expression(terms.format_formula(terms.terms))
    return _fit_from_arguments(model.r_class, arguments, interpreter)


def replace_model_fit(model: RModel, fit: Fit) -> RModel:
    """Return `model` with another fit, whose formula its call then shows."""
    if model.call_node is None:
        return replace(model, fit=fit)
    arguments = dict(model.call_node.arguments) | {"formula": RModel(fit).formula.node}
    return RModel(fit, Call(model.call_node.function, tuple(arguments.items())), model.is_aov)


def _add_placeholder_response(formula: Node, data: RValue, interpreter: Interpreter) -> Node:
    """Give a one-sided formula the row numbers as its response."""
    text = deparse_expression(formula)
    if data is not None:
        row_count = len(coerce_to_data_frame(data).unchecked_table)
    elif predictors := expand_formula(f"`(response)` {text}", ()).variables[1:]:
        row_count = get_r_length(interpreter.evaluate_argument(predictors[0]))
    else:
        raise OlslabError("a formula with no variable needs `data`")
    return parse_expression(f"seq(1, {row_count}, 1) {text}")


@register_builtin("model.matrix", package="stats", quoting=True)
def build_model_matrix(
    object: Node, data: Node | None = None, *, interpreter: Interpreter
) -> RMatrix:
    value = interpreter.evaluate_argument(object)
    if isinstance(value, RFormula):
        formula = value.node
        if not isinstance(formula, OperatorChain):
            table = interpreter.evaluate_argument(data)
            formula = _add_placeholder_response(formula, table, interpreter)
        arguments: dict[str, Node] = {"formula": formula}
        if data is not None:
            arguments["data"] = data
        value = _fit_from_arguments("lm", arguments, interpreter)
    elif data is not None:
        raise OlslabError("`data` of model.matrix() is supported with a formula only")
    model = require_model(value).regression
    row_names = list(map(str, model.frame.rows))
    return RMatrix(model.design.build_block(), row_names, model.design.column_names)

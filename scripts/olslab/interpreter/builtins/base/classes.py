"""Test and convert the types of values."""

from collections.abc import Callable
from typing import Never

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.arguments import (
    match_choice_argument,
    parse_length_argument,
    parse_string_argument,
)
from olslab.interpreter.attributes import copy_attributes, get_r_names
from olslab.interpreter.builtins.base.data_frames import get_dimensions
from olslab.interpreter.builtins.base.vectors import list_elements
from olslab.interpreter.execution.dispatch import S3_CLASS, list_dispatch_classes
from olslab.interpreter.execution.scopes import ControlTransferError
from olslab.interpreter.model_object import RModel
from olslab.interpreter.objects import (
    VECTOR_TYPES,
    BuiltinReference,
    NamedVector,
    RClosure,
    RDataFrame,
    RFormula,
    RList,
    RMatrix,
    RValue,
    RVector,
    coerce_to_strings,
    convert_to_r_value,
    describe_r_type,
    flatten_to_numeric,
    flatten_to_vector,
    get_r_length,
    strip_attributes,
)
from olslab.interpreter.registry import register_builtin
from olslab.r.values import CharacterVector, DateVector, Factor, LabelledFactor, LogicalVector
lazy from olslab.interpreter.execution.script import ScriptInterpreter

_WHOLE_NUMBER_CLASSES = ["integer", "numeric"]  # these are stored alike


def _list_classes(x: RValue) -> list[str]:
    match x:
        case None:
            return ["NULL"]
        case RModel(r_class="lm" | "aov" | "glm"):
            return list(dict.fromkeys([x.r_class, "lm"]))
        case RDataFrame(print_method=None, is_tibble=False):
            return ["data.frame"]
        case RMatrix(dimension_titles=None, print_method=None):
            return ["matrix", "array"]
        case RList(r_class="list" | "htest" | "summary.lm" | "try-error"):
            return [x.r_class]
        case RList(r_class="error"):
            return ["simpleError", "error", "condition"]
        case RList() if x.r_class == S3_CLASS:
            return list_dispatch_classes(x)
        case RFormula():
            return ["formula"]
        case RClosure() | BuiltinReference():
            return ["function"]
        case NamedVector(r_class="table"):
            return ["table"]
        case NamedVector(r_class="", title=""):
            return _list_classes(x.value)
        case CharacterVector():
            return ["character"]
        case Factor() if not isinstance(x, LabelledFactor):
            return ["ordered", "factor"] if x.ordered else ["factor"]
        case LogicalVector():
            return ["logical"]
        case DateVector(units_per_day=1):
            return ["Date"]
        case np.ndarray():
            return ["numeric"] if np.any(x % 1 > 0) else _WHOLE_NUMBER_CLASSES
    raise OlslabError(f"the class of {describe_r_type(x)} is not supported here")


@register_builtin("class", package="base")
def get_class(x: RValue) -> list[str]:
    if (classes := _list_classes(x)) == _WHOLE_NUMBER_CLASSES:
        raise OlslabError("the class of whole numbers may be integer or numeric")
    return classes


@register_builtin("inherits", package="base")
def has_class(x: RValue, what: RValue) -> bool:
    classes = set(coerce_to_strings(what))
    return bool(
        classes.intersection(
            get_class(x) if classes & {*_WHOLE_NUMBER_CLASSES} else _list_classes(x)
        )
    )


@register_builtin("class<-", package="base", stateful=True)
def set_class(x: RValue, value: RValue, *, interpreter: ScriptInterpreter) -> RList:
    """Give a list classes whose methods the script defines."""
    classes = coerce_to_strings(value)
    if not (isinstance(x, RList) and x.r_class in ("list", S3_CLASS) and classes):
        raise OlslabError("a class can be set for a list only")
    operators = (f"{operator}.{name}" for operator in ("$", "[", "[[") for name in classes)
    if not interpreter.calls.function_names.isdisjoint(operators):
        raise OlslabError("the document's own method of `$`, `[` or `[[` is not followed")
    return RList(x.fields, S3_CLASS, source=tuple(classes))


@register_builtin("structure", package="base", stateful=True)
def set_attributes(_Data: RValue, *, class_: RValue, interpreter: ScriptInterpreter) -> RList:
    return set_class(_Data, class_, interpreter=interpreter)


@register_builtin("unclass", package="base", r_class=S3_CLASS)
def remove_class(x: RList) -> RList:
    return RList(x.fields)


@register_builtin("names", package="base", r_class=S3_CLASS)
def list_field_names(x: RList) -> list[str] | None:
    return get_r_names(remove_class(x))


@register_builtin("UseMethod", package="base", stateful=True, keeps_visibility=True)
def dispatch_call(generic: RValue, *, interpreter: ScriptInterpreter) -> Never:
    """Call the method for the first argument of the current call, and return its result."""
    name, frame = parse_string_argument(generic, "generic"), interpreter.frame
    first = frame.supplied_arguments.get(str(next(iter(frame.defaults), ""))) if frame else None
    if (
        frame is None
        or first is None
        or interpreter.find_function(f"{name}.integer")
        or interpreter.find_function(f"{name}.double")
    ):
        raise OlslabError("UseMethod() needs a first argument, and no method for a type of number")
    classes = _list_classes(value := first.force_value())
    if isinstance(value, RMatrix):
        classes = [*classes, *_list_classes(flatten_to_vector(value))]
    for r_class in (*classes, "default"):
        if isinstance(method := interpreter.find_function(f"{name}.{r_class}"), RClosure):
            result = interpreter.call_closure(method, frame.arguments)
            raise ControlTransferError("return", frame, result)
    raise OlslabError(f"the document defines no method of {name}() for the class {classes[0]}")


@register_builtin("attr", package="base")
def get_attribute(x: RValue, which: RValue) -> RValue:
    name = parse_string_argument(which, "which")
    if not (isinstance(x, RMatrix) and name in x.attributes):
        raise OlslabError(f"the attribute {name!r} of {describe_r_type(x)} is not supported")
    return x.attributes[name]


def _require_known_storage(x: RValue) -> RValue:
    """Refuse a result with a class of its own, which R may store as another type."""
    if isinstance(x, RList) and x.r_class != "list":
        raise OlslabError(f"the type of {describe_r_type(x)} is not supported")
    return x


def _register_vector_test(name: str, test_vector: Callable[[object], bool]) -> None:
    @register_builtin(name, package="base")
    def test_type(x: RValue) -> bool:
        return isinstance(_require_known_storage(x), VECTOR_TYPES) and test_vector(
            strip_attributes(x)
        )


_register_vector_test("is.numeric", lambda x: isinstance(x, np.ndarray))
_register_vector_test("is.logical", lambda x: isinstance(x, LogicalVector))
_register_vector_test("is.character", lambda x: isinstance(x, CharacterVector))
_register_vector_test("is.factor", lambda x: type(x) is Factor)
_register_vector_test("is.ordered", lambda x: isinstance(x, Factor) and x.ordered)


@register_builtin("is.null", package="base")
def is_null(x: RValue) -> bool:
    return x is None


@register_builtin("is.data.frame", package="base")
def is_data_frame(x: RValue) -> bool:
    return isinstance(_require_known_storage(x), RDataFrame)


@register_builtin("is.matrix", package="base")
def is_matrix(x: RValue) -> bool:
    return isinstance(_require_known_storage(x), RMatrix)


@register_builtin("is.list", package="base")
def is_list(x: RValue) -> bool:
    return isinstance(_require_known_storage(x), RDataFrame | RList | RModel)


@register_builtin("is.function", package="base")
def is_function(x: RValue) -> bool:
    return isinstance(x, RClosure | BuiltinReference)


@register_builtin("is.finite", package="base")
def is_finite(x: RValue) -> RVector:
    mask = np.isfinite(flatten_to_numeric(x))
    return copy_attributes(x, LogicalVector(mask.astype(float)))


@register_builtin("is.infinite", package="base")
def is_infinite(x: RValue) -> RVector:
    mask = np.isinf(flatten_to_numeric(x))
    return copy_attributes(x, LogicalVector(mask.astype(float)))


@register_builtin("as.logical", package="base")
def convert_to_logical(x: RValue) -> LogicalVector:
    numbers = flatten_to_numeric(x)
    return LogicalVector(np.abs(np.sign(numbers)))


@register_builtin("as.list", package="base")
def convert_to_list(x: RValue) -> RList:
    return RList(list_elements(x))


@register_builtin("vector", package="base")
def allocate_vector(mode: RValue = None, length: RValue = None) -> RValue:
    size = 0 if length is None else parse_length_argument(length, "length")
    match match_choice_argument(
        mode, "logical", "numeric", "double", "integer", "character", "list"
    ):
        case "logical":
            return LogicalVector(np.zeros(size))
        case "character":
            return CharacterVector(np.zeros(size, dtype=np.intp), ("",) if size else ())
        case "list":
            return RList([("", None)] * size)
    return np.zeros(size)


@register_builtin("character", package="base")
def allocate_strings(length: RValue = None) -> RValue:
    return allocate_vector(convert_to_r_value("character"), length)


@register_builtin("logical", package="base")
def allocate_flags(length: RValue = None) -> RValue:
    return allocate_vector(None, length)


@register_builtin("NROW", package="base")
def count_rows_or_elements(x: RValue) -> int:
    return shape[0] if (shape := get_dimensions(x)) else get_r_length(x)


@register_builtin("NCOL", package="base", nonempty=True)
def count_columns_or_one(x: RValue) -> int:
    return shape[1] if (shape := get_dimensions(x)) else 1

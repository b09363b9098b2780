"""Find the S3 methods that a script defines, and the arguments that `{{ }}` stands for."""

from olslab.errors import OlslabError
from olslab.interpreter.attributes import list_r_classes
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.execution.scopes import Promise
from olslab.interpreter.objects import (
    RClosure,
    RList,
    RValue,
    coerce_to_strings,
    convert_to_r_value,
)
from olslab.r.syntax.nodes import (
    Call,
    Name,
    Node,
    collect_variable_names,
    replace_nodes,
    walk_nodes,
)
lazy from olslab.interpreter.execution.script import ScriptInterpreter

S3_CLASS = "S3"  # the `r_class` of a list with classes of the script's own, held in its `source`
# The builtins that are certainly generic in R, and so call a script's method.
GENERIC_FUNCTIONS = frozenset(
    {"print", "summary", "predict", "coef", "fitted", "residuals", "vcov", "confint", "anova"}
    | {"logLik", "nobs", "mean", "format", "toString", "length"}
)


def list_dispatch_classes(value: RValue) -> list[str]:
    if isinstance(value, RList) and value.r_class == S3_CLASS:
        return coerce_to_strings(convert_to_r_value(value.source))
    return list_r_classes(value)


def find_method(generic: str, value: RValue, interpreter: ScriptInterpreter) -> RClosure | None:
    """Return the script's method of `generic` for the classes of `value`, if there is one."""
    for r_class in list_dispatch_classes(value):
        is_defined = (name := f"{generic}.{r_class}") in interpreter.calls.function_names
        if is_defined and isinstance(method := interpreter.find_function(name), RClosure):
            return method
        if r_class in ("glm", "aov"):  # R's own methods for these precede one for "lm"
            break
    return None


def substitute_embraced_arguments(call: Call, interpreter: Interpreter) -> Call:
    """Replace each `{{ name }}` in `call` with the code that the caller gave for `name`."""

    def find_argument(node: Node, scope: Interpreter) -> Node | None:
        match node:
            case Call("{", [(_, Call("{", [(_, Name(name, None))]))]):
                promise = scope.variables.get(name)
            case _:
                return None
        if not (isinstance(promise, Promise) and promise.node and (caller := promise.interpreter)):
            raise OlslabError(f"{{{{ {name} }}}} is supported for an argument that is not yet used")
        for variable in collect_variable_names(promise.node):
            outer_value = caller.variables.get(variable)
            if outer_value is not interpreter.variables.get(variable) and not (
                outer_value is None or isinstance(outer_value, Promise)
            ):
                raise OlslabError(
                    f"{{{{ {name} }}}} is used in a scope that has another {variable}"
                )
        return replace_nodes(promise.node, lambda child: find_argument(child, caller))

    if not any(isinstance(node, Call) and node.function == "{" for node in walk_nodes(call)):
        return call
    arguments = [
        (keyword, replace_nodes(node, lambda child: find_argument(child, interpreter)))
        for keyword, node in call.arguments
    ]
    return Call(call.function, tuple(arguments))

"""The registry of R functions, keyed by package, name and, for generics, R class.

Parameters carry R's names, in R's order. An argument that has no parameter is refused, never
ignored. The evaluator injects three keyword-only parameters: `interpreter` (the caller), `code`
(the call's syntax node) and `dots` (the arguments that R's `...` would receive).
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Never

from olslab.errors import OlslabError
from olslab.interpreter.attributes import list_r_classes
from olslab.interpreter.objects import RArguments, RValue, describe_r_type


@dataclass(frozen=True)
class Builtin:
    """An R function's implementation, and how the evaluator must call it."""

    function: Callable[..., object]
    plain: bool = False  # takes flat vectors without attributes
    quoting: bool = False  # takes its arguments unevaluated, as subset() does
    inexact: bool = False  # R's result may differ in the last bits
    invisible: bool = False  # prints nothing at the prompt
    keeps_visibility: bool = False  # prints if the code that it evaluates does, as `if` does
    stateful: bool = False  # needs an `RSession`, as set.seed() and read.csv() do
    nonempty: bool = False  # its first argument must not be an empty vector
    same_length: bool = False  # its vectors must have one length, or length 1
    package: str | None = None


# Each function is stored under "name" and under "package::name".
BUILTIN_REGISTRY: dict[str, Builtin] = {}
# The methods of each generic, by (package, name) and then by R class.
METHOD_REGISTRY: dict[tuple[str | None, str], dict[str, Builtin]] = {}
_DISPATCH_KEYWORDS: dict[tuple[str | None, str], str] = {}


def register_builtin[F: Callable[..., object]](
    *names: str,
    package: str | tuple[str, ...],
    r_class: str | tuple[str, ...] = (),
    **traits: bool,
) -> Callable[[F], F]:
    """Return a decorator that registers a function under each of R's `names` for it.

    `package` is the R package that exports the names, or a tuple if others re-export them.
    With `r_class`, the function is the method for a first argument of that class (see
    `list_r_classes`), and `package` is that of the generic. Without it, the function is the
    default method. `traits` are the boolean fields of `Builtin`.
    """
    packages = (package,) if isinstance(package, str) else package
    r_classes = (r_class,) if isinstance(r_class, str) else r_class

    def register_function[G: Callable[..., object]](function: G) -> G:
        builtin = Builtin(function, package=packages[0], **traits)
        for name in names:
            keys = [name, *(f"{exporter}::{name}" for exporter in packages)]
            if not r_classes:
                BUILTIN_REGISTRY.update(dict.fromkeys(keys, builtin))
                continue
            generic = (packages[0], name)
            METHOD_REGISTRY.setdefault(generic, {}).update(dict.fromkeys(r_classes, builtin))
            _DISPATCH_KEYWORDS[generic] = next(iter(inspect.signature(function).parameters))
            default_method = replace(builtin, function=_build_default_method(generic))
            for key in keys:
                BUILTIN_REGISTRY.setdefault(key, default_method)
        return function

    return register_function


def resolve_method(builtin: Builtin, name: str, arguments: RArguments) -> Builtin:
    """Return the method of `builtin` for the class of its first argument, or else `builtin`."""
    generic = (builtin.package, name)
    if methods := METHOD_REGISTRY.get(generic):
        for r_class in list_r_classes(_find_dispatch_argument(generic, arguments)):
            if r_class in methods:
                return methods[r_class]
    return builtin


def _find_dispatch_argument(generic: tuple[str | None, str], arguments: RArguments) -> RValue:
    named = [value for keyword, value in arguments if keyword == _DISPATCH_KEYWORDS[generic]]
    unnamed = [value for keyword, value in arguments if not keyword]
    return next(iter([*named, *unnamed, *(value for _, value in arguments)]), None)


def _build_default_method(generic: tuple[str | None, str]) -> Callable[..., Never]:
    def reject_class(*, dots: RArguments) -> Never:
        actual = describe_r_type(_find_dispatch_argument(generic, dots))
        if "lm" in METHOD_REGISTRY[generic]:
            raise OlslabError(f"a fitted model is needed, not {actual}")
        raise OlslabError(f"{generic[1]}() is not supported for {actual}")

    return reject_class

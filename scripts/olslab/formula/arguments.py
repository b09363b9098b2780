"""R's argument matching for Python functions, and the coercion of option arguments."""

import inspect
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypedDict

import numpy as np

from olslab.errors import FormulaError
from olslab.formula.polynomials import OrthogonalPolynomials
from olslab.r.values import (
    Factor,
    NumericVector,
    VectorValue,
    coerce_to_factor,
    coerce_to_numeric,
    compute_missing_mask,
    get_backing_array,
)

if TYPE_CHECKING:
    from scipy.interpolate import BSpline


class TransformState(TypedDict, total=False):
    """What one node computed from the fitted data, so that new data is transformed identically."""

    like: VectorValue  # a column: its fitted value, whose type new data must have
    integer: bool  # a column: whether it had an integer dtype
    value: NumericVector  # mean(), sd() and the other summaries
    levels: Sequence[str]  # factor() and C()
    edges: NumericVector  # cut()
    center: float  # scale()
    scale: float
    polynomials: list[OrthogonalPolynomials]  # poly(): one basis per variable
    basis: BSpline[np.float64]  # bs() and ns()
    ends: NumericVector  # ns(): the boundary knots


# Each argument's keyword, or None if it is positional, and its value.
type ArgumentList[Value = VectorValue] = list[tuple[str | None, Value]]


class _ArgumentMatch(NamedTuple):
    index_by_parameter: dict[str, int]
    dots_indices: list[int]  # the arguments that R's `...` receives
    keyword_only_parameters: list[str]


def call_with_r_arguments[Result](
    function: Callable[..., Result],
    arguments: Sequence[tuple[str | None, object]],
    **context: object,
) -> Result | NumericVector:
    """Call `function`, matching `arguments` to its parameters by R's rules.

    Each item of `context` is passed only if `function` has a keyword-only parameter of that name.
    A keyword-only parameter `dots` receives the unmatched arguments with their keywords.
    """
    keywords = tuple(keyword for keyword, _ in arguments)
    index_by_parameter, dots_indices, keyword_only = _match_arguments(
        function, keywords, tuple(context)
    )
    named = {name: context[name] for name in keyword_only if name in context}
    named |= {name: arguments[index][1] for name, index in index_by_parameter.items()}
    dots = [arguments[index] for index in dots_indices]
    if "dots" in keyword_only:
        result = function(dots=dots, **named)
    else:
        result = function(*(value for _, value in dots), **named)
    return np.asarray(result) if isinstance(result, np.generic) else result


@lru_cache(maxsize=1024)
def _match_arguments(
    function: Callable[..., object],
    keywords: tuple[str | None, ...],
    context_names: tuple[str, ...],
) -> _ArgumentMatch:
    """Match keywords first, exactly or by prefix; positional arguments fill the rest in order."""
    signature = inspect.signature(function)
    parameters = signature.parameters.values()
    positional = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    keyword_only = [p.name for p in parameters if p.kind is p.KEYWORD_ONLY]
    injected = [name for name in keyword_only if name in (*context_names, "dots")]
    index_by_parameter: dict[str, int] = {}
    unmatched = []
    for index, keyword in enumerate(keywords):
        python_name = (keyword or "").replace(".", "_")
        matches = [
            name for name in positional + keyword_only if python_name in (name, name.rstrip("_"))
        ]
        if keyword and not matches:
            matches = [name for name in positional if name.startswith(python_name)]
        if len(matches) == 1 and matches[0] not in (*index_by_parameter, *injected):
            index_by_parameter[matches[0]] = index
        elif keyword and (matches or "dots" not in keyword_only):
            raise FormulaError(f"the argument `{keyword}` is not supported, or is repeated")
        else:
            unmatched.append(index)
    if not any(p.kind is p.VAR_POSITIONAL for p in parameters):
        unfilled = [name for name in positional if name not in index_by_parameter]
        unnamed = (index for index in unmatched if not keywords[index])
        index_by_parameter |= zip(unfilled, unnamed, strict=False)
        unmatched = [index for index in unmatched if index not in index_by_parameter.values()]
    variadic = [] if "dots" in injected else unmatched
    try:
        signature.bind(*variadic, **index_by_parameter, **dict.fromkeys(injected))
    except TypeError:
        raise FormulaError("there are too many or too few arguments") from None
    return _ArgumentMatch(index_by_parameter, unmatched, keyword_only)


def coerce_to_scalar(value: VectorValue, argument_name: str) -> float:
    if (
        np.size(get_backing_array(value)) != 1
        or isinstance(value, Factor)
        or compute_missing_mask(value).any()
    ):
        raise FormulaError(f"`{argument_name}` must be a single number or TRUE or FALSE")
    return coerce_to_numeric(value).item()


def coerce_to_flag(value: VectorValue | None, argument_name: str, default: bool) -> bool:
    return default if value is None else bool(coerce_to_scalar(value, argument_name))


def extract_labels(value: VectorValue) -> list[str]:
    """Return each element of `value` as a string, omitting NA."""
    factor = coerce_to_factor(value)
    return [factor.levels[code] for code in np.ravel(factor.codes) if code >= 0]

"""Register the functions that a formula may call. Other modules override some of them."""

from olslab.formula.arguments import call_with_r_arguments
from olslab.formula.functions import FORMULA_FUNCTIONS
from olslab.interpreter.objects import RValue, convert_to_r_value, flatten_to_vector
from olslab.interpreter.registry import register_builtin

_STATS_FUNCTIONS = ("median", "sd", "var", "quantile", "qnorm", "qt", "offset", "relevel", "poly")
_PACKAGES = dict.fromkeys([*_STATS_FUNCTIONS, "C"], "stats") | {"bs": "splines", "ns": "splines"}
_INEXACT_FUNCTIONS = ("mean", "sd", "log", "exp", "sqrt")
_NONEMPTY_FUNCTIONS = ("poly", "bs", "ns", "cut")

for _name, _function in FORMULA_FUNCTIONS.items():
    register_builtin(
        _name,
        package=_PACKAGES.get(_name, "base"),
        plain=True,
        inexact=_name in _INEXACT_FUNCTIONS,
        nonempty=_name in _NONEMPTY_FUNCTIONS,
    )(_function)


def call_formula_function(name: str, /, **values: RValue) -> RValue:
    """Call the formula function `name`, even if a builtin overrides it. NULL values are omitted."""
    arguments = [(key, flatten_to_vector(x)) for key, x in values.items() if x is not None]
    return convert_to_r_value(
        call_with_r_arguments(FORMULA_FUNCTIONS[name], arguments, transform_state={})
    )

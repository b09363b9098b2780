"""Builtins of the R package pwr."""

lazy from scipy.optimize import brentq

from olslab.errors import OlslabError
from olslab.inference.power import power as compute_power
from olslab.interpreter.arguments import parse_number_argument
from olslab.interpreter.objects import RList, RValue
from olslab.interpreter.registry import register_builtin
from olslab.r.output.printout import PrintedNumber, Printout, build_printed_text

_ROOT_TOLERANCE = 2e-4  # of R's search for `v`


@register_builtin("pwr.f2.test", package="pwr")
def solve_f2_power(
    u: RValue = None,
    v: RValue = None,
    f2: RValue = None,
    sig_level: RValue = None,
    power: RValue = None,
) -> RList:
    df, effect_size = parse_number_argument(u, "u"), parse_number_argument(f2, "f2")
    alpha = parse_number_argument(sig_level, "sig.level", 0.05)
    if not (df >= 1 and df.is_integer() and effect_size >= 0):
        raise OlslabError("`u` must be a positive whole number, and `f2` must not be negative")
    explained_share = effect_size / (1 + effect_size)

    def compute_power_at(df_residual: float) -> float:
        return compute_power(explained_share, int(df), df_residual, alpha)

    if v is None:
        target_power = parse_number_argument(power, "power")
        if not compute_power_at(1) < target_power < compute_power_at(1e9):
            raise OlslabError(f"no `v` from 1 to 1e9 gives the power {target_power:g}")
        df_residual = brentq(lambda df: compute_power_at(df) - target_power, 1, 1e9)
    else:
        df_residual = parse_number_argument(v, "v")
    result = {"u": df, "v": df_residual, "f2": effect_size, "sig.level": alpha}
    result["power"] = compute_power_at(df_residual)
    tolerances = {"v": _ROOT_TOLERANCE if v is None else 0, "power": 1e-9}
    lines: Printout = [build_printed_text("Multiple regression power calculation")]
    lines += [
        build_printed_text(name, PrintedNumber(x, absolute_tolerance=tolerances.get(name, 0)))
        for name, x in result.items()
    ]
    return RList.from_mapping(result, "power.htest", lambda _: lines)

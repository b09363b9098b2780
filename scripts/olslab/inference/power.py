"""Power analysis of the F test."""

from bisect import bisect_left
from collections.abc import Mapping

from scipy import special

from olslab.errors import OlslabError
from olslab.validation import check_numbers

MAX_PLANNED_SAMPLE_SIZE = 10**10


def power(pre: float, df: int, df_residual: float, alpha: float = 0.05) -> float:
    """Return the power of an F test.

    Parameters
    ----------
    pre : float
        The proportion of the population's error variance that the added parameters explain.
    df, df_residual : int
        The number of added parameters, and the residual degrees of freedom.
    alpha : float
        The significance level.

    Returns
    -------
    float
        The probability of rejecting the null hypothesis.

    Examples
    --------
    >>> round(power(0.1, 1, 48), 3)
    0.637
    """
    check_numbers(pre=pre, df=df, df_residual=df_residual, alpha=alpha)
    _check_requirements(
        locals(), pre=0 <= pre < 1, df=df >= 1, df_residual=df_residual >= 1, alpha=0 < alpha < 1
    )
    noncentrality = pre / (1 - pre) * (df + df_residual + 1)
    critical_value = special.fdtri(df, df_residual, 1 - alpha)
    miss_probability = float(special.ncfdtr(df, df_residual, noncentrality, critical_value))
    return (
        1 - miss_probability if miss_probability >= 0 else 1.0
    )  # far in the tail it underflows to NaN


_compute_power = power  # sample_size() has a parameter named `power`


def sample_size(
    pre: float, df: int, parameters: int, power: float = 0.8, alpha: float = 0.05
) -> int:
    """Return the smallest sample size at which an F test has the given power.

    Parameters
    ----------
    pre : float
        The proportion of the population's error variance that the added parameters explain.
    df, parameters : int
        The number of added parameters, and of all parameters of the larger model.
    power, alpha : float
        The required power, and the significance level.

    Returns
    -------
    int
        The number of rows.

    Examples
    --------
    >>> sample_size(0.1, 1, 2)
    73
    """
    check_numbers(pre=pre, df=df, parameters=parameters, power=power, alpha=alpha)
    is_count = parameters >= df and parameters % 1 == 0
    _check_requirements(
        locals(), pre=0 < pre < 1, parameters=is_count, alpha=0 < alpha < 1, power=alpha < power < 1
    )
    df_candidates = range(1, MAX_PLANNED_SAMPLE_SIZE)
    index = bisect_left(
        df_candidates,
        True,
        key=lambda df_residual: _compute_power(pre, df, df_residual, alpha) >= power,
    )
    if index == len(df_candidates):
        raise OlslabError(f"An effect this small needs more than {MAX_PLANNED_SAMPLE_SIZE} rows.")
    return df_candidates[index] + int(parameters)


_REQUIREMENTS = {
    "pre": "be a proportion between 0 and 1",
    "df": "be at least 1",
    "df_residual": "be at least 1",
    "alpha": "lie between 0 and 1",
    "power": "lie between `alpha` and 1",
    "parameters": "count all of the larger model's parameters, so be an integer of at least `df`",
}


def _check_requirements(arguments: Mapping[str, object], **is_valid: bool) -> None:
    if invalid_names := [name for name in is_valid if not is_valid[name]]:
        name = invalid_names[0]
        raise OlslabError(f"`{name}` must {_REQUIREMENTS[name]}; got {arguments[name]}.")

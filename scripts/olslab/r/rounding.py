"""R's round(), which differs from both Python's and NumPy's on numbers such as 0.15."""

import math

import numpy as np


@np.errstate(all="ignore")
def round_to_decimals(x: np.ndarray, decimals: float) -> np.ndarray:
    """Round to the candidate that is nearer in double precision; on a tie, to the even one."""
    magnitude, scale = np.abs(x), float(f"1e{math.floor(min(max(decimals, -308), 308) + 0.5)}")
    scaled_floor = np.floor(magnitude * scale)
    lower, upper = scaled_floor / scale, np.ceil(magnitude * scale) / scale
    rounds_up = (upper - magnitude < magnitude - lower) | (
        (upper - magnitude == magnitude - lower) & (scaled_floor % 2 == 1)
    )
    # A double has 15 significant digits, so rounding at a later digit changes nothing.
    return np.where(magnitude * scale < 1e15, np.copysign(np.where(rounds_up, upper, lower), x), x)

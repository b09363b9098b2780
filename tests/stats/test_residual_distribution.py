import numpy as np
import pytest

from olslab.stats.residual_distribution import fit_lowess
from tests.r_parity.records import recorded_values


@pytest.mark.parametrize("case", recorded_values("lowess"))
def test_lowess_matches_r(case):
    x, curve = fit_lowess(np.array(case["x"]), np.array(case["y"]))
    assert x.tolist() == sorted(case["x"])
    np.testing.assert_allclose(curve, case["lowess"], rtol=1e-9)

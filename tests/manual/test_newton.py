"""Newton's method and the 2 by 2 table, against closed forms."""

import numpy as np
import pytest

from olslab.manual.newton import GlmProblem, solve_by_newton
from olslab.manual.odds_table import compute_odds_table
from olslab.models.families import FAMILIES
from olslab.models.links import LINKS

INDICATOR = np.repeat([0.0, 1.0], 3)
DESIGN = np.column_stack([np.ones(6), INDICATOR])


@pytest.mark.parametrize(
    ("family", "link"),
    [(name, link) for name, family in FAMILIES.items() for link in family.link_names],
)
def test_two_groups_get_their_weighted_means(family, link):
    y, weights = np.array([0.1, 0.2, 0.4, 0.5, 0.9, 0.6]), np.array([10.0, 20, 10, 10, 10, 20])
    result, rows = solve_by_newton(GlmProblem(DESIGN, y, weights, np.zeros(6), family, link))
    means = np.array([0.225, 0.65])
    first, second = LINKS[link].compute_predictor(means)
    assert rows.mean == pytest.approx(np.repeat(means, 3), rel=1e-8)
    assert result["estimates"] == pytest.approx([first, second - first], rel=1e-8)


def test_rates_and_their_standard_errors():
    counts, exposures = np.array([2.0, 3, 5, 9, 11, 20]), np.array([1.0, 2, 2, 1, 1, 2])
    problem = GlmProblem(DESIGN, counts, np.ones(6), np.log(exposures), "poisson", "log")
    result, _ = solve_by_newton(problem)
    assert np.exp(result["estimates"]) == pytest.approx([2, 5])
    assert result["std_errors"] == pytest.approx(np.sqrt([1 / 10, 1 / 10 + 1 / 40]))


def test_a_step_that_overshoots_is_halved():
    design = np.column_stack([np.ones(50), np.arange(50) == 0])
    counts = np.where(np.arange(50) == 0, 1e6, 1.0)
    problem = GlmProblem(design, counts, np.ones(50), np.zeros(50), "poisson", "log")
    result, _ = solve_by_newton(problem)
    assert min(iteration["step_fraction"] for iteration in result["iterations"]) < 1
    assert result["estimates"] == pytest.approx([0, np.log(1e6)], abs=1e-7)


def test_odds_table():
    indicator, outcomes = np.array([0, 0, 1, 1]), np.array([1, 0, 1, 0])
    table = compute_odds_table(indicator, outcomes, np.array([29, 86, 30, 44]))
    assert table["odds_ratio"] == pytest.approx(30 * 86 / (44 * 29))
    assert table["std_error"] == pytest.approx((1 / 29 + 1 / 86 + 1 / 30 + 1 / 44) ** 0.5)

"""A variant's key and plots must not depend on the variants that are built with it."""

import numpy as np
import pytest

from olslab import dataset, glm
from olslab.assignments.answer_key import solve_variant, solve_variants
from olslab.assignments.records import Student
from olslab.assignments.sampling import draw_student_sample
from olslab.assignments.worksheets.figures import render_point_plot
from olslab.inference.profile import compute_profile_limits
from tests.assignments.planned import plan_class

CUSTOM_QUESTION = {"id": "shifted", "ask": "?", "answer": "slope * max(data$wt)"}
PRINTOUT_QUESTION = {"id": "t", "ask": "?", "show": "summary", "reads": True}


@pytest.mark.parametrize(
    ("formula", "settings"),
    [
        ("mpg ~ wt", {"questions": ["interval", "prediction", CUSTOM_QUESTION, PRINTOUT_QUESTION]}),
        ("mpg ~ wt * hp", {}),
        ("carb ~ wt", {"family": "poisson"}),
    ],
)
def test_keys_of_a_chunk_equal_those_solved_separately(tmp_path, formula, settings):
    assignment, data = plan_class(tmp_path, "mtcars", formula, 14, **settings)
    students = [Student(str(number)) for number in range(5)]
    samples = [draw_student_sample(data, assignment, student) for student in students]
    keys = [variant.key for variant in solve_variants(samples, assignment, students)]
    for sample, student, key in zip(samples, students, keys, strict=True):
        assert key.answers == solve_variant(sample, assignment, student).key.answers


def test_a_plot_does_not_depend_on_the_limits_of_earlier_plots():
    def render_plot(title, scale):
        values = scale * np.array([1.0, 2.0, 4.0])
        return render_point_plot(title, ("x", "y"), values, values, {"intercept": 0, "slope": 0})

    # Each title has its own figure, and a trailing space changes no pixel.
    expected = render_plot("Points", 3)
    for scale in (1e7, 3, 1e-3):
        assert (render_plot("Points ", scale) == expected) == (scale == 3)
    assert render_plot("Points ", 3) == expected


def test_only_the_requested_columns_are_profiled():
    model = glm("am ~ wt + hp", dataset("mtcars"), family="binomial").model
    limits = np.column_stack(compute_profile_limits(model, 0.95, columns=[1]))
    assert limits[1] == pytest.approx([-17.20869352655, -3.77306976086])  # R's confint(fit, "wt")
    assert np.isnan(limits[[0, 2]]).all()

"""What `residual_pattern` asks where few samples have a clear pattern."""

import numpy as np
import pytest

from olslab.assignments.topics.residual_patterns import find_highest_point
from olslab.errors import ConfigError, DataError, OlslabWarning
from tests.assignments.planned import plan_class, solve_variants


@pytest.mark.parametrize(
    ("data", "y", "x", "n", "extreme"),
    [
        ("cars", "dist", "speed", 40, "highest"),
        ("cars", "dist", "speed", 50, "lowest"),  # R's two highest residuals are 43.2 and 42.5
        ("cars", "dist", "speed", 12, "highest"),
        ("airquality", "Ozone", "Temp", 120, "highest"),
    ],
)
def test_real_data_get_a_question_on_the_extreme_residual(tmp_path, data, y, x, n, extreme):
    with pytest.warns(OlslabWarning, match=f"asks where the {extreme} residual lies"):
        assignment, table = plan_class(
            tmp_path, data, f"{y} ~ {x}", n, questions=["residual_pattern"]
        )
    question = assignment.questions["residual_pattern"]
    assert ("underestimates" in question.prompt) == (extreme == "highest")
    for variant in solve_variants(assignment, table, 5):
        rows = variant.student_sample.data.dropna()
        fitted = np.polyval(np.polyfit(rows[x], rows[y], 1), rows[x])
        errors = rows[y].to_numpy() - fitted
        position = fitted[errors.argmax() if extreme == "highest" else errors.argmin()]
        is_upper = fitted.max() - position < position - fitted.min()
        (number,) = variant.key.answers["residual_pattern"].accepted_strings
        text = question.options[variant.key.get_option_order(question.options)[int(number) - 1]]
        assert text.startswith("Above" if extreme == "highest" else "Below")
        assert ("nearer the rightmost" in text) == is_upper


@pytest.mark.parametrize("heights", [[5, 0, -1, 0, 4.9], [0, -1, 5, -1, 0]], ids=["tie", "middle"])
def test_an_unclear_highest_point_has_no_answer(heights):
    with pytest.raises(DataError):
        find_highest_point(np.arange(5.0), np.array(heights))


def test_reworded_questions_never_get_other_options(tmp_path):
    questions = [{"id": "residual_pattern", "ask": "Welches Muster sehen Sie?"}]
    with pytest.raises(ConfigError, match="'residual_pattern' has no single answer"):
        plan_class(tmp_path, "cars", "dist ~ speed", 12, questions=questions)

"""`questions: core`, the redraws that topics need, and the mistakes that the new questions name."""

import numpy as np
import pandas as pd
import pytest

import olslab
from olslab.assignments.topics.residual_patterns import ResidualPattern, classify_residual_pattern
from olslab.errors import ConfigError, DataError
from olslab.grading import runner
from tests.assignments.in_process import build_class
from tests.assignments.planned import plan_class, solve_variants

X = np.linspace(1, 10, 60)
NOISE = np.resize([0.3, -1, 0.8, -0.4, 1, -0.7], 60)


@pytest.mark.parametrize(
    ("data", "formula", "settings"),
    [
        ("morley", "Speed ~ 1", {}),
        ("cars", "dist ~ speed", {}),
        ("trees", "log(Volume) ~ log(Girth)", {}),
        ("swiss", "Fertility ~ .", {}),
        ("mtcars", "mpg ~ factor(am)", {}),
        ("mtcars", "mpg ~ wt * hp", {}),
        ("mtcars", "mpg ~ wt + factor(cyl)", {}),
        ("mtcars", "mpg ~ factor(cyl) + wt", {}),
        ("mtcars", "mpg ~ poly(hp, 2)", {}),
        ("mtcars", "mpg ~ wt + hp + qsec", {"compact": "mpg ~ wt"}),
        ("warpbreaks", "breaks ~ wool * tension", {}),
        ("warpbreaks", "breaks ~ wool + tension", {"family": "poisson"}),
        ("infert", "case ~ age", {"family": "binomial", "link": "probit"}),
    ],
)
def test_core_asks_about_ten_distinct_answers(tmp_path, data, formula, settings):
    assignment, table = plan_class(tmp_path, data, formula, 25, questions="core", **settings)
    (variant,) = solve_variants(assignment, table, 1)
    numbers = [f"{variant.key.answers[name].value:.8g}" for name in assignment.decimal_places]
    assert 8 <= len(assignment.points) <= 12
    assert len(set(numbers)) == len(numbers)
    for question in assignment.questions.values():
        assert not any(
            w in text for text in question.options.values() for w in ("certain", "exact")
        )


def test_core_leaves_out_what_the_list_names(tmp_path):
    questions = ["slope", "core", {"id": "slope_upper", "ask": "The upper limit?"}, "p"]
    question_ids = list(
        plan_class(tmp_path, "cars", "dist ~ speed", 12, questions=questions)[0].points
    )
    assert question_ids[:2] == ["slope", "intercept"]
    assert question_ids[-2:] == ["slope_upper", "p"]
    assert "slope_lower" in question_ids


@pytest.mark.parametrize(
    ("residuals", "expected"),
    [
        (NOISE, ResidualPattern.NONE),
        (NOISE + 0.3 * (X - 5.5) ** 2 - 2, ResidualPattern.CURVE),
        (NOISE * X**1.3, ResidualPattern.FUNNEL),
        (NOISE * (11 - X) ** 1.3, ResidualPattern.FUNNEL),
        (NOISE + 6 * (np.arange(60) == 30), ResidualPattern.OUTLIER),
    ],
)
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_clear_patterns_are_classified(residuals, expected, unit):
    assert classify_residual_pattern(unit * (X + 2000), unit * residuals) == expected


@pytest.mark.parametrize(
    ("fitted", "residuals"),
    [
        (X, NOISE + 0.06 * (X - 5.5) ** 2 - 0.4),
        (X, NOISE * X**0.5),
        (X, NOISE + 1.6 * (np.arange(60) == 30)),
        (X, NOISE + 0.3 * (X - 5.5) ** 2 - 2 + 20 * (np.arange(60) == 30)),
        (X, NOISE + 2 * np.sin(0.7 * (X - 5.5))),
        (np.exp(X), NOISE),
    ],
    ids=["faint curve", "faint funnel", "faint outlier", "two faults", "S shape", "skewed fit"],
)
def test_borderline_plots_have_no_answer(fitted, residuals):
    with pytest.raises(DataError):
        classify_residual_pattern(fitted, residuals)


def test_borderline_plots_are_redrawn_only_if_the_plot_is_asked_about(tmp_path):
    def count_redraws(questions):
        planned = plan_class(tmp_path, "faithful", "waiting ~ eruptions", 40, questions=questions)
        return sum(len(variant.key.rejection_reasons) for variant in solve_variants(*planned, 4))

    assert count_redraws(["slope"]) == 0
    assert count_redraws(["slope", "residual_pattern"]) > 0


@pytest.mark.parametrize(
    ("formula", "question", "settings"),
    [
        ("mpg ~ wt", "residual_pattern", {"weights": "hp"}),
        ("mpg ~ wt", "collinearity", {}),
        ("mpg ~ poly(wt, 2)", "bootstrap", {}),
        ("mpg ~ wt", "cross_validation", {"weights": "hp"}),
    ],
)
def test_unsuitable_topics_are_refused(tmp_path, formula, question, settings):
    with pytest.raises(ConfigError, match=f"'{question}' is not available"):
        plan_class(tmp_path, "mtcars", formula, 20, questions=[question], **settings)


def test_a_question_needs_the_one_that_it_refers_to(tmp_path):
    with pytest.raises(ConfigError, match="'bootstrap_lower' refers to 'bootstrap_se'"):
        plan_class(tmp_path, "cars", "dist ~ speed", 12, questions=["bootstrap_lower"])


def list_logistic_entries(rows):
    fit = olslab.glm("case ~ age + induced", rows, family="binomial")
    slope, glance = fit.tidy()["estimate"].iloc[1], fit.glance()
    linear_slope = olslab.lm("case ~ age + induced", rows).tidy()["estimate"].iloc[1]
    return {
        "slope": (linear_slope, "family left out"),
        "odds_ratio": (np.exp(slope), "ratio for one unit"),
        "odds_ratio_upper": (np.exp(10 * fit.confint().iloc[1, 1]), "profile interval for Wald's"),
        "prediction": (
            fit.predict({"age": [30], "induced": [1]}, type="link").iloc[0, 0],
            "linear predictor for the prediction",
        ),
        "compact_deviance": (glance["null_deviance"] + 2, "wrong"),
        "residual_deviance": (glance["deviance"], "correct"),
        "chi_squared": (glance["null_deviance"] + 2 - glance["deviance"], "follow-through"),
    }


def list_rate_entries(rows):
    fit = olslab.glm("front ~ law + offset(log(kms))", rows, family="poisson")
    estimates, glance = fit.tidy()["estimate"], fit.glance()
    no_offset = olslab.glm("front ~ law", rows, family="poisson").tidy()["estimate"].iloc[1]
    return {
        "slope": (no_offset, "offset left out"),
        "rate_ratio": (np.exp(no_offset), "follow-through"),
        "intercept": (estimates.iloc[0], "correct"),
        "linear_predictor": (estimates.sum(), "exposure left out"),
        "dispersion": (
            glance["deviance"] / glance["df_residual"],
            "deviance for Pearson's statistic",
        ),
    }


def list_topic_entries(rows):
    fit = olslab.lm("mpg ~ wt + hp", rows)
    r_squared, glance = rows["wt"].corr(rows["hp"]) ** 2, fit.glance()
    return {
        "auxiliary_r_squared": (r_squared, "correct"),
        "vif": (1 - r_squared, "tolerance for VIF"),
        "inverse_entry": (1 / (rows["wt"] ** 2).sum(), "reciprocal for the inverse"),
        "bootstrap_lower": (fit.confint().iloc[1, 0], "formula for the bootstrap"),
        "cv_rmse": (glance["sigma"], "training error for held-out error"),
        "press": (320, "wrong"),
        "loo_rmse": (4, "follow-through"),
    }


@pytest.mark.parametrize(
    ("settings", "list_entries"),
    [
        (
            {"data": "infert", "formula": "case ~ age + induced", "family": "binomial", "n": 40}
            | {"predict": {"age": 30, "induced": 1}},
            list_logistic_entries,
        ),
        (
            {"data": "Seatbelts", "formula": "front ~ law + offset(log(kms))", "family": "poisson"}
            | {"n": 40, "questions": "auto", "predict": {"law": 1, "kms": 15000}},
            list_rate_entries,
        ),
        (
            {"data": "mtcars", "formula": "mpg ~ wt + hp", "n": 20}
            | {"questions": ["collinearity", "matrix", "bootstrap", "cv_rmse", "leave_one_out"]},
            list_topic_entries,
        ),
    ],
)
def test_mistakes_are_named_and_followed_through(tmp_path, settings, list_entries):
    results = build_class(tmp_path, settings | {"seed": 1, "variants": 1}, exports=True)
    entries = list_entries(pd.read_csv(results / "handouts/1.csv"))
    row = {"variant": 1} | {question: value for question, (value, _) in entries.items()}
    pd.DataFrame([row]).to_csv(sheet := tmp_path / "answers.csv", index=False)
    runner.grade_submissions(str(results), [sheet], tmp_path / "marks", None, None, {})
    details = pd.read_csv(tmp_path / "marks/details.csv").set_index("question")
    verdicts = details["slip"].fillna(details["verdict"])[list(entries)]
    assert verdicts.to_dict() == {question: verdict for question, (_, verdict) in entries.items()}

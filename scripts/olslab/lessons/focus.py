"""The topic that a lesson teaches: the config's `focus`, or the one that its model suggests."""

from typing import NamedTuple

from olslab.config.families import is_generalized
from olslab.config.records import LessonFocus
from olslab.errors import ConfigError
from olslab.lessons import files
from olslab.lessons.registry import TOPIC
from olslab.lessons.steps.fit import FitResult
from olslab.storage.step_context import StepContext

MAX_TOPIC_ROWS = 50_000
MAX_TOPIC_RANK = 30
MAX_MATRIX_RANK = 6
MAX_COVARIATE_COUNT = 3  # with more slopes, a model is not about its groups


class Requirement(NamedTuple):
    is_met: bool
    description: str


def resolve_focus(context: StepContext) -> LessonFocus | None:
    """Return the configured `focus`, or else the first that suits the model, if any does.

    Raise a ConfigError if the configured one does not suit the model.
    """
    fit = files.FIT_JSON.read(context)
    requirements = _build_family_requirements(fit)
    if not is_generalized(fit["settings"]):
        findings = files.FINDINGS_JSON.read(context)
        requirements |= _build_linear_requirements(fit, findings["shape"], bool(findings["logged"]))
    else:
        requirements |= _build_resampling_requirements(fit)
    suitable = [focus for focus, requirement in requirements.items() if requirement.is_met]
    focus: LessonFocus | None = context.settings["focus"]
    if focus is None:
        return next((name for name in suitable if name not in TOPIC.focuses), None)
    if focus in suitable:
        return focus
    need = requirements[focus].description if focus in requirements else "a model with no `family`"
    advice = f"Choose from {', '.join(suitable)}, or remove" if suitable else "Remove"
    raise ConfigError(
        f"focus: {focus} does not suit {fit['formula']}. It needs {need}. {advice} the key."
    )


def _build_family_requirements(fit: FitResult) -> dict[LessonFocus, Requirement]:
    family = fit["settings"].get("family")
    return {
        "logistic": Requirement(family in ("binomial", "quasibinomial"), "`family: binomial`"),
        "counts": Requirement(family in ("poisson", "quasipoisson"), "`family: poisson`"),
    }


def _build_linear_requirements(
    fit: FitResult, shape: str, has_logarithm: bool
) -> dict[LessonFocus, Requirement]:
    """Return the requirement of each focus, in order of preference as the default."""
    kinds = {meaning["kind"] for meaning in fit["meanings"]}
    slope_count = sum(meaning["kind"] == "slope" for meaning in fit["meanings"])
    is_weighted = fit["settings"]["weights"] is not None
    has_groups = shape in ("two_groups", "one_factor", "factors", "covariate")
    return {
        "weights": Requirement(is_weighted, "`weights`"),
        "mean": Requirement(shape == "mean", "a formula with no predictor, such as y ~ 1"),
        "interaction": Requirement("interaction" in kinds, "an interaction, such as y ~ x * z"),
        "logarithms": Requirement(has_logarithm, "a logarithm, such as log(y) ~ x"),
        "curve": Requirement(
            shape == "curve" or "curve" in kinds, "a curve, such as y ~ poly(x, 2)"
        ),
        "multiple": Requirement(
            shape in ("several", "product") or slope_count > MAX_COVARIATE_COUNT,
            "two or more numeric predictors, or four beside a categorical one",
        ),
        "groups": Requirement(has_groups, "a categorical predictor"),
        "line": Requirement(shape == "line", "one numeric predictor, and no other"),
        "matrix": _build_topic_requirement(fit, 2, MAX_MATRIX_RANK),
        "influence": _build_topic_requirement(fit, 2, MAX_TOPIC_RANK),
        "collinearity": _build_topic_requirement(fit, 3, MAX_TOPIC_RANK),
        **_build_resampling_requirements(fit),
    }


def _build_resampling_requirements(fit: FitResult) -> dict[LessonFocus, Requirement]:
    return {
        "selection": _build_topic_requirement(fit, 2, MAX_TOPIC_RANK),
        "bootstrap": _build_topic_requirement(fit, 1, MAX_TOPIC_RANK),
    }


def _build_topic_requirement(fit: FitResult, min_rank: int, max_rank: int) -> Requirement:
    """Return the first unmet requirement of a topic that has working of its own, if any."""
    rank, row_count = fit["rank"], fit["rows"]["used"]
    requirements = [
        Requirement(
            min_rank <= rank <= max_rank,
            f"{min_rank} to {max_rank} coefficients, counting the intercept, not {rank}",
        ),
        Requirement(fit["intercept"], "an intercept"),
        Requirement(rank == len(fit["meanings"]), "an estimate for every coefficient"),
        Requirement(
            not (is_generalized(fit["settings"]) and fit["rows"]["zero_weight"]),
            "no row with a weight of 0 or no trials; `subset` can leave them out",
        ),
        Requirement(not fit.get("perfect"), "residual variation, but the fit is perfect"),
        Requirement(
            fit["df_residual"] >= 3, f"at least {rank + 3} rows for this model, not {row_count}"
        ),
        Requirement(
            row_count <= MAX_TOPIC_ROWS,
            f"at most {MAX_TOPIC_ROWS} rows, not {row_count}; `sample` can draw fewer",
        ),
    ]
    return next((item for item in requirements if not item.is_met), requirements[0])

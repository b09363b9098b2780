"""Fit the model by Newton's method, and compare the result with glm()'s."""

from dataclasses import asdict

import numpy as np

from olslab.inference.model_structure import is_indicator
from olslab.lessons import files
from olslab.lessons.glm import files as glm_files
from olslab.lessons.glm.fit import get_prior_weights, load_glm
from olslab.lessons.saved_results import TemplateRow, load_estimable_coefficients
from olslab.lessons.step import TemplateContext
from olslab.lessons.steps.crosscheck import ILL_CONDITIONED_THRESHOLD, CrosscheckResult
from olslab.manual.crosscheck import require_agreement
from olslab.manual.glm_crosscheck import ConvergenceBounds, GlmValues, compare_newton_with_glm
from olslab.manual.newton import MAX_SAVED_MATRIX_RANK, GlmProblem, NewtonResult, solve_by_newton
from olslab.manual.odds_table import OddsTable, compute_odds_table
from olslab.models.glm import GeneralizedLinearModel
from olslab.rendering.markdown import FormattedNumber, format_markdown_number
from olslab.storage.step_context import StepContext

MAX_DISPLAYED_ITERATIONS = 8
MAX_DISPLAYED_PAIRS = 3  # of each quantity and source


class GlmByHandResult(NewtonResult):
    odds_table: OddsTable | None
    groups: list[str]  # the labels of its rows


def build_problem(model: GeneralizedLinearModel) -> GlmProblem:
    """Return the model's inputs. Of the fit, this uses only which columns are aliased."""
    rows, offset = model.observation_selector, model.frame.offset
    design = model.design.build_block()[rows]
    return GlmProblem(
        design=design[:, model.estimable_columns],
        response=model.response[rows],
        weights=get_prior_weights(model)[rows],
        offset=np.zeros(len(design)) if offset is None else offset[rows],
        family=model.family.name,
        link=model.family.link.name,
    )


def save_by_hand(context: StepContext) -> None:
    model = load_glm(context)
    problem = build_problem(model)
    newton_result, rows = solve_by_newton(problem)
    groups = _find_binary_groups(model, problem)
    odds_table = None
    if groups:
        odds_table = compute_odds_table(problem.design[:, 1], problem.response, problem.weights)
    glm_files.BY_HAND_JSON.write(
        context, GlmByHandResult(**newton_result, odds_table=odds_table, groups=groups)
    )
    columns = {
        "y": problem.response,
        "w": problem.weights,
        "offset": problem.offset,
        "eta": rows.linear_predictor,
        "mu": rows.mean,
        "u": rows.score,
        "v": rows.weight,
        "deviance": rows.deviance,
    }
    context.write_row_table(files.BY_HAND_ROWS_CSV, model.observation_names, columns)


def _find_binary_groups(model: GeneralizedLinearModel, problem: GlmProblem) -> list[str]:
    """Return the labels of the two groups, if a 2 by 2 table gives the model; otherwise none."""
    terms = model.frame.terms
    has_one_slope = terms.intercept and model.rank == 2 and len(terms.predictor_indices) == 1
    is_logistic = problem.family == "binomial" and problem.link == "logit" and not terms.offsets
    if not (is_logistic and has_one_slope and is_indicator(indicator := problem.design[:, 1])):
        return []
    factor = model.frame.factors.get(terms.predictor_indices[0])
    if factor is None:
        return ["0", "1"]
    codes = factor.codes[model.observation_selector]
    return [factor.levels[codes[index]] for index in (indicator.argmin(), indicator.argmax())]


def save_crosscheck(context: StepContext) -> None:
    model, result = load_glm(context), glm_files.BY_HAND_JSON.read(context)
    problem, rows = build_problem(model), model.observation_selector
    coefficients = context.read_table(files.COEFFICIENTS_CSV).dropna(subset="estimate")
    values = GlmValues(
        names=model.estimable_names,
        estimates=coefficients["estimate"].to_numpy(),
        std_errors=coefficients["std_error"].to_numpy(),
        deviance=model.deviance,
        dispersion=model.dispersion,
        row_names=list(model.observation_names),
        linear_predictor=model.linear_predictor[rows],
        fitted=model.fitted[rows],
        predictor_variances=model.compute_unscaled_variances(model.design)[rows],
    )
    bounds = ConvergenceBounds.from_fit(problem, values)
    means = context.read_table(files.BY_HAND_ROWS_CSV, ["mu"])["mu"].to_numpy()
    pairs = compare_newton_with_glm(result, means, result["odds_table"], problem, values, bounds)
    require_agreement(pairs, "glm")
    saved_pairs = [
        {"glm" if key == "lm" else key: value for key, value in asdict(pair).items()}
        | {"digits": pair.matching_digits}
        for pair in pairs
        if pair.is_defined
    ]
    crosscheck = CrosscheckResult(
        passed=True,
        condition_number=bounds.condition_number,
        ill_conditioned=bounds.condition_number > ILL_CONDITIONED_THRESHOLD,
        precision=bounds.roundoff,
        pairs=saved_pairs,
    )
    files.CROSSCHECK_JSON.write(context, crosscheck)


def derive_template_values(context: StepContext) -> TemplateContext:
    result = glm_files.BY_HAND_JSON.read(context)
    names = [row["term"] for row in load_estimable_coefficients(context)]
    iterations = result["iterations"]
    if len(iterations) > MAX_DISPLAYED_ITERATIONS:
        iterations = [*iterations[: MAX_DISPLAYED_ITERATIONS - 1], iterations[-1]]
    columns = {str(index): name for index, name in enumerate(names[:MAX_SAVED_MATRIX_RANK])}
    rows = [
        {"step": iteration["iteration"], "deviance": iteration["deviance"]}
        | dict(zip(columns, iteration["coefficients"], strict=False))
        for iteration in iterations
    ]
    estimates = zip(
        names, result["estimates"], result["unscaled_variances"], result["std_errors"], strict=True
    )
    keys = ("term", "estimate", "variance", "std_error")
    return {
        "newton_table": {
            "rows": rows,
            "headings": {"step": "step", **columns, "deviance": "deviance"},
            "is_truncated": len(rows) < len(result["iterations"]) or len(columns) < len(names),
        },
        "newton_estimates": [dict(zip(keys, row, strict=True)) for row in estimates],
    }


def derive_crosscheck_values(context: StepContext) -> TemplateContext:
    groups: dict[tuple[str, str], list[TemplateRow]] = {}
    for pair in files.CROSSCHECK_JSON.read(context)["pairs"]:
        digits = "zero" if pair["digits"] is None else f"{pair['digits']:.1f}"
        cells = {side: format_markdown_number(pair[side], 10) for side in ("value", "glm")}
        key = pair["quantity"].partition(" ")[0], pair["source"]
        groups.setdefault(key, []).append(pair | cells | {"digits": FormattedNumber(digits)})
    return {"check_rows": [row for rows in groups.values() for row in rows[:MAX_DISPLAYED_PAIRS]]}

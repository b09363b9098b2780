"""Compare the manual calculation, the saved fit and SciPy."""

import json
from dataclasses import asdict
from typing import TypedDict

from olslab.errors import MismatchError
from olslab.lessons import files
from olslab.lessons.saved_results import TemplateRow, restore_model
from olslab.lessons.step import TemplateContext
from olslab.manual import crosscheck
from olslab.manual.model_comparison import ModelComparison
from olslab.manual.tolerances import RoundoffBounds
from olslab.rendering.markdown import FormattedNumber, format_markdown_number
from olslab.storage.step_context import StepContext

ILL_CONDITIONED_THRESHOLD = 1000
_STATISTIC_LABELS = {
    "sse_c": "SSE of the compact model",
    "sse_a": "SSE of the augmented model",
    "pre": "PRE",
    "f": "F",
    "t": "t",
    "sigma": "s",
}
_ROW_QUANTITY_LABELS = {"prediction": "prediction", "error_a": "residual", "leverage": "leverage"}
_TERM_QUANTITY_LABELS = {
    "estimate": "estimate",
    "std_error": "standard error",
    "lower": "lower 95% limit",
    "upper": "upper 95% limit",
}


class CrosscheckResult(TypedDict):
    passed: bool  # always, or the file is not written
    condition_number: float
    ill_conditioned: bool
    precision: float  # the relative error that rounding can cause
    pairs: list[TemplateRow]


def save_crosscheck(context: StepContext) -> None:
    settings = files.FIT_JSON.read(context)["settings"]
    models = ModelComparison.from_settings(settings, context.sample)
    model = restore_model(context, files.SOLUTION_NPY, models.augmented)
    compact = restore_model(context, files.COMPACT_SOLUTION_NPY, models.compact)
    try:
        sums = files.BY_HAND_JSON.read(context)
    except json.JSONDecodeError as error:
        raise MismatchError(
            f"by_hand.json is not valid JSON ({error}). Delete it and rerun."
        ) from None

    pairs = crosscheck.compare_manual_sums(sums, model, compact, models.is_simple_regression)
    rows = context.read_table(files.BY_HAND_ROWS_CSV, ["error_c", "pred_a", "error_a", "leverage"])
    pairs += crosscheck.compare_manual_rows(rows, model, compact)
    if "groups" in sums and models.grouping:
        pairs += crosscheck.compare_group_sums(sums["groups"], models.grouping, model)
    pairs += crosscheck.compare_with_scipy(model, models.is_simple_regression)
    crosscheck.require_agreement(
        pairs
        + crosscheck.compare_coefficient_table(context.read_table(files.COEFFICIENTS_CSV), model)
    )

    bounds = RoundoffBounds(model)
    result = CrosscheckResult(
        passed=True,
        condition_number=bounds.condition_number,
        ill_conditioned=bounds.condition_number > ILL_CONDITIONED_THRESHOLD,
        precision=bounds.relative_tolerance,
        pairs=[
            asdict(pair) | {"digits": pair.matching_digits} for pair in pairs if pair.is_defined
        ],
    )
    files.CROSSCHECK_JSON.write(context, result)


def derive_template_values(context: StepContext) -> TemplateContext:
    return {"check_rows": _build_table_rows(files.CROSSCHECK_JSON.read(context)["pairs"])}


def _build_table_rows(pairs: list[TemplateRow]) -> list[TemplateRow]:
    """Select the labeled pairs; for a model of over two coefficients, only the first estimates."""
    has_few_terms = sum(pair["quantity"].startswith("std_error") for pair in pairs) <= 2
    labels = (
        _STATISTIC_LABELS
        | _ROW_QUANTITY_LABELS
        | (_TERM_QUANTITY_LABELS if has_few_terms else {"estimate": "estimate"})
    )
    rows: dict[str, list[TemplateRow]] = {}
    for pair in pairs:
        key, space, suffix = pair["quantity"].partition(" ")
        if key in labels and (key in _STATISTIC_LABELS) == (not suffix):
            digits = "zero" if pair["digits"] is None else f"{pair['digits']:.1f}"
            cells: TemplateContext = {
                "quantity": labels[key] + space + suffix,
                "digits": FormattedNumber(digits),
            }
            cells |= {side: format_markdown_number(pair[side], 10) for side in ("value", "lm")}
            rows.setdefault(f"{key} {pair['source']}", []).append(pair | cells)
    return [row for group in rows.values() for row in group[:8]]

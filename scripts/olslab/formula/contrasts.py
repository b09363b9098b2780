"""Contrasts: the coding of a factor with k levels as k − 1 numeric columns."""

from collections.abc import Callable, Mapping

import numpy as np

from olslab.errors import DataError, FormulaError, OlslabError, format_suggestion
from olslab.formula.arguments import TransformState, coerce_to_scalar, extract_labels
from olslab.formula.polynomials import OrthogonalPolynomials
from olslab.r.values import Factor, NumericVector, VariableMatrix, VectorValue, coerce_to_factor

MAX_ORDERED_LEVEL_COUNT = (
    30  # beyond this, rounding error dominates the highest polynomial contrasts
)

# The contrasts' names, and their weights: one row per contrast, one column per level.
ContrastCoding = tuple[tuple[str, ...], NumericVector]


def build_treatment_contrasts(levels: tuple[str, ...]) -> ContrastCoding:
    """Compare each level with the first."""
    return levels[1:], np.eye(len(levels))[1:]


def build_sas_contrasts(levels: tuple[str, ...]) -> ContrastCoding:
    """Compare each level with the last."""
    return levels[:-1], np.eye(len(levels))[:-1]


def build_sum_contrasts(levels: tuple[str, ...]) -> ContrastCoding:
    """Compare each level but the last with the mean of all levels."""
    weights = np.eye(len(levels))[:-1]
    weights[:, -1] = -1
    return _generate_numeric_names(len(weights)), weights


def build_helmert_contrasts(levels: tuple[str, ...]) -> ContrastCoding:
    """Compare each level with the mean of the preceding levels."""
    level_count = len(levels)
    return _generate_numeric_names(level_count - 1), (
        np.diag(np.arange(level_count)) - np.tri(level_count, k=-1)
    )[1:]


def build_polynomial_contrasts(levels: tuple[str, ...]) -> ContrastCoding:
    """Build the linear, quadratic and higher trends over equally spaced levels."""
    level_count = len(levels)
    if level_count > MAX_ORDERED_LEVEL_COUNT:
        raise DataError(
            f"An ordered factor has {level_count} levels; the limit is {MAX_ORDERED_LEVEL_COUNT}."
        )
    scores = np.arange(level_count, dtype=float)
    names = (".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, level_count)))[
        : level_count - 1
    ]
    return names, OrthogonalPolynomials.from_data(scores, level_count - 1).evaluate_basis(scores).T


CONTRAST_BUILDERS: dict[str, Callable[[tuple[str, ...]], ContrastCoding]] = {
    "contr.treatment": build_treatment_contrasts,
    "contr.SAS": build_sas_contrasts,
    "contr.sum": build_sum_contrasts,
    "contr.helmert": build_helmert_contrasts,
    "contr.poly": build_polynomial_contrasts,
}


def resolve_contrast_coding(factor: Factor, factor_label: str) -> ContrastCoding:
    """Return the factor's own contrasts, or else R's default: polynomial if it is ordered."""
    contrast_spec = factor.contrasts
    if contrast_spec is None:
        contrast_spec = "contr.poly" if factor.ordered else "contr.treatment"
    if isinstance(contrast_spec, str):
        if contrast_spec not in CONTRAST_BUILDERS:
            hint = format_suggestion(contrast_spec, CONTRAST_BUILDERS)
            raise OlslabError(
                f"The contrasts {contrast_spec!r} of {factor_label} are unknown. {hint}"
            )
        return CONTRAST_BUILDERS[contrast_spec](factor.levels)
    if not isinstance(contrast_spec, Mapping) or not 0 < len(contrast_spec) < len(factor.levels):
        raise OlslabError(
            f"The contrasts of {factor_label} are a name such as 'contr.sum', or from 1 to "
            f"{len(factor.levels) - 1} named lists of weights: {{'name': [-1, 1, ...]}}."
        )
    rows = [
        validate_contrast_weights(factor.levels, name, weights, factor_label)
        for name, weights in contrast_spec.items()
    ]
    return tuple(map(str, contrast_spec)), np.array(rows)


def validate_contrast_weights(
    levels: tuple[str, ...], contrast_name: str, weights: object, factor_label: str
) -> NumericVector:
    """Convert `weights` to an array with one finite number per level."""
    try:
        numbers = np.asarray(weights, dtype=float)
    except TypeError, ValueError:
        numbers = np.empty(0)
    if numbers.shape != (len(levels),) or not np.isfinite(numbers).all():
        raise OlslabError(
            f"The contrast {contrast_name!r} needs {len(levels)} numbers, one for each level of "
            f"{factor_label}: {', '.join(levels[:20])}. Got {weights!r}."
        )
    return numbers


def _generate_numeric_names(count: int) -> tuple[str, ...]:
    return tuple(str(number) for number in range(1, count + 1))


def apply_contrasts(
    object: VectorValue,
    contr: VectorValue | None = None,
    how_many: VectorValue | None = None,
    *,
    base: VectorValue | None = None,
    transform_state: TransformState,
) -> Factor:
    """Implement R's C(): attach named contrasts, or columns of weights, to a factor."""
    factor = coerce_to_factor(object)
    if "levels" in transform_state:  # new rows take the coding of the fit
        aligned = factor.align_to_fitted_levels(transform_state["levels"])
        return Factor(aligned.codes, aligned.levels)
    levels = transform_state["levels"] = factor.levels
    if isinstance(contr, np.ndarray | VariableMatrix):
        names, weights = _complete_contrasts(contr, levels)
    else:
        name = None if contr is None else extract_labels(contr)[0]
        contrast_spec = f"contr.{name}" if f"contr.{name}" in CONTRAST_BUILDERS else name
        names, weights = resolve_contrast_coding(
            Factor(factor.codes, levels, factor.ordered, contrast_spec), "C()"
        )
        if base is not None:
            if contrast_spec != "contr.treatment" and (contrast_spec or factor.ordered):
                raise FormulaError("`base` goes with contr.treatment only")
            if (base_number := coerce_to_scalar(base, "base")) not in range(1, len(levels) + 1):
                raise FormulaError(f"`base` is the position of a level, from 1 to {len(levels)}")
            other_indices = [index for index in range(len(levels)) if index != base_number - 1]
            names, weights = (
                tuple(levels[index] for index in other_indices),
                np.eye(len(levels))[other_indices],
            )
    count = len(names) if how_many is None else int(coerce_to_scalar(how_many, "how.many"))
    contrasts = dict(zip(names[:count], weights.tolist(), strict=False))
    return Factor(factor.codes, levels, factor.ordered, contrasts)


def _complete_contrasts(
    matrix: NumericVector | VariableMatrix, levels: tuple[str, ...]
) -> ContrastCoding:
    """Extend `matrix` to k − 1 contrasts with its orthogonal complement."""
    columns = matrix.values.T if isinstance(matrix, VariableMatrix) else [matrix]
    names = matrix.suffixes if isinstance(matrix, VariableMatrix) else ("1",)
    rows = [
        validate_contrast_weights(levels, name, column.tolist(), "the factor")
        for name, column in zip(names, columns, strict=True)
    ]
    q_factor = np.linalg.qr(np.column_stack([np.ones(len(levels)), *rows]), mode="complete")[0]
    weights = np.vstack([rows, q_factor.T[len(rows) + 1 :]])
    return (*names, *_generate_numeric_names(len(weights))[len(names) :]), weights

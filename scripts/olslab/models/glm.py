"""The generalized linear implementation of `FittedModel`."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from olslab.errors import DataError, warn_user
from olslab.formula.design_matrix import DesignMatrix
from olslab.formula.model_frame import ModelFrame
from olslab.models.base import DevianceReduction, ResidualType
from olslab.models.factorized import FactorizedModel
from olslab.models.families import Family, LikelihoodInputs
from olslab.models.irls import ALIAS_TOLERANCE, GlmProblem, IrlsResult, fit_irls
from olslab.models.qr import EPSILON
from olslab.models.response import EncodedResponse, describe_non_integer_response, encode_response
from olslab.models.separation import Separation, detect_separation, find_separating_terms

_MAX_LISTED_NAMES = 6


@dataclass(frozen=True)
class SubmodelFit:
    """A `Submodel` without the per-row arrays of its fit."""

    rank: int
    deviance: float
    coef: np.ndarray


@dataclass(frozen=True)
class GeneralizedLinearModel(FactorizedModel):
    """A maximum-likelihood fit to one model frame. `ModelSpec` constructs it.

    `FittedModel` documents the shared members. `coef` is always the last iterate, which R prints.
    `estimate_coefficients()` has NaN wherever that iterate is no estimate.
    """

    encoded_response: EncodedResponse
    result: IrlsResult
    masks_divergence: bool = True
    _submodels: dict[tuple[int, ...], SubmodelFit] = field(default_factory=dict, repr=False)

    @classmethod
    def from_frame(cls, frame: ModelFrame, family: Family, max_iterations: int) -> Self:
        """Fit `frame`. Outside this package, call `ModelSpec.fit_frame`."""
        response = encode_response(frame, family)
        result = fit_irls(_build_problem(frame, response, family, max_iterations))
        return cls(frame, result.problem.design, result.solution, response, result)

    @classmethod
    def from_state(
        cls, frame: ModelFrame, state: np.ndarray, family: Family, max_iterations: int
    ) -> Self:
        """Invert `export_state`. Outside this package, call `ModelSpec.restore_model`."""
        response = encode_response(frame, family)
        problem = _build_problem(frame, response, family, max_iterations)
        result = IrlsResult.from_state(problem, state)
        return cls(frame, problem.design, result.solution, response, result)

    def refit(self, frame: ModelFrame) -> Self:
        return self.from_frame(frame, self.family, self.result.problem.max_iterations)

    def export_state(self) -> np.ndarray:
        return self.result.export_state()

    def unmask_divergence(self) -> Self:
        """Return a model that, like R, reports the last iterate even where it is no estimate."""
        return replace(self, masks_divergence=False)

    @property
    def family(self) -> Family:
        return self.result.problem.family

    @property
    def response(self) -> np.ndarray:
        return self.encoded_response.values

    @property
    def prior_weights(self) -> np.ndarray | None:
        return self.encoded_response.weights

    @property
    def working_weights(self) -> np.ndarray:
        return self.result.previous.weights

    @property
    def reference_df(self) -> float:
        return self.df_residual if self.family.has_estimated_dispersion else np.inf

    # Convergence

    @property
    def iterations(self) -> int:
        return self.result.iterations if self.design.column_count else 0

    @property
    def converged(self) -> bool:
        """R's `converged`: the stopping rule was met, which can happen despite `separation`."""
        return self.result.converged

    @cached_property
    def separation(self) -> Separation | None:
        return detect_separation(self.result)

    @cached_property
    def separating_terms(self) -> list[str]:
        """The labels of the fewest terms that cause `separation`."""
        terms = self.frame.terms
        numbers = find_separating_terms(self.result, self.separation) if self.separation else []
        return [terms.format_term_label(terms.terms[number - 1]) for number in numbers]

    @cached_property
    def divergent_columns(self) -> np.ndarray:
        """The indices of the columns that have no estimate, by separation or non-convergence."""
        if not self.converged:
            return self.estimable_columns
        return self.separation.column_indices if self.separation else np.empty(0, dtype=int)

    @property
    def hides_fit(self) -> bool:
        """Whether the deviance and means are invalid. Under separation, they are near a limit."""
        return self.masks_divergence and not (self.converged or self.separation)

    def flag_divergent_rows(self, design_rows: np.ndarray) -> np.ndarray:
        """Flag the linear combinations of the coefficients that must not be reported."""
        if self.masks_divergence and self.converged and self.separation:
            return self.separation.flag_affected_rows(design_rows)
        return np.full(len(design_rows), self.masks_divergence and not self.converged)

    @cached_property
    def convergence_message(self) -> str | None:
        """The reason, with the predictor at fault, why some results are missing or invalid."""
        names, family = self.design.column_names, self.family
        if self.separation and not self.separating_terms:
            value = self.response[self.separation.row_indices[0]]
            return (
                f"The response {self.frame.terms.response_name} is {value:g} in every row, so no "
                "coefficient has a finite estimate or a test."
            )
        if self.separation:
            rows = self.frame.rows[self.separation.row_indices[: _MAX_LISTED_NAMES + 1]]
            cause = ", ".join(self.separating_terms)
            return (
                f"Separation by {cause}: the response is predicted exactly in "
                f"{len(self.separation.row_indices)} of {self.observation_count} rows "
                f"({_join_names(list(map(str, rows)))}). No finite estimate or test exists for "
                f"{_join_names([names[j] for j in self.divergent_columns])}. "
                "Merge sparse levels, drop the predictor, or add data."
            )
        if not self.converged:
            return (
                f"The fit did not converge in {self.iterations} iterations, and "
                f"{self._find_least_stable_column()} changed most in the last one. No estimate "
                "or test is reported. Raise `maxit`, simplify the model, or choose another `link`."
            )
        if self.result.is_at_boundary:
            return (
                f"A fitted mean is at the edge of the {family.name} family's range, so standard "
                f"errors and tests are invalid. Choose a `link` other than {family.link.name!r}."
            )
        return None

    def _find_least_stable_column(self) -> str:
        step = (self.solution.padded_centred_coef - np.nan_to_num(self.result.previous_coef))[
            self.estimable_columns
        ]
        sizes = np.abs(step) / np.hypot.reduce(self.centred_covariance_root, axis=1)
        sizes[: self.design.has_intercept] = -1  # named only if it is the only column
        return self.estimable_names[int(sizes.argmax())] if self.rank else "the deviance"

    @cached_property
    def warning_messages(self) -> list[str]:
        """The warnings that a user should see when the model is fitted."""
        response_message = describe_non_integer_response(
            self.encoded_response, self.frame, self.family
        )
        return [message for message in (response_message, self.convergence_message) if message]

    # Estimates and residuals

    @property
    def coef(self) -> np.ndarray:
        return self.solution.coef

    def estimate_coefficients(self) -> np.ndarray:
        estimates = self.result.padded_coef.copy()
        if self.masks_divergence:
            estimates[self.divergent_columns] = np.nan
        return estimates

    @property
    def linear_predictor(self) -> np.ndarray:
        """X b plus the offset, for each row."""
        return self.result.current.linear_predictor

    @property
    def fitted(self) -> np.ndarray:
        return self.result.current.mean

    @cached_property
    def residuals(self) -> np.ndarray:
        """The deviance residuals, which R's residuals() returns by default."""
        if not self.df_residual:
            return np.zeros(self.design.row_count)
        deviances = self.family.compute_unit_deviance(self.response, self.fitted)
        squares: np.ndarray = self.result.problem.weights * deviances
        residuals: np.ndarray = squares.clip(min=0) ** 0.5
        residuals[self.response <= self.fitted] *= -1
        return residuals

    @property
    def weighted_residuals(self) -> np.ndarray:
        """The deviance residuals, as R's weighted.residuals() returns them."""
        return self.residuals

    def compute_residuals(self, residual_type: ResidualType = "response") -> np.ndarray:
        if residual_type == "deviance":
            return self.residuals
        if residual_type == "working":
            return self.result.current.residuals
        residuals: np.ndarray = self.response - self.fitted
        if residual_type == "pearson":
            variances = self.family.compute_variance(self.fitted)
            residuals *= np.sqrt(self.result.problem.weights / variances)
        return residuals

    # Goodness of fit

    @property
    def deviance(self) -> float:
        return self.result.deviance

    @cached_property
    def null_deviance(self) -> float:
        """The deviance of the model with only the intercept, if there is one, and the offset."""
        problem = self.result.problem
        if not self.design.has_intercept:
            with np.errstate(divide="ignore"):
                mean = self.family.link.compute_mean(problem.offset)
        elif self.frame.terms.offsets:
            return self.fit_submodel([0]).deviance
        else:
            mean = np.full(len(problem.y), problem.mean_response)
            if not np.ptp(problem.y[self.observation_selector]):
                return 0.0
        with np.errstate(all="ignore"):
            deviances = self.family.compute_unit_deviance(problem.y, mean)
            return float((problem.weights * deviances).sum())

    @property
    def df_null(self) -> int:
        return self.observation_count - self.design.has_intercept

    @cached_property
    def dispersion(self) -> float:
        if not self.family.has_estimated_dispersion:
            return 1.0
        pearson_terms = self.working_weights * self.result.current.residuals**2
        return float(pearson_terms.sum() / self.df_residual) if self.df_residual else np.nan

    @property
    def sigma(self) -> float:
        return float(self.dispersion**0.5)

    @cached_property
    def is_perfect_fit(self) -> bool:
        """Whether an estimated dispersion is rounding error. A fixed one keeps the tests valid."""
        if not self.family.has_estimated_dispersion:
            return False
        errors = np.abs(self.compute_residuals()[self.observation_selector])
        scale = np.abs(self.response).max()
        return not self.df_residual or bool(errors.max() <= 1000 * EPSILON * scale)

    @cached_property
    def log_likelihood(self) -> float:
        """R's logLik(); NaN for a quasi family."""
        if self.family.compute_log_likelihood is None:
            return np.nan
        problem, rows = self.result.problem, self.observation_selector
        vectors = problem.y[rows], self.fitted[rows], problem.weights[rows], problem.trials[rows]
        with np.errstate(all="ignore"):
            return self.family.compute_log_likelihood(LikelihoodInputs(*vectors, self.deviance))

    @property
    def parameter_count(self) -> int:
        """The degrees of freedom of R's logLik(): the rank, and any dispersion parameter."""
        has_likelihood = self.family.compute_log_likelihood is not None
        return self.rank + (has_likelihood and self.family.has_estimated_dispersion)

    @cached_property
    def fit_statistics(self) -> dict[str, float]:
        criterion = -2 * self.log_likelihood
        return {
            "null_deviance": self.null_deviance,
            "df_null": self.df_null,
            "log_lik": self.log_likelihood,
            "aic": criterion + 2 * self.parameter_count,
            "bic": criterion + float(np.log(self.design.row_count)) * self.parameter_count,
            "deviance": self.deviance,
            "df_residual": self.df_residual,
            "nobs": self.observation_count,
            "dispersion": self.dispersion,
            "iterations": self.iterations,
            "converged": self.converged,
        }

    # Submodels

    def fit_submodel(self, term_numbers: Collection[int]) -> SubmodelFit:
        columns = tuple(self._find_term_columns(term_numbers))
        if columns not in self._submodels:
            is_full = len(columns) == self.design.column_count
            result = self.result if is_full else self._fit_columns(columns)
            self._submodels[columns] = SubmodelFit(result.rank, result.deviance, result.coef)
        return self._submodels[columns]

    def _fit_columns(self, columns: Collection[int]) -> IrlsResult:
        problem = self.result.problem.select_columns(columns)
        names = _join_names(problem.design.column_names) or "no coefficients"
        try:
            result = fit_irls(problem)
        except DataError as error:
            raise DataError(f"In the submodel of {names}: {error}") from None
        if not (result.converged or detect_separation(result)):
            warn_user(f"The submodel of {names} did not converge; raise `maxit`.")
        return result

    def compute_submodel_rank(self, term_numbers: Collection[int]) -> int:
        """Return the rank of a submodel without fitting it."""
        columns = self._find_term_columns(term_numbers)
        return self.solution.solve_submodel(columns, ALIAS_TOLERANCE).rank

    def compute_deviance_reduction(
        self, base_terms: Collection[int], added_term: int
    ) -> DevianceReduction:
        base, extended = self.fit_submodel(base_terms), self.fit_submodel({*base_terms, added_term})
        return DevianceReduction(
            extended.rank - base.rank, max(base.deviance - extended.deviance, 0)
        )

    def decompose_deviance(self) -> dict[int, DevianceReduction]:
        reductions, rank, deviance = {}, int(self.design.has_intercept), self.null_deviance
        for number in range(1, len(self.frame.terms.terms) + 1):
            submodel = self.fit_submodel(range(number + 1))
            if submodel.rank > rank:
                reduction = max(deviance - submodel.deviance, 0)
                reductions[number] = DevianceReduction(submodel.rank - rank, reduction)
            rank, deviance = submodel.rank, submodel.deviance
        return reductions


def _build_problem(
    frame: ModelFrame, response: EncodedResponse, family: Family, max_iterations: int
) -> GlmProblem:
    row_count, offset = len(frame.rows), frame.offset
    weights = np.ones(row_count) if response.weights is None else response.weights
    return GlmProblem(
        DesignMatrix(frame),
        family,
        response.values,
        weights,
        np.zeros(row_count) if offset is None else offset,
        weights if response.trials is None else response.trials,
        max_iterations,
    )


def _join_names(names: list[str]) -> str:
    listed = ", ".join(names[:_MAX_LISTED_NAMES])
    return f"{listed}, ..." if len(names) > _MAX_LISTED_NAMES else listed


def require_glm(model: object) -> GeneralizedLinearModel:
    """Narrow the type of a model that was specified with a `family`."""
    assert isinstance(model, GeneralizedLinearModel)
    return model

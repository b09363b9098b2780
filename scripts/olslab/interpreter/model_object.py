"""A fit as an R value: with its call, and the components that `$` extracts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from olslab.api.fit import Fit
from olslab.errors import OlslabError
from olslab.interpreter.objects import (
    NamedVector,
    RFormula,
    RList,
    RMatrix,
    RValue,
    describe_r_type,
)
from olslab.models.families import Family
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.linear import LinearModel
from olslab.models.spec import RegressionModel
from olslab.r.output.printout import Printout, build_printed_text
from olslab.r.syntax.deparse import deparse_expression
from olslab.r.syntax.nodes import Call
from olslab.r.values import Factor, LogicalVector
lazy from olslab.interpreter.evaluator import Interpreter


@dataclass(frozen=True)
class RModel:
    fit: Fit
    call_node: Call | None = None  # None for a fit that came from Python
    is_aov: bool = False

    @property
    def r_class(self) -> str:
        return "aov" if self.is_aov else self.fit.spec.function_name

    @property
    def regression(self) -> RegressionModel:
        return self.fit.model

    @property
    def linear_model(self) -> LinearModel:
        if not isinstance(self.fit.model, LinearModel):
            raise OlslabError("this function is not supported for a fit from glm()")
        return self.fit.model

    @property
    def generalized_model(self) -> GeneralizedLinearModel:
        if not isinstance(self.fit.model, GeneralizedLinearModel):
            raise OlslabError("a fit from glm() is needed")
        return self.fit.model

    @property
    def call_text(self) -> str:
        return self.fit.call if self.call_node is None else deparse_expression(self.call_node)

    @property
    def formula(self) -> RFormula:
        self.reject_offset_argument()
        terms = self.regression.frame.terms
        return RFormula(terms.expand_dot(terms.formula))

    @property
    def coefficients(self) -> NamedVector:
        return NamedVector(self.fit.estimates.values, self.regression.design.column_names)

    @property
    def parameter_count(self) -> int:
        """The degrees of freedom of R's logLik()."""
        model = self.regression
        return model.rank + 1 if isinstance(model, LinearModel) else model.parameter_count

    def has_argument(self, *keywords: str) -> bool:
        arguments = self.call_node.arguments if self.call_node else ()
        return any(keyword in keywords for keyword, _ in arguments)

    def reject_offset_argument(self) -> None:
        """Refuse to echo the formula if it holds an offset that R keeps outside it."""
        if self.has_argument("offset"):
            raise OlslabError("this function is not supported for a fit with the argument `offset`")

    def attach_row_names(self, values: np.ndarray) -> NamedVector:
        return NamedVector(values, self.regression.frame.rows)

    def reject_na_exclude[Value](self, value: Value) -> Value:
        """Return `value`, or raise if na.exclude would pad it with NA for the omitted rows."""
        by_row = isinstance(value, NamedVector | pd.Series | pd.DataFrame) or (
            isinstance(value, RMatrix) and value.row_names != value.column_names
        )
        if by_row and self.regression.frame.missing_row_count and "na.exclude" in self.call_text:
            raise OlslabError("values by row are not supported under na.exclude")
        return value

    def attach_coefficient_names(self, values: np.ndarray) -> RMatrix:
        """Name the rows and columns of a square matrix, such as a covariance."""
        design = self.regression.design
        is_padded = len(values) == design.column_count
        names = design.column_names if is_padded else self.regression.estimable_names
        return RMatrix(values, names, names)

    @cached_property
    def components(self) -> RList:
        """The fields in R's order, which fit[[1]] and names(fit) depend on."""
        model = self.regression
        if isinstance(model, LinearModel):
            return RList.from_mapping(self._collect_lm_fields(model), "lm")
        return RList.from_mapping(self._collect_glm_fields(model), "glm")

    def _collect_lm_fields(self, model: LinearModel) -> dict[str, object]:
        frame = model.frame
        fields: dict[str, object] = {
            "coefficients": self.coefficients,
            "residuals": lambda: self.attach_row_names(model.residuals),
            "effects": raise_unsupported_component,
            "rank": model.rank,
            "fitted.values": lambda: self.attach_row_names(model.fitted),
            "assign": model.design.assign,
            "qr": raise_unsupported_component,
            "df.residual": model.df_residual,
        }
        if frame.weights is not None:
            order = ["coefficients", "residuals", "fitted.values", "effects", "weights"]
            fields = dict.fromkeys(order) | fields | {"weights": frame.weights}
        if frame.missing_row_count:
            fields["na.action"] = raise_unsupported_component
        if frame.offset is not None:
            fields["offset"] = frame.offset
        predictors = (frame.variables[index] for index in frame.terms.predictor_indices)
        if any(isinstance(predictor, Factor | LogicalVector) for predictor in predictors):
            fields["contrasts"] = raise_unsupported_component
        fields |= dict.fromkeys(["xlevels", "call", "terms"], raise_unsupported_component)
        return fields | {"model": self.fit.model_frame}

    def _collect_glm_fields(self, model: GeneralizedLinearModel) -> dict[str, object]:
        fields: dict[str, object] = {
            "coefficients": self.coefficients,
            "residuals": lambda: self.attach_row_names(model.compute_residuals("working")),
            "fitted.values": lambda: self.attach_row_names(model.fitted),
            "effects": raise_unsupported_component,
            "R": raise_unsupported_component,
            "rank": model.rank,
            "qr": raise_unsupported_component,
            "family": build_family_object(model.family),
            "linear.predictors": lambda: self.attach_row_names(model.linear_predictor),
            "deviance": model.deviance,
            "aic": lambda: model.fit_statistics["aic"],
            "null.deviance": lambda: model.null_deviance,
            "iter": model.iterations,
            "weights": lambda: self.attach_row_names(model.working_weights),
            "prior.weights": lambda: self.attach_row_names(model.result.problem.weights),
            "df.residual": model.df_residual,
            "df.null": model.df_null,
            "y": lambda: self.attach_row_names(model.response),
            "converged": model.converged,
            "boundary": raise_unsupported_component,
            "model": self.fit.model_frame,
        }
        if model.frame.missing_row_count:
            fields["na.action"] = raise_unsupported_component
        fields |= {"call": raise_unsupported_component, "formula": raise_unsupported_component}
        later_names = ["terms", "data", "offset", "control", "method", "contrasts", "xlevels"]
        return fields | dict.fromkeys(later_names, raise_unsupported_component)


def build_family_object(family: Family) -> RList:
    lines: Printout = [
        build_printed_text(f"Family: {family.name}"),
        build_printed_text(f"Link function: {family.link.name}"),
    ]
    fields = {"family": family.name, "link": family.link.name}
    return RList.from_mapping(fields, "family", lambda _: lines, family)


def raise_unsupported_component() -> None:
    raise OlslabError("this part of a fit is not supported")


def require_model(value: RValue) -> RModel:
    if not isinstance(value, RModel):
        raise OlslabError(f"a fitted model is needed, not {describe_r_type(value)}")
    return value


def fit_if_formula(value: RValue, call_node: Call, interpreter: Interpreter) -> RValue:
    """Fit `value` to the `data` argument of `call_node` if it is a formula; else return it."""
    if not isinstance(value, RFormula):
        return value
    data_arguments = [(key, node) for key, node in call_node.arguments if key == "data"]
    return interpreter.call_quoting_builtin("lm", [(None, value.node), *data_arguments], call_node)

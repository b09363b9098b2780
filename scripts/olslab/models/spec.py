"""`ModelSpec`: everything that defines a model apart from its data, and the only way to fit one."""

import json
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from olslab.errors import OlslabError
from olslab.formula.model_frame import ModelFrame, build_model_frame, normalize_variable_label
from olslab.formula.row_selection import parse_column_or_expression
from olslab.formula.terms import expand_formula
from olslab.models.base import FittedModel
from olslab.models.families import Family, resolve_family
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.irls import DEFAULT_MAX_ITERATIONS
from olslab.models.linear import LinearModel
from olslab.r.syntax.deparse import deparse_number, deparse_string
from olslab.r.syntax.nodes import Call, Constant, Name, Node
from olslab.r.syntax.parser import parse_expression
from olslab.r.values import ContrastSpec
from olslab.validation import describe_value

DEFAULT_ALIAS_TOLERANCE = 1e-7
MAX_ITERATIONS = 10_000

type RegressionModel = LinearModel | GeneralizedLinearModel

# A column name, an R expression, or a vector.
type RowArgument = str | npt.ArrayLike


@dataclass(frozen=True)
class ModelSpec:
    """The arguments of lm() or, with a `family`, of glm(), other than `data`."""

    formula: str
    weights: RowArgument | None = None
    subset: RowArgument | None = None
    tol: float = DEFAULT_ALIAS_TOLERANCE
    contrasts: Mapping[str, ContrastSpec] | None = None
    family: str | None = None  # None for lm(); "gaussian" is a glm()
    link: str | None = None  # None for the family's default
    maxit: int = DEFAULT_MAX_ITERATIONS

    def __post_init__(self) -> None:
        if not isinstance(self.formula, str):
            raise OlslabError(
                f"{self.function_name}() takes the formula first, as a string: "
                f"{self.function_name}('y ~ x', data); "
                f"`formula` is {describe_value(self.formula)}."
            )
        if not 0 <= self.tol < 1:
            raise OlslabError(f"`tol` must be at least 0 and below 1; got {self.tol}.")
        if not isinstance(self.contrasts, Mapping | None):
            raise OlslabError(
                "`contrasts` maps factors to their coding, as in {'g': 'contr.sum'}; "
                f"got {describe_value(self.contrasts)}."
            )
        self._check_glm_arguments()

    def _check_glm_arguments(self) -> None:
        if self.family is None:
            if self.link is not None or self.maxit != DEFAULT_MAX_ITERATIONS:
                raise OlslabError("`link` and `maxit` need a `family`, such as 'binomial'.")
            return
        resolve_family(self.family, self.link)
        if self.tol != DEFAULT_ALIAS_TOLERANCE:
            raise OlslabError(f"`tol` applies to lm() only, not with `family` {self.family!r}.")
        if not (isinstance(self.maxit, int | np.integer) and 1 <= self.maxit <= MAX_ITERATIONS):
            raise OlslabError(
                f"`maxit` must be a whole number from 1 to {MAX_ITERATIONS}; "
                f"got {describe_value(self.maxit)}."
            )

    @property
    def function_name(self) -> str:
        """The function that fits this model, in R and in `olslab`: "lm" or "glm"."""
        return "lm" if self.family is None else "glm"

    @property
    def resolved_family(self) -> Family:
        """The family with its link; gaussian for lm()."""
        return resolve_family(self.family or "gaussian", self.link)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> ModelSpec:
        """Build a spec from a config entry, ignoring its other keys."""
        names = (field.name for field in fields(cls))
        return cls(**{name: settings[name] for name in names if name in settings})

    def with_formula(self, formula: str, columns: Iterable[Hashable]) -> ModelSpec:
        """Return a spec for `formula`, keeping the contrasts of the factors that it still uses."""
        terms = expand_formula(formula, tuple(map(str, columns)))
        labels = [terms.labels[i] for i in terms.predictor_indices]
        contrasts = {
            name: coding
            for name, coding in (self.contrasts or {}).items()
            if normalize_variable_label(name) in labels
        }
        return replace(self, formula=formula, contrasts=contrasts or None)

    def build_frame(self, data: pd.DataFrame) -> ModelFrame:
        return build_model_frame(
            self.formula,
            data,
            self.weights,
            self.subset,
            self.contrasts,
            allow_categorical_response=self.family is not None,
        )

    def fit_model(self, data: pd.DataFrame) -> RegressionModel:
        return self.fit_frame(self.build_frame(data))

    def fit_frame(self, frame: ModelFrame) -> RegressionModel:
        """Fit an existing model frame, such as a perturbed or reduced one, with these options."""
        if self.family is None:
            return LinearModel.from_frame(frame, self.tol)
        return GeneralizedLinearModel.from_frame(frame, self.resolved_family, self.maxit)

    def restore_model(self, frame: ModelFrame, state: np.ndarray) -> RegressionModel:
        """Rebuild the fit of `frame` from its `export_state()`, without solving it again."""
        if self.family is None:
            return LinearModel.from_state(frame, state, self.tol)
        return GeneralizedLinearModel.from_state(frame, state, self.resolved_family, self.maxit)

    def to_r_arguments(self, columns: Iterable[Hashable]) -> dict[str, Node]:
        """Return R's arguments, in R's order. A vector is a variable named after its argument."""
        arguments: dict[str, Node] = {"formula": parse_expression(self.formula)}
        row_arguments = [("subset", self.subset), ("weights", self.weights)]
        if self.family is not None:
            link = "" if self.link is None else f"(link = {deparse_string(self.link)})"
            arguments["family"] = parse_expression(self.family + link)
            row_arguments.reverse()
        arguments["data"] = Name("data")
        for name, value in row_arguments:
            if isinstance(value, str):
                arguments[name] = parse_column_or_expression(value, list(map(str, columns)))
            elif value is not None:
                arguments[name] = Name(name)
        if self.contrasts:
            codings = ((name, _build_contrast_node(x)) for name, x in self.contrasts.items())
            arguments["contrasts"] = Call("list", tuple(codings))
        if self.tol != DEFAULT_ALIAS_TOLERANCE:
            arguments["tol"] = Constant(self.tol, deparse_number(self.tol))
        if self.maxit != DEFAULT_MAX_ITERATIONS:
            arguments["maxit"] = Constant(float(self.maxit), str(self.maxit))
        return arguments

    def to_r_call(self, columns: Iterable[Hashable]) -> Call:
        return Call(self.function_name, tuple(self.to_r_arguments(columns).items()))

    def to_python_arguments(self) -> list[str]:
        """Return the arguments of `olslab.lm` or `glm` as code, for a DataFrame named `data`."""
        keywords = [
            f"{field.name}={format_python_literal(value)}"
            for field in fields(self)[1:]
            if (value := getattr(self, field.name)) != field.default
        ]
        return [format_python_literal(self.formula), "data", *keywords]


def require_linear_model(model: FittedModel, tool_name: str) -> LinearModel:
    """Return `model` if lm() fitted it. Otherwise raise an error that names `tool_name`."""
    if not isinstance(model, LinearModel):
        raise OlslabError(
            f"{tool_name} applies to a fit from lm() only; "
            f"this is a glm() of the {model.family.name} family."
        )
    return model


def _build_contrast_node(contrasts: ContrastSpec) -> Node:
    if isinstance(contrasts, str):
        return Constant(contrasts, deparse_string(contrasts))
    columns = (
        (str(name), parse_expression(f"c({', '.join(map(deparse_number, weights))})"))
        for name, weights in contrasts.items()
    )
    return Call("cbind", tuple(columns))


def format_python_literal(value: object) -> str:
    """Format `value` as Python code."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | dict) else repr(value)

"""MASS's lda() and qda(), which documents compare with logistic regression. They only predict."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from olslab.errors import OlslabError
from olslab.formula.functions import as_numeric
from olslab.interpreter.arguments import require_source
from olslab.interpreter.builtins.base.grouping import build_grouping_factor
from olslab.interpreter.builtins.dplyr.frames import evaluate_frame
from olslab.interpreter.builtins.stats.fitting import as_formula, build_new_design, fit_formula
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.model_object import RModel
from olslab.interpreter.objects import RFormula, RList, RMatrix, RValue, require_data_frame
from olslab.interpreter.registry import register_builtin
from olslab.r.syntax.nodes import Name, Node, OperatorChain
from olslab.r.values import Factor

_TIE_TOLERANCE = 1e-4  # relative; R breaks a tie between classes at random


@dataclass(frozen=True)
class Discriminant:
    """A normal distribution of the predictors for each class."""

    model: RModel  # of the class codes, for its design
    levels: tuple[str, ...]
    priors: np.ndarray
    means: np.ndarray
    covariances: Sequence[np.ndarray]

    def compute_posteriors(self, predictors: np.ndarray) -> np.ndarray:
        scores = []
        for prior, mean, covariance in zip(self.priors, self.means, self.covariances, strict=True):
            root = np.linalg.cholesky(covariance)
            distances = np.square(np.linalg.solve(root, (predictors - mean).T)).sum(axis=0)
            scores.append(np.log(prior / root.diagonal().prod()) - distances / 2)
        return np.asarray(special.softmax(np.column_stack(scores), axis=1))


def _register_discriminant(name: str) -> None:
    @register_builtin(name, package="MASS", quoting=True)
    def fit_discriminant(
        formula: Node, data: Node, *, subset: Node | None = None, interpreter: Interpreter
    ) -> RList:
        node, frame = (
            as_formula(interpreter.evaluate_argument(formula)).node,
            evaluate_frame(data, interpreter),
        )
        if not (
            isinstance(node, OperatorChain)
            and isinstance(outcome := node.first, Name)
            and outcome.name in frame.names
        ):
            raise OlslabError(f"{name}() is supported with a column of `data` as the response")
        classes = build_grouping_factor(frame.get_column(outcome.name))
        options = {} if subset is None else {"subset": subset}
        model = fit_formula(
            "lm",
            RFormula(node),
            frame.with_column(outcome.name, as_numeric(classes)),
            interpreter,
            **options,
        )
        predictors, codes = (
            model.regression.design.build_block()[:, 1:],
            model.regression.frame.response.round() - 1,
        )
        groups = [predictors[codes == code] for code in range(len(classes.levels))]
        sizes = np.array([len(group) for group in groups])
        if sizes.min() <= predictors.shape[1] or not model.regression.design.has_intercept:
            raise OlslabError(
                f"{name}() needs an intercept, and more rows than predictors in each class"
            )
        covariances = [np.atleast_2d(np.cov(group.T)) for group in groups]
        if name == "lda":
            covariances = [np.average(covariances, axis=0, weights=sizes - 1)] * len(groups)
        if any(np.linalg.matrix_rank(covariance) < len(covariance) for covariance in covariances):
            raise OlslabError(f"{name}() is not supported with collinear predictors")
        means = np.array([group.mean(axis=0) for group in groups])
        return RList(
            [],
            "discriminant",
            source=Discriminant(model, classes.levels, sizes / sizes.sum(), means, covariances),
        )


_register_discriminant("lda")
_register_discriminant("qda")


@register_builtin("predict", package="stats", r_class="discriminant")
def predict_classes(object: RList, newdata: RValue, *, interpreter: Interpreter) -> RList:
    fit, frame = require_source(object, Discriminant, "lda() or qda()"), require_data_frame(newdata)
    posteriors = fit.compute_posteriors(build_new_design(fit.model, frame, interpreter)[:, 1:])
    is_best = posteriors >= (1 - _TIE_TOLERANCE) * posteriors.max(axis=1, keepdims=True)
    if np.any(is_best.sum(axis=1) != 1):
        raise OlslabError("a predictor is missing, or two classes are tied")
    fields = {
        "class": Factor(posteriors.argmax(axis=1), fit.levels),
        "posterior": RMatrix(posteriors, list(map(str, frame.unchecked_table.index)), fit.levels),
    }
    return RList.from_mapping(fields, "discriminant prediction")

"""The printouts and figures that a question's `show` names, as HTML.

They are rebuilt from the rows in the answer key, so that the worksheet, the solution, the feedback
and the quizzes have the same ones.
"""

import base64
from collections.abc import Iterable

import numpy as np
from markupsafe import escape

from olslab.api.fit import Fit
from olslab.assignments.definition import Assignment
from olslab.assignments.questions.custom import deserialize_sample
from olslab.assignments.questions.printouts import build_fit_printout, get_fit
from olslab.assignments.questions.records import PRINTOUT_NAMES
from olslab.assignments.records import AnswerKey
from olslab.models.base import FittedModel
from olslab.r.output.renderer import render_printout
from olslab.stats.residual_distribution import compute_normal_quantiles, compute_qq_line
lazy from olslab.assignments.worksheets.figures import render_point_plot, render_sample_plots

MAX_PLOTTED_LEVERAGE = 1 - 1e-10  # above it, a standardized residual is 0/0


class DisplayRenderer:
    """Keeps the displays of the last key, since several questions and pages show them."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._key: AnswerKey | None = None
        self._html_by_name: dict[str, str] = {}

    def render_displays(self, names: Iterable[str], key: AnswerKey) -> str:
        if not key.sample:  # the key of a student who left the roster before `show` was added
            return ""
        if key is not self._key:
            self._key, self._html_by_name = key, {}
        if missing_names := [name for name in names if name not in self._html_by_name]:
            fit = get_fit(deserialize_sample(self._assignment, key.sample))
            for name in missing_names:
                self._html_by_name[name] = _render_display(name, fit, self._assignment)
        return "\n".join(self._html_by_name[name] for name in names)


def _render_display(name: str, fit: Fit, assignment: Assignment) -> str:
    if name in PRINTOUT_NAMES:
        text = render_printout(build_fit_printout(name, fit, assignment.confidence_level))
        lines = "\n".join(line.rstrip() for line in text.strip("\n").split("\n"))
        return f'<pre><code class="language-text" tabindex="0">{escape(lines)}</code></pre>'
    if name == "scatter":
        response, layout = assignment.presentation.response, assignment.presentation.plot_layout
        image = next(render_sample_plots(assignment, fit.model, fit.data, highlighted_index=0))
        subject = f"Plot of {response.label} against {layout.x_label}"
    else:
        image, subject = RESIDUAL_PLOTS[name](fit.model)
    source = f"data:image/png;base64,{base64.b64encode(image).decode()}"
    return f'<p><img src="{source}" alt="{escape(subject)} in your sample." /></p>'


def _plot_residuals(model: FittedModel) -> tuple[bytes, str]:
    labels = "Fitted value", _describe_residuals(model).capitalize()
    residuals = model.compute_residuals("deviance")
    image = render_point_plot(
        "Residuals against fitted", labels, model.fitted, residuals, {"intercept": 0, "slope": 0}
    )
    return image, "Plot of the residuals against the fitted values"


def _plot_normal_quantiles(model: FittedModel) -> tuple[bytes, str]:
    """Plot R's qqnorm() and qqline() of rstandard()."""
    is_defined = model.leverage < MAX_PLOTTED_LEVERAGE
    residuals = model.compute_residuals("deviance")[model.observation_selector]
    scales = model.sigma * np.sqrt(1 - model.leverage[is_defined])
    standardized = residuals[is_defined] / scales
    labels = "Normal quantile", f"Standardized {_describe_residuals(model)}"
    quantiles, line = compute_normal_quantiles(standardized), compute_qq_line(standardized)
    image = render_point_plot("Normal Q-Q", labels, quantiles, standardized, line)
    return image, "Normal Q-Q plot of the residuals"


def _describe_residuals(model: FittedModel) -> str:
    if model.family.name != "gaussian":
        return "deviance residual"
    return "residual" if model.prior_weights is None else "weighted residual"


RESIDUAL_PLOTS = {"residuals": _plot_residuals, "qq": _plot_normal_quantiles}

"""Refit each captured model, and decide whether it agrees with R."""

import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from textwrap import indent

import numpy as np

from olslab.api.fit import Fit
from olslab.errors import OlslabError
from olslab.models.families import resolve_family
from olslab.models.glm import GeneralizedLinearModel
from olslab.models.irls import DEFAULT_MAX_ITERATIONS
from olslab.models.spec import MAX_ITERATIONS, ModelSpec
from olslab.progress import iter_with_progress
from olslab.verify.headline import count_verdicts, format_headline
from olslab.verify.parity import ParityComparison
from olslab.verify.refit import capture, comparison
from olslab.verify.refit.records import CapturedFit, UncapturedFit
from olslab.verify.refit.translation import ModelCall, translate_fit
from olslab.verify.verdicts import MAX_LISTED_DIFFERENCES, VerdictKind

R_DEFAULT_EPSILON = 1e-8  # of glm.control()
MAX_LISTED_MODEL_COUNT = 20  # for each verdict, on the terminal


@dataclass(frozen=True)
class Refit:
    """All that models.py needs to repeat one comparison."""

    call: ModelCall
    spec: ModelSpec
    min_tolerance: float


@dataclass(frozen=True)
class ModelVerdict:
    call: str
    location: str
    verdict: VerdictKind
    reason: str
    comparisons: list[ParityComparison] = field(default_factory=list)
    refit: Refit | None = None  # None if unchecked

    @property
    def digits(self) -> float | None:
        """The median number of digits that the compared values share with R's."""
        digits = [item["digits"] for item in self.comparisons if item["digits"] is not None]
        return round(float(np.median(digits)), 1) if digits else None

    def to_record(self) -> dict[str, object]:
        return {
            "call": self.call,
            "location": self.location,
            "verdict": self.verdict,
            "reason": self.reason,
            "numbers": sum(isinstance(item["r"], float) for item in self.comparisons),
            "digits": self.digits,
        }

    def __str__(self) -> str:
        verdict = f"agrees to {self.digits:g} digits" if self.verdict == "agrees" else self.verdict
        heading = f"{self.location[:1].upper()}{self.location[1:]}, {verdict}: {self.call}"
        return f"{heading}\n{indent(self.reason, '  ')}".rstrip()


@dataclass(frozen=True)
class RunVerdict:
    """The verdict on the models of one run of R. Its string form is the report."""

    models: list[ModelVerdict]
    omitted_count: int
    r_version: str
    failure: str

    @property
    def counts(self) -> dict[str, int]:
        return count_verdicts(model.verdict for model in self.models)

    @property
    def passed(self) -> bool:
        return bool(self.counts["agrees"]) and not (self.counts["differs"] or self.failure)

    @property
    def headline(self) -> str:
        return format_headline(self.counts, self.omitted_count, is_complete=not self.failure)

    @property
    def remarks(self) -> list[str]:
        remarks = []
        if self.omitted_count:
            remarks.append(
                f"Left out: {self.omitted_count} of the fits. The limits are "
                f"{capture.MAX_FITS_PER_CALL} of one call, {capture.MAX_FITS_PER_LOCATION} in one "
                f"statement or chunk, {capture.MAX_FIT_COUNT} in all, and "
                f"{capture.MAX_DATA_BYTES // 10**9} GB of data."
            )
        if self.failure:
            remarks.append(self.failure)
        elif not self.models:
            remarks.append("The document ran, and fitted no model with lm(), aov() or glm().")
        return remarks

    def to_record(self) -> dict[str, object]:
        """Return the record that --json prints."""
        return {
            "headline": self.headline,
            **self.counts,
            "left_out": self.omitted_count,
            "error": self.failure or None,
            "r_version": self.r_version or None,
            "notes": self.remarks,
            "models": [model.to_record() for model in self.models],
        }

    def __str__(self) -> str:
        paragraphs = []
        for verdict in ("agrees", "unchecked", "differs"):
            texts = [str(model) for model in self.models if model.verdict == verdict]
            if (hidden_count := len(texts) - MAX_LISTED_MODEL_COUNT) > 0:
                texts[MAX_LISTED_MODEL_COUNT:] = [f"and {hidden_count} more; --json lists all."]
            paragraphs.append("\n".join(texts))
        return "\n\n".join(filter(None, [*paragraphs, *self.remarks, self.headline]))


def verify_capture(run: capture.Capture) -> RunVerdict:
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        fits = iter_with_progress(run.fits, "Refitting")
        models = [_verify_fit(fit, run.directory) for fit in fits]
    return RunVerdict(models, run.omitted_count, run.r_version, run.failure)


def _verify_fit(captured: CapturedFit | UncapturedFit, directory: Path) -> ModelVerdict:
    if isinstance(captured, UncapturedFit):
        return ModelVerdict(captured.call, captured.location, "unchecked", captured.error)
    try:
        return _refit_and_compare(captured, directory)
    except OlslabError as error:
        reason = f"olslab cannot fit it: {error}"
        return ModelVerdict(captured.call, captured.location, "unchecked", reason)


def _build_spec(captured: CapturedFit, call: ModelCall) -> ModelSpec:
    spec = ModelSpec(call.formula, **call.arguments)
    if captured.family is None:
        return spec
    is_default_link = resolve_family(captured.family, None).link.name == captured.link
    maxit = min(int(captured.maxit or DEFAULT_MAX_ITERATIONS), MAX_ITERATIONS)
    link = None if is_default_link else captured.link
    return replace(spec, family=captured.family, link=link, maxit=maxit)


def _refit_and_compare(captured: CapturedFit, directory: Path) -> ModelVerdict:
    call = translate_fit(captured, directory)
    spec = _build_spec(captured, call)
    fit = Fit.from_spec(spec, call.load_table(directory))
    results, notes = call.r_results, []
    if call.model_frame_labels:
        notes.append(f"Taken from R's model frame: {', '.join(call.model_frame_labels)}.")
    if not call.has_comparable_names and len(fit.coef) == len(results.coefficients):
        pairs = zip(fit.coef.index, results.coefficients, strict=True)
        results = replace(results, coefficients=[(str(name), row[1]) for name, row in pairs])
        call = replace(call, r_results=results)
        notes.append("Names are not compared: a matrix has empty or repeated column names.")
    min_tolerance = 0.0
    if captured.has_start or captured.epsilon not in (None, R_DEFAULT_EPSILON):
        min_tolerance = comparison.MAX_RELATIVE_TOLERANCE
        notes.append("R used other starting values or another `epsilon`, so 3 digits are required.")
    if fit.model.is_perfect_fit and fit.model.family.has_estimated_dispersion:
        notes.append("The fit is perfect, so errors and tests are not compared.")
    comparisons = comparison.compare_fit_with_r(
        fit, results.coefficients, results.statistics, results.anova, min_tolerance
    )
    differences = comparison.format_differences(comparisons)
    if instability := _describe_instability(captured, fit):
        if differences:
            reason = f"{instability}, so R's values depend on rounding error; {differences[0]}"
            return ModelVerdict(captured.call, captured.location, "unchecked", reason)
        notes.append(f"{instability}.")
    if (hidden_count := len(differences) - MAX_LISTED_DIFFERENCES) > 0:
        differences[MAX_LISTED_DIFFERENCES:] = [f"and {hidden_count} more"]
    return ModelVerdict(
        captured.call,
        captured.location,
        "differs" if differences else "agrees",
        "\n".join([*differences, *notes]),
        comparisons,
        Refit(call, spec, min_tolerance),
    )


def _describe_instability(captured: CapturedFit, fit: Fit) -> str:
    """Return why two correct programs may give different values, or an empty string."""
    if isinstance(fit.model, GeneralizedLinearModel) and fit.model.separation:
        return "The data is separated: R reports its last iterate where olslab.glm() gives NaN"
    if not captured.is_converged:
        return "R did not converge: it reports its last iterate where olslab.glm() gives NaN"
    if comparison.estimate_relative_tolerance(fit) > comparison.MAX_RELATIVE_TOLERANCE:
        return "The columns are nearly collinear, or the residuals nearly zero"
    return ""

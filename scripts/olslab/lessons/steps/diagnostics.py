"""Save and load the diagnostics, and reproduce the assumption tests in R."""

from collections.abc import Iterator

from olslab.lessons import files
from olslab.lessons.codegen.base import ParityCheck, extract_check_columns
from olslab.lessons.codegen.r import RCodeGenerator, format_order_argument
from olslab.lessons.saved_results import load_fitted_model
from olslab.stats.autocorrelation import resolve_row_order
from olslab.stats.diagnostics import (
    DiagnosticsResult,
    ExtraDiagnostics,
    compute_diagnostics,
    compute_extra_diagnostics,
)
from olslab.storage.step_context import StepContext


def save_diagnostics(context: StepContext) -> None:
    model, settings = load_fitted_model(context), context.settings
    order = resolve_row_order(settings["row_order"], model, context.sample)
    summary, rows = compute_diagnostics(model, settings["leverage_cutoff"], order)
    context.write_output(files.DIAGNOSTICS_JSON, {**summary, "row_order": settings["row_order"]})
    context.write_output(files.DIAGNOSTICS_CSV, rows)


def load_diagnostics(context: StepContext) -> DiagnosticsResult:
    return DiagnosticsResult(
        files.DIAGNOSTICS_JSON.read(context), context.read_table(files.DIAGNOSTICS_CSV)
    )


def save_extra_diagnostics(context: StepContext) -> None:
    model = load_fitted_model(context)
    curves, panels, dfbetas = compute_extra_diagnostics(
        model, context.read_table(files.DIAGNOSTICS_CSV)
    )
    files.PLOT_LM_JSON.write(context, curves)
    context.write_row_table(files.PLOT_LM_CSV, model.observation_names, panels)
    context.write_row_table(files.DFBETAS_CSV, model.observation_names, dfbetas)


def load_extra_diagnostics(context: StepContext) -> ExtraDiagnostics:
    tables = (
        context.read_table(name).iloc[:, 1:] for name in (files.PLOT_LM_CSV, files.DFBETAS_CSV)
    )
    return ExtraDiagnostics(files.PLOT_LM_JSON.read(context), *tables)


def build_parity_checks(context: StepContext, generator: RCodeGenerator) -> Iterator[ParityCheck]:
    """Yield the tests. lmtest mishandles weights, offsets and aliasing, so those get no R call."""
    saved_tests = files.DIAGNOSTICS_JSON.read(context)["tests"]
    tests = {name: result or {} for name, result in saved_tests.items()}
    fit, is_ols = generator.fit, generator.is_full_rank_ols
    order_argument = format_order_argument(context.settings["row_order"])
    has_both_powers = tests["reset"].get("df") == 2  # lmtest counts an aliased one too
    calls = {
        "shapiro_wilk": ("Shapiro-Wilk", "shapiro.test(weighted.residuals(fit))"),
        "breusch_pagan": ("Breusch-Pagan", is_ols and fit["intercept"] and "lmtest::bptest(fit)"),
        "breusch_pagan_fitted": ("Breusch-Pagan on fitted values", is_ols and "car::ncvTest(fit)"),
        "reset": ("RESET", is_ols and has_both_powers and "lmtest::resettest(fit)"),
        "durbin_watson": ("Durbin-Watson", is_ols and f"lmtest::dwtest(fit{order_argument})"),
    }
    for key, (name, call) in calls.items():
        if tests[key].get("statistic") is not None:
            yield ParityCheck(name, call or None, {"statistic": [tests[key]["statistic"]]})
    if terms := tests["variance_inflation"].get("terms"):
        vif = "suppressMessages(as.matrix(car::vif(fit)))[, 1]" if fit["intercept"] else None
        yield ParityCheck(
            "variance inflation", vif, extract_check_columns(terms, {"value": "gvif"})
        )

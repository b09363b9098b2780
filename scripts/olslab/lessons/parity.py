"""Run analysis.R in R, and compare its results with the saved ones."""

import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypedDict

lazy import numpy as np
lazy import pandas as pd

from olslab.config.families import is_generalized
from olslab.errors import MismatchError, OlslabError
from olslab.lessons import files
from olslab.lessons.registry import select_steps
from olslab.paths import WORKFLOW_DIRECTORY
lazy from olslab.lessons.codegen.base import ParityCheck
lazy from olslab.lessons.codegen.r import RCodeGenerator
lazy from olslab.lessons.glm import parity as glm_parity
lazy from olslab.models.qr import EPSILON
lazy from olslab.rendering.templates import render_template
lazy from olslab.storage.step_context import StepContext
lazy from olslab.verify.parity import compare_columns_with_r, compare_tables_with_r


class ParityResult(TypedDict):
    passed: bool
    r_version: str
    not_compared: list[str]
    pairs: Sequence[Mapping[str, object]]


MAX_PARITY_TOLERANCE = 1e-3  # with a larger relative error allowed, agreeing would prove little
RSCRIPT_MISSING_MESSAGE = (
    "Nothing was compared: Rscript is not on the PATH. Install R from r-project.org, or with "
    "`micromamba create -n r -c conda-forge r-base`. `olslab verify` checks R's output without R."
)


def collect_parity_checks(context: StepContext, generator: RCodeGenerator) -> list[ParityCheck]:
    """Return every step's R checks; none for a perfect fit, whose tests are rounding error."""
    if generator.fit["perfect"]:
        return []
    return [
        check
        for step in select_steps(context.settings)
        for check in step.build_parity_checks(context, generator)
    ]


def save_parity(context: StepContext) -> None:
    version, r_tables, skip_reasons = _run_r_script(context.directory)
    fit = files.FIT_JSON.read(context)
    tables = _load_tables(context)
    generator, not_compared = RCodeGenerator.from_context(context), []
    if generator.renames_coefficients:
        not_compared.append("The coefficients' names are not compared: the script respells a term.")
        for name in (
            name for name in ("coefficients", "confint") if len(r_tables[name]) == len(tables[name])
        ):
            r_tables[name].index = tables[name].index
    if "predictions" not in r_tables:
        not_compared.append("Predictions are not compared; analysis.R says why.")
    if fit["perfect"]:
        not_compared.append("The fit is perfect, so whatever depends on residuals is left out.")
    crosscheck = files.CROSSCHECK_JSON.read(context)
    precision = crosscheck["precision"]
    std_errors = tables["coefficients"]["std_error"].dropna().tolist() or [1]
    errors_by_call = {
        # It multiplies by (XᵀX)⁻¹, which loses twice as many digits as a QR does.
        "sandwich::": EPSILON * crosscheck["condition_number"] ** 2,
        # It projects the estimates as they are, so a column of very large numbers costs digits.
        "car::Anova(fit)": EPSILON * std_errors[0] / (min(std_errors) or 1),
    }
    if is_generalized(context.settings):
        tables, r_tables = map(glm_parity.square_deviance_residuals, (tables, r_tables))
    pairs = compare_tables_with_r(tables, r_tables, precision, fit["perfect"])
    checks = collect_parity_checks(context, generator)
    for number, check in enumerate((check for check in checks if check.r), start=1):
        key = f"shown_{number}"
        r_result = r_tables.get(key, skip_reasons.get(key, "analysis.R leaves it out"))
        tolerance = precision + sum(
            call_error for call, call_error in errors_by_call.items() if call in (check.r or "")
        )
        if tolerance > max(precision, MAX_PARITY_TOLERANCE):
            r_result = (
                "on columns so collinear or unequal in size, R's package keeps too few digits"
            )
        if isinstance(r_result, str):
            not_compared.append(f"Not compared: {check.name}; {r_result}.")
        else:
            pairs += compare_columns_with_r(
                check.name, check.olslab_values, r_result, tolerance, check.absolute_tolerance
            )
    not_compared += [
        f"Not compared: {check.name}; R's packages have no counterpart for this model."
        for check in checks
        if not check.r
    ]

    passed = all(pair["agrees"] for pair in pairs)
    parity: ParityResult = {
        "passed": passed,
        "r_version": version,
        "not_compared": not_compared,
        "pairs": pairs,
    }
    files.PARITY_JSON.write(context, parity)
    report = render_template(
        "parity.md", context.template_directory, name=context.directory.name, parity=parity
    )
    context.write_output(files.PARITY_MD, report)


def _load_tables(context: StepContext) -> dict[str, pd.DataFrame]:
    """Return olslab's side of the tables that reference.R saves."""
    fit, sums = files.FIT_JSON.read(context), files.BY_HAND_JSON.read(context)
    statistics = (
        glm_parity.load_model_statistics(context)
        if is_generalized(context.settings)
        else sums | fit["glance"]
    )
    predictions = pd.DataFrame(files.INTERVALS_JSON.read(context)["predictions"])
    return {
        "coefficients": context.read_table(files.COEFFICIENTS_CSV).set_index("term"),
        "confint": context.read_table(files.CONFINT_CSV).set_index("term"),
        "model": pd.DataFrame([statistics], ["model"]),
        "predictions": predictions.set_axis(predictions.index + 1),
        "fitted": context.read_table(files.FITTED_CSV).set_index("row"),
        "diagnostics": context.read_table(files.DIAGNOSTICS_CSV).set_index("row"),
    }


def require_parity(context: StepContext) -> None:
    """Fail if any analysis differs from R. This is a separate rule, so that the reports survive."""
    differences = [
        f"  {name}, {pair['quantity']}: olslab {pair['ours']!r}, R {pair['r']!r}"
        for name in context.settings["analyses"]
        for pair in context.read_json(f"{name}/{files.PARITY_JSON}")["pairs"]
        if not pair["agrees"]
    ]
    if differences:
        raise MismatchError("\n".join(["R gives other results; see parity.md.", *differences[:12]]))


def _run_r_script(directory: Path) -> tuple[str, dict[str, pd.DataFrame], dict[str, str]]:
    """Return R's version, the tables that reference.R saved, and why it skipped others."""
    if not shutil.which("Rscript"):
        raise OlslabError(RSCRIPT_MISSING_MESSAGE)
    with TemporaryDirectory() as output_directory:
        command = [
            "Rscript",
            "--vanilla",
            "-",
            output_directory,
        ]  # on stdin: Rscript mishandles spaces
        script = (WORKFLOW_DIRECTORY / "reference.R").read_bytes()
        process = subprocess.run(command, input=script, cwd=directory, capture_output=True)
        if process.returncode:
            message = process.stderr.decode(errors="replace")[-2000:]
            raise OlslabError(f"R could not run analysis.R:\n{message}")
        tables = {path.stem: _read_r_table(path) for path in Path(output_directory).glob("*.txt")}
        skip_reasons = {
            path.stem: " ".join(path.read_text(errors="replace").split()).rstrip(".")
            for path in Path(output_directory).glob("*.skipped")
        }
        return Path(output_directory, "version").read_text().strip(), tables, skip_reasons


def _read_r_table(path: Path) -> pd.DataFrame:
    column_count, *labels = path.read_text(encoding="utf-8").split("\n")[:-1]
    columns, rows = labels[: int(column_count)], labels[int(column_count) :]
    values = np.fromfile(path.with_suffix(".bin"), "<f8").reshape(len(columns), len(rows))
    return pd.DataFrame(values.T, rows, columns)

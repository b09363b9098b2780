"""`olslab verify --run-r`."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

import olslab
from olslab.cli.verify import verify
from olslab.errors import OlslabError
from olslab.verify.refit import capture
from olslab.verify.refit.comparison import assert_matches_r
from olslab.verify.refit.export import check_output_directory, write_output_directory
from olslab.verify.refit.verdicts import verify_capture
from tests.verify.test_documents import DOCUMENTS

CARS_MODEL = "fit <- lm(dist ~ speed, cars)\n"


def run_document(directory, name, text, *options):
    """Return the exit status and the JSON record."""
    (directory / name).write_text(text, encoding="utf-8")
    arguments = [str(directory / name), "--run-r", "--json", *map(str, options)]
    result = CliRunner().invoke(verify, arguments, catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout)


@pytest.fixture(scope="module")
def captured_models(tmp_path_factory):
    return capture.capture_fits(DOCUMENTS / "models.R", tmp_path_factory.mktemp("capture"), 120)


@pytest.mark.tools
def test_each_way_to_fit_agrees(captured_models):
    verdict = verify_capture(captured_models)
    assert verdict.headline == "PASSED: 18 agree, 0 differ, 0 unchecked."
    assert [model.reason for model in verdict.models if model.reason] == [
        "Taken from R's model frame: log(women$height[1] + cars$speed).",
        "Taken from R's model frame: sqrt(speed).",
        "Taken from R's model frame: predictors.",
    ]


@pytest.mark.tools
@pytest.mark.parametrize("column_index", range(4))
def test_a_changed_value_of_r_differs(captured_models, column_index):
    fits = []
    for fit in captured_models.fits:
        (name, values), *other_rows = fit.results.coefficients
        values = [*values]
        values[column_index] = values[column_index] * 1.01 + 1e-4
        results = replace(fit.results, coefficients=[(name, values), *other_rows])
        fits.append(replace(fit, results=results))
    assert verify_capture(replace(captured_models, fits=fits)).counts["differs"] == len(fits)


@pytest.mark.tools
def test_models_py_runs_without_r_and_detects_changed_data(captured_models, tmp_path, monkeypatch):
    verdict = verify_capture(captured_models)
    for _ in range(2):  # an unchanged earlier output is replaced
        write_output_directory(verdict, "models.R", captured_models.directory, tmp_path)
    monkeypatch.setenv("PATH", "")
    command = [sys.executable, tmp_path / "models.py"]
    assert subprocess.check_output(command, text=True) == "18 of 18 models agree with R.\n"
    table_path = tmp_path / "data" / "table_1.csv"
    table_path.write_text(table_path.read_text().replace("22.8", "22.9"))
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 1
    assert "17 of 18" in process.stdout
    with pytest.raises(OlslabError, match=r"table_1\.csv was edited"):
        check_output_directory(tmp_path)


@pytest.mark.tools
@pytest.mark.parametrize(
    ("code", "expected_error"),
    [
        ("stop('no data')", "at line 2 with an error: no data"),
        ("library(absentpackage)", "the package absentpackage is not installed"),
        ("require(absentpackage); absent_function()", "absentpackage"),
        ("quit(status = 4)", "status 4"),
        ("Sys.sleep(600)", "Timeout: R was stopped at line 2"),
    ],
)
def test_a_failure_is_named_after_the_models_so_far(tmp_path, code, expected_error):
    timeout = 10 if "sleep" in code else 120
    text = f"{CARS_MODEL}{code}\n{CARS_MODEL}"
    status, record = run_document(tmp_path, "a b.R", text, "--timeout", timeout)
    assert (status, record["headline"]) == (1, "INCOMPLETE: 1 agrees, 0 differ, 0 unchecked.")
    assert expected_error in record["error"]


@pytest.mark.tools
def test_a_document_without_a_model_is_not_checked(tmp_path):
    status, record = run_document(tmp_path, "a.R", "plot(cars)\n")
    assert (status, record["models"]) == (1, [])
    assert record["headline"].startswith("NOT CHECKED")
    assert [path.name for path in tmp_path.iterdir()] == ["a.R"]


@pytest.mark.tools
def test_a_long_loop_is_limited_and_later_models_are_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(capture, "MAX_FITS_PER_CALL", 3)
    status, record = run_document(tmp_path, "a.R", f"for (i in 1:50) {CARS_MODEL}{CARS_MODEL}")
    assert status == 0
    assert record["headline"] == "PARTLY CHECKED: 4 agree, 0 differ, 0 unchecked, 47 left out."


@pytest.mark.tools
def test_capturing_draws_no_random_number(tmp_path):
    text = (
        "set.seed(1); lm(dist ~ speed, cars[sample(50), ], subset = sample(40))\n"
        "seed <- .Random.seed\n"
        "set.seed(1); sample(50); sample(40); stopifnot(identical(seed, .Random.seed))\n"
    )
    assert run_document(tmp_path, "a.R", text)[0] == 0


@pytest.mark.tools
@pytest.mark.parametrize("name", ["a.Rmd", "a.qmd"])
def test_markdown_honours_chunk_options_and_writes_nothing(tmp_path, name):
    (tmp_path / "docs").mkdir()
    (tmp_path / ".here").touch()
    shutil.copy(DOCUMENTS / "plots.csv", tmp_path)
    text = (
        "---\nparams:\n  degree: 2\n---\n"
        "```{r first, cache=TRUE}\nread.csv('plots.csv'); plot(cars)\n"
        "lm(dist ~ poly(speed, params$degree), cars)\n```\n"
        "```{r}\n#| eval: false\nstop('not run')\n```\n"
        "```{r error=TRUE}\nlm(absent ~ 1)\n```\n"
        "The slope is `r coef(lm(mpg ~ wt, mtcars))[2]`.\n"
    )
    status, record = run_document(tmp_path / "docs", name, text)
    assert (status, record["agrees"], record["models"][0]["location"]) == (0, 2, "chunk first")
    assert [path.name for path in (tmp_path / "docs").iterdir()] == [name]


@pytest.mark.tools
def test_a_jupyter_notebook_runs(tmp_path):
    cells = [{"cell_type": "markdown", "source": "A"}, {"cell_type": "code", "source": CARS_MODEL}]
    status, record = run_document(tmp_path, "a.ipynb", json.dumps({"cells": cells}))
    assert (status, record["models"][0]["location"]) == (0, "cell 2")


def test_missing_r_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, record = run_document(tmp_path, "a.R", CARS_MODEL)
    assert status == 1
    assert "Rscript is not on the PATH" in record["error"]


def test_out_keeps_a_file_of_the_user(tmp_path):
    (tmp_path / "models.py").write_text("value = 1\n")
    with pytest.raises(OlslabError, match="olslab did not write it"):
        run_document(tmp_path, "a.R", CARS_MODEL, "--out", tmp_path)
    assert (tmp_path / "models.py").read_text() == "value = 1\n"


def test_out_does_not_imply_run_r(tmp_path):
    with pytest.raises(OlslabError, match="need --run-r"):
        CliRunner().invoke(verify, ["a.R", "--out", str(tmp_path)], catch_exceptions=False)


def test_assert_matches_r_names_a_difference():
    fit = olslab.lm("dist ~ 1", olslab.dataset("cars"))
    with pytest.raises(AssertionError, match=r"estimate of \(Intercept\): R gives 42\.9801"):
        assert_matches_r(fit, [("(Intercept)", [42.9801, 3.64434, 11.7936, 6.384e-16])], {})

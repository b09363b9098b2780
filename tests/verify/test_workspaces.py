"""load() of an .RData file. The expected numbers are R's for `cars` and `women`."""

import numpy as np
import pytest
import rdata

import olslab
from olslab.verify.compare import verify_text

MEAN_OUTPUT = "> mean(d$dist)\n[1] 42.98\n"


@pytest.fixture
def project_directory(tmp_path):
    directory = tmp_path / "project"
    directory.mkdir()
    tables = {"d": olslab.dataset("cars"), "año": olslab.dataset("women")}
    objects = {name: table.astype(float).reset_index(drop=True) for name, table in tables.items()}
    objects |= {"median": np.ones(2), ".Random.seed": np.ones(3)}
    rdata.write_rda(directory / "saved.RData", objects)
    rdata.write_rda(tmp_path / "outside.RData", objects)
    (directory / "damaged.RData").write_bytes(b"RDX3\nX\n")
    return directory


@pytest.mark.parametrize(
    ("code", "output", "expected"),
    [
        ("load('saved.RData')", MEAN_OUTPUT, "agrees"),
        ("load('saved.RData')", MEAN_OUTPUT.replace("98", "97"), "differs"),
        ("d <- women; load('saved.RData')", MEAN_OUTPUT, "agrees"),
        ("load('saved.RData')", "> mean(año$height)\n[1] 65\n", "agrees"),
        ("x <- 2; load('saved.RData')", "> x\n[1] 2\n", "agrees"),
        ("median <- 2; load('saved.RData')", "> median\n[1] 2\n", "unchecked"),
        ("load('saved.RData')", "> median(d$dist)\n[1] 36\n", "unchecked"),
        ("set.seed(7); load('saved.RData')", "> sample(6)\n[1] 2 3 5 4 6 1\n", "unchecked"),
        ("set.seed(7); load('absent.RData')", "> sample(6)\n[1] 2 3 5 4 6 1\n", "unchecked"),
        ("d <- cars; load('damaged.RData')", MEAN_OUTPUT, "unchecked"),
        ("load('../outside.RData')", MEAN_OUTPUT, "unchecked"),
        ("f <- function() load('saved.RData'); f()", MEAN_OUTPUT, "unchecked"),
    ],
)
def test_load_binds_only_data_frames(code, output, expected, project_directory):
    (result,) = verify_text(f"> {code}\n{output}", directory=project_directory).outputs
    assert result.verdict == expected, result.reason

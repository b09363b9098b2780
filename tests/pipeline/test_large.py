"""Above 100,000 rows, and past the limits."""

import os

import numpy as np
import pandas as pd
import pytest

from olslab.data.serialization import write_csv
from tests.support.workspace import Workspace

ROWS = 120_000


def large_project(workspace):
    rng = np.random.default_rng(3)
    x, z, group = rng.normal(size=ROWS), rng.normal(size=ROWS), rng.choice(["a", "b"], ROWS)
    y = 1 + 2 * x - z + (group == "b") + rng.normal(size=ROWS)
    y[777] = 40
    write_csv(workspace.path / "d.csv", pd.DataFrame({"y": y, "x": x, "z": z, "group": group}))
    workspace.write_config(analyses={"large": {"data": "d.csv", "formula": "y ~ x + z + group"}})
    return workspace


@pytest.fixture(scope="module")
def large(shared):
    return shared("large", large_project)


def test_the_lesson_stays_readable(large):
    lesson = large.read_text("large/report.md")
    assert f"first 6 of {ROWS} rows" in lesson and "Shapiro–Wilk was not run" in lesson
    assert "Row 778 is further out" in lesson
    assert (large.results / "large/report.html").stat().st_size < 5e6
    assert large.read_table("large/coefficients.csv")["estimate"].tolist() == pytest.approx(
        [1, 2, -1, 1], abs=0.03
    )


def test_per_row_tables_are_parquet(large):
    diagnostics = pd.read_parquet(large.results / "large/diagnostics.parquet")
    assert len(diagnostics) == ROWS and diagnostics["hat"].sum() == pytest.approx(4)
    assert max(path.stat().st_size for path in large.results.rglob("*.csv")) < 1e6


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux can hide cores")
def test_same_bytes_on_a_machine_with_one_core(large, tmp_path):
    alone, cores = (
        large_project(Workspace(tmp_path, uses_fork_server=False)),
        os.sched_getaffinity(0),
    )
    os.sched_setaffinity(0, [min(cores)])
    try:
        alone.run_pipeline()
    finally:
        os.sched_setaffinity(0, cores)
    ours, theirs = alone.read_results(), large.read_results()
    assert [name for name in ours | theirs if ours.get(name) != theirs.get(name)] == []


@pytest.mark.tools
def test_r_agrees(workspace):
    large_project(workspace)
    workspace.run_pipeline("parity")
    assert workspace.read_json("large/parity.json")["passed"]


def test_an_id_used_as_a_factor_is_refused(workspace):
    rows = (f"id{k},{k % 7}" for k in range(1_000_000))
    workspace.write_file("d.csv", "\n".join(["id,y", *rows]))
    assert "ID column" in workspace.run_olslab("report", "d.csv", "y ~ id", fails=True)

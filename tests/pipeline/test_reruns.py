"""A rerun redoes what has changed, no more and no less, whatever happened before."""

import os
import re
import shutil
import signal
import time

import psutil
import pytest
from ruamel.yaml import YAML

from tests.support.workspace import REPOSITORY, Workspace

DATA = "x,y\n1,2\n2,3\n3,7\n4,6\n5,11\n6,10\n"
LINE = {"data": "d.csv", "formula": "y ~ x"}


def two_lessons(workspace):
    workspace.write_file("d.csv", DATA)
    workspace.write_config(analyses={"a": LINE, "b": LINE})


def lesson_and_class(workspace):
    config = YAML(typ="safe").load(REPOSITORY / "config.yaml")
    workspace.write_config(analyses={"cars": config["analyses"]["cars"]}, classes=config["classes"])
    workspace.uses_fork_server = False


@pytest.fixture
def built(workspace, shared):
    shutil.copytree(
        shared("two", two_lessons, uses_fork_server=True).path, workspace.path, dirs_exist_ok=True
    )
    return workspace


def find_differing_files(one, other):
    ours, theirs = one.read_results(), other.read_results()
    return {name for name in ours | theirs if ours.get(name) != theirs.get(name)}


def assert_as_by_default(workspace, default_run):
    """Only the indexes differ, as they list fewer lessons, and the link to the next one."""
    others = {
        name for name in default_run.list_results() if re.search("students/|cars_sample/", name)
    }
    assert find_differing_files(workspace, default_run) == others | {
        "index.html",
        "_public/index.html",
        "_public/cars/report.html",
    }


def test_same_bytes_on_one_core_in_another_directory(workspace, default_run):
    shutil.copy(REPOSITORY / "config.yaml", workspace.path)
    workspace.uses_fork_server = False
    workspace.environment |= {"TZ": "Asia/Tokyo", "PYTHONHASHSEED": "5", "LC_ALL": "C"}
    workspace.run_pipeline("--cores", 1)
    assert find_differing_files(workspace, default_run) == set()
    for directory in (workspace.path, REPOSITORY):
        assert not any(
            str(directory).encode() in content for content in workspace.read_results().values()
        )


def test_nothing_is_redone_even_after_a_move(built):
    assert built.find_rewritten_files(built.run_pipeline) == set()
    moved = Workspace(built.path.rename(built.path.with_name("moved")))
    assert moved.find_rewritten_files(moved.run_pipeline) == set()


def test_a_level_redoes_only_what_depends_on_it(built):
    built.write_config(analyses={"a": LINE | {"levels": {"bands": 0.8}}, "b": LINE})
    redone = built.find_rewritten_files(built.run_pipeline)
    assert {"a/intervals.csv", "a/figures/bands.png", "a/report.md"} <= redone
    assert not redone & {"a/fit.json", "a/confint.csv", "a/diagnostics.csv", "a/figures/qq.png"}
    assert not any(name.startswith("b/") for name in redone)
    assert "80% confidence band" in built.read_text("a/report.md")


def test_changed_data_is_noticed_even_with_its_old_date(built):
    before = (built.path / "d.csv").stat()
    path = built.write_file("d.csv", DATA.replace("6,10", "6,17"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    built.run_pipeline()
    assert "= 2.8\n" in built.read_text("a/report.md")  # 1.8 + 7 × 2.5 / 17.5


def test_a_deleted_file_comes_back(built):
    before = built.read_results()
    for name in ("a/coefficients.csv", "b/figures/qq.png"):
        (built.results / name).unlink()
    built.run_pipeline()
    assert built.read_results() == before


def test_a_changed_config_is_noticed_without_snakemakes_records(built):
    shutil.rmtree(built.path / ".snakemake")
    built.write_config(analyses={"a": LINE | {"formula": "x ~ y"}})
    built.run_pipeline()
    assert "Predicting x from y" in built.read_text("a/report.md")


def test_changed_code_is_noticed_but_not_its_path(built, tmp_path):
    copy = tmp_path / "elsewhere"
    for part in ("scripts", "workflow", "profiles"):
        shutil.copytree(REPOSITORY / part, copy / part)
    shutil.copy(REPOSITORY / "Snakefile", copy)
    built.environment["PYTHONPATH"], built.uses_fork_server = str(copy / "scripts"), False
    assert built.find_rewritten_files(built.run_pipeline) == set()
    theme, before = copy / "scripts/olslab/plotting/theme.py", built.read_results()
    theme.write_text(theme.read_text(encoding="utf-8").replace("#0072B2", "#000000"))
    built.run_pipeline()
    assert built.read_results()["a/figures/line.png"] != before["a/figures/line.png"]


def test_in_process_gives_the_pipelines_bytes(lesson, default_run):
    custom = {p.name: p.read_bytes() for p in lesson("students", True).rglob("*") if p.is_file()}
    files = default_run.list_results().items()
    assert custom == {p.name: p.read_bytes() for name, p in files if name.startswith("students/")}


@pytest.mark.parametrize("moment", ["cars/data.csv", "week3/handouts/1.html"])
def test_after_kill_9(workspace, default_run, moment):
    lesson_and_class(workspace)
    process = workspace.start_program("olslab", "run")
    while not (workspace.results / moment).exists():
        assert process.poll() is None
        time.sleep(0.002)
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL
    workspace.uses_fork_server = True
    workspace.run_pipeline()
    assert_as_by_default(workspace, default_run)
    assert not any(c.is_running() and c.status() != psutil.STATUS_ZOMBIE for c in children)


def test_two_runs_at_once(workspace, default_run):
    lesson_and_class(workspace)
    runs = [workspace.start_program("olslab", "run") for _ in range(2)]
    outputs = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], outputs
    assert_as_by_default(workspace, default_run)


def test_one_failure_stops_no_other(workspace):
    workspace.uses_fork_server = False
    workspace.write_file("d.csv", DATA)
    workspace.write_file("bad.csv", DATA.replace("7", "7 kg"))
    workspace.write_config(analyses={"bad": LINE | {"data": "bad.csv"}, "good": LINE})
    output = workspace.run_pipeline("--quiet", "all", fails=True)
    assert "7 kg" in output and "results/good/report.html" in output


@pytest.mark.tools
def test_every_job_in_its_own_process_gives_the_same_bytes(workspace, default_run):
    lesson_and_class(workspace)
    # The plugin takes what this command prints for the job's ID.
    submit = workspace.write_file(
        "submit", '#!/bin/sh\nsh "$1" >&2\necho "$1" | tee -a submitted\n'
    )
    submit.chmod(0o755)
    cluster = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", "./submit"]
    workspace.run_pipeline(*cluster, "--jobs", 50, "--seconds-between-status-checks", 1)
    assert len((workspace.path / "submitted").read_text().splitlines()) == 22
    assert_as_by_default(workspace, default_run)

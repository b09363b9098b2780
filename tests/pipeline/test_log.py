"""What `olslab run` reports about failed jobs, and the state of the processes that fork."""

import os
import time

import psutil
import pytest

CARS = {"data": "cars", "formula": "dist ~ speed"}
# Python runs this at startup. The first job that checksums a file fails.
FAIL_ONCE = """
import olslab.storage.manifest, pathlib
checksum = olslab.storage.manifest.compute_checksum
def fail_once(path):
    marker = pathlib.Path("failed_once")
    if not marker.exists():
        marker.touch()
        raise RuntimeError("transient failure")
    return checksum(path)
olslab.storage.manifest.compute_checksum = fail_once
"""


def test_a_job_that_succeeds_on_retry_is_no_error(workspace):
    workspace.write_file("site/sitecustomize.py", FAIL_ONCE)
    search_path = os.pathsep.join([str(workspace.path / "site"), os.environ.get("PYTHONPATH", "")])
    workspace.environment, workspace.uses_fork_server = {"PYTHONPATH": search_path}, False
    workspace.write_config(analyses={"a": CARS})
    output = workspace.run_pipeline("results/a/sample.csv", "--retries", 1)
    assert (workspace.path / "failed_once").exists()
    assert "Error" not in output and "transient" not in output


@pytest.mark.tools
def test_an_executor_error_is_reported_beside_a_step_error(workspace):
    workspace.uses_fork_server = False
    workspace.write_file("bad.csv", "")
    workspace.write_config(analyses={"bad": CARS | {"data": "bad.csv"}, "refused": CARS})
    script = '#!/bin/sh\ngrep -q "name=refused" "$1" && exit 7\nsh "$1" >/dev/null 2>&1\necho 1\n'
    workspace.write_file("submit", script).chmod(0o755)
    cluster = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", "./submit"]
    output = workspace.run_pipeline(
        *cluster, "--jobs", 5, "--seconds-between-status-checks", 1, fails=True
    )
    assert "Error in bad, step load" in output
    assert "Error in refused, step load" in output and "exit code 7" in output


def test_the_processes_that_fork_workers_run_one_thread(workspace):
    workspace.write_config(analyses={"a": CARS})
    run = workspace.start_program("olslab", "run")
    while not (workspace.results / "a/fit.json").exists():
        assert run.poll() is None
        time.sleep(0.01)
    (fork_server,) = psutil.Process(run.pid).children()
    assert fork_server.num_threads() == 1
    assert "Warning" not in run.communicate()[0]

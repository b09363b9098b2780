"""The package as users install it, away from the checkout."""

import shutil
import subprocess
import sys

import pytest

from tests.support.workspace import REPOSITORY

pytestmark = pytest.mark.tools


def test_commands_from_a_wheel_and_then_from_git(workspace, tmp_path, default_run):
    def run_module(program, *arguments):
        subprocess.run([program, "-m", *arguments], check=True, cwd=tmp_path)

    def install_package(*arguments):
        constraints = ["--constraint", REPOSITORY / "requirements.lock"]
        pip_arguments = [
            "--python",
            tmp_path / "venv/bin/python",
            "install",
            "--quiet",
            "--no-compile",
        ]
        run_module(sys.executable, "pip", *pip_arguments, *constraints, *arguments)

    def run_olslab(*arguments):
        return workspace.run_program(tmp_path / "venv/bin/olslab", *arguments)

    def build_course():
        run_olslab("run", "semester")
        assert len(list(results.glob("_public/*/report.html"))) == 22
        assert len(list(results.glob("*/class.html"))) == 23

    results = workspace.path / "semester/results"
    run_module(sys.executable, "pip", "wheel", "--quiet", "--no-deps", REPOSITORY)
    run_module(sys.executable, "venv", "--without-pip", "venv")
    install_package(*tmp_path.glob("*.whl"))
    assert "3.9324" in run_olslab("fit", "cars", "dist ~ speed")
    run_olslab("init")
    assert run_olslab("run").endswith("results/cars/report.html\n")
    assert workspace.read_text("cars/summary.txt") == default_run.read_text("cars/summary.txt")
    run_olslab("init", "--course", "semester")
    build_course()

    # A run detects any difference between the two packages, and rebuilds.
    install_package("--force-reinstall", "--no-deps", f"git+{REPOSITORY.as_uri()}")
    assert run_olslab("report", "mtcars", "mpg ~ wt + hp", "--out", "out").endswith("report.html\n")
    for page in ("*/report.html", "*/class.html"):
        shutil.rmtree(min(results.glob(page)).parent)
    build_course()

import fcntl
import gc
import os
import shutil
import warnings
from functools import cache

import pytest
from threadpoolctl import threadpool_limits

from olslab.config.loader import load_config
from olslab.lessons.build import build_lesson
from tests.support import analyses
from tests.support.workspace import REPOSITORY, Workspace


def pytest_configure(config):
    """Make deprecations errors in the commands that tests start, as they are in this process."""
    categories = [line.split(":")[2] for line in config.getini("filterwarnings")]
    os.environ["PYTHONWARNINGS"] = ",".join(f"error::{name}:/olslab.*/" for name in categories)


def pytest_collection_finish():
    """Save CPU time: exclude the libraries from garbage collection, and use one BLAS thread."""
    gc.freeze()
    gc.set_threshold(50_000)
    threadpool_limits(1)


@pytest.fixture
def workspace(tmp_path):
    """An empty project directory, whose path contains a space."""
    return Workspace(tmp_path / "my project")


@pytest.fixture(scope="session")
def shared(tmp_path_factory, worker_id):
    """A factory of projects that run once, in the first xdist worker that requests them."""
    worker_directory = tmp_path_factory.getbasetemp()
    shared_directory = worker_directory if worker_id == "master" else worker_directory.parent

    def run_shared_project(name, set_up, uses_fork_server=False):
        workspace, output_path = (
            Workspace(shared_directory / name, uses_fork_server),
            shared_directory / f"{name}.txt",
        )
        with (shared_directory / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not output_path.exists():
                set_up(workspace)
                output_path.write_text(workspace.run_pipeline(), encoding="utf-8")
        workspace.output = output_path.read_text(encoding="utf-8")
        return workspace

    return run_shared_project


@pytest.fixture(scope="session")
def default_run(shared):
    """The results of the checkout's own config. Tests share them, so they must change nothing."""
    return shared("default", lambda project: shutil.copy(REPOSITORY / "config.yaml", project.path))


@pytest.fixture(scope="session", autouse=True)
def _isolated_cache(tmp_path_factory):
    """Keep the tests' downloads out of the user's cache."""
    os.environ["OLSLAB_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def lesson(tmp_path_factory):
    """A factory of lessons from support/analyses.py or config.yaml, built in process on demand."""
    workspace = Workspace(tmp_path_factory.mktemp("varied") / "with space")
    analyses.set_up(workspace)
    entries = {
        name: entry
        for config in (workspace.path / "config.yaml", REPOSITORY / "config.yaml")
        for name, entry in load_config(config)["analyses"].items()
    }

    @cache
    def build_cached_lesson(name, figures=False):
        output_directory = workspace.results / (f"{name} drawn" if figures else name)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            build_lesson(entries[name], output_directory, workspace.path, include_figures=figures)
        return output_directory

    return build_cached_lesson

"""One execution of a step's function, with its log and its staged outputs."""

import sys
import time
import traceback
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Literal

lazy from threadpoolctl import ThreadpoolController

from olslab.errors import OlslabError, OlslabWarning, warn_user
from olslab.storage.manifest import OutputManifest, list_files
lazy from olslab.storage.step_context import StepContext

FAILURE_PREFIX = "FAILED: "

type StepFunction = Callable[[StepContext], None]
# "plotting" runs where seaborn is loaded. "compute" starts loading it for the jobs that follow;
# "text" does not.
type JobKind = Literal["compute", "plotting", "text"]


@cache
def get_thread_controller() -> ThreadpoolController:
    """Find NumPy's and SciPy's BLAS libraries. The search takes as long as a small step."""
    import_module("scipy.linalg")  # the controller finds only the libraries that are loaded
    return ThreadpoolController()


@dataclass(frozen=True)
class Job:
    function: StepFunction  # must be picklable: it is sent to a worker process
    kind: JobKind
    directory: Path
    inputs: list[str]
    outputs: list[str]
    settings: Mapping[str, object]
    config_directory: Path
    template_directory: Path | None
    log_path: Path
    removes_stale_outputs: bool  # whether to delete the downstream steps' outputs first

    def execute_step(self) -> str | None:
        """Run `function`, and return its error message, or None if it succeeded."""
        start_time, error_message = time.perf_counter(), None
        with (
            self.log_path.open("w", encoding="utf-8") as log,
            warnings.catch_warnings(record=True) as caught_warnings,
        ):
            try:
                # More BLAS threads would change the last bits.
                with get_thread_controller().limit(limits=1):
                    self._run_and_publish()
            except OlslabError as error:
                error_message = str(error)
            except Exception as error:
                traceback.print_exc(file=log)
                error_message = (
                    f"{type(error).__name__}: {error} (the details are in {self.log_path})"
                )
            for warning in caught_warnings:
                print(f"Warning: {warning.message}", file=log)
                if issubclass(warning.category, OlslabWarning):
                    print(f"Warning: {self.directory.name}: {warning.message}", file=sys.stderr)
            print(f"{self.log_path.stem} took {time.perf_counter() - start_time:.3f} s", file=log)
        return error_message

    def _run_and_publish(self) -> None:
        manifest = OutputManifest(self.directory)
        step_name = self.log_path.stem
        settings = dict(self.settings)
        repair_count = settings.pop("repairs", 0)
        assert isinstance(repair_count, int)
        if self.removes_stale_outputs:
            stale_steps = manifest.find_downstream_steps(step_name, self.outputs)
            manifest.remove_unmodified_outputs(manifest.list_outputs(stale_steps))
        with manifest.create_staging_directory(step_name) as staging_directory:
            self.function(
                StepContext(
                    self.directory,
                    staging_directory,
                    settings,
                    self.config_directory,
                    self.template_directory,
                )
            )
            unlisted = [name for name in list_files(staging_directory) if name not in self.outputs]
            messages = manifest.publish_outputs(
                step_name,
                staging_directory,
                unlisted + self.outputs,
                unlisted=unlisted,
                read=self.inputs,
                listed=self.outputs,
                repairs=repair_count,
            )
            for message in messages:
                warn_user(message)

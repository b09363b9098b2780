"""The `olslab` command in a fork of a process that has imported its libraries already.

Importing them is most of a small run. The arguments, Snakemake, the rules and the steps are the
real ones, but the steps run serially in this process instead of in the pipeline's workers.
"""

import gc
import os
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import smart_open  # noqa: F401  # Snakemake opens each rule file with it
from snakemake.cli import get_argument_parser

import olslab.assignments.steps
import olslab.cli.commands
import olslab.grading.runner
import olslab.lms.steps
import olslab.pipeline.index
import olslab.verify.compare  # noqa: F401
from olslab.assignments.questions.records import load_question_records
from olslab.cli import main, run
from olslab.config.loader import load_config
from olslab.interpreter.evaluator import load_builtin_registry
from olslab.lessons.build import build_lesson
from olslab.pipeline import project, workers
from tests.support.workspace import REPOSITORY

_job_lock = threading.Lock()


def _execute_job(job):
    with _job_lock:
        return job.execute_step()


def run_command(arguments, working_directory, environment, output_path):
    os.chdir(working_directory)
    os.environ.update(environment)
    output_descriptor = os.open(output_path, os.O_WRONLY | os.O_APPEND)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(output_descriptor, stream.fileno())
    dispatcher = SimpleNamespace(dispatch_job=_execute_job, preload_plotting_modules=lambda: None)
    for module in (workers, project, run):
        module.get_job_dispatcher = lambda: dispatcher
    sys.argv = ["olslab", *arguments]
    main()


def _preload_resources():
    """Load Snakemake's plugins, the fonts, the templates and the questions."""
    get_argument_parser()
    load_builtin_registry()
    load_question_records("questions.yaml"), load_question_records("questions_by_model.yaml")
    with TemporaryDirectory() as temporary_directory:
        cars = load_config(REPOSITORY / "config.yaml")["analyses"]["cars"]
        build_lesson(cars, Path(temporary_directory), REPOSITORY)
    gc.collect()
    gc.freeze()


_preload_resources()

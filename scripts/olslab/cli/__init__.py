"""The `olslab` command line, with one module per command.

The modules import everything but click lazily, so that `olslab --help` starts quickly.
"""

import gc
import io
import sys

from olslab.errors import OlslabError
lazy from olslab.cli.commands import app
lazy from olslab.pipeline.workers import get_job_dispatcher


def main() -> None:
    gc.set_threshold(100_000)  # importing libraries allocates many objects and no garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.argv[1:2] in (["run"], ["report"]):
        get_job_dispatcher()  # the workers import their libraries while this process loads
    try:
        app()
    except OlslabError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename or 'output'}: {error.strerror or error}.")
    finally:
        gc.freeze()  # the final garbage collection would take tenths of a second

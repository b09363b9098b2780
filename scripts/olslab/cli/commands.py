"""The command group."""

import sys
import warnings

import click

from olslab.cli.fit import fit
from olslab.cli.grade import grade
from olslab.cli.gradebook import gradebook
from olslab.cli.init import init
from olslab.cli.report import report
from olslab.cli.run import run
from olslab.cli.verify import verify
from olslab.version import __version__


@click.group(commands=[init, run, report, fit, verify, grade, gradebook])
@click.version_option(__version__, message="olslab %(version)s")
def app() -> None:
    """Linear regression lessons with R's numbers."""
    warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)

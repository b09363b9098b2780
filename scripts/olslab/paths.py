"""Locations of the package and its workflow files."""

from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).resolve().parent
# A wheel holds the Snakefile inside the package; a checkout holds it two directories up.
ROOT_DIRECTORY = (
    PACKAGE_DIRECTORY
    if (PACKAGE_DIRECTORY / "Snakefile").exists()
    else PACKAGE_DIRECTORY.parents[1]
)
WORKFLOW_DIRECTORY = ROOT_DIRECTORY / "workflow"
TEMPLATES = WORKFLOW_DIRECTORY / "templates"

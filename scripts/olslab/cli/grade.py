"""The `olslab grade` command."""

import sys
from pathlib import Path

import click

from olslab.cli.options import parse_read_settings, read_option
lazy from olslab.grading.runner import grade_submissions


@click.command()
@click.argument("class_name", metavar="CLASS")
@click.argument("submission_paths", metavar="[ANSWERS]...", type=Path, nargs=-1)
@click.option(
    "--out",
    "output_directory",
    type=Path,
    metavar="DIR",
    help="Where to write. Default: marks/CLASS.",
)
@click.option("--id-column", metavar="COLUMN", help="The column of students' IDs.")
@click.option(
    "--edition",
    metavar="CODE",
    help="A table's edition; with no answers, the one to grade all submissions against.",
)
@click.option(
    "--accept",
    "accepted_numbers",
    type=int,
    multiple=True,
    metavar="N",
    help="Count submission N of submissions.csv, for the student whom it names.",
)
@click.option(
    "--reject",
    "rejected_numbers",
    type=int,
    multiple=True,
    metavar="N",
    help="Ignore submission N of submissions.csv.",
)
@read_option
def grade(
    class_name: str,
    submission_paths: tuple[Path, ...],
    output_directory: Path | None,
    id_column: str | None,
    edition: str | None,
    accepted_numbers: tuple[int, ...],
    rejected_numbers: tuple[int, ...],
    read_options: tuple[str, ...],
) -> None:
    """Grade submissions, and write gradebooks and feedback.

    CLASS is the class's name or results directory. ANSWERS are tables, students' files,
    directories, zips or Moodle's grading worksheet. With none, the logged submissions are graded
    again. The exit status is 1 while a mark is held.
    """
    read_settings = parse_read_settings(read_options)
    summary, is_complete = grade_submissions(
        class_name,
        list(submission_paths),
        output_directory,
        id_column,
        edition,
        read_settings,
        accepted_numbers,
        rejected_numbers,
    )
    print(summary)
    sys.exit(0 if is_complete else 1)

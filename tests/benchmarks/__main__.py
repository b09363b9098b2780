"""`make bench`: olslab beside its peers. docs/reference/performance.md has the method."""

import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks import classes, commands, fits, lessons
from tests.benchmarks.table import TABLE_HEADER, format_cells
from tests.benchmarks.timing import Benchmark, BenchmarkError, find_missing_r_tools

FIT_PACKAGES = ["nanoparquet", "fixest"]
LESSON_PACKAGES = ["rmarkdown", "ggplot2", "olsrr"]
COURSE_PACKAGES = ["rmarkdown", "ggplot2", "jsonlite", "car", "emmeans", "lmtest", "sandwich"]
GROUPS = {  # the function that yields the rows, and the R packages that its peers load
    "lm": (fits.measure_linear_fits, FIT_PACKAGES),
    "glm": (fits.measure_logistic_fits, FIT_PACKAGES),
    "resampling": (fits.measure_resampling, ["nanoparquet"]),
    "large": (lessons.measure_large_table, ["data.table"]),
    "lessons": (lessons.measure_two_lessons, LESSON_PACKAGES),
    "watch": (lessons.measure_watched_edit, LESSON_PACKAGES),
    "course": (lessons.measure_course, COURSE_PACKAGES),
    "worksheets": (classes.measure_worksheets, ["rmarkdown"]),
    "exams": (classes.measure_exams, ["rmarkdown"]),
    "grading": (classes.measure_late_submission, []),
    "verify": (commands.measure_verify, ["stats"]),
    "fit": (commands.measure_fit_command, ["stats"]),
}


def main():
    parser = ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", choices=GROUPS, help="default: all")
    parser.add_argument("--smoke", action="store_true", help="run each row once, at reduced size")
    options = parser.parse_args()
    selected_groups = options.groups or list(GROUPS)
    packages = sorted({package for name in selected_groups for package in GROUPS[name][1]})
    if missing_tools := find_missing_r_tools(packages):
        sys.exit(
            f"The peers need {', '.join(missing_tools)}. Install what is missing, or select other "
            f"groups with ONLY: {', '.join(GROUPS)}."
        )

    start_time, errors = time.perf_counter(), []
    print(TABLE_HEADER, flush=True)
    for name in selected_groups:
        with TemporaryDirectory() as directory:
            try:
                for row in GROUPS[name][0](Benchmark(Path(directory), options.smoke)):
                    print(row, flush=True)
            except BenchmarkError as error:
                print(format_cells(f"The group `{name}` failed"), flush=True)
                errors.append(f"{name}: {error}")
    print(f"\nThe run took {(time.perf_counter() - start_time) / 60:.1f} minutes.", file=sys.stderr)
    sys.exit("\n\n".join(errors) or None)


if __name__ == "__main__":
    main()

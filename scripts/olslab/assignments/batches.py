"""Splitting a class into jobs. The Snakefile imports this, so it imports no numerical library."""

import math
from pathlib import Path
from typing import Any

from olslab.data.locations import resolve_source_path

MAX_SINGLE_BATCH_STUDENTS = 50  # each batch renders the templates and the axes again
STUDENTS_PER_BATCH = 150
ROSTER_BYTES_PER_STUDENT = 30
MAX_BATCH_COUNT = 200


def compute_batch_count(class_config: dict[str, Any], base_directory: Path) -> int:
    """Estimate a roster's length from its file size. The batch count affects only the speed."""
    student_count = class_config["variants"]
    if student_count is None:
        roster_path = resolve_source_path(class_config["roster"], base_directory)
        student_count = (
            roster_path.stat().st_size / ROSTER_BYTES_PER_STUDENT if roster_path.is_file() else 0
        )
    if student_count <= MAX_SINGLE_BATCH_STUDENTS:
        return 1
    return min(2 * math.ceil(student_count / STUDENTS_PER_BATCH / 2), MAX_BATCH_COUNT)

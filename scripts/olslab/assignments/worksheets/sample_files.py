"""The table, the CSV file and the plots of each variant's sample."""

import base64
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from olslab.assignments.answer_key import SolvedVariant
from olslab.assignments.definition import Assignment
from olslab.assignments.worksheets.figures import render_sample_plots
from olslab.data.serialization import serialize_csv


class SampleFiles(NamedTuple):
    table: pd.DataFrame  # its first column has the row names
    csv: bytes
    figures: list[str]  # PNGs in base64: the worksheet's, and then any solution's


def render_sample_files(
    variants: Sequence[SolvedVariant], assignment: Assignment, for_pool: bool
) -> list[SampleFiles]:
    """Return the files of each variant. `for_pool` numbers the rows and omits the solution's plot.

    Each library runs for all `variants` before the next, which keeps it in the CPU's caches.
    """
    samples = [variant.student_sample.data for variant in variants]
    if for_pool:
        samples = [data.set_axis(pd.RangeIndex(1, len(data) + 1)) for data in samples]
    tables = [data.reset_index(names="") for data in samples]
    csv_files = list(map(serialize_csv, tables))
    figures = [_render_figures(variant, assignment, 1 if for_pool else 2) for variant in variants]
    return list(map(SampleFiles, tables, csv_files, figures, strict=True))


def _render_figures(variant: SolvedVariant, assignment: Assignment, figure_count: int) -> list[str]:
    sample, influential_index = variant.student_sample, int(np.nanargmax(variant.columns["cook"]))
    images = render_sample_plots(assignment, sample.model, sample.data, influential_index)
    return [base64.b64encode(image).decode() for image in islice(images, figure_count)]

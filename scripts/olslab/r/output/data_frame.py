"""Print a numeric table as R prints a data frame with `digits = 4`."""

import pandas as pd

from olslab.r.output.numbers import format_numbers
from olslab.r.output.printout import PrintedTable
from olslab.r.output.renderer import render_printout

SIGNIFICANT_DIGITS = 4


def format_table(table: pd.DataFrame) -> str:
    """Format `table` with its index as the row names."""
    columns = [
        (str(name), format_numbers(values.to_numpy(dtype=float), SIGNIFICANT_DIGITS))
        for name, values in table.items()
    ]
    return render_printout([PrintedTable(list(map(str, table.index)), columns)])

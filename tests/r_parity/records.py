"""Reading what the R scripts beside this file write, and running them."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

import pandas as pd

RECORD_DIRECTORY = Path(__file__).parent


def run_r(*arguments, cwd=RECORD_DIRECTORY):
    """R's output. Without Rscript on the PATH this raises, so that no test vanishes."""
    done = subprocess.run(
        ["Rscript", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"LC_ALL": "en_US.UTF-8"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def read_records(text):
    """The tables by name, and the other records in order."""
    records = [json.loads(line) for line in text.splitlines()]
    tables = {r["table"][0]: _build_table(r) for r in records if "table" in r}
    return tables, [r for r in records if "table" not in r]


@cache
def recorded(name):
    return read_records((RECORD_DIRECTORY / name).read_text(encoding="utf-8"))


def _build_table(record):
    columns = {name: _build_column(column) for name, column in record["columns"].items()}
    return pd.DataFrame(columns).set_axis(record["rows"])


def _build_column(column):
    (kind,), values = column["class"], column["values"]
    if kind in ("factor", "ordered"):
        return pd.Categorical(values, column["levels"], ordered=kind == "ordered")
    if kind == "Date":
        return pd.to_datetime(values).date
    return pd.Series(
        values,
        dtype={"character": "str", "logical": "boolean", "integer": "Int64"}.get(kind, float),
    )


def recorded_values(key):
    """The records of values.jsonl that have this key."""
    found = [record for record in recorded("values.jsonl")[1] if key in record]
    assert found
    return found

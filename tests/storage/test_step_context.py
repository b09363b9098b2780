"""Typed JSON records, written and read through a step's context."""

import json
from typing import TypedDict

import msgspec
import numpy as np
import pytest

from olslab.storage.step_context import StepContext


class Estimate(msgspec.Struct):
    values: list[float | None]
    row_count: int = msgspec.field(name="n")


class Count(TypedDict):
    n: int


@pytest.fixture
def context(tmp_path):
    return StepContext(tmp_path, tmp_path, {})


def test_struct_round_trips_under_its_declared_keys(context):
    context.write_output("a.json", Estimate(np.array([0.1, np.nan]), np.int64(2)))
    assert json.loads((context.directory / "a.json").read_text()) == {"values": [0.1, None], "n": 2}
    assert context.read_record("a.json", Estimate) == Estimate([0.1, None], 2)
    assert context.read_record("a.json", Count) == {"n": 2}


def test_record_of_the_wrong_type_is_rejected(context):
    context.write_output("a.json", {"n": "two"})
    with pytest.raises(msgspec.ValidationError, match=r"\$\.n"):
        context.read_record("a.json", Count)

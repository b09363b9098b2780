"""What alt texts say of a figure, and how long labels are shortened."""

import pandas as pd
import pytest

from olslab.lessons.figures.patterns import describe_curve, describe_scatter
from olslab.plotting.theme import shorten_labels


@pytest.mark.parametrize(
    ("y", "levels", "expected"),
    [
        ([1, 2, 4], None, "along dose it rises from 1 to 4"),
        ([9, 1, 1.1], None, "along dose it falls from 9 to 1.1"),
        ([1, 5, 2], None, "along dose it goes from 1, through a peak of 5, to 2"),
        ([2, None, 2], None, "it stays near 2 across dose"),
        ([3, 7, 1], ["a", "b", "c"], "across dose it runs from 1 for c to 7 for b"),
    ],
)
def test_describe_curve(y, levels, expected):
    assert describe_curve("dose", pd.Series([0, 1, 2]), pd.Series(y), levels) == expected


def test_describe_scatter():
    x = pd.Series([1, 2, 3, 4, 5])
    assert "fall with dose (rank correlation -1.00)" in describe_scatter("dose", x, 1 / x)
    assert "no steady trend" in describe_scatter("dose", x, (x - 3) ** 2)


def test_shortened_labels_stay_distinct():
    labels = ["Behandlungsgruppe Nord", "Behandlungsgruppe West"]
    assert shorten_labels(labels, 10) == ["Beha… Nord", "Beha… West"]
    assert shorten_labels(["Behandlungsgruppe", "Kontrolle"], 10) == ["Behandlun…", "Kontrolle"]

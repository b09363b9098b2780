"""The default lessons show what R printed in the two tutorials."""

import re

import pytest

from tests.lessons.reading import contains_number

CARS = """
42.98 32538.98 15.4 5387.4 1370 3.932409 -17.57909 11353.52 0.6510794 0.00726918 89.56711 9.46399
-31.167850 -3.990340 3.096964 4.767853 0.02945985
"""
CARS_ABOVE_CUTOFF = """
1 4 2 -40.98 1679.3604 -11.4 -1.849460 3.849460 14.81834 0.11486131
2 4 10 -32.98 1087.6804 -11.4 -1.849460 11.849460 140.40970 0.11486131
3 7 4 -38.98 1519.4404 -8.4 9.947766 -5.947766 35.37593 0.07150365
4 7 22 -20.98 440.1604 -8.4 9.947766 12.052234 145.25633 0.07150365
46 24 70 27.02 730.0804 8.6 76.798715 -6.798715 46.22253 0.07398540
47 24 92 49.02 2402.9604 8.6 76.798715 15.201285 231.07906 0.07398540
48 24 93 50.02 2502.0004 8.6 76.798715 16.201285 262.48163 0.07398540
49 24 120 77.02 5932.0804 8.6 76.798715 43.201285 1866.35100 0.07398540
50 25 85 42.02 1765.6804 9.6 80.731124 4.268876 18.22330 0.08727007
"""
CARS_SUMMARY = """Residuals:
    Min      1Q  Median      3Q     Max
-29.069  -9.525  -2.272   9.215  43.201

Coefficients:
            Estimate Std. Error t value Pr(>|t|)
(Intercept) -17.5791     6.7584  -2.601   0.0123 *
speed         3.9324     0.4155   9.464 1.49e-12 ***
---
Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1

Residual standard error: 15.38 on 48 degrees of freedom
Multiple R-squared:  0.6511,\tAdjusted R-squared:  0.6438
F-statistic: 89.57 on 1 and 48 DF,  p-value: 1.49e-12
"""
STUDENTS = """
0.8140094 -67.8264493 -80.8847910 -54.7681076 0.7380151 0.8900038 -248.405 33.709 -3.464
-3.5692 -0.8497 0.0308 0.5487 3.9328 7.9389 0.0462 -8.544 17.619 6.59e-06 7.38e-09 1.913 0.9688
0.9657 310.4 7.383e-09
"""
STUDENTS_RESIDUALS = """
3371 -0.7372759
6010 -1.3551533
8040 -3.5691627
32 0.4366393
7210 0.8849410
7165 -0.5793041
3329 0.3409787
8109 1.7709315
2449 -1.1870402
6699 -0.1232664
3210 0.1849410
2074 3.9327713
"""
STUDENTS_INTERVALS = """
3371 81.13728 78.69992 83.57463 74.60208 87.67247
6010 70.55515 68.79248 72.31783 64.24048 76.86983
8040 71.36916 69.61767 73.12066 65.05760 77.68072
32 88.46336 84.97802 91.94870 81.46939 95.45733
7210 62.41506 59.99462 64.83550 55.88616 68.94396
7165 83.57930 80.81819 86.34042 76.91659 90.24202
3329 59.15902 56.30249 62.01555 52.45620 65.86184
8109 63.22907 60.90734 65.55079 56.73611 69.72202
2449 60.78704 58.15581 63.41827 54.17709 67.39699
6699 80.32327 77.98544 82.66110 73.82454 86.82200
3210 62.41506 59.99462 64.83550 55.88616 68.94396
2074 77.06723 75.06892 79.06553 70.68277 83.45168
"""
STUDENTS_PREDICTIONS = """
1 156 59
2 165 66.48511
3 172 72.18317
4 178 77
5 183 81.13728
6 192 88
"""


@pytest.mark.parametrize(("name", "printed"), [("cars", CARS), ("students", STUDENTS)])
def test_numbers(default_run, name, printed):
    lesson = default_run.read_text(f"{name}/report.md")
    assert [number for number in printed.split() if not contains_number(lesson, number)] == []
    assert not re.search(r"\d,\d{3}", lesson)


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("cars", CARS_ABOVE_CUTOFF),
        ("students", STUDENTS_RESIDUALS),
        ("students", STUDENTS_INTERVALS),
        ("students", STUDENTS_PREDICTIONS),
    ],
)
def test_tables(default_run, name, table):
    lines = default_run.read_text(f"{name}/report.md").splitlines()
    for row, *cells in map(str.split, table.strip().splitlines()):
        matching_lines = [line for line in lines if line.startswith(f"| {row} |")]
        assert any(all(contains_number(line, cell) for cell in cells) for line in matching_lines), (
            row
        )


def test_summary(default_run):
    assert CARS_SUMMARY in default_run.read_text("cars/report.md")


def test_flagged_cars(default_run):
    table = default_run.read_table("cars/diagnostics.csv").set_index("row")
    expected = {
        "outlier": [23, 35, 49],
        "high_cooks": [23, 49],
        "high_leverage": [1, 2, 50],
        "above_cutoff": [1, 2, 3, 4, 46, 47, 48, 49, 50],
    }
    assert {flag: list(table.index[table[flag]]) for flag in expected} == expected


def test_mixed_evidence_on_cars_is_called_mixed(default_run):
    lesson = default_run.read_text("cars/report.md")
    for words in ("like a cone", "The evidence is mixed", "p = 0.073", "p = 0.031"):
        assert words in lesson


def test_built_in_students_are_called_an_excerpt_and_credited(default_run):
    assert "just the 12 rows" in default_run.read_text("students/report.md")
    assert "CC BY-SA 4.0" in default_run.read_text("students/report.md")
    assert "Ezekiel" in default_run.read_text("cars/report.md")


def test_seeded_sample_is_rs(default_run):
    drawn = default_run.read_table("cars_sample/sample.csv").iloc[:, 0]
    assert list(drawn) == [
        4,
        39,
        1,
        34,
        23,
        43,
        14,
        18,
        33,
        21,
        41,
        10,
    ]  # set.seed(1); sample(50, 12)

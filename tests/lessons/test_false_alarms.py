"""On data that meets the assumptions, a caveat appears no more often than its stated rate.

FALSE_ALARM_SAMPLES sets the number of samples for each design, and includes every design.
"""

import os
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import olslab
from olslab.lessons.findings import answers
from olslab.lessons.findings.ranking import Evidence, rank_findings
from olslab.lessons.glm.comparisons import ComparisonBuilder
from olslab.lessons.glm.diagnostics import tabulate_calibration, tabulate_rows
from olslab.lessons.glm.fit import OVERDISPERSION_ERROR_RATE, compute_overdispersion_test
from olslab.lessons.glm.ranking import GlmEvidence, rank_glm_findings
from olslab.stats.diagnostics import compute_diagnostics

STATED_RATE = 0.05
IS_FULL_RUN = "FALSE_ALARM_SAMPLES" in os.environ
SAMPLE_COUNT = int(os.environ.get("FALSE_ALARM_SAMPLES", "60"))
RATED_KINDS = (
    "decisive_rows",
    "uneven_spread",
    "curve",
    "autocorrelation",
    "outlier",
    "reversal",
    "overdispersion",
    "miscalibration",
)
QUICK_DESIGNS = [
    (None, "y ~ x", 15),
    (None, "y ~ x + z", 100),
    ("binomial", "outcome ~ x", 40),
    ("poisson", "rare ~ x", 30),
]
OTHER_DESIGNS = [
    (None, "y ~ x + z + g", 30),
    (None, "y ~ skewed + x", 50),
    (None, "y ~ g", 12),
    (None, "y ~ x * g", 400),
    ("binomial", "outcome ~ x + z + g", 300),
    ("binomial", "cbind(hits, 8 - hits) ~ x", 20),
    ("poisson", "count ~ x + g", 24),
    ("poisson", "rare ~ x + z", 300),
    ("poisson", "sparse ~ x", 300),
    ("binomial", "unusual ~ x", 1500),
    ("Gamma", "duration ~ x", 40),
]


def simulate_data(rng, row_count):
    x, z, errors = rng.normal(size=(3, row_count))
    # A slope of about two standard errors makes the verdict as fragile as it can be.
    signal = 2 * x / np.sqrt(row_count)
    columns = {
        "x": x,
        "z": z,
        "skewed": rng.lognormal(sigma=0.6, size=row_count),
        "g": np.resize(["a", "b", "c"], row_count),
        "y": 10 + signal + errors,
        "outcome": rng.binomial(1, special.expit(2 * signal)),
        "hits": rng.binomial(8, special.expit(0.8 * signal - 1)),
        "count": rng.poisson(np.exp(2 + 0.4 * signal)),
        "rare": rng.poisson(np.exp(0.7 * x - 1)),
        "sparse": rng.poisson(np.exp(1.5 * x - 2)),
        "unusual": rng.binomial(1, special.expit(2.7 * x - 6)),
        "duration": rng.gamma(5, np.exp(0.45 * signal)),
    }
    return pd.DataFrame(columns)


def find_linear_findings(formula, data):
    fit, order = olslab.lm(formula, data), np.arange(len(data))
    summary, measures = compute_diagnostics(fit.model, None, order)
    claims = answers.build_answers(fit, 0.95)
    return rank_findings(Evidence(fit, claims, summary, measures, 0.95, order))


def find_glm_findings(formula, data, family):
    fit = olslab.glm(formula, data, family=family, link="log" if family == "Gamma" else None)
    overdispersion = compute_overdispersion_test(fit.model)
    if overdispersion and overdispersion["p_value"] < OVERDISPERSION_ERROR_RATE:
        fit = olslab.glm(formula, data, family=f"quasi{family}")
    else:
        overdispersion = None
    unused_limits = np.zeros((fit.rank, 2))  # no caveat depends on a profile
    claims = answers.build_glm_claims(ComparisonBuilder.from_fit(fit, 0.95, unused_limits))
    is_miscalibrated = tabulate_calibration(fit.model)[0]["is_far"].any()
    return rank_glm_findings(
        GlmEvidence(fit, claims, tabulate_rows(fit), 0.95, overdispersion, is_miscalibrated)
    )


@pytest.mark.parametrize(
    ("family", "formula", "row_count"),
    QUICK_DESIGNS + OTHER_DESIGNS if IS_FULL_RUN else QUICK_DESIGNS,
)
def test_false_alarm_rates(family, formula, row_count):
    rng, counts = np.random.default_rng(1), Counter()
    for _ in range(SAMPLE_COUNT):
        data = simulate_data(rng, row_count)
        findings = (
            find_glm_findings(formula, data, family)
            if family
            else find_linear_findings(formula, data)
        )
        counts.update({finding["kind"] for finding in findings})
    counts["decisive_rows"] += counts["influential_rows"]
    print(formula, row_count, {kind: counts[kind] / SAMPLE_COUNT for kind in RATED_KINDS})
    limit = stats.binom.ppf(0.995, SAMPLE_COUNT, STATED_RATE)
    assert {kind: counts[kind] for kind in RATED_KINDS if counts[kind] > limit} == {}
    assert counts["answer"] + counts["unclear"] > SAMPLE_COUNT / 2

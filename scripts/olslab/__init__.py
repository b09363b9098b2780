"""Linear and generalized linear regression with R's numbers."""

# Every import is lazy, so that `olslab --help` and an idle rerun never load pandas.

from olslab.version import __version__ as __version__
lazy from olslab import paths as paths
lazy from olslab import stats as stats
lazy from olslab import verify as verify
lazy from olslab.api.fit import Fit, anova, glm, lm, load_fit
lazy from olslab.api.model_table import compare
lazy from olslab.data.loader import read_table
lazy from olslab.data.saved_datasets import read_saved
lazy from olslab.data.sources import dataset
lazy from olslab.errors import OlslabError
lazy from olslab.inference.power import power, sample_size
lazy from olslab.r.random import sample

__all__ = [
    "Fit",
    "OlslabError",
    "anova",
    "compare",
    "dataset",
    "glm",
    "lm",
    "load_fit",
    "power",
    "read_saved",
    "read_table",
    "sample",
    "sample_size",
]

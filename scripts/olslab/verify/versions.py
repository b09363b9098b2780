"""Behavior that a document's code does not show, such as that of earlier versions of R."""

import re
from collections.abc import Iterable

from olslab.verify.blocks import DocumentBlock

SILENT_CHUNKS = "silent chunks"  # as under knitr's eval = FALSE
# Each is tried if an output differs, and kept with this note if more outputs then agree.
LEGACY_NOTES = {
    "sample": "sample() was followed with the sampler of R before 3.6, which fits the outputs.",
    "summary": "summary() was rounded as in R before 3.4, which fits the outputs.",
    "holdout": "Rows were split as by rsample before 0.1, which fits the outputs.",
    "row numbers": "Sampled rows kept their numbers, as in earlier dplyr and rsample.",
    SILENT_CHUNKS: "Chunks that should print, but show no output, were taken as not run.",
    "percent": "percent() was rounded as in scales before 1.1, which fits the outputs.",
}
# Each changes labels or columns only, and is followed if its pattern is found in the output.
_LEGACY_PATTERNS = {
    "tune": r"Preprocessor\d|Preproc\w*[…~]",
    "tune bounds": r"\.best +\.bound",
    "brier": r"\A(?!.*brier_)",
    "augment": r"\A(?!.*\n +\.pred\S*( +\.\S+)* +[^\s.])",  # its predictions came last
}


def detect_legacy_features(blocks: Iterable[DocumentBlock]) -> frozenset[str]:
    """Return the features of earlier tidymodels packages that the document's output shows."""
    output = "\n".join(block.text for block in blocks if block.kind == "output")
    return frozenset(
        name for name, pattern in _LEGACY_PATTERNS.items() if re.search(pattern, output, re.DOTALL)
    )

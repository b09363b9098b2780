"""The record that each JSON file of a GLM lesson holds. The names are those of a linear lesson."""

from olslab.lessons import files
from olslab.lessons.files import JsonFile
lazy from olslab.lessons.glm.by_hand import GlmByHandResult
lazy from olslab.lessons.glm.confint import GlmConfintResult
lazy from olslab.lessons.glm.diagnostics import GlmDiagnosticsResult
lazy from olslab.lessons.glm.findings import GlmFindingsResult
lazy from olslab.lessons.glm.fit import GlmFitResult
lazy from olslab.lessons.glm.predictions import GlmPredictionsResult

FIT_JSON: JsonFile[GlmFitResult] = JsonFile(files.FIT_JSON)
BY_HAND_JSON: JsonFile[GlmByHandResult] = JsonFile(files.BY_HAND_JSON)
CONFINT_JSON: JsonFile[GlmConfintResult] = JsonFile(files.CONFINT_JSON)
FINDINGS_JSON: JsonFile[GlmFindingsResult] = JsonFile(files.FINDINGS_JSON)
INTERVALS_JSON: JsonFile[GlmPredictionsResult] = JsonFile(files.INTERVALS_JSON)
DIAGNOSTICS_JSON: JsonFile[GlmDiagnosticsResult] = JsonFile(files.DIAGNOSTICS_JSON)

OBSERVED_CSV = "observed.csv"

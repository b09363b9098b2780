"""What the Python and R generators share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from olslab.lessons import files
from olslab.lessons.codegen.published_columns import PublishedColumns, find_published_columns
from olslab.lessons.findings.estimates import MarginalSummary
from olslab.lessons.findings.remedies import Remedy
from olslab.lessons.steps.data import DataMetadata
from olslab.lessons.steps.fit import FitResult
from olslab.lessons.steps.intervals import CaseWeights, PredictionCases
from olslab.lessons.steps.sample import SampleMetadata
from olslab.models.spec import ModelSpec
from olslab.storage.step_context import StepContext


@dataclass(frozen=True)
class CodeGenerator:
    data_metadata: DataMetadata
    sample_metadata: SampleMetadata
    fit: FitResult
    prediction_cases: PredictionCases
    new_weights: CaseWeights | None
    published_columns: PublishedColumns | None = None  # None without `publish_data`

    @classmethod
    def from_context(cls, context: StepContext) -> Self:
        intervals = files.INTERVALS_JSON.read(context)
        data_metadata = files.DATA_JSON.read(context)
        is_published_in_part = (
            context.settings.get("publish_data") and not data_metadata["built_in"]
        )
        return cls(
            data_metadata,
            files.SAMPLE_JSON.read(context),
            files.FIT_JSON.read(context),
            intervals["cases"],
            intervals["weights"],
            find_published_columns(context) if is_published_in_part else None,
        )

    @cached_property
    def spec(self) -> ModelSpec:
        return ModelSpec.from_settings({**self.fit["settings"], "formula": self.fit["formula"]})

    def build_alternative_spec(self, formula: str | None, weighted: bool = True) -> ModelSpec:
        """Return the spec of `formula` or, if it is None, of the compact model."""
        formula = formula or self.fit["compact"]["formula"]
        spec = self.spec.with_formula(formula, self.data_metadata["columns"])
        return spec if weighted else replace(spec, weights=None)

    def build_remedy_spec(self, remedy: Remedy) -> ModelSpec:
        return replace(self.build_alternative_spec(remedy["formula"]), family=remedy.get("family"))

    @property
    def drops_rows(self) -> bool:
        """Return whether another model must be restricted to the rows that this one uses."""
        return bool(self.fit["rows"]["missing"] or self.spec.subset)


def apply_aliases(summary: MarginalSummary) -> MarginalSummary:
    """Rename the computed predictors of `summary` to their syntactic aliases."""
    names = summary["aliases"]["names"] if "aliases" in summary else {}
    return summary | MarginalSummary(
        column=names.get(summary["column"], summary["column"]),
        by=[names.get(name, name) for name in summary["by"]],
        at={names.get(name, name): values for name, values in summary["at"].items()},
    )


def wrap_items(items: list[str], indent: str) -> str:
    """Join `items` with commas, on lines of about 72 characters."""
    lines = [""]
    for item in items:
        if lines[-1] and len(lines[-1]) + len(item) > 72:
            lines.append("")
        lines[-1] += f"{item}, "
    return f"\n{indent}".join(line.rstrip() for line in lines).rstrip(",")


class ParityCheck(NamedTuple):
    """An R call, and olslab's values for its result."""

    name: str
    r: str | None  # None if R's packages cannot do this for such a model
    olslab_values: Mapping[str, Sequence[float | None]]  # by the column names of reference.R
    absolute_tolerance: float = 0.0  # where R itself only approximates

    @property
    def packages(self) -> list[str]:
        return [package for package in PARITY_R_PACKAGES if f"{package}::" in (self.r or "")]


PARITY_R_PACKAGES = ("car", "emmeans", "sandwich", "lmtest", "pwr")


def extract_check_columns(
    rows: Sequence[Mapping[str, Any]], column_mapping: dict[str, str]
) -> dict[str, Sequence[float | None]]:
    """Return columns of `rows`. `column_mapping` maps R's column names to olslab's."""
    return {r_name: [row[key] for row in rows] for r_name, key in column_mapping.items()}

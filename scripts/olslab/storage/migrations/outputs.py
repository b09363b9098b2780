"""Migrate directories of format 1, which had no manifest and kept class keys only in results/."""

from pathlib import Path

from olslab.filesystem import compute_checksum, read_json
from olslab.storage.manifest import MANIFEST_DIRECTORY, OutputManifest, StepRecord

LEGACY_STEP_NAME = "format_1"
_TABLES = """data sample by_hand_rows coefficients fitted model_frame confint intervals predictions
    bands effect_curves effect_points added_variables diagnostics dfbetas plot_lm"""
_SUMMARIES = """data sample by_hand fit crosscheck confint intervals effects diagnostics robustness
    plot_lm provenance parity"""
_FIGURES = """scatter line fitted smooth predictions bands leverage outliers_and_leverage
    cooks_distance studentized qq spread plot_lm studentized_bars dffits dfbetas"""
_LESSON_OUTPUTS = [
    *(f"{table}.csv" for table in _TABLES.split()),
    *(f"{summary}.json" for summary in _SUMMARIES.split()),
    *(f"figures/{figure}.png" for figure in _FIGURES.split()),
    *("model.txt", "summary.txt", "anova.txt", "analysis.R", "parity.md"),
    *("report.md", "report.html", "report.ipynb"),
]
_CLASS_OUTPUTS = [
    *("data.csv", "data.json", "exercise.json", "marking.json"),
    *("key.csv", "class.html", "moodle.xml", "canvas.zip"),
]


def migrate_legacy_outputs(directory: Path) -> None:
    """Record in the manifest the outputs written before it existed, or before it was lost."""
    if not (directory / MANIFEST_DIRECTORY).exists():
        checksums_by_name = {
            name: [compute_checksum(directory / name)]
            for name in _list_legacy_outputs(directory)
            if (directory / name).is_file()
        }
        if (checksum_path := directory / ".written.json").exists():
            checksums_by_name |= {
                name: [checksum] for name, checksum in read_json(checksum_path).items()
            }
        if checksums_by_name:
            record = StepRecord(
                read=["data.json"], listed=[], wrote=checksums_by_name, unlisted=[], repairs=0
            )
            OutputManifest(directory).save_record(LEGACY_STEP_NAME, record)
            checksum_path.unlink(missing_ok=True)


def _list_legacy_outputs(directory: Path) -> list[str]:
    is_generated_index = _contains_text(directory / "index.html", "This page is for the instructor")
    if is_generated_index or _contains_text(directory / "logs/index.log", "index took"):
        return ["index.html"]
    if not _contains_text(directory / "data.json", '"built_in"'):
        return []
    is_class = (directory / "work/students.json").exists()
    names = list(_CLASS_OUTPUTS if is_class else _LESSON_OUTPUTS)
    pointers = [name for name in names if _contains_text(directory / name, "stored_in,rows,sha256")]
    names += [name.replace(".csv", ".parquet") for name in pointers]
    if (provenance_path := directory / "provenance.json").exists():
        names += [
            f"report.{extension}" for extension in read_json(provenance_path)["config"]["formats"]
        ]
    for path in directory.glob("work/*") if is_class else ():
        if path.suffix in (".json", ".receipt"):
            names.append(f"work/{path.name}")
        if path.suffix == ".receipt" and path.stem.isdecimal():  # the list of a batch's handouts
            names += path.read_text(encoding="utf-8").splitlines()
    return names


def _contains_text(path: Path, text: str) -> bool:
    """Return whether `path` is a file with `text` in its first 16 KB."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return text.encode() in file.read(2**14)

"""Building a class by calling its steps, which is much quicker than the pipeline."""

import json

import pandas as pd

from olslab.assignments import steps
from olslab.config.fingerprints import compute_class_config_fingerprint
from olslab.config.loader import load_config
from olslab.lessons.steps.data import save_data
from olslab.lms.steps import save_exports
from olslab.storage.step_context import StepContext


def build_class(directory, settings, exports=False, plan_only=False):
    """Build `settings` as the class `hw` of a project in `directory`, and return its results."""
    (config_path := directory / "config.yaml").write_text(json.dumps({"classes": {"hw": settings}}))
    entry = load_config(config_path)["classes"]["hw"]
    fingerprint = compute_class_config_fingerprint(entry, directory)
    entry |= {
        "row_order": None,
        "batch": 1,
        "batches": 1,
        "templates": None,
        "config": ["config.yaml", fingerprint],
    }
    (results := directory / "results/hw").mkdir(parents=True, exist_ok=True)
    context = StepContext(results, results, entry, directory)
    if entry["data"]:
        save_data(context)
    for part in entry["parts"] or []:
        steps.save_part_data(
            part["data"],
            StepContext(results, results, {"part": part | {"row_order": None}}, directory),
        )
    steps.save_plan(context)
    if not plan_only:
        steps.save_batch(context)
        steps.save_key(context)
    if exports:
        save_exports(context)
    return results


def read_answer_key(results):
    """Return the answers of key.csv by variant and question, in its order."""
    table = pd.read_csv(results / "key.csv")
    return {
        variant: dict(zip(rows["question"], rows["answer"], strict=True))
        for variant, rows in table.groupby("variant")
    }

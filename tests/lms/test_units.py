"""Classes whose response is in very small or very large units."""

import re
import subprocess

import numpy as np
import pandas as pd
import pytest

import olslab
from tests.lms.test_quizzes import read_canvas_quizzes
from tests.support.workspace import BIN_DIRECTORY

EXPONENTS = [-10, -4, 3, 10]  # cars' distances, of up to 120, become about 1e-8 to 1e12
MEMORY_LIMIT_KB = 3_000_000


@pytest.fixture(scope="module")
def scaled_classes(shared):
    def set_up(workspace):
        classes = {}
        for exponent in EXPONENTS:
            cars = olslab.dataset("cars")
            cars["dist"] *= 10.0**exponent
            cars["fast"] = cars["speed"] > 15
            cars.to_csv(workspace.path / f"{exponent}.csv", index=False)
            common = {"data": f"{exponent}.csv", "n": 12, "seed": 1, "variants": 1, "pool": 1}
            question = {"id": "rss", "ask": "The deviance?", "answer": "deviance(fit)"}
            classes[f"line{exponent}"] = common | {"formula": "dist ~ speed"}
            classes[f"own{exponent}"] = common | {
                "formula": "dist ~ speed",
                "questions": [question],
            }
            classes[f"auto{exponent}"] = common | {"formula": "dist ~ fast", "questions": "auto"}
        workspace.write_config(classes=classes)
        limit = f"ulimit -v {MEMORY_LIMIT_KB}"
        command = ["bash", "-c", f'{limit} && exec "$0" run -- --cores 2', BIN_DIRECTORY / "olslab"]
        subprocess.run(command, cwd=workspace.path, check=True, timeout=300)

    return shared("units", set_up, uses_fork_server=True)


@pytest.mark.parametrize("exponent", EXPONENTS)
def test_exports_keep_their_size_in_any_units(scaled_classes, exponent):
    for kind in ("line", "own", "auto"):
        archive, _ = read_canvas_quizzes(scaled_classes, f"{kind}{exponent}")
        question_count = len(scaled_classes.read_table(f"{kind}{exponent}/key.csv"))
        # A blank lists about 200 numbers in up to four spellings, at under 200 bytes each.
        assert sum(file.file_size for file in archive.filelist) < 200_000 * question_count
        assert len(scaled_classes.read_text(f"{kind}{exponent}/moodle.xml")) < 500_000


@pytest.mark.parametrize("exponent", EXPONENTS)
def test_canvas_accepts_the_key_rounded_as_its_prompt_says(scaled_classes, exponent):
    archive, (quiz,) = read_canvas_quizzes(scaled_classes, f"own{exponent}")
    text = quiz.findtext(".//{*}item//{*}mattext")
    accepted = [label.text for label in quiz.iterfind(".//{*}response_label//{*}mattext")]
    (data_file,) = (name for name in archive.namelist() if name.endswith("data.csv"))
    rows = pd.read_csv(archive.open(data_file))
    (rss,) = np.polyfit(rows["speed"], rows["dist"], 1, full=True)[1]
    if decimals := re.search(r"exactly (\d+) decimal", text):
        expected = f"{rss:.{decimals[1]}f}"
    else:
        nearest = re.search(r"nearest ([\d,]+),", text)
        unit = int(nearest[1].replace(",", "")) if nearest else 1
        expected = str(round(rss / unit) * unit)
    assert expected in accepted
    assert [float(number) for number in accepted] == pytest.approx(
        [rss] * len(accepted), rel=0.01, abs=0
    )


@pytest.mark.parametrize("exponent", EXPONENTS)
def test_zero_is_no_accepted_answer_in_any_units(scaled_classes, exponent):
    for kind in ("line", "own", "auto"):
        key = scaled_classes.read_table(f"{kind}{exponent}/key.csv").set_index("question")
        sums = key[key.index.str.contains(r"^(?:ss|ms|rss)")]
        assert len(sums) and (sums["tolerance"] < 0.01 * sums["answer"].astype(float)).all()

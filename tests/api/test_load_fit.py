"""Pickled fits. Each archived fit is stored beside the summary that its own version printed."""

import io
import pickle
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import olslab

ARCHIVE_DIRECTORY = Path(__file__).parents[1] / "archives"
MTCARS = olslab.dataset("mtcars")
FORMAT_2_NAMES = ["arrays", "bases", "contrasts", "line", "missing", "standardized", "stepped"]


@pytest.fixture(scope="module")
def fit_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("archives")
    for name in ("format_1_fits.tar.xz", "format_2.tar.xz"):
        with tarfile.open(ARCHIVE_DIRECTORY / name) as archive:
            archive.extractall(directory, [x for x in archive if "fits" in Path(x.name).parts[:1]])
    return directory / "fits"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["dot", "weighted", *FORMAT_2_NAMES])
def test_archived_fit_prints_its_original_summary(fit_directory, name):
    fit = olslab.load_fit(fit_directory / f"{name}.pickle")
    expected = (fit_directory / f"{name}.txt").read_text(encoding="utf-8").strip()
    assert str(fit.summary()).strip() == expected
    assert str(pickle.loads(pickle.dumps(fit)).summary()).strip() == expected


@pytest.mark.parametrize("name", ["weighted", "bases"])
def test_archived_fit_keeps_its_weights_expression(fit_directory, name):
    fit, rows = olslab.load_fit(fit_directory / f"{name}.pickle"), MTCARS.head(3)
    expected = fit.predict(rows, "prediction", weights=1 / rows["disp"])
    pd.testing.assert_frame_equal(fit.predict(rows, "prediction"), expected)


def test_pickle_references_only_the_public_class():
    references = set()

    class RecordingUnpickler(pickle.Unpickler):
        def find_class(self, module, name):
            references.add(f"{module}.{name}")
            return super().find_class(module, name)

    fit = olslab.lm("mpg ~ splines::ns(wt, 2) + factor(cyl)", MTCARS, "1/disp", subset="gear < 5")
    restored = RecordingUnpickler(io.BytesIO(pickle.dumps(fit))).load()
    assert {name for name in references if name.startswith(("olslab", "scipy"))} == {"olslab.Fit"}
    assert set(restored.data) == {"mpg", "wt", "cyl", "disp", "gear"}
    pd.testing.assert_frame_equal(restored.predict(MTCARS), fit.predict(MTCARS))


def test_pickle_ignores_later_changes_to_the_weights_array():
    weights = np.arange(1.0, 33)
    fit = olslab.lm("mpg ~ wt", MTCARS, weights)
    weights[:16] = 100
    pd.testing.assert_series_equal(pickle.loads(pickle.dumps(fit)).coef, fit.coef)


def test_key_selects_from_a_container(tmp_path):
    path = tmp_path / "fits.pickle"
    path.write_bytes(pickle.dumps({x: olslab.lm(f"mpg ~ {x}", MTCARS) for x in ("wt", "hp")}))
    assert olslab.load_fit(path, "hp").formula == "mpg ~ hp"
    with pytest.raises(olslab.OlslabError, match=r"`key` must be one of \['wt', 'hp'\]"):
        olslab.load_fit(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "Cannot read"), (b"x,y\n1,2\n", "not a readable"), (pickle.dumps(1.5), "type float")],
)
def test_invalid_file_is_reported(tmp_path, content, message):
    if content:
        (tmp_path / "fit.pickle").write_bytes(content)
    with pytest.raises(olslab.OlslabError, match=message):
        olslab.load_fit(tmp_path / "fit.pickle")

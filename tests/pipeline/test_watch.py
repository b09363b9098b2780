"""`olslab run --watch`, as one editing session of a real process."""

import signal
import threading
from contextlib import contextmanager

import psutil

from olslab.config.input_files import collect_changed_inputs, track_input
from tests.support.workspace import REPOSITORY, Workspace

CONFIG = """
templates: templates
analyses:
  line: {data: points.csv, formula: y ~ x, text: {opening: opening.md}}
"""
TIMEOUT_SECONDS = 300


@contextmanager
def start_watcher(directory):
    with Workspace(directory).start_program("olslab", "run", "--watch") as process:
        timer = threading.Timer(TIMEOUT_SECONDS, process.kill)
        timer.start()
        try:
            yield process
        finally:
            timer.cancel()
            process.kill()


def read_build_output(process):
    lines = []
    for line in process.stdout:
        if line.startswith("Watching"):
            return "".join(lines)
        lines.append(line)
    raise AssertionError(f"the watcher exited after printing {lines}")


def test_each_save_is_built_and_an_error_keeps_the_last_page(tmp_path):
    config_path, page_path = tmp_path / "config.yaml", tmp_path / "results/line/report.html"
    config_path.write_text(CONFIG)
    (tmp_path / "templates/lesson").mkdir(parents=True)
    (tmp_path / "points.csv").write_text("x,y\n1,2\n2,5\n3,4\n4,9\n5,8\n")

    with start_watcher(tmp_path) as process:

        def save_file(name, text):
            (tmp_path / ".saving").write_text(text)
            (tmp_path / ".saving").replace(tmp_path / name)
            return read_build_output(process)

        assert "cannot read opening.md" in read_build_output(process)
        assert "results/line/report.html" in save_file("opening.md", "Slope {{ 1 + 1 }} first.")
        assert "Slope 2 first." in page_path.read_text()

        save_file("opening.md", "A second sentence.")
        last_page = page_path.read_text()
        assert "A second sentence." in last_page

        assert "config.yaml, line 4" in save_file(
            "config.yaml", CONFIG.replace("formula", "formla")
        )
        assert page_path.read_text() == last_page
        assert "height" in save_file("config.yaml", CONFIG.replace("y ~ x", "y ~ height"))
        assert page_path.read_text() == last_page
        assert "Error" not in save_file("config.yaml", CONFIG)

        # Sxy / Sxx is 160 / 10.
        save_file("points.csv", "x,y\n1,20\n2,50\n3,40\n4,90\n5,80\n")
        assert "16.000" in page_path.read_text()

        template = (REPOSITORY / "workflow/templates/lesson/provenance.md").read_text()
        for sentence in ("From our department.", "From our faculty."):
            save_file("templates/lesson/provenance.md", f"{sentence}\n\n{template}")
            assert sentence in page_path.read_text()

        # Between builds, the directory is not locked, and the results are complete.
        assert "Nothing to be done" in Workspace(tmp_path).run_program("olslab", "run")
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT_SECONDS) == -signal.SIGINT
        assert not any(
            worker.status() != psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, 5)[1]
        )
    assert not list(tmp_path.glob("results/**/*.edited*"))


def test_a_change_is_reported_once(tmp_path):
    path = track_input(tmp_path / "data.csv")
    assert path not in collect_changed_inputs()
    path.write_text("x\n1\n")
    assert path in collect_changed_inputs()
    assert path not in collect_changed_inputs()
    path.unlink()
    assert path in collect_changed_inputs()

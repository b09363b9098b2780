"""An edit publishes only the lessons that show it."""

LESSON = {"data": "cars", "formula": "dist ~ speed", "code": "none", "sections": ["fit"]}


def test_site_follows_edits_deletions_and_removed_lessons(workspace):
    public = workspace.results / "_public"

    def read_modification_times():
        return {path.parent.name: path.stat().st_mtime_ns for path in public.glob("*/report.html")}

    analyses = dict.fromkeys("abc", LESSON)
    workspace.write_config(analyses=analyses)
    workspace.run_pipeline()
    initial_times = read_modification_times()

    analyses["a"] = LESSON | {"labels": {"dist": "skid length"}}
    workspace.write_config(analyses=analyses)
    workspace.run_pipeline()
    assert "Predicting skid length" in workspace.read_text("_public/b/report.html")
    assert read_modification_times()["c"] == initial_times["c"]

    (public / "a/report.ipynb").unlink()
    del analyses["c"]
    workspace.write_config(analyses=analyses)
    workspace.run_pipeline()
    assert (public / "a/report.ipynb").exists()
    assert not list(public.glob("c/*"))
    assert "../c/report.html" not in workspace.read_text("_public/b/report.html")
    assert "Nothing to be done" in workspace.run_pipeline()

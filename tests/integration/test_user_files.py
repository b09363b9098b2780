"""olslab deletes and replaces only what it wrote, and leaves nothing stale."""

CLASS = {"data": "cars", "formula": "dist ~ speed", "n": 12, "seed": 1}
ANALYSIS = {"data": "d.csv", "formula": "y ~ x"}
DATA = "x,y\n1,2\n2,3\n3,7\n4,6\n5,11\n6,10\n"


def test_user_files_survive_reruns_dry_runs_and_failures(workspace):
    def write_config(**overrides):
        workspace.write_config(
            analyses={"a": ANALYSIS | overrides},
            classes={"week": CLASS | {"variants": 2} | overrides},
        )

    workspace.write_file("d.csv", DATA)
    write_config()
    index = workspace.write_file("results/index.html", "mine")
    assert "did not write results/index.html" in workspace.run_pipeline(fails=True)
    assert index.read_text() == "mine"

    index.unlink()
    names = [
        "a/report.pdf",
        "a/data.parquet",
        "week/handouts/extra.html",
        "week/solutions/extra.html",
    ]
    user_files = [workspace.write_file(f"results/{name}", "mine") for name in names]
    workspace.run_pipeline()
    workspace.write_file("results/a/report.md", "my words")
    write_config(title="Second")
    assert "report.edited.md" in workspace.run_pipeline()
    assert workspace.read_text("a/report.edited.md") == "my words"
    workspace.write_file("results/a/report.md", "other words")
    write_config(title="Third")
    workspace.run_pipeline()
    assert workspace.read_text("a/report.edited-2.md") == "other words"
    (workspace.results / "a/report.edited-2.md").unlink()

    (workspace.results / "week/handouts/1.html").unlink()
    before = workspace.read_results()
    workspace.run_pipeline("--dry-run")
    assert workspace.read_results() == before

    workspace.write_file("d.csv", DATA.replace("7", "seven"))
    workspace.run_pipeline(fails=True)
    remaining = {name for name in workspace.list_results() if name.startswith(("a/", "index"))}
    assert remaining == {"a/report.pdf", "a/data.parquet", "a/report.edited.md"}
    assert {path.read_text() for path in user_files} == {"mine"}
    assert (workspace.results / "week/handouts/1.html").exists()
    assert not any(
        name.startswith("week")
        for name in workspace.find_rewritten_files(lambda: workspace.run_pipeline(fails=True))
    )

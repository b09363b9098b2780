"""A week of a course draws the figures that it can show."""

import re

WEEK = {"data": "cars", "formula": "dist ~ speed", "focus": "line", "sections": ["data", "fit"]}


def test_figures_of_omitted_sections_are_drawn_only_when_they_can_be_shown(workspace):
    workspace.write_config(analyses={"week": WEEK})
    workspace.run_pipeline()
    assert not (workspace.results / "week/figures/qq.png").exists()

    workspace.write_config(
        analyses={"week": WEEK | {"text": {"closing": "![Q-Q](figures/qq.png)"}}}
    )
    workspace.run_pipeline()
    shown_paths = re.findall(r"\((figures/\w+\.png)\)", workspace.read_text("week/report.md"))
    assert "figures/qq.png" in shown_paths
    assert all((workspace.results / "week" / path).exists() for path in shown_paths)
    assert 'src="figures/' not in workspace.read_text("_public/week/report.html")

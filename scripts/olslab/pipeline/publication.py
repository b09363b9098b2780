"""Publish one lesson: its page, its other formats, and the files that those name.

Each function's `context` reads the lesson's results and writes the lesson's public directory.
"""

import re
import shutil

from olslab.data.serialization import resolve_storage_path
from olslab.lessons import files
from olslab.lessons.saved_results import load_variable_labels
from olslab.pipeline.public_data import PublicDataset
from olslab.rendering.html import SiteNavigation, render_page
from olslab.rendering.line_explorer import MAX_EXPLORER_POINTS, render_line_explorer
from olslab.rendering.markdown import strip_file_links
from olslab.storage.step_context import StepContext

_NAMED_FILE = re.compile(r"(?:`|<code>)(\w+\.(?:csv|parquet|json|txt|R))(?=`|</code>)")
_FILE_LINK = re.compile(r"\[`([\w.]+)`]\(\1\)")


def publish_lesson(context: StepContext, navigation: SiteNavigation) -> None:
    markdown = (context.directory / files.REPORT_MD).read_text(encoding="utf-8")
    for file_name in navigation["downloads"].values():
        _copy_file(context, file_name)
    slides_path = context.staging_directory / files.SLIDES_HTML
    slides = slides_path.read_text(encoding="utf-8") if slides_path.exists() else ""
    file_names = {
        name
        for name in _NAMED_FILE.findall(markdown + slides)
        if (context.directory / name).is_file()
    }
    is_built_in = files.DATA_JSON.read(context)["built_in"]
    if is_built_in:
        for file_name in file_names | {files.DATA_CSV, files.DATA_JSON}:
            _copy_file(context, file_name)
    elif context.settings["publish_data"]:
        PublicDataset(context, markdown).write_files(file_names)

    def unlink_missing_file(link: re.Match[str]) -> str:
        is_published = (context.staging_directory / link[1]).is_file()
        return link[0] if is_published else strip_file_links(link[0])

    markdown = _FILE_LINK.sub(unlink_missing_file, markdown)
    images = {
        files.format_figure_path(path.stem): path.read_bytes()
        for path in context.directory.glob(files.format_figure_path("*"))
    }
    is_data_published = is_built_in or context.settings["publish_data"]
    page = render_page(
        markdown,
        images,
        context.template_directory,
        include_toc=True,
        navigation=navigation,
        html_after_images=_render_explorers(context) if is_data_published else None,
    )
    context.write_output(files.REPORT_HTML, page)


def _copy_file(context: StepContext, file_name: str) -> None:
    source = context.directory / file_name
    for path in {source, resolve_storage_path(source)}:
        shutil.copyfile(path, context.prepare_output_path(path.name))


def _render_explorers(context: StepContext) -> dict[str, str]:
    """Return a straight-line lesson's draggable line, by the path of the figure before it."""
    fit, scatter_path = files.FIT_JSON.read(context), files.format_figure_path("scatter")
    is_line_lesson = (
        fit.get("simple")
        and context.settings["focus"] in (None, "line")
        and "groups" not in files.BY_HAND_JSON.read(context)
    )
    is_drawable = not fit["perfect"] and fit["rows"]["used"] <= MAX_EXPLORER_POINTS
    if not (is_line_lesson and is_drawable):
        return {}
    rows, labels = context.read_table(files.BY_HAND_ROWS_CSV), load_variable_labels(context)
    html = render_line_explorer(
        rows["x"].tolist(),
        rows["y"].tolist(),
        labels.format_axis_label(fit["predictors"][0]),
        labels.format_axis_label(fit["response"]),
        context.template_directory,
    )
    return {scatter_path: html}

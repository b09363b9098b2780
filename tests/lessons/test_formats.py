"""The lesson in a browser, as PDF and as Word."""

import re
import shutil
import subprocess
import zipfile

import pytest
from playwright.sync_api import sync_playwright

from tests.support.workspace import BIN_DIRECTORY

QUIET = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
CARS = {"data": "cars", "formula": "dist ~ speed"}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.mark.tools
@pytest.mark.parametrize(
    "file", ["cars/report.html", "week3/handouts/1.html", "week3/solutions/1.html", "odd_text"]
)
def test_page_on_a_phone_with_no_network(browser, default_run, lesson, file):
    url = (
        default_run.results / file if "/" in file else lesson(file, True) / "report.html"
    ).as_uri()
    page, events = browser.new_page(viewport={"width": 375, "height": 700}, offline=True), []
    page.on("request", lambda sent: events.append(sent.url))
    page.on("dialog", lambda dialog: events.append(dialog.dismiss() or "a script ran"))
    page.goto(url)

    def find_all(selector, value):
        return page.eval_on_selector_all(selector, f"all => all.map(e => {value})")

    assert [event for event in events if not event.startswith("data:")] == [url]
    assert set(
        find_all("img", "e.naturalWidth > 0 && (e.alt || e.parentElement.ariaLabel).length > 10")
    ) == {True}
    assert set(
        find_all("math", "e instanceof MathMLElement && e.getBoundingClientRect().width > 0")
    ) == {True}
    assert not any("\\" in text for text in find_all("math", "e.textContent"))
    assert all(
        find_all(".sidebar nav a", "!!document.getElementById(decodeURIComponent(e.hash.slice(1)))")
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.tools
def test_a_root_covers_its_argument_in_the_pages_own_font(browser, default_run):
    page = browser.new_page(offline=True)
    page.goto((default_run.results / "cars/report.html").as_uri())
    tools = page.context.new_cdp_session(page)
    tools.send("DOM.enable"), tools.send("CSS.enable")
    root = tools.send("DOM.getDocument")["root"]["nodeId"]
    nodes = tools.send("DOM.querySelectorAll", {"nodeId": root, "selector": "mi, mo, mn"})[
        "nodeIds"
    ]
    fonts = [tools.send("CSS.getPlatformFontsForNode", {"nodeId": n})["fonts"] for n in nodes]
    assert {font["isCustomFont"] for used in fonts for font in used} == {True}


def test_index_links_lead_somewhere(default_run):
    for page in (default_run.results / "index.html", default_run.results / "week3/class.html"):
        links = re.findall(r'<a href="([^"]+)"', page.read_text(encoding="utf-8"))
        assert len(links) > 10
        assert [link for link in links if not (page.parent / link).exists()] == []


def test_missing_pandoc_is_named_and_costs_no_other_format(workspace):
    workspace.write_config(analyses={"cars": CARS | {"formats": ["pdf"]}})
    workspace.environment["PATH"] = str(BIN_DIRECTORY)
    assert "needs pandoc" in workspace.run_pipeline(fails=True)
    assert "3.932409" in workspace.read_text("cars/report.html")


@pytest.mark.tools
def test_pdf_and_word_follow_the_lesson(workspace):
    def extract_docx_text():
        command = ["pandoc", "--to=plain", workspace.results / "cars/report.docx"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def configure_formats(title):
        workspace.write_config(
            analyses={"cars": CARS | {"formats": ["pdf", "docx"], "title": title}}
        )
        workspace.run_pipeline()
        return workspace.read_results()

    first = configure_formats("<b>$1 and $2</b>")
    assert first["cars/report.pdf"].startswith(b"%PDF")
    assert "<b>$1 and $2</b>" in extract_docx_text() and "89.57" in extract_docx_text()
    equations = zipfile.ZipFile(workspace.results / "cars/report.docx").read("word/document.xml")
    bases = re.findall(r"<m:sSup><m:e>(.*?)</m:e><m:sup>", equations.decode())
    base_texts = {re.sub(r"<.*?>", "", base) for base in bases}
    assert ")" not in base_texts and any(text.endswith(")") for text in base_texts)
    assert configure_formats("Second")["cars/report.pdf"] != first["cars/report.pdf"]
    assert "Second" in extract_docx_text()
    assert configure_formats("<b>$1 and $2</b>") == first

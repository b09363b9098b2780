"""The manual's examples give the output that it shows, and its links lead somewhere."""

import inspect
import re
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

import olslab
from olslab.cli.commands import app
from tests.docs.examples import PAGES, PageRunner, list_fences
from tests.support.workspace import REPOSITORY


def needs_tools(fence):
    return "tools" in fence.info.split()


def list_page_cases():
    for page in PAGES:
        name, fences = str(page.relative_to(REPOSITORY)), list_fences(page)
        if any(fence.info.startswith(("console", "pycon")) for fence in fences):
            yield pytest.param([fence for fence in fences if not needs_tools(fence)], id=name)
        if any(map(needs_tools, fences)):
            yield pytest.param(fences, id=f"{name} with R", marks=pytest.mark.tools)


def join_examples(language):
    fences = (fence for page in PAGES for fence in list_fences(page))
    return "".join(fence.content for fence in fences if fence.info.startswith(language))


def list_anchors(page):
    """Return the anchors that GitHub gives the page's headings."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    headings = [
        tokens[index + 1].content
        for index, token in enumerate(tokens)
        if token.type == "heading_open"
    ]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("fences", list(list_page_cases()))
def test_examples_give_the_output_shown(fences, tmp_path):
    runner = PageRunner(tmp_path)
    for fence in fences:
        runner.run_fence(fence)


def test_every_command_is_shown():
    shown = set(re.findall(r"^\$ olslab (\w+)", join_examples("console"), re.MULTILINE))
    assert set(app.commands) - shown == set()


def test_every_public_function_is_shown():
    methods = [name for name, _ in inspect.getmembers(olslab.Fit, inspect.isfunction)]
    functions = [name for name in olslab.__all__ if name.islower()]
    called = set(re.findall(r"\.(\w+)\(", join_examples("pycon")))
    assert {name for name in [*methods, *functions] if name[0] != "_"} - called == set()


def test_every_relative_link_has_a_target():
    broken_links = []
    for page in [*PAGES, REPOSITORY / "CHANGELOG.md", REPOSITORY / "results/README.md"]:
        html = MarkdownIt().enable("table").render(page.read_text(encoding="utf-8"))
        for link in map(urlsplit, re.findall(r'<(?:a href|img src)="(.*?)"', html)):
            target = page.parent / link.path if link.path else page
            if link.scheme:
                continue
            if not target.exists() or (link.fragment and link.fragment not in list_anchors(target)):
                broken_links.append(f"{page.relative_to(REPOSITORY)}: {link.geturl()}")
    assert broken_links == []

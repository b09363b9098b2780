"""A small course, with built-in data and a user's own, and a browser to open it in."""

import shutil

import pytest
lazy from playwright.sync_api import sync_playwright

from tests.site.pages import DESKTOP

ROW_COUNT = 30
ANALYSES = {
    "week2_pairs": {"data": "sleep_pairs", "formula": "I(hyoscine - hyoscyamine) ~ 1"},
    "week3_line": {"title": "A *straight* line", "data": "cars", "formula": "dist ~ speed"},
    "week10_shared": {
        "data": "patients.csv",
        "formula": "y ~ x + group",
        "rivals": ["y ~ x + z"],
        "publish_data": True,
        "labels": {"diagnosis": "Secret diagnosis"},
        "text": {"closing": "See [`sample.csv`](sample.csv)."},
    },
    "week11_private": {"data": "patients.csv", "formula": "y ~ x", "length": "short"},
}


def write_course(workspace):
    rows = [
        f"Patient{index:02},Secret{index},{index},{index * 7 % 11},{'ab'[index % 2]},"
        f"{index + index * 5 % 7 + 0.125}\n"
        for index in range(ROW_COUNT)
    ]
    workspace.write_file("patients.csv", "".join([",diagnosis,x,z,group,y\n", *rows]))
    homework = {"data": "women", "formula": "weight ~ height", "n": 9, "seed": 1, "variants": 1}
    workspace.write_config(
        analyses={name: entry | {"formats": ["slides"]} for name, entry in ANALYSES.items()},
        classes={"homework03": homework | {"title": "Heights"}},
    )


@pytest.fixture(scope="session")
def course(shared):
    return shared("site", write_course)


@pytest.fixture(scope="session")
def site(course):
    return course.results / "_public"


@pytest.fixture(scope="module")
def browser():
    arguments = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)


@pytest.fixture
def open_page(browser, site):
    pages, errors = [], []

    def open_site_page(path, viewport=DESKTOP, **options):
        pages.append(page := browser.new_page(viewport=viewport, offline=True, **options))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.goto((site / path).as_uri())
        return page

    yield open_site_page
    for page in pages:
        page.close()
    assert errors == []

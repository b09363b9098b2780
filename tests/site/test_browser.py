"""The site in Chromium, with no network."""

import pytest

from tests.site.pages import DESKTOP, PHONE, find_axe_violations, find_layout_faults

pytestmark = pytest.mark.tools

LINE_LESSON = "week3_line/report.html"
MEAN_SSE, LEAST_SQUARES_SSE = 32538.98, 11353.52  # R's deviance() of dist ~ 1 and dist ~ speed


def read_sse(page):
    return float(page.inner_text(".sse"))


@pytest.mark.parametrize(
    ("path", "viewport"),
    [
        ("index.html", PHONE),
        ("../index.html", PHONE),
        (LINE_LESSON, DESKTOP),
        ("week10_shared/report.html", PHONE),
        ("week10_shared/slides.html", DESKTOP),
    ],
)
def test_page_has_no_layout_fault_or_axe_violation(open_page, path, viewport):
    page = open_page(path, viewport)
    assert find_layout_faults(page) + find_axe_violations(page) == []


def test_contents_stay_in_view(open_page):
    for viewport, selector in ((DESKTOP, ".sidebar nav a"), (PHONE, ".sidebar summary")):
        page = open_page(LINE_LESSON, viewport)
        page.evaluate("scrollTo(0, 5000)")
        assert 0 <= page.locator(selector).first.bounding_box()["y"] < 200


def test_language_choice_persists_and_code_is_copied(open_page, site):
    page = open_page(LINE_LESSON, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_label("R", exact=True).check()
    page.goto((site / "week2_pairs/report.html").as_uri())
    assert page.locator(".language-python:visible").count() == 0
    page.locator(".copy:visible").first.click()
    page.get_by_text("Copied").wait_for()
    expected = page.locator(".language-r").first.text_content()
    assert page.evaluate("navigator.clipboard.readText()") == expected


def test_line_moves_by_keyboard_and_pointer(open_page):
    page = open_page(LINE_LESSON)
    assert read_sse(page) == pytest.approx(MEAN_SSE, abs=0.1)
    left_handle, right_handle = page.get_by_role("slider").all()
    right_handle.press("PageUp")
    assert (keyboard_sse := read_sse(page)) < MEAN_SSE - 1000
    left_handle.hover()
    box = left_handle.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"], box["y"] + box["height"] / 2 + 40)
    page.mouse.up()
    assert LEAST_SQUARES_SSE < read_sse(page) < keyboard_sse
    page.get_by_role("button", name="Least-squares line").click()
    assert read_sse(page) == pytest.approx(LEAST_SQUARES_SSE, abs=0.1)
    assert (page.inner_text(".intercept"), page.inner_text(".slope")) == ("-17.58", "3.932")


def test_page_works_without_scripts_and_in_print(open_page):
    page = open_page(LINE_LESSON, java_script_enabled=False)
    assert read_sse(page) == pytest.approx(MEAN_SSE, abs=0.1)
    assert page.locator(".square:visible").count() == 50
    assert page.locator("button:visible, .handle:visible").count() == 0
    page.get_by_label("Python", exact=True).check()
    assert page.locator(".language-r:visible").count() == 0

    page = open_page(LINE_LESSON)
    page.emulate_media(media="print")
    assert page.locator("button:visible, nav:visible, .handle:visible").count() == 0
    assert page.locator(".line-explorer svg").is_visible()

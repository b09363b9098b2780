"""The practice page in Chromium, at a phone's width and with no network."""

import pandas as pd
import pytest
from scipy import stats

from tests.site.conftest import browser as browser
from tests.site.conftest import open_page as open_page
from tests.site.pages import PHONE, find_axe_violations, find_layout_faults

pytestmark = pytest.mark.tools


@pytest.fixture
def site(practice_project):
    return practice_project.results / "_public"


def download_data(page):
    with page.expect_download() as download:
        page.press("a[download]", "Enter")
    return download.value.suggested_filename, pd.read_csv(download.value.path())


def submit_entry(page, question_id, entry):
    page.fill(f'[data-id="{question_id}"] input', entry)
    page.keyboard.press("Enter")
    return page.inner_text(f'[data-id="{question_id}"] [role="status"]')


def test_a_student_solves_a_variant_by_keyboard_and_deals_another(open_page):
    page = open_page("line/practice.html", PHONE)
    file_name, data = download_data(page)
    assert file_name == "practice-1-data.csv"
    slope = stats.linregress(data["speed"], data["dist"]).slope
    swapped_slope = stats.linregress(data["dist"], data["speed"]).slope
    assert "x and y swapped. The response is y" in submit_entry(
        page, "slope", f"{swapped_slope:.3f}"
    )
    assert "its sign is not" in submit_entry(page, "slope", f"−{slope:.3f}")
    assert "too high" in submit_entry(page, "slope", f"{slope + 1:.3f}")
    assert submit_entry(page, "slope", f"{slope:.3f}".replace(".", ",")) == "Correct."
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert f"{slope:.3f} (accepted within" in page.inner_text('[data-id="slope"] details')

    choice = page.locator('[data-id="conclusion"]')
    choice.get_by_label("the slope is positive").press("Space")
    page.keyboard.press("Enter")
    assert choice.get_by_role("status").inner_text() == "Correct."
    assert page.inner_text("#score").startswith("2 of ")

    page.press("#next-variant", "Enter")
    assert page.evaluate("document.activeElement.textContent") == "Variant 2 of 3"
    assert page.inner_text("#score").startswith("0 of ")
    assert not download_data(page)[1].equals(data)
    assert submit_entry(page, "slope", f"{slope:.3f}") != "Correct."
    page.go_back()
    page.wait_for_selector("text=Variant 1 of 3")
    assert page.inner_text("#score").startswith("2 of ")
    page.select_option("select", "3")
    page.reload()
    assert page.inner_text("h2") == "Variant 3 of 3"


def test_the_page_is_accessible_and_fits_a_phone(open_page):
    page = open_page("exam/practice.html", PHONE)
    submit_entry(page, "b.slope", "99")
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert find_layout_faults(page) + find_axe_violations(page) == []


def test_every_figure_and_picture_of_a_bank_loads(open_page):
    page, descriptions = open_page("bank/practice.html", PHONE), set()
    for _ in range(6):
        page.evaluate("Promise.all([...document.images].map(image => image.decode()))")
        descriptions.update(page.evaluate("[...document.images].map(image => image.alt)"))
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        page.click("#next-variant")
    assert "A sign" in descriptions and len(descriptions) == 3

"""A worksheet, filled in and saved in real browsers."""

import json
import re
import time

import pandas as pd
import pytest

from tests.assignments.simulated_student import solve_worksheet
from tests.assignments.test_exams import exam as exam
lazy from tests.worksheets.browsers import Chromium, Firefox

pytestmark = pytest.mark.tools

TIMEOUT_SECONDS = 30


@pytest.fixture(scope="module")
def download_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def running_browser(request, tmp_path_factory, download_directory):
    browser_class = Chromium if request.param == "chromium" else Firefox
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SE_OFFLINE", "true")
        patch.setenv("SE_AVOID_STATS", "true")
        browser = browser_class(tmp_path_factory.mktemp("profile"), download_directory)
        yield browser
        browser.quit()


@pytest.fixture
def browser(running_browser, download_directory):
    yield running_browser
    running_browser.evaluate_script("localStorage.clear()")
    running_browser.close_tabs()
    for path in download_directory.iterdir():
        path.unlink()


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def open_worksheet(browser, course, class_name, student_id):
    return browser.open_tab((course.results / class_name / f"handouts/{student_id}.html").as_uri())


def query_element(browser, selector, member):
    return browser.evaluate_script(f"document.querySelector({json.dumps(selector)}).{member}")


def tap_element(browser, selector):
    """Firefox scrolls to a box some time after text is typed, so wait for a stable position."""
    boxes = []

    def has_stable_position():
        boxes.append(query_element(browser, selector, "getBoundingClientRect().toJSON()"))
        query_element(browser, selector, "scrollIntoView({block: 'center'})")
        return len(boxes) >= 4 and boxes[-1]["y"] >= 0 and boxes[-3:] == [boxes[-1]] * 3

    wait_until(has_stable_position)
    box = boxes[-1]
    browser.tap_point(box["x"] + box["width"] / 2, box["y"] + min(5, box["height"] / 2))


def save_answers(browser, download_directory):
    """Tap Save, and return the path of the file that the page says to hand in."""
    tap_element(browser, "#save")
    wait_until(lambda: "Hand in" in query_element(browser, "#status", "textContent"))
    file_name = re.search(r"Hand in (\S+)", query_element(browser, "#status", "textContent"))[1]
    path = download_directory / file_name
    wait_until(lambda: path.exists() and path.stat().st_size)
    return path


def read_answers(path):
    return json.loads(path.read_text(encoding="utf-8"))["answers"]


def test_a_saved_worksheet_earns_full_marks(browser, course, download_directory, tmp_path):
    open_worksheet(browser, course, "cars", "1")
    for question_id, entry in solve_worksheet(course.results / "cars/handouts/1.html").items():
        if question_id in ("interpretation", "conclusion"):
            tap_element(browser, f"[name={question_id}][value='{entry}']")
        else:
            browser.type_text(f"[name={question_id}]", str(entry))
    open_worksheet(browser, course, "cars", "1")  # restores the draft
    assert query_element(browser, "html", "scrollWidth") <= browser.evaluate_script("innerWidth")
    path = save_answers(browser, download_directory)
    key = course.read_json("cars/marking.json")["keys"][0]
    assert json.loads(path.read_bytes())["token"] == key["token"] != ""
    course.run_olslab("grade", "cars", path, "--out", tmp_path / "marks")
    assert pd.read_csv(tmp_path / "marks/gradebook.csv")["total"].dropna().tolist() == [15]


def test_an_exam_saves_one_file_for_all_parts(browser, exam, download_directory, tmp_path):
    open_worksheet(browser, exam, "exam", "1")
    answers = exam.read_json("exam/marking.json")["keys"][0]["answers"]
    for question_id in ("a.slope", "b.slope", "c.slope"):
        browser.type_text(f"[name='{question_id}']", f"{answers[question_id]['value']:.6f}")
    tap_element(browser, f"[name='a.conclusion'][value='{answers['a.conclusion']['value']}']")
    assert query_element(browser, "html", "scrollWidth") <= browser.evaluate_script("innerWidth")
    path = save_answers(browser, download_directory)
    exam.run_olslab("grade", "exam", path, "--out", tmp_path / "marks")
    assert pd.read_csv(tmp_path / "marks/gradebook.csv")["total"].dropna().tolist() == [4.5]


def test_each_save_names_the_file_that_holds_it(browser, course, download_directory):
    open_worksheet(browser, course, "cars", "1")
    paths = []
    for digit in "123":
        browser.type_text("[name=slope]", digit)
        paths.append(save_answers(browser, download_directory))
    assert [read_answers(path)["slope"] for path in paths] == ["1", "12", "123"]


def test_an_older_tab_keeps_the_other_tabs_entries(browser, course, download_directory):
    older_tab = open_worksheet(browser, course, "own", "1")
    open_worksheet(browser, course, "own", "1")
    browser.type_text("[name=why]", "It bends. <b>=1+1</b>")
    browser.switch_to_tab(older_tab)
    browser.type_text("[name=slope]", "4.448")
    expected = {"slope": "4.448", "why": "It bends. <b>=1+1</b>"}
    assert expected.items() <= read_answers(save_answers(browser, download_directory)).items()
    open_worksheet(browser, course, "own", "2")
    assert query_element(browser, "[name=slope]", "value") == ""
    open_worksheet(browser, course, "own", "1")
    assert {
        name: query_element(browser, f"[name={name}]", "value") for name in expected
    } == expected


def test_clearing_the_page_clears_every_tab(browser, course):
    older_tab = open_worksheet(browser, course, "cars", "1")
    browser.type_text("[name=slope]", "4.448")
    open_worksheet(browser, course, "cars", "1")
    browser.evaluate_script("void (window.confirm = () => true)")
    tap_element(browser, "#clear")
    browser.switch_to_tab(older_tab)
    wait_until(lambda: query_element(browser, "[name=slope]", "value") == "")
    assert browser.evaluate_script("localStorage.length") == 0


def test_a_full_storage_loses_no_entry(browser, course, download_directory):
    open_worksheet(browser, course, "cars", "1")
    browser.type_text("[name=slope]", "4")
    browser.evaluate_script("void (Storage.prototype.setItem = () => { throw new Error(); })")
    browser.type_text("[name=slope]", ".448")
    assert "keeps no draft" in query_element(browser, "#status", "textContent")
    assert read_answers(save_answers(browser, download_directory))["slope"] == "4.448"


@pytest.mark.parametrize(("entry", "hint"), [("16.6", "decimal places"), ("4 ft", "one number")])
def test_a_hint_does_not_move_the_save_button(browser, course, download_directory, entry, hint):
    open_worksheet(browser, course, "multiple", "1")
    browser.type_text("[name=slope_upper]", entry)
    button_position = query_element(browser, "#save", "offsetTop")
    assert read_answers(save_answers(browser, download_directory))["slope_upper"] == entry
    assert hint in query_element(browser, ".question:has([name=slope_upper]) .hint", "textContent")
    assert query_element(browser, "#save", "offsetTop") == button_position


def test_a_bound_is_valid_only_for_a_p_value(browser, course):
    open_worksheet(browser, course, "mean", "1")
    for question_id in ("p", "t"):
        browser.type_text(f"[name={question_id}]", "< .0001")
    tap_element(browser, "h1")
    assert query_element(browser, "[name=p]", "ariaInvalid") == "false"
    assert query_element(browser, "[name=t]", "ariaInvalid") == "true"

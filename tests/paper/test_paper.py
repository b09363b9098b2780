import base64
import re
import subprocess

import pytest

from olslab.assignments.records import Student
from olslab.errors import OlslabWarning
from olslab.paper import typesetting
from olslab.paper.html_tree import parse_page
from olslab.paper.typst_markup import TypstConverter

CARS = {"data": "cars", "formula": "dist ~ speed", "n": 12, "seed": 1, "pool": 1}
NAMES = ["Zoë Νίκη Ольга", '#panic("x") $a$ *b* <c> \\ ] // @d']
ROSTER = "ID,Name\n" + "".join(
    f's{number},"{name.replace('"', '""')}"\n' for number, name in enumerate(NAMES)
)


def read_pdf_pages(path):
    text = subprocess.check_output(["pdftotext", "-layout", path, "-"], encoding="utf-8")
    return [" ".join(re.sub("[\u2068\u2069]", "", page).split()) for page in text.split("\f")[:-1]]


def convert_table(tmp_path, rows):
    html = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    markup = TypstConverter(tmp_path).convert_children(parse_page(f"<table>{html}</table>"))
    return [re.findall(r'#"([^"]*)"', table) for table in markup.split("data-table")[1:]]


def test_a_long_table_is_folded_in_order(tmp_path):
    tables = convert_table(tmp_path, [["Row", "x"], *([row, f"v{row}"] for row in range(13))])
    assert [table[:2] for table in tables] == [["Row", "x"]] * 2
    assert tables[0][3::2] + tables[1][3::2] == [f"v{row}" for row in range(13)]


def test_a_wide_table_is_split_and_repeats_its_row_names(tmp_path):
    headings = [f"column_{number}" for number in range(20)]
    tables = convert_table(tmp_path, [["Row", *headings], ["first", *range(20)]])
    assert len(tables) == 3 and all(table[0] == "Row" and "first" in table for table in tables)
    assert [cell for table in tables for cell in table if "column" in cell] == headings


def test_missing_programs_stop_only_the_pdfs(workspace, tmp_path):
    workspace.environment = {"PATH": str(tmp_path)}
    workspace.write_config(classes={"week": CARS | {"variants": 1, "paper": "a4"}})
    output = workspace.run_pipeline(fails=True)
    assert "worksheets.pdf needs pandoc and typst on the PATH" in output
    assert {"week/class.html", "week/handouts/1.html", "index.html"} <= set(
        workspace.list_results()
    )
    assert ".pdf" not in workspace.read_text("index.html")


@pytest.mark.tools
def test_an_exam_on_paper(workspace):
    essay = {"id": "why", "ask": r"Is $\frac{a}{b}$ #fair?", "essay": True, "solution": "It is."}
    problem = {key: CARS[key] for key in ("data", "formula", "n")}
    parts = [
        problem | {"id": "a", "questions": ["slope", "conclusion", essay]},
        problem | {"id": "b", "questions": ["f"]},
    ]
    entry = {"seed": 1, "pool": 1, "roster": "roster.csv", "parts": parts}
    workspace.write_file("roster.csv", ROSTER)
    workspace.write_config(classes={"exam": entry})
    workspace.run_pipeline()
    results = workspace.read_results()

    workspace.write_config(classes={"exam": entry | {"paper": "letter"}})
    assert workspace.find_rewritten_files(workspace.run_pipeline) == {
        "exam/worksheets.pdf",
        "exam/solutions.pdf",
        "index.html",
    }
    key = workspace.read_table("exam/key.csv").set_index(["variant", "question"])["answer"]
    for document in ("worksheets", "solutions"):
        path = workspace.results / f"exam/{document}.pdf"
        assert "612 x 792" in subprocess.check_output(["pdfinfo", path], text=True)
        assert f'href="exam/{document}.pdf"' in workspace.read_text("index.html")
        all_pages = read_pdf_pages(path)
        for number, name in enumerate(NAMES):
            pages = [page for page in all_pages if page.startswith(f"{name}, ID s{number} ")]
            assert pages and pages == all_pages[: len(pages)] and len(pages) % 2 == 0
            del all_pages[: len(pages)]
            for page_number, page in enumerate(pages, start=1):
                assert f"page {page_number} of {len(pages)}" in page
            text = " ".join(pages)
            has_answer = f"{float(key[f's{number}', 'a.slope']):.3f}" in text
            assert has_answer == ("It is." in text) == (document == "solutions")
            if document == "worksheets":
                assert text.count("Answer:") == 2 and "#fair?" in text and "Save" not in text
                for line in workspace.read_text(f"exam/handouts/s{number}-b.csv").splitlines()[1:]:
                    assert line.replace(",", " ") in text
        assert not all_pages

    workspace.write_config(classes={"exam": entry})
    workspace.run_pipeline()
    assert workspace.read_results() == results


@pytest.mark.tools
def test_batches_give_the_pages_of_one_run(tmp_path, monkeypatch):
    svg = b'<svg xmlns="http://www.w3.org/2000/svg" width="900" height="90"/>'
    picture = f'<img src="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}">'
    pages = []
    for number, paragraph_count in enumerate([1, 90, 2]):
        path = tmp_path / f"{number}.html"
        paragraphs = "".join(f"<p>Line {line}.</p>" for line in range(paragraph_count))
        path.write_text(f'<section class="question">{picture}{paragraphs}</section>')
        pages.append((Student(str(number)), path))
    typesetting.typeset_pages(pages, "ABCDEF", "a4", tmp_path / "one.pdf", None)
    monkeypatch.setattr(typesetting, "MAX_BATCH_LENGTH", 1)
    typesetting.typeset_pages(pages, "ABCDEF", "a4", tmp_path / "three.pdf", None)
    texts = read_pdf_pages(tmp_path / "three.pdf")
    assert texts == read_pdf_pages(tmp_path / "one.pdf")
    assert [text.split()[1] for text in texts] == list("00111122")
    assert "Line 89." in texts[4]


@pytest.mark.tools
def test_a_name_that_no_font_has_gives_a_warning(tmp_path):
    (tmp_path / "page.html").write_text("<p>Text</p>")
    pages = [(Student("1", "محمد \U00013460"), tmp_path / "page.html")]
    with pytest.warns(OlslabWarning, match="shows boxes for \U00013460, which"):
        typesetting.typeset_pages(pages, "ABCDEF", "a4", tmp_path / "out.pdf", None)

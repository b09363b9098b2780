"""One Markdown source as a page, a notebook, Quarto source and slides."""

import html
import json
import re

from olslab.rendering.html import render_page
from olslab.rendering.notebook import render_notebook
from olslab.rendering.quarto import render_quarto
from olslab.rendering.slides import render_slides

IMAGES = {"figures/a.png": b"abc"}
BASE64_IMAGE = "YWJj"
SOURCE = """# Title

## The data, again

![Plot](figures/a.png)

```python
print(1)
```

```text
1
```

Inline `r 1 + 1` code.
"""


def test_page_embeds_images_and_links_its_headings():
    page = render_page(SOURCE, IMAGES, None, include_toc=True)
    assert f'src="data:image/png;base64,{BASE64_IMAGE}"' in page
    assert 'href="#the-data-again"' in page and 'id="the-data-again"' in page
    assert "font/woff2" not in page


def test_equation_splits_only_at_top_level_equals_signs():
    page = render_page("# T\n\n$$\na = \\sum_{i = 1} b = c\n$$\n", {}, None, include_toc=False)
    assert page.count("<math ") == 3 and "font/woff2" in page


def test_table_has_row_headers_and_no_empty_header():
    page = render_page("# T\n\n| | c |\n|-|-|\n| x | 4 |\n", {}, None, False)
    assert re.findall(r"<t[hd]\b.*</t[hd]>", page) == [
        "<td></td>",
        '<th scope="col">c</th>',
        '<th scope="row">x</th>',
        "<td>4</td>",
    ]


def test_repeated_headings_get_distinct_anchors():
    page = render_page("# T\n\n## A\n\n## A\n", {}, None, include_toc=True)
    assert re.findall(r'<h2 id="(.*?)"', page) == ["a", "a-1"]


def test_highlighted_code_keeps_its_text():
    code = '\nx <- "<b>&amp;" # note\nif (x) 1\n'
    page = render_page(f"# T\n\n```r\n{code}```\n", {}, None, include_toc=True)
    block = re.search(r'(?s)<code class="language-r">(.*?)</code>', page)[1]
    assert '<span class="comment"># note</span>' in block
    assert html.unescape(re.sub("<.*?>", "", block)) == code
    assert 'type="radio"' not in page and "no other package" in page


def test_installation_names_the_r_packages():
    source = "# T\n\n```r\ncar::vif(fit)\nsplines::ns(x)\n```\n"
    assert 'install.packages(c("car"))' in html.unescape(render_page(source, {}, None, True))


def test_notebook_has_code_cells_and_attachments():
    text_cell, code_cell, _ = json.loads(render_notebook(SOURCE, IMAGES))["cells"]
    assert text_cell["attachments"] == {"a.png": {"image/png": BASE64_IMAGE}}
    assert (code_cell["cell_type"], code_cell["source"]) == ("code", "print(1)")


def test_quarto_executes_chunks_but_not_inline_code():
    source = render_quarto(SOURCE, "python")
    assert 'title: "Title"' in source and "```{python}" in source
    assert "```text" not in source and "`r 1" not in source


def test_overflowing_slide_repeats_its_heading():
    source = "# Title\n\n## Empty\n\n## Long\n\n" + "A paragraph.\n\n" * 15
    headings = re.findall(r"<h[12]>(.*)</h", render_slides(source, {}, None))
    assert headings == ["Title", "Long", "Long"]


def split_slides(source):
    return re.findall(r"(?s)<section.*?</section>", render_slides(source, {}, None))


def test_sentence_stays_on_the_slide_of_its_equation():
    for paragraph_count in range(6, 12):
        filler = "Filler.\n\n" * paragraph_count
        slides = split_slides(f"# T\n\n## A\n\n{filler}It is\n\n$$\na = b\n$$\n\nwhere b is 1.\n")
        (slide,) = (slide for slide in slides if "<math" in slide)
        assert "It is" in slide and "where b" in slide


def test_long_table_and_code_continue_on_the_next_slide():
    rows = "".join(f"| row{index} | 1 |\n" for index in range(30))
    table_slides = split_slides(f"# T\n\n## A\n\n| name | n |\n|-|-|\n{rows}")[1:]
    assert len(table_slides) > 1 and all(">name</th>" in slide for slide in table_slides)
    assert re.findall(r"row(\d+)", "".join(table_slides)) == list(map(str, range(30)))
    statements = "x = [first,\n  second]\n" * 15
    code_slides = split_slides(f"# T\n\n## A\n\n```python\n{statements}```\n")[1:]
    counts = [(slide.count("[first"), slide.count("second]")) for slide in code_slides]
    assert counts == [(9, 9), (6, 6)]

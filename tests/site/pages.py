"""Read the site's pages, and measure them in the browser."""

import html
import os
import re
from pathlib import Path

PHONE, DESKTOP = {"width": 390, "height": 800}, {"width": 1280, "height": 720}


def read_page(path):
    return re.sub(r"base64,[^\")]+", "", path.read_text(encoding="utf-8"))


def extract_code(path, language):
    blocks = re.findall(rf'(?s)<code class="language-{language}">(.*?)</code>', read_page(path))
    assert blocks
    return [html.unescape(re.sub("<.*?>", "", block)) for block in blocks]


def find_missing_files(path, private_stems=()):
    """Return the files that the page at `path` links to or names, and that do not exist."""
    page = read_page(path)
    names = re.findall(r'<a [^>]*href="([^#"]+)', page)
    if (path.parent / "data.csv").exists():
        named_files = re.findall(r"<code>(\w+\.(?:csv|json|R))<", page)
        names += [name for name in named_files if Path(name).stem not in private_stems]
    return [path.parent / name for name in names if not (path.parent / name).exists()]


def find_layout_faults(page):
    return page.evaluate(Path(__file__).with_name("layout_faults.js").read_text(encoding="utf-8"))


def find_axe_violations(page):
    page.evaluate(Path(os.environ["AXE_CORE_SCRIPT"]).read_text(encoding="utf-8"))
    return page.evaluate(
        """axe.run({resultTypes: ["violations"]}).then(({violations}) =>
          violations.map((rule) => `${rule.id}: ${rule.nodes[0].html.slice(0, 200)}`))"""
    )

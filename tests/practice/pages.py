"""Reading the variants of a practice page."""

import base64
import html
import io
import json
import re

import pandas as pd


def read_variants(project, class_name):
    """Return each variant's tables, in the order of the parts, and its checks by question ID."""
    page = project.read_text(f"_public/{class_name}/practice.html")
    variants = []
    for variant in re.findall(r'(?s)<template class="variant">(.*?)</template>', page):
        files = re.findall(r'"data:text/csv;base64,([^"]*)"', variant)
        tables = [pd.read_csv(io.BytesIO(base64.b64decode(file)), index_col=0) for file in files]
        checks = re.findall(r"""data-id="([^"]*)" data-check='([^']*)'""", variant)
        variants.append((tables, {html.unescape(name): json.loads(text) for name, text in checks}))
    return variants

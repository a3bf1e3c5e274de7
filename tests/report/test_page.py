import xml.etree.ElementTree as ET

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

from simbouts.plots import style
from simbouts.report.formatting import number, with_interval
from simbouts.report.page import Page

MARKUP = "<script>alert(1)</script>"


def test_text_is_never_read_as_html(tmp_path):
    page = Page(MARKUP, tmp_path, MARKUP)
    for add in (page.section, page.subsection, page.text, page.note):
        add(MARKUP)
    page.bullets([MARKUP])
    page.facts({MARKUP: MARKUP})
    page.code(MARKUP, MARKUP)
    page.table(pd.DataFrame({MARKUP: [MARKUP]}), MARKUP)
    html = page.write().read_text(encoding="utf-8")
    assert "<script" not in html
    assert html.count("&lt;script&gt;") == 16


def test_a_long_table_says_that_it_is_cut(tmp_path):
    page = Page("t", tmp_path)
    page.table(pd.DataFrame({"n": np.arange(5000)}), file="all.csv", max_rows=3)
    assert "The first 3 of 5,000 rows" in page.html()
    assert page.html().count("<td") == 3


def test_a_figure_is_embedded_and_saved_with_its_labels_as_text(tmp_path):
    before = dict(mpl.rcParams)
    labels = ["$5 or $\\nonsense", "_hidden", "ラット"]
    figure, (ax,) = style.new_figure(width=2, height=1.5)
    style.legend(ax, [ax.plot([1, 2])[0] for _ in labels], labels)
    page = Page("t", tmp_path)
    page.figure(figure, "a.b")
    assert "data:image/png;base64,iVBOR" in page.html()
    assert set(labels) <= set(ET.parse(tmp_path / "figures/a.b.svg").getroot().itertext())
    assert (tmp_path / "figures/a.b.png").exists()
    assert dict(mpl.rcParams) == before


@pytest.mark.parametrize(
    ("value", "text"),
    [(3.1, "3.10"), (0.08164, "0.0816"), (12345.6, "12,346"), (9.996, "10.0"), (-2e-7, "-2e-07")],
)
def test_numbers_keep_three_digits(value, text):
    assert number(value) == text


def test_a_narrow_interval_gets_more_digits():
    assert with_interval(3.1012, 3.1001, 3.1023) == "3.101 [3.100, 3.102]"

import re
from html import unescape

from oddsmith.report.html import _templates
from oddsmith.report.page import Page, Section


def test_figures_and_cells_read_as_they_were_given():
    texts = ["161/36", "<b>1/2</b>", "9.5 (simulated: 9 to 10)", "<i> (simulated <b>"]
    section = Section(figures={"a": texts[0], "b": texts[1]}, table=[("c", "d"), texts[2:]])
    page = Page(subject="", answer="", detail="", sections=[section])
    markup = _templates().get_template("result.html").render(page=page)
    cells = re.findall(r"<[dt]d>(.*?)</[dt]d>", markup)
    assert [unescape(re.sub(r"<.*?>", "", cell)) for cell in cells] == texts

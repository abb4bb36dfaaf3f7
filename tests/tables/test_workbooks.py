"""A workbook gives what the same table gives in CSV, or a refusal that names the cell."""

import struct
import zipfile
from fractions import Fraction as F

import openpyxl
import pytest
import xlsxwriter
import xlwt

import oddsmith as od
from oddsmith.slots import Slot


def excel(rows, shown_as=None, merged=None):
    def save(path):
        sheet = (book := openpyxl.Workbook()).active
        for row in rows:
            sheet.append(row)
        for cell in sheet["B"] if shown_as else ():
            cell.number_format = shown_as
        if merged:
            sheet.merge_cells(merged)
        book.save(path)

    return save


def old_excel(rows, shown_as):
    def save(path):
        sheet = (book := xlwt.Workbook()).add_sheet("Loot")
        for at, (label, number) in enumerate(rows):
            sheet.write(at, 0, label)
            sheet.write(at, 1, number, xlwt.easyxf(num_format_str=shown_as))
        book.save(path)

    return save


def binary_excel(rows, shown_as):
    """The least .xlsb file that holds these rows, by Microsoft's [MS-XLSB]."""

    def number(n):
        return bytes([n & 127 | 128]) + number(n >> 7) if n > 127 else bytes([n])

    def record(kind, layout="", *values, texts=()):
        body = struct.pack(f"<{layout}", *values)
        body += b"".join(struct.pack("<I", len(it)) + it.encode("utf-16-le") for it in texts)
        return number(kind) + number(len(body)) + body

    cells = b"".join(
        record(0, "I21x", at) + record(6, "II", 0, 0, texts=[label]) + record(5, "IId", 1, 1, value)
        for at, (label, value) in enumerate(rows)
    )
    link = '<Relationship Id="rId1" Type="worksheet" Target="worksheets/sheet1.bin"/>'
    sheet = record(156, "II", 0, 1, texts=["rId1", "Loot"])
    parts = {
        "_rels/workbook.bin.rels": f"<Relationships>{link}</Relationships>",
        "workbook.bin": record(131) + record(143) + sheet + record(144) + record(132),
        "styles.bin": record(615, "I", 1)
        + record(44, "H", 164, texts=[shown_as])
        + record(617, "I", 2)
        + record(47, "HH12x", 0, 0)
        + record(47, "HH12x", 0, 164),
        "worksheets/sheet1.bin": record(129)
        + record(148, "4I", 0, len(rows) - 1, 0, 1)
        + record(145)
        + cells
        + record(146)
        + record(130),
    }

    def save(path):
        with zipfile.ZipFile(path, "w") as file:
            for name, part in parts.items():
                file.writestr(f"xl/{name}", part)

    return save


def opendocument(*rows):
    """Each cell is its attributes and its text."""
    home = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{it}="{home}:{it}:1.0"' for it in ("office", "table", "text"))
    cell = "<table:table-cell {}><text:p>{}</text:p></table:table-cell>"
    body = "".join(
        "<table:table-row>"
        + "".join(cell.format(*it) if it else "<table:covered-table-cell/>" for it in row)
        + "</table:table-row>"
        for row in rows
    )

    def save(path):
        with zipfile.ZipFile(path, "w") as file:
            file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            file.writestr("META-INF/manifest.xml", "<manifest/>")
            file.writestr(
                "content.xml",
                f"<office:document-content {spaces}><office:body><office:spreadsheet>"
                f'<table:table table:name="Loot">{body}</table:table>'
                "</office:spreadsheet></office:body></office:document-content>",
            )

    return save


@pytest.mark.parametrize(
    ("stored", "shown_as", "chance"),
    [
        (0.0512, "0%", F(512, 10_000)),
        (5, '0.0"%"', F(1, 20)),
        (5, "0\\%", F(1, 20)),
        (0.05, "[Blue]0.00%;[Red]-0.00%", F(1, 20)),
        (1 / 3, "# ?/?", F(1, 3)),
        (1 / 128, "# ???/???", F(1, 128)),
        (128, '"1 in "#,##0', F(1, 128)),
    ],
)
@pytest.mark.parametrize(
    ("name", "save"), [("loot.xlsx", excel), ("loot.xls", old_excel), ("loot.xlsb", binary_excel)]
)
def test_a_format_that_shows_a_chance(read, name, save, stored, shown_as, chance):
    book = save([["Gem", stored]], shown_as)
    assert read(book, name, rest="none") == {"Gem": chance, "none": 1 - chance}
    with pytest.raises(od.InputError, match="not 100 %"):
        read(book, name)


@pytest.mark.parametrize("shown_as", ["0", "0.00E+00", "#,##0.00_);(#,##0.00)", "_(* #,##0_)", "@"])
def test_other_formats_keep_every_digit(read, shown_as):
    assert read(excel([["a", 1234.125]], shown_as), "loot.xlsx") == {"a": F(9873, 8)}


def test_a_label_is_as_it_is_shown(read):
    assert read(excel([["weight", "item"], [1, 7]], "000"), "loot.xlsx") == {"007": 1}


@pytest.mark.parametrize(
    ("row", "merged", "message"),
    [
        (["b", "#DIV/0!"], None, "B3 shows #DIV/0!"),
        (["#N/A", 2], None, "A3 shows #N/A"),
        (["#REF!", "#REF!"], None, "3 shows #REF!"),
        (["b", "=B2/2"], None, "B3 has a formula but no stored result"),
        (["=A2", "=B2"], None, "3 has a formula"),
        (["b"], "B2:B3", "B2:B3 are merged"),
    ],
)
def test_a_cell_without_a_value_is_named(read, row, merged, message):
    with pytest.raises(od.InputError, match=message):
        read(excel([["Item", "Weight"], ["a", 60], row], merged=merged), "loot.xlsx")


def test_a_formula_counts_by_its_stored_result(read):
    def book(*result):
        def save(path):
            with xlsxwriter.Workbook(path) as book:
                (sheet := book.add_worksheet()).write_column(0, 0, ["Item", "a", "b"])
                sheet.write_column(0, 1, ["Weight", 60])
                sheet.write_formula("B3", "=B2/2", None, *result)
                sheet.write_formula("D2", "=1/0", None, "#DIV/0!")  # which is not needed

        return save

    assert read(book(30), "loot.xlsx") == {"a": 60, "b": 30}
    with pytest.raises(od.InputError, match="B3 has a formula"):
        read(book(), "loot.xlsx")


def test_opendocument(read):
    text = 'office:value-type="string"'
    half = 'office:value-type="percentage" office:value="0.25"', "25%"
    tall = f'{text} table:number-rows-spanned="2"', "a"
    book = opendocument([(text, "Item"), (text, "Weight")], [tall, half], [None, half])
    assert read(book, "loot.ods", rest="b") == {"a": F(1, 2), "b": F(1, 2)}


@pytest.fixture
def strips(tmp_path):
    def strips(name, content):
        path, game = tmp_path / name, tmp_path / "game.toml"
        content(path) if callable(content) else path.write_text(content)
        pays = "pays = { A = { 2 = 1 }, B = { 2 = 1 } }"
        game.write_text(f'rows = 1\nlines = [[0, 0]]\nreels = "{name}"\n{pays}')
        return Slot.read(game).exact().symbol_counts()

    return strips


def test_reels_with_titles_comments_notes_and_merged_stops(strips):
    counts = {"A": [2, 1], "B": [1, 2]}
    assert strips("r.csv", "# Base, draft 2\nR1,R2\nA,A\n# to do, later\nB,B\nA,B") == counts
    assert strips("r.csv", "R1,R2,Notes\nA,A,\nB,B,was A\nA,B,\n,,the end") == counts
    rows = [["R1", "R2"], ["A", "A"], ["B", "B"], ["A"]]
    assert strips("r.xlsx", excel(rows, merged="B3:B4")) == counts
    assert strips("r.xlsx", excel([["Base"], *rows[:3], ["A", "B"]], merged="A1:B1")) == counts
    with pytest.raises(od.InputError, match="B4 shows #N/A"):
        strips("r.xlsx", excel([*rows[:3], ["A", "#N/A"]]))

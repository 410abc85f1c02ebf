"""Sheets as people lay them out."""

import pytest
from reference.tables import column, noted

import fastbn as bn

openpyxl = pytest.importorskip("openpyxl")


@pytest.fixture
def save(tmp_path):
    """save(rows, change) writes a workbook, after `change(sheet)`."""

    def run(rows, change=lambda sheet: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        change(book.active)
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return run


def merging(*ranges):
    return lambda sheet: [sheet.merge_cells(cells) for cells in ranges]


def test_a_merged_cell_fills_what_it_covers(save):
    rows = [["a", "b", "c"], ["x", 1, "p"], [None, 2, "q"], [None, 3, "p"], ["y", "none", None]]
    data = bn.read_data(save(rows, merging("A2:A4", "B5:C5")))
    assert column(data, "a") == list("xxxy") and column(data, "c") == ["p", "q", "p", "none"]
    assert noted(data, "merged", "A2:A4")


def test_merged_titles_headers_and_footnotes_are_not_data(save):
    body = [["N" if n % 4 == 0 else None, "ab"[n % 2], "cd"[n % 3 > 0]] for n in range(12)]
    rows = [["Table 1: harvests"], [], ["region", "Crop"], [None, "early", "late"], *body, ["Source: farms"]]
    path = save(rows, merging("A1:C1", "A3:A4", "B3:C3", "A5:A8", "A9:A12", "A13:A16", "A17:C17"))
    data = bn.read_data(path)
    assert data.states == {"region": ("N",), "Crop: early": ("a", "b"), "Crop: late": ("c", "d")}
    assert data.rows == 12 and noted(data, "below the table", "Source: farms")


def test_cells_with_no_value_are_named(save):
    data = bn.read_data(save([["a", "b"], ["x", "=1+1"], ["y", "#REF!"], ["x", "#DIV/0!"], ["y", 2]]))
    assert column(data, "b") == ["(missing)"] * 3 + ["2"]
    assert noted(data, "formula with no stored value", "B2")
    assert noted(data, "#REF!", "B3") and noted(data, "#DIV/0!", "B4")
    with pytest.raises(bn.FastBNError, match="no stored value"):
        bn.read_data(save([["a", "b"], ["=1+1", "=2+2"]]))


@pytest.mark.parametrize("other_sheet", [False, True])
def test_a_coloured_empty_cell_takes_no_room(save, other_sheet):
    def colour(sheet):
        sheet = sheet.parent.create_sheet() if other_sheet else sheet
        sheet["AMJ1048576"].fill = openpyxl.styles.PatternFill("solid", fgColor="FF0000")

    assert bn.read_data(save([["a", "b"], ["x", 1], ["y", 2], ["x", 3]], colour)).rows == 3


def test_only_the_sheet_that_is_read_must_fit(save):
    path = save([["a", "b"], ["x", 1]], lambda sheet: sheet.parent.create_sheet().cell(1048576, 16384, "x"))
    assert bn.read_data(path).rows == 1


def test_numbers_that_are_formatted_as_times(save):
    def saved(value, style):
        return save([["a", "b"], [value, "x"]], lambda sheet: setattr(sheet["A2"], "number_format", style))

    assert bn.read_data(saved(20240131, "yyyy-mm-dd")).states["a"] == ("20240131",)
    for value in (1e15, -1e300):
        with pytest.raises(bn.FastBNError, match="too large to be one"):
            bn.read_data(saved(value, "[h]:mm"))


def test_a_sheet_with_no_header(save):
    path = save([[None, 4.9, "rose"], [None, 5.1, "iris"], [None, 4.7, "rose"]])
    assert bn.read_data(path).rows == 3
    assert column(bn.read_data(path, names=["x", "kind"]), "x") == ["4.9", "5.1", "4.7"]


def test_open_document(tmp_path):
    pytest.importorskip("odf")
    from odf import opendocument, table, text

    def cell(value=None, **attributes):
        made = table.TableCell(**attributes, **({"valuetype": "string"} if value else {}))
        if value:
            made.addElement(text.P(text=value))
        return made

    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="One")
    for cells in [
        [cell("a"), cell("b")],
        [cell("x", numberrowsspanned=2), cell("p")],
        [table.CoveredTableCell(), cell(formula="of:=1+1")],
        [cell("y"), cell("q")],
    ]:
        sheet.addElement(row := table.TableRow())
        for made in cells:
            row.addElement(made)
    book.spreadsheet.addElement(sheet)
    book.save(tmp_path / "t.ods")
    data = bn.read_data(tmp_path / "t.ods")
    assert column(data, "a") == list("xxy") and noted(data, "no stored value", "B3")

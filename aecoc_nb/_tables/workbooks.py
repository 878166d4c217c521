"""Reading the cells of one sheet of an Excel or OpenDocument file, with calamine."""

import fnmatch
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
from openpyxl.utils import column_index_from_string
from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

from aecoc_nb._tables.cells import (
    BATCH_CELLS,
    MAX_CELLS,
    PREVIEW_ROWS,
    Batches,
    ReadOptions,
    count_matching_names,
)
from aecoc_nb._tables.errors import Remedy, TableError
from aecoc_nb._tables.names import format_list, format_names

# The column letters and row number of a cell that has a value, a formula or inline text.
FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*><[vfi]')


def make_sheet_size_error() -> TableError:
    """Return the error for a sheet whose used range has too many cells to read."""
    return TableError(f"A sheet spans over {MAX_CELLS:,} cells. Delete any stray cell (Ctrl+End).")


def check_sheet_size(last_row: int, last_column: int) -> None:
    """Raise TableError if a sheet's used range, counted from A1, has too many cells to read."""
    if last_row * last_column > MAX_CELLS:
        raise make_sheet_size_error()


def iter_xml_chunks(book: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """Yield a sheet's XML from an .xlsx archive in chunks, none of which splits a cell."""
    with book.open(name) as sheet:
        rest = b""
        while block := sheet.read(BATCH_CELLS):
            complete, end_tag, rest = (rest + block).rpartition(b"</c>")
            rest = rest[-BATCH_CELLS:]  # no cell is longer
            yield complete + end_tag


def check_xlsx_size(path: Path) -> None:
    """Raise TableError if any sheet of an .xlsx file is too large, without loading its cells.

    calamine allocates every cell up to the last filled one, which takes gigabytes if that is a
    stray cell far from the table. So the cells' addresses are scanned first.
    """
    with zipfile.ZipFile(path) as book:
        for name in fnmatch.filter(book.namelist(), "xl/worksheets/*.xml"):
            last_column = 0
            for chunk in iter_xml_chunks(book, name):
                addresses = FILLED_CELL.findall(chunk)
                for letters in {letters for letters, _ in addresses}:
                    last_column = max(last_column, column_index_from_string(letters.decode()))
                if addresses:
                    check_sheet_size(int(addresses[-1][1]), last_column)


# Each note, and the pattern that finds the addresses to list in it.
VALUELESS_CELL_PATTERNS = {
    "Errors such as #DIV/0! are read as missing: {}.": re.compile(rb'<c r="(\w+)"[^>]* t="e"'),
    "Formulas with no stored value are read as missing: {}. Save the file in a spreadsheet.": (
        re.compile(
            rb'<c r="(\w+)"(?![^>]* t="str")[^>]*>'  # a formula may well give an empty text
            rb"<f[^>]*(?:/>|>[^<]*</f>)"
            rb"(?:<v ?/>|<v></v>)?</c>"
        )
    ),
}


def find_sheet_xml(book: zipfile.ZipFile, sheet: str) -> str:
    """Return the path of a named sheet's XML file inside an .xlsx archive."""
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    entry = next(element for element in sheets if element.get("name") == sheet)
    link_id = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == link_id)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def describe_valueless_cells(path: Path, sheet: str) -> list[str]:
    """Return notes that list an .xlsx sheet's error cells and formulas with no stored value.

    calamine gives an empty cell for an error such as `#DIV/0!`, and for a formula whose result was
    never stored, as when a program wrote the file.
    """
    found: dict[str, list[bytes]] = {note: [] for note in VALUELESS_CELL_PATTERNS}
    with zipfile.ZipFile(path) as book:
        if "xl/workbook.xml" not in book.namelist():  # an .ods file is an archive too
            return []
        for chunk in iter_xml_chunks(book, find_sheet_xml(book, sheet)):
            for note, pattern in VALUELESS_CELL_PATTERNS.items():
                found[note] += pattern.findall(chunk)
    return [
        note.format(format_list(map(bytes.decode, found[note]))) for note in found if found[note]
    ]


def choose_sheet(book: CalamineWorkbook, options: ReadOptions) -> str:
    """Return the name of the workbook's sheet that holds the table, and raise if it is unclear.

    That is the sheet that the user named, or else the visible one whose header has the target or
    the most of the model's features, or else the first visible one if none is larger.
    """
    metadata = book.sheets_metadata
    visible = [sheet.name for sheet in metadata if sheet.visible == SheetVisibleEnum.Visible]
    if options.sheet in book.sheet_names or (len(visible) == 1 and not options.sheet):
        return options.sheet or visible[0]
    wanted = options.layout.features if options.layout else [*filter(None, [options.target])]
    n_found, n_cells = {}, {}
    for name in visible:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        # A header may be narrower than the widest row, but not by half, as a title is.
        rows = sheet.to_python(nrows=PREVIEW_ROWS)
        header = next((row for row in rows if 2 * row.count("") < len(row)), [])
        n_found[name] = count_matching_names(header, wanted)
        n_cells[name] = sheet.height * sheet.width
    best = max(visible, key=lambda name: n_found[name])
    is_clear = n_found[best] > 0 or n_cells[best] == max(n_cells.values())
    if options.sheet or not is_clear:
        sheets = format_names(visible, limit=len(visible))
        raise TableError(f"Its sheets are {sheets}.", Remedy("to name the table's", sheet=...))
    return best


def read_excel(path: Path, options: ReadOptions) -> Batches:
    """Yield a workbook's table as one grid of cells, with merged cells filled downwards."""
    if zipfile.is_zipfile(path):
        check_xlsx_size(path)
    with pd.ExcelFile(path, engine="calamine") as file:
        name = choose_sheet(file.book, options)
        try:
            sheet = file.book.get_sheet_by_name(name, load_merged_cells=True)
        except MergedCellsNotSupported:  # in .ods
            sheet = file.book.get_sheet_by_name(name, load_merged_cells=False)
        last_row, last_column = sheet.end or (0, 0)
        check_sheet_size(last_row + 1, last_column + 1)
        grid = pd.read_excel(file, sheet.name, header=None, dtype=object, na_filter=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        if top < len(grid) and left in grid:  # a merged cell's value holds for all its rows
            grid.iloc[top : bottom + 1, left] = grid.iloc[top, left]
    if zipfile.is_zipfile(path):
        grid.attrs["notes"] = describe_valueless_cells(path, sheet.name)
    yield grid.set_axis(grid.index + 1).iloc[options.skip_rows :]

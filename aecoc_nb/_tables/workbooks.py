"""From an Excel or OpenDocument file to one sheet's cells."""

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
    TOP_ROWS,
    Batches,
    ReadOptions,
    count_names,
)
from aecoc_nb._tables.errors import Remedy, TableError
from aecoc_nb._tables.names import listing, quoted

FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*><[vfi]')


def too_large() -> TableError:
    return TableError(f"A sheet spans over {MAX_CELLS:,} cells. Delete any stray cell (Ctrl+End).")


def check_span(last_row: int, last_column: int) -> None:
    if last_row * last_column > MAX_CELLS:
        raise too_large()


def xml_parts(book: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """A sheet's XML, a part at a time. No cell is cut in two."""
    with book.open(name) as sheet:
        rest = b""
        while block := sheet.read(BATCH_CELLS):
            whole, end_tag, rest = (rest + block).rpartition(b"</c>")
            rest = rest[-BATCH_CELLS:]  # no cell is longer
            yield whole + end_tag


def check_addresses(path: Path) -> None:
    with zipfile.ZipFile(path) as book:
        for name in fnmatch.filter(book.namelist(), "xl/worksheets/*.xml"):
            last_column = 0
            for part in xml_parts(book, name):
                addresses = FILLED_CELL.findall(part)
                for letters in {letters for letters, _ in addresses}:
                    last_column = max(last_column, column_index_from_string(letters.decode()))
                if addresses:
                    check_span(int(addresses[-1][1]), last_column)


WITHOUT_VALUE = {
    "Errors such as #DIV/0! are read as gaps: {}.": re.compile(rb'<c r="(\w+)"[^>]* t="e"'),
    "Formulas with no stored value are read as gaps: {}. Save the file in a spreadsheet.": (
        re.compile(
            rb'<c r="(\w+)"(?![^>]* t="str")[^>]*>'  # a formula may well give an empty text
            rb"<f[^>]*(?:/>|>[^<]*</f>)"
            rb"(?:<v ?/>|<v></v>)?</c>"
        )
    ),
}


def xml_name(book: zipfile.ZipFile, sheet: str) -> str:
    """Where a sheet is kept in the archive."""
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    entry = next(one for one in sheets if one.get("name") == sheet)
    link_id = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == link_id)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def notes_on_gaps(path: Path, sheet: str) -> list[str]:
    found: dict[str, list[bytes]] = {note: [] for note in WITHOUT_VALUE}
    with zipfile.ZipFile(path) as book:
        if "xl/workbook.xml" not in book.namelist():  # an .ods file is an archive too
            return []
        for part in xml_parts(book, xml_name(book, sheet)):
            for note, pattern in WITHOUT_VALUE.items():
                found[note] += pattern.findall(part)
    return [note.format(listing(map(bytes.decode, found[note]))) for note in found if found[note]]


def choose_sheet(book: CalamineWorkbook, options: ReadOptions) -> str:
    visible = [one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
    if options.sheet in book.sheet_names or (len(visible) == 1 and not options.sheet):
        return options.sheet or visible[0]
    wanted = options.layout.features if options.layout else [*filter(None, [options.target])]
    n_found, n_cells = {}, {}
    for name in visible:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        # A header may be narrower than the widest row, but not by half, as a title is.
        rows = sheet.to_python(nrows=TOP_ROWS)
        header = next((row for row in rows if 2 * row.count("") < len(row)), [])
        n_found[name] = count_names(header, wanted)
        n_cells[name] = sheet.height * sheet.width
    best = max(visible, key=lambda name: n_found[name])
    is_clear = n_found[best] > 0 or n_cells[best] == max(n_cells.values())
    if options.sheet or not is_clear:
        sheets = quoted(visible, limit=len(visible))
        raise TableError(f"Its sheets are {sheets}.", Remedy("to name the table's", sheet=...))
    return best


def read_excel(path: Path, options: ReadOptions) -> Batches:
    if zipfile.is_zipfile(path):
        check_addresses(path)
    with pd.ExcelFile(path, engine="calamine") as file:
        name = choose_sheet(file.book, options)
        try:
            sheet = file.book.get_sheet_by_name(name, load_merged_cells=True)
        except MergedCellsNotSupported:  # in .ods
            sheet = file.book.get_sheet_by_name(name, load_merged_cells=False)
        last_row, last_column = sheet.end or (0, 0)
        check_span(last_row + 1, last_column + 1)
        grid = pd.read_excel(file, sheet.name, header=None, dtype=object, na_filter=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        if top < len(grid) and left in grid:  # a merged cell's value holds for all its rows
            grid.iloc[top : bottom + 1, left] = grid.iloc[top, left]
    if zipfile.is_zipfile(path):
        grid.attrs["notes"] = notes_on_gaps(path, sheet.name)
    yield grid.set_axis(grid.index + 1).iloc[options.skip_rows :]

"""What a workbook says about its cells besides their values: currencies, and formulas with no result."""

import io
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from msgspec import Struct

from worksheet.patterns import regex
from worksheet.runs.archive import Archive
from worksheet.schema.number_grammar import CURRENCY

MOST_CELLS = 50_000_000

Element = ElementTree.Element

_FAR_CELL = regex(rb'<c r="([A-Z]{2,3})\d+"[^/>]*>')
_ROW = regex(rb'<row r="(\d{1,9})"')
_FORMULA = regex(rb"<(\w+:)?f[\s>/]")
_BRACKETED_SIGN = regex(r"\[\$([^\]-]+)(?:-([0-9A-Fa-f]+))?[^\]]*\]")
_UNSEEN = regex(r'\[[^\]]*\]|[_*].|["\\]')  # colours, locales, padding and quoting
_SIGN = regex(rf"{CURRENCY}|[￥¢]|zł|Kč|\bkr\b")
_CODES_OF_SIGNS = {"￥": "¥", "zł": "PLN", "Kč": "CZK", "₪": "ILS"}
_KRONER_BY_LOCALE = {0x406: "DKK", 0x414: "NOK", 0x814: "NOK", 0x41D: "SEK"}


class Mark(NamedTuple):
    """A cell, counted from 0, that shows a currency or holds a formula that was never calculated."""

    row: int
    column: int
    currency: str = ""
    is_uncalculated: bool = False


class _Formulas(Struct):
    """The formulas of one column."""

    rows_at_zero: list[int] = []
    has_other_results: bool = False


def read_marks(archive: Archive) -> dict[str, list[Mark]]:
    """The marked cells of each sheet. Every entry is unpacked, so that its checksum is tested."""
    if not any(name.startswith("xl/") or name == "content.xml" for name in archive.entries):
        raise archive.file.unknown_format()
    for name in archive.entries:
        content = archive.read(name)
        if name.startswith("xl/worksheets/"):
            _check_extent(archive, content)
    try:
        if "xl/workbook.xml" in archive.entries:
            return _excel_marks(archive)
        if "content.xml" in archive.entries:
            return _open_document_marks(archive)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise archive.file.damaged("it is not a whole workbook") from error
    return {}


def _check_extent(archive: Archive, sheet: bytes) -> None:
    """A sheet is read as a full rectangle, so one stray cell in a far corner would exhaust memory."""
    if far_columns := set(_FAR_CELL.findall(sheet)):
        width = 1 + max(_column_at(letters.decode()) for letters in far_columns)
        height = max(map(int, _ROW.findall(sheet)), default=0)
        archive.file.check_shape(height, width, MOST_CELLS)


def _excel_marks(archive: Archive) -> dict[str, list[Mark]]:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    currencies = _currencies_by_style(archive)
    # A program that cannot calculate asks Excel to do so on opening. Excel drops the request when it saves.
    requests = [_attribute(each, "fullCalcOnLoad") for each in book.iterfind("{*}calcPr")]
    awaits_calculation = bool({"1", "true"}.intersection(requests))
    marks = {}
    for sheet in book.iterfind("{*}sheets/{*}sheet"):
        target = targets.get(_attribute(sheet, "id"), "")
        entry = posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")
        content = archive.read(entry) if entry in archive.entries else b""
        if content and (currencies or _FORMULA.search(content)):
            marks[sheet.attrib["name"]] = list(_sheet_marks(content, currencies, awaits_calculation))
    return marks


def _currencies_by_style(archive: Archive) -> dict[str, str]:
    if "xl/styles.xml" not in archive.entries:
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    signs = {
        each.get("numFmtId"): _currency_shown(each.get("formatCode", ""))
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    formats = [style.get("numFmtId") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return {str(style): signs[number] for style, number in enumerate(formats) if signs.get(number)}


def _currency_shown(number_format: str) -> str:
    """The currency that a format such as `[$€-407]#,##0` or `"£"0.00` puts beside a number."""
    if bracketed := _BRACKETED_SIGN.search(number_format):
        sign, locale = bracketed[1].strip(" ."), int(bracketed[2] or "0", 16)
        if sign == "kr":
            return _KRONER_BY_LOCALE.get(locale, sign)
    else:
        found = _SIGN.search(_UNSEEN.sub("", number_format))
        sign = found[0] if found else ""
    return _CODES_OF_SIGNS.get(sign, sign)


def _sheet_marks(content: bytes, currencies: dict[str, str], awaits_calculation: bool) -> Iterator[Mark]:
    formulas: dict[int, _Formulas] = defaultdict(_Formulas)
    for row, column, cell in _excel_cells(content):
        if sign := currencies.get(cell.get("s", "0")):
            yield Mark(row, column, currency=sign)
        if not len(cell) or cell[0].tag.rpartition("}")[2] != "f":
            continue
        result = cell[1].text if len(cell) > 1 else None
        if result == "0":
            formulas[column].rows_at_zero.append(row)
        elif result or (len(cell) > 1 and cell.get("t") in ("str", "inlineStr")):
            formulas[column].has_other_results = True
        else:
            yield Mark(row, column, is_uncalculated=True)
    # Some such programs store 0 as the result of every formula.
    for column, found in formulas.items():
        if awaits_calculation and not found.has_other_results:
            yield from (Mark(row, column, is_uncalculated=True) for row in found.rows_at_zero)


def _excel_cells(content: bytes) -> Iterator[tuple[int, int, Element]]:
    """A row or a cell that does not give its place follows the one before."""
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(content)):
        if not element.tag.endswith("}row"):
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        for cell in element:
            letters = cell.get("r", "").rstrip("0123456789")
            column = _column_at(letters) if letters else column + 1
            yield row, column, cell
        element.clear()


def _column_at(letters: str) -> int:
    """A is 0, and AA is 26."""
    number = 0
    for letter in letters[:3]:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _open_document_marks(archive: Archive) -> dict[str, list[Mark]]:
    content = archive.read("content.xml")
    if b":currency=" not in content:
        return {}
    tables = ElementTree.fromstring(content).iterfind(".//{*}spreadsheet/{*}table")
    return {_attribute(table, "name"): list(_table_marks(archive, table)) for table in tables}


def _table_marks(archive: Archive, table: Element) -> Iterator[Mark]:
    for rows, row in _repeated(table.findall(".//{*}table-row"), "number-rows-repeated"):
        for columns, cell in _repeated(list(row), "number-columns-repeated"):
            if code := _attribute(cell, "currency"):
                archive.file.check_shape(rows.stop, columns.stop, MOST_CELLS)
                yield from (Mark(each, column, currency=code) for each in rows for column in columns)


def _repeated(elements: list[Element], count_name: str) -> Iterator[tuple[range, Element]]:
    """Each element with the places that it fills: equal neighbours are stored once."""
    start = 0
    for element in elements:
        count = int(_attribute(element, count_name) or 1)
        yield range(start, start + count), element
        start += count


def _attribute(element: Element, name: str) -> str:
    """An attribute's value, whatever its namespace."""
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), "")

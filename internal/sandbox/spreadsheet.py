"""Turns an .xls, .xlsb or .ods file into a workbook. With a call of convert after it, this is a script."""

import base64
import io

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from python_calamine import CalamineWorkbook, SheetVisibleEnum


def convert(encoded: str) -> int:
    source = CalamineWorkbook.from_filelike(io.BytesIO(base64.b64decode(encoded)))
    book = Workbook(write_only=True)
    book.calculation.fullCalcOnLoad = False
    for about in source.sheets_metadata:
        sheet = book.create_sheet(about.name)
        if about.visible == SheetVisibleEnum.VeryHidden:
            sheet.sheet_state = "veryHidden"
        for row in source.get_sheet_by_name(about.name).to_python(skip_empty_area=False):
            sheet.append([cell_of(sheet, value) for value in row])
    book.save("converted.xlsx")
    return len(source.sheet_names)


def cell_of(sheet: object, value: object) -> object:
    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value))
    cell.data_type = "s"  # text that starts with = is no formula
    return cell

"""Stock files for the tests."""

import xlsxwriter


def write_sheets(path, **sheets):
    """Each frame goes under a title and a blank row, so its first stone is in row 4."""
    with xlsxwriter.Workbook(path) as book:
        for name, frame in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.write(0, 0, "Stock list")
            for number, row in enumerate([frame.columns, *frame.rows()], 2):
                sheet.write_row(number, 0, row)

"""Adds ready-made columns to a workbook: python with_openpyxl.py SOURCE COLUMNS.json TARGET"""

import json
import sys
from pathlib import Path

from openpyxl import load_workbook

source, columns, target = sys.argv[1:]
workbook, added = load_workbook(source), json.loads(Path(columns).read_text())
sheet = workbook.active
first = sheet.max_column + 1
for row, values in enumerate([added[0].keys(), *(quote.values() for quote in added)], 1):
    for column, value in enumerate(values, first):
        if value is not None:
            sheet.cell(row, column, value)
workbook.save(target)

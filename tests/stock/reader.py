"""Reads a file as every command does, and gives its stones in the words of the API."""

import io
import tempfile
from pathlib import Path

import openpyxl

from diamond_pricer.stock.formats.source import open_table
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.reading import Reading
from diamond_pricer.stones.fields import describe
from diamond_pricer.stones.messages import STATUSES
from tests.commands import SAMPLES

LAYOUTS = SAMPLES / "layouts"


class Read:
    """`content` is a file's text, its bytes or its path."""

    def __init__(self, content, **options):
        given = ReadingOptions.parse(**options)
        with tempfile.TemporaryDirectory() as folder:
            path = content if isinstance(content, Path) else Path(folder, "stock")
            if path is not content:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
            self.reading = Reading(open_table(path, given), given)
            self.stones = [stone for batch in self.reading.batches() for stone in _stones(batch)]

    def __getitem__(self, key):
        return [stone.get(key) for stone in self.stones]

    @property
    def fields(self):
        """By header, of the columns that are read."""
        return {column["header"]: column["field"] for column in self.reading.describe() if column["field"]}

    @property
    def kinds(self):
        """For each row, why it is refused, or else the market that it would be priced in."""
        return [
            stone["code"] if stone["status"] != "ok" else "treated" if stone["treated"] else stone["origin"]
            for stone in self.stones
        ]


def _stones(batch):
    messages, ids = batch.messages, batch.id
    for row, group in enumerate(messages.groups[place] for place in messages.group_of):
        yield describe(batch.rows[row]) | {
            "id": ids[row],
            "asking": float(batch.asking[row]) if batch.asking[row] > 0 else None,
            "list_price": float(batch.list_price[row]) if batch.list_price[row] > 0 else None,
            "currency": batch.currency[row],
            "status": STATUSES[messages.statuses[row]],
            "code": group[0].code if group else None,
            "message": " ".join(message.text for message in group),
        }


def workbook(rows, name="Sheet1", comments=None):
    book = openpyxl.Workbook()
    book.active.title = name
    for row in rows:
        book.active.append(row)
    for cell, text in (comments or {}).items():
        book.active[cell].comment = openpyxl.comments.Comment(text, "")
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()

"""What several commands tell of a stock file: how it was read, and which stones are furthest from fair."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from diamond_pricer.cli.display import aligned, say, show_columns
from diamond_pricer.errors import in_words

if TYPE_CHECKING:
    from diamond_pricer.stock.merging import MergedStock
    from diamond_pricer.stock.reading import Reading
    from diamond_pricer.stock.summary import RankedStone

_FURTHEST_SHOWN = 10


def show_files(stock: "MergedStock") -> None:
    """How each file was read."""
    from diamond_pricer.stock.sheets import notes_on

    for file in stock.files:
        if len(stock.files) > 1:
            say(f"\n{file.name}")
        show_readings(file.readings)
        for note in notes_on(file.readings):
            say(in_words(note))
    if len(stock.files) > 1:
        say("")
    for line in stock.notes:
        say(line)


def show_readings(readings: Sequence["Reading"]) -> None:
    for reading in readings:
        if len(readings) > 1:
            say(f"Sheet {reading.table.sheet}")
        show_columns(reading.describe())


def show_furthest(stones: Sequence["RankedStone"]) -> None:
    if not stones:
        return
    lines = [
        (
            (stone["supplier"] or "")[:30],
            " ".join(filter(None, (stone["sheet"], f"row {stone['row']}"))),
            (stone["id"] or "")[:30],
            "{carat:g} ct {shape} {color} {clarity}".format_map(stone["stone"]),
            f"asks {stone['asking_price']:,.0f}",
            f"fair {stone['price']:,.0f}",
            f"{stone['asking_ratio'] - 1:+.0%}",
            f"{stone['similar_stones']:,} like it",
        )
        for stone in stones[:_FURTHEST_SHOWN]
    ]
    say("Furthest from fair:")
    filled_columns = [column for column in zip(*lines, strict=True) if any(column)]
    say(aligned(zip(*filled_columns, strict=True)))

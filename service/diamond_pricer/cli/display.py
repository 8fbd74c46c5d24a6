"""What the commands show to a person."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from diamond_pricer.errors import ColumnReading

_MOST_UNUSED_NAMED = 20


def _printable(text: str) -> str:
    """A file's text must not steer the terminal."""
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)


def say(message: str) -> None:
    print(_printable(message), file=sys.stderr)


def aligned(rows: Iterable[Sequence[object]], indent: str = "  ") -> str:
    cells = [[_printable(str(cell)).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        (indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))).rstrip()
        for row in cells
    )


def show_columns(columns: list[ColumnReading]) -> None:
    read = [column for column in columns if column["field"] or column["note"]]
    say("Columns:")
    say(aligned((c["header"][:40], ">", c["field"] or "not used", f"({c['note']})" if c["note"] else "") for c in read))
    others = [column["header"].strip()[:40] for column in columns if not column["field"] and not column["note"]]
    named = list(dict.fromkeys(filter(None, others)))[:_MOST_UNUSED_NAMED]
    if named:
        more = f", and {len(others) - len(named)} more" if len(others) > len(named) else ""
        say(f"  Not used: {', '.join(named)}{more}")


@contextmanager
def progress(total: int | None, title: str, *, log_steps: bool = False) -> Iterator[Callable[..., None]]:
    """Gives `advance(step, amount)`. It draws a bar on a terminal; elsewhere it may print each step."""
    if not sys.stderr.isatty():
        yield lambda step, amount=1: say(step) if log_steps else None
        return
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns()[:3], TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield lambda step, amount=1: bar.update(task, description=step, advance=amount)

"""Numbers that each worker keeps in a memory-mapped file, so that any worker can report on all, dead ones too.

prometheus_client's own multiprocess mode takes a lock and packs a struct for each count, which costs more
than checking a stone.
"""

import json
import mmap
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Key = tuple[str, ...]
Counts = NDArray[np.float64]
_CAPACITY = 1 << 18


class MetricFile:
    def __init__(self, folder: Path) -> None:
        self._index = folder / f"{os.getpid()}-{secrets.token_hex(4)}.keys"
        self._values = memoryview(bytes(8)).cast("d")
        self._places: dict[Key, slice] = {}
        self._used = 0
        self.ensure_files()

    def ensure_files(self) -> None:
        """Make the files if they are missing, as after a cleaner of temporary folders has run."""
        values = self._index.with_suffix(".values")
        if self._index.exists() and values.exists():
            return
        self._index.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        counted = self._values[: self._used].tobytes()
        with values.open("w+b") as file:
            file.write(counted)
            file.truncate(8 * _CAPACITY)
            self._values = memoryview(mmap.mmap(file.fileno(), 0)).cast("d")
        self._index.write_text("".join(map(self._line, self._places)))

    def series(self, key: Key, size: int = 1) -> "memoryview[float]":
        """The numbers kept under a key. They start at zero."""
        if key not in self._places:
            if self._used + size > _CAPACITY:
                return memoryview(bytearray(8 * size)).cast("d")
            self.ensure_files()
            self._places[key] = slice(self._used, self._used + size)
            self._used += size
            with self._index.open("a") as index:
                index.write(self._line(key))
        return self._values[self._places[key]]

    def _line(self, key: Key) -> str:
        return json.dumps([key, self._places[key].start, self._places[key].stop]) + "\n"


def read_metric_files(folder: Path) -> Iterator[tuple[int, Key, Counts]]:
    """Each series of each worker that has run, with that worker's process id."""
    for index in folder.glob("*.keys"):
        # The last piece is empty, or else a line that is still being written.
        entries = [json.loads(line) for line in index.read_text().split("\n")[:-1]]
        values = np.fromfile(index.with_suffix(".values"), count=max((stop for _, _, stop in entries), default=0))
        for key, start, stop in entries:
            yield int(index.name.split("-")[0]), tuple(key), values[start:stop]

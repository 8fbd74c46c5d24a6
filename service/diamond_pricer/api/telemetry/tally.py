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
_CAPACITY = 1 << 18


class Tally:
    def __init__(self, folder: Path) -> None:
        stem = folder / f"{os.getpid()}-{secrets.token_hex(4)}"
        with stem.with_suffix(".values").open("w+b") as file:
            file.truncate(8 * _CAPACITY)
            self._values = memoryview(mmap.mmap(file.fileno(), 0)).cast("d")
        self._index = stem.with_suffix(".keys")
        self._series: dict[Key, memoryview[float]] = {}
        self._used = 0

    def series(self, key: Key, size: int = 1) -> "memoryview[float]":
        """The numbers kept under a key. They start at zero."""
        found = self._series.get(key)
        if found is None:
            if self._used + size > _CAPACITY:
                return memoryview(bytearray(8 * size)).cast("d")
            with self._index.open("a") as index:
                index.write(json.dumps([key, self._used, size]) + "\n")
            found = self._series[key] = self._values[self._used : self._used + size]
            self._used += size
        return found


def read_tallies(folder: Path) -> Iterator[tuple[int, Key, NDArray[np.float64]]]:
    """Each series of each worker that has run, with that worker's process id."""
    for index in folder.glob("*.keys"):
        # The last piece is empty, or else a line that is still being written.
        entries = [json.loads(line) for line in index.read_text().split("\n")[:-1]]
        values = np.fromfile(index.with_suffix(".values"), count=sum(size for _, _, size in entries))
        for key, start, size in entries:
            yield int(index.name.split("-")[0]), tuple(key), values[start : start + size]

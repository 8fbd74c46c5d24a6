"""What one worker counts as it works."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import psutil

from diamond_pricer.api.telemetry import drift
from diamond_pricer.api.telemetry.metric_file import MetricFile
from diamond_pricer.pricing.served import ServedModel
from diamond_pricer.pricing.verdict import priced_at
from diamond_pricer.stones.fields import Rows

# A histogram's series holds a count for each bound, one for the rest, and then the sum.
SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60)
RATIOS = (0.25, 0.5, 0.67, 0.8, 0.87, 0.93, 1, 1.07, 1.15, 1.25, 1.5, 2, 4)
# One big batch must not stand for all traffic, nor cost time.
_ROWS_FROM_ONE_CALL, _CALLS_PER_FLUSH = 250, 100


def thinned(rows: Rows) -> Rows:
    return rows if len(rows) <= _ROWS_FROM_ONE_CALL else rows[:: len(rows) // _ROWS_FROM_ONE_CALL + 1].copy()


def ratio_histogram(ratios: Iterable[float]) -> list[float]:
    values = np.asarray(ratios, float)
    return [*np.bincount(np.searchsorted(RATIOS, values), minlength=len(RATIOS) + 1).tolist(), float(values.sum())]


class Metrics:
    def __init__(self, folder: Path) -> None:
        self._file = MetricFile(folder)
        self._unflushed: dict[ServedModel, list[Rows]] = {}
        self._states: dict[tuple[str, ...], float] = {}
        self._process = psutil.Process()

    def count(self, *key: str, amount: float = 1) -> None:
        self._file.series(key)[0] += amount

    def request(self, route: str, status: int, seconds: float) -> None:
        series = self._file.series(("requests", route, str(status)), len(SECONDS) + 2)
        series[bisect_left(SECONDS, seconds)] += 1
        series[-1] += seconds

    def answered(self, model: ServedModel, stones: int, rows: Rows) -> None:
        """`rows` include those of the stones that were valid but unsupported: they are drift too."""
        self._file.series(("stones", model.manifest.name, "ok"))[0] += stones
        waiting = self._unflushed.setdefault(model, [])
        if len(waiting) < _CALLS_PER_FLUSH:
            waiting.append(thinned(rows))

    def refused(self, model: ServedModel, outcome: str, reason: str, stones: int = 1) -> None:
        self.count("stones", model.manifest.name, outcome, amount=stones)
        self.count("refusals", reason, amount=stones)

    def asking_ratios(self, model: ServedModel) -> "memoryview[float]":
        return self._file.series(("ratios", model.manifest.name), len(RATIOS) + 2)

    def flush(self, live: Mapping[str, ServedModel], failing: Iterable[str], in_progress: int) -> None:
        self._file.ensure_files()
        unflushed, self._unflushed = self._unflushed, {}
        for model, rows in unflushed.items():
            drift.record(self._file, model.manifest, np.concatenate(rows))
        states: dict[tuple[str, ...], float] = {("failing", name): 1.0 for name in failing}
        states |= {("in_progress",): in_progress, ("worker",): 1}
        for name, model in live.items():
            states["live", name, model.manifest.name, str(model.manifest.version)] = 1
            if model.manifest.price_date:
                states["priced_at", name] = priced_at(model.manifest)
        for key in self._states.keys() | states.keys():
            self._file.series(key)[0] = states.get(key, 0)
        self._states = states
        self._file.series(("cpu",))[0] = sum(self._process.cpu_times()[:4])

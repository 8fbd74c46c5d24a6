"""What one worker counts as it works."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from numpy.typing import ArrayLike

from diamond_pricer.api.telemetry import drift
from diamond_pricer.api.telemetry.metric_file import Counts, Key, MetricFile
from diamond_pricer.pricing.served import ServedModel
from diamond_pricer.pricing.verdict import priced_at
from diamond_pricer.stones.fields import Rows

# A histogram's series holds a count for each bound, one for the rest, and then the sum.
SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60)
RATIOS = (0.25, 0.5, 0.67, 0.8, 0.87, 0.93, 1, 1.07, 1.15, 1.25, 1.5, 2, 4)
# Drift is measured on a sample, so that a big batch neither outweighs the other traffic nor costs time.
_ROWS_FROM_ONE_CALL, _CALLS_PER_FLUSH = 250, 100


def thinned(rows: Rows) -> Rows:
    return rows if len(rows) <= _ROWS_FROM_ONE_CALL else rows[:: len(rows) // _ROWS_FROM_ONE_CALL + 1].copy()


def ratio_histogram(ratios: ArrayLike) -> Counts:
    values = np.asarray(ratios, float)
    return np.append(np.bincount(np.searchsorted(RATIOS, values), minlength=len(RATIOS) + 1), values.sum())


class Metrics:
    def __init__(self, folder: Path) -> None:
        self.folder, self._file = folder, MetricFile(folder)
        self._rows: dict[ServedModel, list[Rows]] = defaultdict(list)
        self._ratios: dict[ServedModel, list[float]] = defaultdict(list)
        self._gauges: dict[Key, float] = {}
        self._process = psutil.Process()

    def count(self, *key: str, amount: float = 1) -> None:
        self._file.series(key)[0] += amount

    def request(self, route: str, status: int, seconds: float) -> None:
        series = self._file.series(("requests", route, str(status)), len(SECONDS) + 2)
        series[bisect_left(SECONDS, seconds)] += 1
        series[-1] += seconds

    def answers(self, model: ServedModel, answers: Sequence[Any], rows: Rows) -> None:
        """Each answer is a quote, a cut grade or a stone's error."""
        errors = []
        for answer in answers:
            if type(answer) is not dict:
                errors.append(answer)
            elif (ratio := answer.get("asking_ratio")) is not None:
                self._ratios[model].append(ratio)
        if errors:
            for (code, reason), stones in Counter((error.code, error.faults[0]["code"]) for error in errors).items():
                self.refused(model, code.removesuffix("_stone"), reason, stones)
        self.answered(model, len(answers) - len(errors), rows)

    def answered(self, model: ServedModel, stones: int, rows: Rows) -> None:
        """`rows` include those of the stones that were valid but unsupported: they are drift too."""
        self._file.series(("stones", model.manifest.name, "ok"))[0] += stones
        if len(rows) and len(waiting := self._rows[model]) < _CALLS_PER_FLUSH:
            waiting.append(thinned(rows))

    def refused(self, model: ServedModel, outcome: str, reason: str, stones: int = 1) -> None:
        self.count("stones", model.manifest.name, outcome, amount=stones)
        self.count("refusals", reason, amount=stones)

    def asking_ratios(self, model: ServedModel, histogram: Counts) -> None:
        np.asarray(self._file.series(("asking_ratio", model.manifest.name), len(histogram)))[:] += histogram

    def flush(self, live: Mapping[str, ServedModel], failing: Iterable[str], in_progress: int, dropped: int) -> None:
        while self._rows:
            model, rows = self._rows.popitem()
            drift.record(self._file, model.manifest, np.concatenate(rows))
        while self._ratios:
            model, ratios = self._ratios.popitem()
            self.asking_ratios(model, ratio_histogram(ratios))
        self._file.ensure_files()
        gauges: dict[Key, float] = {("model_load_failing", name): 1 for name in failing}
        gauges |= {("requests_in_progress",): in_progress, ("workers",): 1, ("log_lines_dropped",): dropped}
        gauges["cpu_seconds",] = sum(self._process.cpu_times()[:4])
        for name, model in live.items():
            gauges["live_model", name, model.manifest.name, str(model.manifest.version)] = 1
            if model.manifest.price_date:
                gauges["priced_at", name] = priced_at(model.manifest)
        for key in self._gauges.keys() | gauges.keys():
            self._file.series(key)[0] = gauges.get(key, 0)
        self._gauges = gauges

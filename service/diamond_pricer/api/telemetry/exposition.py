"""Adds up all workers' metric files for Prometheus."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from diamond_pricer.api.telemetry.drift import stability_index
from diamond_pricer.api.telemetry.metric_file import Counts, Key, read_metric_files
from diamond_pricer.api.telemetry.metrics import RATIOS, SECONDS

_PREFIX = "diamond_pricer_"
# Each metric's labels and help text. A series' key is the metric's name, and then the values of its labels.
_COUNTERS = {
    "errors": (("route", "code"), "Requests answered with a problem document."),
    "stones": (("model", "outcome"), "Stones that were answered, unsupported or invalid."),
    "refusals": (("reason",), "Stones refused, by the code of their first fault."),
    "model_load_failures": (("name",), "Model versions that failed their checks."),
    "log_lines_dropped": ((), "Log lines dropped because stderr was not being read."),
    "cpu_seconds": ((), "Processor time of all workers, past and present."),
}
_GAUGES = {
    "live_model": (("name", "model", "version"), "Workers for which a name stands for this version."),
    "model_load_failing": (("name",), "Workers that can't load a name's live version."),
    "requests_in_progress": ((), "Requests being worked on."),
    "workers": ((), "Running workers."),
}

Series = dict[Key, list[Counts]]


def exposition(folder: Path) -> bytes:
    return generate_latest(_AllWorkers(folder))


class _AllWorkers(Collector):
    def __init__(self, folder: Path) -> None:
        # By the key's first word: the series of every worker that has run, and of those that are running.
        self._ever: dict[str, Series] = defaultdict(lambda: defaultdict(list))
        self._now: dict[str, Series] = defaultdict(lambda: defaultdict(list))
        found = list(read_metric_files(folder))
        self._memory = {pid: _memory_of(pid) for pid in {pid for pid, _, _ in found}}
        for pid, (name, *labels), values in found:
            self._ever[name][tuple(labels)].append(values)
            if self._memory[pid]:
                self._now[name][tuple(labels)].append(values)

    def collect(self) -> Iterator[Metric]:
        yield from self._requests()
        for name, (labels, about) in _COUNTERS.items():
            counter = CounterMetricFamily(_PREFIX + name, about, labels=labels)
            for key, workers in self._ever[name].items():
                counter.add_metric(key, np.sum(workers))
            yield counter
        for name, (labels, about) in _GAUGES.items():
            totals = {key: np.sum(workers) for key, workers in self._now[name].items()}
            # A version that is no longer live is left out, and not reported as 0.
            yield _gauge(name, about, labels, {key: n for key, n in totals.items() if n or name != "live_model"})
        dates = {key: np.max(workers) for key, workers in self._now["priced_at"].items()}
        ages = {key: max(0, time.time() - date) for key, date in dates.items() if date}
        yield _gauge("model_price_age_seconds", "The age of a live model's prices.", ("name",), ages)
        memory: dict[Key, float] = {(): sum(self._memory.values())}
        yield _gauge("resident_memory_bytes", "Memory of all workers and their file scorers.", (), memory)
        yield _histogram("asking_ratio", "Asking price over fair price.", "model", RATIOS, self._ever["asking_ratio"])
        yield self._drift()

    def _requests(self) -> Iterator[Metric]:
        counter = CounterMetricFamily(_PREFIX + "requests", "Requests answered.", labels=("route", "status"))
        by_route: Series = defaultdict(list)
        for (route, status), workers in self._ever["requests"].items():
            counter.add_metric((route, status), np.sum(workers, axis=0)[:-1].sum())
            by_route[route,] += workers
        yield counter
        yield _histogram("request_duration_seconds", "Time to answer a request.", "route", SECONDS, by_route)

    def _drift(self) -> Metric:
        indices = {}
        for (label, checksum, name), workers in self._ever["recent"].items():
            index = stability_index(np.max(self._ever["trained"][label, checksum, name], axis=0), workers)
            if index is not None:
                indices[(*label.split(":"), name)] = index
        about = "Population stability index of an input over the last 15 minutes, against the training data."
        return _gauge("input_drift", about, ("model", "version", "input"), indices)


def _memory_of(pid: int) -> int:
    """0 for a worker that has died."""
    total = 0
    with suppress(psutil.Error):
        worker = psutil.Process(pid)
        for process in (worker, *worker.children()):
            total += process.memory_info().rss
    return total


def _gauge(name: str, about: str, labels: Sequence[str], values: dict[Key, float]) -> Metric:
    gauge = GaugeMetricFamily(_PREFIX + name, about, labels=labels)
    for key, value in values.items():
        gauge.add_metric(key, value)
    return gauge


def _histogram(name: str, about: str, label: str, bounds: Sequence[float], series: Series) -> Metric:
    histogram = HistogramMetricFamily(_PREFIX + name, about, labels=(label,))
    edges = [*(str(float(bound)) for bound in bounds), "+Inf"]
    for key, workers in series.items():
        *counts, total = np.sum(workers, axis=0)
        histogram.add_metric(key, list(zip(edges, np.cumsum(counts), strict=True)), total)
    return histogram

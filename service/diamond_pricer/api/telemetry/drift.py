"""How far recent stones differ from those that a model was trained on."""

import time
from collections.abc import Sequence

import numpy as np

from diamond_pricer.api.telemetry.metric_file import Counts, MetricFile
from diamond_pricer.registry.manifest import Manifest
from diamond_pricer.stones.fields import COLUMN, Rows

# The last 10 to 15 minutes. A series has a row for each slot: when it began, then its counts by bin.
_SLOTS, _SLOT_SECONDS = 3, 300
_FEWEST = 200
_LEAST_SHARE = 0.002


def _slot_now() -> int:
    return int(time.time() // _SLOT_SECONDS)


def record(file: MetricFile, manifest: Manifest, rows: Rows) -> None:
    now = _slot_now()
    for name, trained in manifest.distributions.items():
        bins = len(trained.shares)
        # The checksum tells apart two models that have had one label.
        key = manifest.label, manifest.onnx.sha256, name
        np.asarray(file.series(("trained", *key), bins + 1))[:] = manifest.metrics["stones"], *trained.shares
        series = file.series(("recent", *key), _SLOTS * (bins + 1))
        slot = np.asarray(series).reshape(_SLOTS, -1)[now % _SLOTS]
        if slot[0] != now:
            slot[1:], slot[0] = 0, now
        values = rows[:, COLUMN[name]]
        slot[1:] += np.bincount(np.searchsorted(trained.edges, values[~np.isnan(values)], "right"), minlength=bins)


def stability_index(trained: Counts, workers: Sequence[Counts]) -> float | None:
    """The population stability index, less what chance alone gives. None while stones are too few."""
    slots = np.concatenate([series.reshape(_SLOTS, -1) for series in workers])
    counts = slots[slots[:, 0] > _slot_now() - _SLOTS, 1:].sum(axis=0)
    stones, shares = trained[0], trained[1:]
    if min(counts.sum(), stones) < _FEWEST:
        return None
    seen, expected = (np.maximum(s, _LEAST_SHARE) for s in (counts / counts.sum(), shares))
    chance = (np.count_nonzero(shares) - 1) * (1 / counts.sum() + 1 / stones)
    return max(0.0, float((seen - expected) @ np.log(seen / expected) - chance))

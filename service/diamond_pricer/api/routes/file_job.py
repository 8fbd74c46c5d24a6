"""Scores one uploaded file. This runs in a process of its own, so that quotes never wait for it."""

import pickle
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from diamond_pricer.api.settings import MB, Settings
from diamond_pricer.api.telemetry.metric_file import Counts
from diamond_pricer.api.telemetry.metrics import ratio_histogram, thinned
from diamond_pricer.errors import FileTooLarge
from diamond_pricer.pricing.served import CutModel, PriceModel
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.summary import Summary
from diamond_pricer.stones.fields import Rows


class Outcome(NamedTuple):
    summary: Summary
    format: str
    sample: Rows
    ratios: Counts


@lru_cache(1)
def _served(pickled: bytes) -> tuple[PriceModel, CutModel]:
    """The models come from the worker, since their files may have been lost or replaced."""
    price, cut = pickle.loads(pickled)
    return PriceModel(price), CutModel(cut)


def score_upload(
    source: Path, target: Path | None, kind: str | None, options: ReadingOptions, models: bytes, limits: Settings
) -> Outcome:
    """With no target, only the summary is made."""
    # Imported here, so that the worker that makes the job never loads polars.
    from diamond_pricer.stock.formats.source import format_of, open_tables, tables_for
    from diamond_pricer.stock.scoring import Scored, score_tables
    from diamond_pricer.stock.sheets import read_tables

    stones, samples, ratios = 0, [], []

    def observe(scored: Scored) -> None:
        nonlocal stones
        stones += len(scored.stones)
        if stones > limits.max_rows:
            raise FileTooLarge(f"The file has over {limits.max_rows:,} stones. Use diamond-pricer score.")
        samples.append(thinned(scored.stones.rows[~scored.stones.messages.having("invalid")]))
        ratios.append(ratio_histogram(scored.quotes["quote_asking_ratio"].drop_nulls().to_numpy()))

    kind, unpacked = kind or format_of(source), limits.max_unpacked_mb * MB
    tables = tables_for(source, options, kind, unpacked) if target else open_tables(source, options, unpacked)
    summary = score_tables(read_tables(tables, options), *_served(models), target, kind, observe)
    return Outcome(summary, kind, np.concatenate(samples), np.sum(ratios, axis=0))

"""Scores one uploaded file. This runs in a process of its own, so that quotes never wait for it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from diamond_pricer.api.settings import MB, Settings
from diamond_pricer.api.telemetry.metric_file import Counts
from diamond_pricer.api.telemetry.metrics import ratio_histogram, thinned
from diamond_pricer.errors import FileTooLarge
from diamond_pricer.pricing.served import CutModel, PriceModel
from diamond_pricer.registry.model import Model
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.summary import Summary
from diamond_pricer.stones.fields import Rows

if TYPE_CHECKING:
    from diamond_pricer.stock.scoring import Scored


@dataclass(frozen=True)
class Outcome:
    summary: Summary
    format: str
    sample: Rows
    ratios: Counts


@dataclass(frozen=True)
class Job:
    settings: Settings
    source: Path
    # None when only the summary is wanted.
    target: Path | None
    format: str | None
    options: ReadingOptions
    # The worker's own, since their files may have been lost or replaced.
    price_model: Model
    cut_model: Model

    def __call__(self) -> Outcome:
        # Imported here, so that the worker that makes the job never loads polars.
        from diamond_pricer.stock.formats.output import write
        from diamond_pricer.stock.formats.source import format_of, open_table
        from diamond_pricer.stock.reading import Reading
        from diamond_pricer.stock.scoring import Scorer

        table = open_table(self.source, self.options, self.settings.max_unpacked_mb * MB)
        scorer = Scorer(Reading(table, self.options), PriceModel(self.price_model), CutModel(self.cut_model))
        samples, ratios = [], []

        def observe(scored: "Scored") -> None:
            if scorer.rows > self.settings.max_rows:
                raise FileTooLarge(f"The file has over {self.settings.max_rows:,} stones. Use diamond-pricer score.")
            samples.append(thinned(scored.batch.rows[~scored.messages.having("invalid")]))
            ratios.append(ratio_histogram(scored.quotes["quote_asking_ratio"].drop_nulls().to_numpy()))

        kind, frames = self.format or format_of(self.source), scorer.frames(observe)
        if self.target is None:
            for _ in frames:
                pass
        else:
            with self.target.open("wb") as file:
                write(file, kind, scorer.headers, frames, scorer.reading)
        return Outcome(scorer.summary(), kind, np.concatenate(samples), np.sum(ratios, axis=0))

"""Sets a training file against the model that it made, and against the live one."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from diamond_pricer.errors import PricerError
from diamond_pricer.files import whole_file
from diamond_pricer.pricing.pricer import Pricer
from diamond_pricer.pricing.served import CutModel
from diamond_pricer.registry.store import Ref
from diamond_pricer.stock.formats.output import format_for, write
from diamond_pricer.stock.reading import Reading
from diamond_pricer.stock.scoring import Scorer
from diamond_pricer.stones.fields import COLUMN, RANKS, Rows
from diamond_pricer.stones.messages import Message
from diamond_training.data.listings import Listings
from diamond_training.tasks.price_metrics import errors_of, percent


def write_audit(path: Path, pricer: Pricer, ref: Ref, reading: Reading, listings: Listings, held_out: Rows) -> None:
    scorer = Scorer(reading, *pricer.both_models(str(ref)))
    why_not_learnt = (
        pl.Series(listings.messages.texts(), dtype=pl.String)
        .gather(listings.messages.group_of)
        .zip_with(pl.Series(~listings.kept), pl.Series([None], dtype=pl.String))
    )

    def frames() -> Iterator[pl.DataFrame]:
        for frame in reading.table.batches():
            batch, here = reading.read(frame), slice(scorer.rows, scorer.rows + frame.height)
            for why in why_not_learnt[here].drop_nulls().unique():
                rows = why_not_learnt[here].eq_missing(why).to_numpy()
                message = Message("ok", "set_aside", None, f"Not learnt from. {why}")
                batch = replace(batch, messages=batch.messages.adding_where(rows, message))
            yield scorer.take(scorer.score(batch, scorer.price_model.as_shown(held_out[here]), str(ref)))

    with whole_file(path) as file:
        write(file, format_for(path), scorer.headers, frames(), reading)


def live_error(pricer: Pricer, name: str, listings: Listings) -> str | None:
    """How the model that this one would replace does on the same stones."""
    try:
        model = pricer.model(listings.task, name if pricer.registry.history(name).live else None)
    except PricerError as error:
        return str(error)
    rows = listings.rows
    answers = model.outputs(rows)
    given = answers.answered
    if not given.any():
        return f"{model.label} refuses all of these stones"
    if isinstance(model, CutModel):
        ranks = np.array([RANKS["cut"].index(grade) for grade in model.grades])
        score = f"{percent(ranks[model.likeliest(answers)[given]] == rows[given, COLUMN['cut']])}% right"
    elif len({model.manifest.currency, listings.currency} - {None}) > 1:
        return f"{model.label} prices in {model.manifest.currency}, so it can't be compared"
    else:
        score = f"{errors_of(answers['price'][given], listings.prices[given])['mean_error_percent']}% mean error"
    return f"{model.label} has {score}, and refuses {(~given).sum():,}; it may have been trained on these stones"

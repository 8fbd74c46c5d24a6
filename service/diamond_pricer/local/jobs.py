"""The work of a training's own process. It writes nothing that lasts."""

import io
from pathlib import Path

import numpy as np
import polars as pl

from diamond_pricer.errors import TrainingError
from diamond_pricer.files import temporary_folder, whole_file
from diamond_pricer.local.report import Comparison, Report, Trained
from diamond_pricer.local.upload import Upload, UploadedFile
from diamond_pricer.pricing.pricer import Pricer
from diamond_pricer.pricing.served import PriceModel
from diamond_pricer.registry.store import Registry
from diamond_pricer.stock import merged_table, quotes
from diamond_pricer.stock.audit import Audit, audit_stock
from diamond_pricer.stock.feeds import Feed
from diamond_pricer.stock.formats.output import write_table
from diamond_pricer.stock.merging import MergedStock, merge_feeds
from diamond_pricer.stock.options import ReadingOptions
from diamond_training.data.listings import MOST_ROWS
from diamond_training.recipe import Recipe
from diamond_training.workflow import Candidate, prepare, train_candidate

_MOST_LISTED = 200


def train(upload: Upload, models: Path, progress_file: Path) -> Trained:
    def show_progress(done: int, needed: int) -> None:
        with whole_file(progress_file) as file:
            file.write(b"%f" % (done / needed))

    registry, recipe, stock = Registry(models), Recipe(price_date=upload.price_date), _read(upload)
    if stock.date_doubt and not recipe.price_date:
        raise TrainingError(f"{stock.date_doubt} Set “Month of the prices”.")
    listings = prepare(registry, stock, recipe)
    show_progress(0, 1)
    candidate = train_candidate(registry, listings, recipe, show_progress)
    trained, (_, cut_model) = candidate.trained, Pricer(registry).both_models(None)
    assert isinstance(trained.model, PriceModel)
    audit = audit_stock(stock, trained.model, cut_model, trained.held_out.table, listings.messages)
    return Trained(trained.manifest, trained.files, _report(candidate, audit), _as_parquet(_audit_table(audit)))


def _read(upload: Upload) -> MergedStock:
    """The files are on disk only for as long as it takes to read them."""
    files = [*upload.files, _typed_file(upload)] if upload.stones else upload.files
    with temporary_folder() as folder:
        # A file's name comes from outside, so it is kept out of the path.
        feeds = [Feed(folder / str(place), file.name, file.options) for place, file in enumerate(files)]
        for feed, file in zip(feeds, files, strict=True):
            feed.path.write_bytes(file.content)
        return merge_feeds(feeds, most_rows=MOST_ROWS)


def _typed_file(upload: Upload) -> UploadedFile:
    stones = pl.DataFrame(upload.stones, infer_schema_length=None).rename({"asking_price": "total_price"})
    return UploadedFile("Typed prices", _as_parquet(stones), ReadingOptions(currency=upload.currency))


def _report(candidate: Candidate, audit: Audit) -> Report:
    manifest, live = candidate.trained.manifest, candidate.comparison
    return Report(
        currency=manifest.currency,
        price_date=manifest.price_date,
        price_date_assumed=manifest.price_date_assumed,
        stones=manifest.metrics["stones"],
        mean_error_percent=manifest.metrics["mean_error_percent"],
        coverage_percent=manifest.metrics["coverage_percent"],
        set_aside=manifest.data.set_aside,
        notes=list(audit.stock.notes),
        comparison=Comparison(
            model=live.label, stones=live.stones, mean_error_percent=live.score_percent, reason=live.reason
        ),
        objections=candidate.objections,
        mispriced=audit.furthest(_MOST_LISTED),
        mispriced_count=len(audit.ranked),
    )


def _audit_table(audit: Audit) -> pl.DataFrame:
    """Every row, the mispriced first. It names no model, since the new one has no version yet."""
    table = merged_table.merged_table(audit.stock).hstack(audit.quotes.drop("quote_model"))
    others = np.setdiff1d(np.arange(table.height), audit.ranked)
    return table[np.concatenate([audit.ranked, others])]


def _as_parquet(table: pl.DataFrame) -> bytes:
    table.write_parquet(content := io.BytesIO())
    return content.getvalue()


def write_audit(audit: bytes, kind: str) -> bytes:
    money_columns = (*merged_table.MONEY_COLUMNS, *quotes.MONEY_COLUMNS)
    write_table(content := io.BytesIO(), kind, pl.read_parquet(audit), money_columns, merged_table.TEXT_COLUMNS)
    return content.getvalue()

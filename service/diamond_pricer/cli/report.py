"""What `train` tells of its data and its model."""

from typing import TYPE_CHECKING

import polars as pl

from diamond_pricer.cli.display import aligned, say
from diamond_pricer.registry.manifest import Manifest
from diamond_pricer.registry.store import Ref

if TYPE_CHECKING:
    from diamond_training.data.listings import Listings

_MOST_LISTED = 200


def show_set_aside(listings: "Listings") -> None:
    say(f"{listings.kept.sum():,} of {len(listings.kept):,} rows are used.")
    rows = (
        pl.DataFrame({"why": pl.Series(listings.messages.texts(), dtype=pl.String).gather(listings.messages.group_of)})
        .with_row_index("row", 1)
        .filter(~listings.kept)
    )
    groups = rows.group_by("why", maintain_order=True).agg("row")
    for why, numbers in groups.head(_MOST_LISTED).iter_rows():
        shown = ", ".join(map(str, numbers[:_MOST_LISTED])) + (" and more" if len(numbers) > _MOST_LISTED else "")
        say(f"  Set aside {len(numbers):,}: {why} Data rows: {shown}.")
    if groups.height > _MOST_LISTED or (groups["row"].list.len() > _MOST_LISTED).any():
        say("  --audit writes every row with its reason.")


def show_metrics(ref: Ref, manifest: Manifest, live: str | None) -> None:
    scores = manifest.metrics
    lines = [("Stones", f"{scores['stones']:,} scored, {scores['refused']:,} set aside or refused")]
    if manifest.task == "cut":
        lines += [
            ("Accuracy", f"{scores['accuracy_percent']}%"),
            ("Commonest grade", f"{scores['commonest_grade_percent']}%"),
            ("Calibration error", f"{scores['calibration_error_percent']} points"),
        ]
    else:
        under_cap = f" ({scores['rmse_under_cap']:,} given a listing under the cap)" if manifest.price_cap else ""
        lines += [
            ("Mean error", f"{scores['mean_error_percent']}%"),
            ("RMSE", f"{scores['rmse']:,}{under_cap}"),
            ("MAE", f"{scores['mae']:,}"),
            ("Range coverage", f"{scores['coverage_percent']}% of prices"),
            ("Range width", f"{scores['median_width_percent']}% of the price, at the median"),
            ("Price-per-carat table", f"{scores['table_error_percent']}% mean error"),
            ("The same, by grades too", f"{scores['graded_table_error_percent']}% mean error"),
        ]
    print(f"Saved {ref}. Cross-validated, split by stone:")
    print(aligned([*lines, ("Live model", live)] if live else lines))

"""What `train` tells of its data and its model."""

from typing import TYPE_CHECKING, Any

import numpy as np

from diamond_pricer.cli.display import aligned, say
from diamond_pricer.registry.manifest import Manifest
from diamond_pricer.registry.store import RESERVED, Ref

if TYPE_CHECKING:
    from diamond_training.data.listings import Listings
    from diamond_training.promotion import Comparison
    from diamond_training.suppliers import SupplierLevel
    from diamond_training.workflow import Candidate

_ROWS_NAMED, _SUPPLIERS_NAMED = 5, 40


def show_set_aside(listings: "Listings") -> None:
    """A line for each kind of fault, with one of its messages and its first few rows."""
    say(f"{listings.kept.sum():,} of {len(listings.kept):,} rows are used.")
    details, stock, set_aside = listings.stock.stones.details, listings.stock, listings.set_aside()
    file_ends = np.cumsum([file.rows for file in stock.files])
    for reason, count in set_aside.items():
        places = listings.rows_set_aside_for(reason)[:_ROWS_NAMED].tolist()
        files = [stock.files[number].name for number in np.searchsorted(file_ends, places, side="right")]
        rows = [
            f"{details['row'][at]}" + (f" of {file}" if len(stock.files) > 1 else "")
            for at, file in zip(places, files, strict=True)
        ]
        text = listings.example_of(reason)
        say(f"  Set aside {count:,}: {text} Rows: {', '.join(rows)}{' and more' if count > len(rows) else ''}.")
    if max(set_aside.values(), default=0) > _ROWS_NAMED:
        say("  --audit writes every row with its reason.")


def show_candidate(ref: Ref, candidate: "Candidate") -> None:
    manifest = candidate.trained.manifest
    scores = manifest.metrics
    if manifest.task == "price":
        assumed = " (assumed, since no date was given)" if manifest.price_date_assumed else ""
        say(f"Price date: {manifest.price_date}{assumed}.")
        say(f"Currency: {manifest.currency or 'not stated; --currency records it'}.")
    lines = [
        ("Stones", f"{scores['stones']:,} scored, {scores['refused']:,} set aside or refused"),
        *(_cut_scores(scores) if manifest.task == "cut" else _price_scores(manifest)),
        ("Live model", _compared(candidate.comparison, manifest)),
    ]
    print(f"Saved {ref}. Cross-validated, split by stone:")
    print(aligned(lines))
    if candidate.suppliers:
        _show_suppliers(candidate.suppliers)


def _cut_scores(scores: dict[str, Any]) -> list[tuple[str, str]]:
    return [
        ("Accuracy", f"{scores['accuracy_percent']}%"),
        ("Commonest grade", f"{scores['commonest_grade_percent']}%"),
        ("Calibration error", f"{scores['calibration_error_percent']} points"),
    ]


def _price_scores(manifest: Manifest) -> list[tuple[str, str]]:
    scores = manifest.metrics
    under_cap = f" ({scores['rmse_under_cap']:,} given a listing under the cap)" if manifest.price_cap else ""
    lines = [
        ("Mean error", f"{scores['mean_error_percent']}%"),
        ("From the grades alone", f"{scores['grades_alone']['mean_error_percent']}% mean error"),
        ("RMSE", f"{scores['rmse']:,}{under_cap}"),
        ("MAE", f"{scores['mae']:,}"),
        ("Range coverage", f"{scores['coverage_percent']}% of prices"),
        ("Range width", f"{scores['median_width_percent']}% of the price, at the median"),
        ("Price-per-carat table", f"{scores['table_error_percent']}% mean error"),
        ("The same, by grades too", f"{scores['graded_table_error_percent']}% mean error"),
    ]
    if ahead := scores.get("forwards"):
        figures = f"{ahead['mean_error_percent']}% mean error and {ahead['bias_percent']:+}% bias"
        lines.append(
            ("Forwards", f"{figures} on the {ahead['stones']:,} stones of {ahead['month']}, from earlier months")
        )
    return lines


def _compared(live: "Comparison", manifest: Manifest) -> str:
    if live.score_percent is None:
        return f"{live.label} {live.reason}"
    score = f"{live.score_percent}% {'right' if manifest.task == 'cut' else 'mean error'}"
    caveat = "" if live.label.startswith(RESERVED) else "; it may have been trained on these stones"
    return f"{live.label} has {score}, and refuses {live.refused:,}{caveat}"


def _show_suppliers(suppliers: list["SupplierLevel"]) -> None:
    largest = sorted(suppliers, key=lambda each: -each.stones)[:_SUPPLIERS_NAMED]
    only = f" (the {len(largest)} largest)" if len(largest) < len(suppliers) else ""
    print(f"Suppliers, against the typical one{only}:")
    print(aligned(_supplier_line(each) for each in suppliers if each in largest))


def _supplier_line(supplier: "SupplierLevel") -> tuple[str, ...]:
    doubt = "is this another currency?" if supplier.looks_like_another_currency else ""
    return supplier.name[:40], f"{supplier.stones:,} stones", f"{supplier.level:.2f}", doubt

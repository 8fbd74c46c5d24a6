"""Made-up stock, priced by a known rule."""

import numpy as np
import polars as pl

COLORS = list("JIHGFED")
CLARITIES = ["SI2", "SI1", "VS2", "VS1", "VVS2", "VVS1", "IF"]
CUTS = ["Good", "Very Good", "Ideal"]
# Carats per cubic millimetre, length over width, and price against a round.
SHAPES = {"Round": (0.0061, 1.006, 1), "Oval": (0.0064, 1.4, 0.8), "Princess": (0.0083, 1.02, 0.7)}


def made_up_stock(rows, *, seed=0, lab_grown=0.0, factor=1, shapes=tuple(SHAPES)):
    rng = np.random.default_rng(seed)
    carat = np.exp(rng.uniform(np.log(0.3), np.log(2.2), rows)).round(2)
    color, clarity, shape = (rng.integers(len(names), size=rows) for names in (COLORS, CLARITIES, shapes))
    density, ratio, worth = np.array([SHAPES[name] for name in shapes])[shape].T
    depth, table = rng.normal(62, 1.3, rows).round(1), rng.normal(58, 2, rows).round()
    cut = 2 - (np.abs(depth - 62) > 1) - (np.abs(table - 57) > 3)
    width = np.cbrt(carat / (density * ratio * depth / 100))
    grown = rng.random(rows) < lab_grown
    per_carat = np.where(grown, 300 * carat**0.2, 2600 * carat**0.75 * np.where(carat >= 1, 1.2, 1))
    per_carat *= worth * np.exp(0.08 * color + 0.1 * clarity + 0.04 * cut + rng.normal(0, 0.05, rows))
    return pl.DataFrame(
        {
            "Stock #": pl.int_range(rows, eager=True).cast(pl.String).str.zfill(7),
            "Shape": pl.Series(shapes).gather(shape),
            "Carat": carat,
            "Color": pl.Series(COLORS).gather(color),
            "Clarity": pl.Series(CLARITIES).gather(clarity),
            "Cut": pl.Series(CUTS).gather(cut),
            "Depth": depth,
            "Table": table,
            "Length": (width * ratio).round(2),
            "Width": width.round(2),
            "Height": (width * depth / 100).round(2),
            "Lab Grown": pl.Series(["N", "Y"]).gather(grown.astype(int)),
            "Total Price": (factor * per_carat * carat).round(2),
        }
    )

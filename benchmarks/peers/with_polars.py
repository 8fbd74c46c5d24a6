"""Adds a price and a cut to a CSV: python with_polars.py SOURCE TARGET"""

import sys

import polars as pl
from stone import GRADES, MODELS, Stone
from xgboost import Booster

stock = pl.read_csv(sys.argv[1], schema_overrides={"table": pl.Float64, "total_price": pl.Float64})
ranks = (pl.col(name).cast(pl.Enum(grades)).to_physical() for name, grades in GRADES.items())
rows = stock.with_columns(ranks).select(pl.col(*Stone.model_fields).cast(pl.Float32))
prices = Booster(model_file=f"{MODELS}/price.json").inplace_predict(rows.to_numpy(order="c"))
chances = Booster(model_file=f"{MODELS}/cut.json").inplace_predict(rows.drop("cut").to_numpy(order="c"))
cuts = pl.Series(GRADES["cut"]).gather(chances.argmax(axis=1))
stock.with_columns(quote_price=prices.round(), quote_cut=cuts).write_csv(sys.argv[2])

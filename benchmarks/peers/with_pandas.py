"""Adds a price and a cut to a CSV: python with_pandas.py SOURCE TARGET"""

import sys

import numpy as np
import pandas as pd
from stone import GRADES, MODELS, RANKS, Stone
from xgboost import Booster

stock = pd.read_csv(sys.argv[1], engine="pyarrow")
rows = stock[list(Stone.model_fields)].assign(**{name: stock[name].map(ranks) for name, ranks in RANKS.items()})
stock["quote_price"] = Booster(model_file=f"{MODELS}/price.json").inplace_predict(rows).round()
chances = Booster(model_file=f"{MODELS}/cut.json").inplace_predict(rows.drop(columns="cut"))
stock["quote_cut"] = np.array(GRADES["cut"])[chances.argmax(axis=1)]
stock.to_csv(sys.argv[2], index=False)

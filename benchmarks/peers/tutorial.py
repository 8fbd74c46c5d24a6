"""FastAPI as tutorials write it: a sync route, a pandas frame and XGBoost."""

import pandas as pd
from fastapi import FastAPI
from stone import MODELS, RANKS, Stone
from xgboost import XGBRegressor

app, model = FastAPI(), XGBRegressor(n_jobs=1)
model.load_model(f"{MODELS}/price.json")


@app.post("/price")
def price(stone: Stone):
    frame = pd.DataFrame([stone.model_dump()])
    for name, ranks in RANKS.items():
        frame[name] = frame[name].map(ranks)
    return {"price": float(model.predict(frame)[0])}

"""FastAPI with care: async routes, ONNX Runtime, and typed answers, which pydantic serialises."""

from fastapi import FastAPI
from stone import Stone, Stones, load_network

app, prices = FastAPI(), load_network()


@app.post("/price")
async def price(stone: Stone) -> dict[str, float]:
    return {"price": prices([stone])[0]}


@app.post("/price/batch")
async def batch(given: Stones) -> dict[str, list[float]]:
    return {"results": prices(given.stones)}

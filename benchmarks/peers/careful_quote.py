"""FastAPI with care, serving our quote: async routes that take and give bytes."""

from fastapi import FastAPI, Request, Response
from our_quote import OurQuote

app, quotes = FastAPI(), OurQuote()


@app.post("/price")
async def price(request: Request):
    return Response(quotes.singles([await request.body()])[0], media_type="application/json")


@app.post("/price/batch")
async def batch(request: Request):
    return Response(quotes.batch(await request.body()), media_type="application/json")

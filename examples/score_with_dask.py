"""Scores a partitioned Parquet set: python score_with_dask.py SOURCE TARGET [MODELS]"""

import sys

import dask.dataframe as dd
from dask.distributed import Client

import diamond_pricer


def score_set(source: str, target: str, models: str | None = None) -> None:
    stock = dd.read_parquet(source)
    # Pinned, so that a promotion during the run can't give two partitions two models.
    model = diamond_pricer.Pricer.load(models).model("price").label
    columns = diamond_pricer.score(stock.head(0), models, model=model)
    stock.map_partitions(diamond_pricer.score, models, model=model, meta=columns).to_parquet(target)


if __name__ == "__main__":
    # For a real cluster, give Client its scheduler's address instead.
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        score_set(*sys.argv[1:])

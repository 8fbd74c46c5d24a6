"""The peers' environments and models, and the stones that everyone is timed on."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from tests.commands import ROOT

PEERS, HOME = ROOT / "benchmarks" / "peers", ROOT / "benchmarks" / ".peers"
TURNS = 5
FIELDS = ["carat", "cut", "color", "clarity", "depth", "table", "x", "y", "z"]
_SERVER = ["fastapi", "uvicorn", "uvloop", "httptools"]
_NEEDS = {
    "tutorial": [*_SERVER, "pandas", "scikit-learn", "xgboost-cpu"],
    "careful": [*_SERVER, "onnxruntime"],
    "mlserver": ["mlserver", "httptools", "onnxruntime"],
    "bentoml": ["bentoml", "uvloop", "httptools", "onnxruntime"],
    "mosec": ["mosec", "pydantic", "onnxruntime"],
    "pandas": ["pandas", "pyarrow", "pydantic", "xgboost-cpu"],
    "polars": ["polars", "pydantic", "xgboost-cpu"],
}
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"} | {
    "PEER_MODELS": str(HOME),
    "DIAMOND_PRICER_MODELS": str(HOME / "no-models"),
    "ORT_DISABLE_TELEMETRY": "1",
    "BENTOML_DO_NOT_TRACK": "true",
    "BENTOML_HOME": str(HOME / "bentoml-home"),
}


def python_of(peer):
    folder, uv = HOME / peer, Path(sys.executable).with_name("uv")
    if not (folder / "installed").exists():
        subprocess.run([uv, "venv", "-q", "--clear", "--python", sys.executable, folder], check=True)
        subprocess.run(
            [uv, "pip", "install", "-q", "--compile-bytecode", "--python", folder, *_NEEDS[peer]], check=True
        )
        (folder / "installed").touch()
    return folder / "bin" / "python"


@cache
def listed():
    path = ROOT / "training/diamond_training/data/diamonds.csv.gz"
    stock = pl.read_csv(path, schema_overrides={"table": pl.Float64}).rename({"price": "total_price"})
    return stock.filter((pl.col("x") * pl.col("y") * pl.col("z") * 0.0061 / pl.col("carat")).is_between(0.93, 1.07))


def stock(rows, seed=0):
    """Real stones, drawn at random and each resized a little, so that few repeat."""
    scale = pl.Series(np.random.default_rng(seed).uniform(0.97, 1.03, rows))
    return (
        listed()
        .sample(rows, with_replacement=True, seed=seed)
        .with_columns(
            (pl.col("x", "y", "z") * scale).round(2),
            (pl.col("carat", "total_price") * scale**3).round(2),
        )
    )


def train_peer_models():
    (HOME / "no-models").mkdir(parents=True, exist_ok=True)
    if (HOME / "price.onnx").exists():
        return
    from skl2onnx import to_onnx
    from sklearn.neural_network import MLPRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from xgboost import XGBClassifier, XGBRegressor

    os.environ["PEER_MODELS"] = str(HOME)
    from benchmarks.peers.stone import RANKS

    ranked = listed().with_columns(pl.col(name).replace_strict(ranks) for name, ranks in RANKS.items())
    rows, prices = ranked[FIELDS].to_numpy().astype(np.float32), ranked["total_price"].to_numpy()
    XGBRegressor().fit(rows, prices).save_model(HOME / "price.json")
    XGBClassifier(n_estimators=60).fit(np.delete(rows, 1, axis=1), ranked["cut"].to_numpy()).save_model(
        HOME / "cut.json"
    )
    network = make_pipeline(StandardScaler(), MLPRegressor(hidden_layer_sizes=(96, 64), random_state=0))
    (HOME / "price.onnx").write_bytes(to_onnx(network.fit(rows, np.log(prices)), rows[:1]).SerializeToString())


def check_prices(name, prices, stones):
    """Nobody is timed on wrong answers."""
    miss = np.median(np.abs(np.array(prices) / stones["total_price"].to_numpy() - 1))
    assert miss < 0.12, f"{name} is {miss:.0%} off"


def print_table(title, headings, rows):
    print(f"\n| {title} | {' | '.join(headings)} |\n|---|{'--:|' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)

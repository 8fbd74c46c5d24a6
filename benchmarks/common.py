"""The peers' environments and models, and the stones that everyone is timed on."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from tests.commands import ROOT

PEERS, HOME = ROOT / "benchmarks" / "peers", ROOT / "benchmarks" / ".peers"
OURS, RELEASED, RELEASED_COMMIT = "diamond-pricer", "released", "798d37d"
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
    "openpyxl": ["openpyxl", "lxml"],
    # That commit's training can't import a later scikit-learn.
    RELEASED: [".[train]", "scikit-learn<1.10"],
}
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"} | {
    "PEER_MODELS": str(HOME),
    "DIAMOND_PRICER_MODELS": str(HOME / "no-models"),
    "ORT_DISABLE_TELEMETRY": "1",
    "BENTOML_DO_NOT_TRACK": "true",
    "BENTOML_HOME": str(HOME / "bentoml-home"),
}


@dataclass(frozen=True)
class Plan:
    turns: int = 5
    seconds: int = 1
    most_rows: int = sys.maxsize

    def rows(self, wanted):
        return min(wanted, self.most_rows)

    def medians(self, trials):
        """Run the trials in turns, so that drift in the machine's speed falls on all. Each gives named figures."""
        turns = [{name: trial() for name, trial in trials.items()} for _ in range(self.turns)]
        return {
            name: {figure: float(np.median([turn[name][figure] for turn in turns])) for figure in figures}
            for name, figures in turns[0].items()
        }


def prepare():
    for peer in _NEEDS:
        if not (HOME / peer / "installed").exists():
            _install(peer)
    _train_peer_models()


def _install(peer):
    folder, uv = HOME / peer, Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "-q", "--clear", "--python", sys.executable, folder], check=True)
    with tempfile.TemporaryDirectory() as source:
        if peer == RELEASED:
            archive = subprocess.check_output(["git", "archive", RELEASED_COMMIT], cwd=ROOT)
            subprocess.run(["tar", "-x"], input=archive, cwd=source, check=True)
        install = [uv, "pip", "install", "-q", "--compile-bytecode", "--python", folder, *_NEEDS[peer]]
        subprocess.run(install, cwd=source, check=True)
    (folder / "installed").touch()


def program_of(peer, name="python"):
    return HOME / peer / "bin" / name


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


def _train_peer_models():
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
    """Nobody is timed on wrong answers. The stones' prices are from 2007, so a model may differ by one factor."""
    ratios = np.array(prices, float) / stones["total_price"].to_numpy()
    level = np.nanmedian(ratios)
    miss, unpriced = np.nanmedian(np.abs(ratios / level - 1)), np.isnan(ratios).mean()
    assert 0.5 < level < 2.5, f"{name}'s prices are {level:.2f} times those listed"
    assert miss < 0.2, f"{name} is {miss:.0%} off, even at its own level"
    assert unpriced < 0.01, f"{name} left {unpriced:.0%} unpriced"


def print_table(title, headings, rows):
    print(f"\n| {title} | {' | '.join(headings)} |\n|---|{'--:|' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)

import pytest

from benchmarks.commands import measured
from benchmarks.common import stock
from tests.commands import COMMAND
from tests.markets import made_up_stock


@pytest.mark.parametrize(("stones", "most_seconds"), [(5000, 60), (500_000, 600)])
def test_training_time(tmp_path, stones, most_seconds):
    made_up_stock(stones, lab_grown=0.3).write_csv(tmp_path / "stock.csv")
    seconds, memory = measured(COMMAND, "train", tmp_path / "stock.csv", "--models", tmp_path)
    print(f"\n{stones:,} stones: {seconds:.0f} s, {memory:.0f} MiB")
    assert seconds < most_seconds


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_scoring_streams(tmp_path, kind):
    source, runs = tmp_path / f"stock.{kind}", {}
    for rows in (10, 1_000_000, 10_000_000):
        getattr(stock(rows), f"write_{kind}")(source)
        runs[rows] = measured(COMMAND, "score", source, "-o", tmp_path / f"priced.{kind}", "--models", tmp_path)
    print(f"\n{kind}, seconds and MiB: {runs}")
    assert runs[10][0] < 1
    assert runs[10_000_000][0] < 12 * runs[1_000_000][0]
    assert runs[10_000_000][1] < 950

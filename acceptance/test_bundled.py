"""Full training and the full study, on the bundled stones."""

import json
import time

import pytest

from tests.commands import run


@pytest.fixture
def train(tmp_path):
    def metrics(task):
        started = time.perf_counter()
        run("train", "--task", task, "--models", tmp_path)
        seconds, scores = (
            time.perf_counter() - started,
            json.loads((tmp_path / task / "1/manifest.json").read_text())["metrics"],
        )
        print(f"\n{task}, {seconds:.0f} s: {scores}")
        assert seconds < 300
        return scores

    return metrics


def test_price(train):
    scores = train("price")
    assert scores["rmse_under_cap"] <= 530
    assert 88 <= scores["coverage_percent"] <= 92
    for group in (*scores["by_weight"].values(), *scores["by_confidence"].values(), scores["grades_alone"]):
        assert 85 <= group["coverage_percent"] <= 95
    assert scores["median_width_percent"] < 35


def test_cut(train):
    assert train("cut")["accuracy_percent"] >= 73.3


def test_study(tmp_path):
    run("study", "-o", tmp_path)
    results = json.loads((tmp_path / "results.json").read_text())
    print(f"\n{results['seconds']} s; helped by the leaks: {results['helped']}")
    assert results["seconds"] < 1800
    assert {row["algorithm"] for row in results["published"] if row["outcome"] == "missed"} <= {"lda"}
    assert results["lda_without_slips"]["accuracy"] >= 64.7 - 1.5
    assert results["helped"]["price"]["random"] <= 515
    assert results["helped"]["cut"]["random"] >= 81

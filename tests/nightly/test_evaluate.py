import json

import polars as pl
import pytest

from diamond_pricer import Pricer
from diamond_pricer.stock.evaluation import evaluate_models
from diamond_pricer.stock.merging import merge_files
from diamond_pricer.stock.options import ReadingOptions
from tests.commands import refusal, run
from tests.markets import made_up_stock


def test_models_are_measured_in_all_and_by_segment(dealer_models, tmp_path):
    fair = made_up_stock(400, seed=7, lab_grown=0.3).with_columns(Supplier=pl.lit("Fair"))
    dear = made_up_stock(100, seed=8, factor=2).with_columns(Supplier=pl.lit("Dear"))
    pl.concat([fair, dear]).write_csv(tmp_path / "a.csv")
    chosen = [word for name in ("price:1", "price:2", "bundled-price") for word in ("--model", name)]
    done = run("evaluate", tmp_path / "a.csv", "--models", dealer_models, *chosen, "--json")
    first, second, bundled = json.loads(done.stdout)["models"]

    assert (first["model"], first["priced"], first["trained_on_file"]) == ("price:1", 500, False)
    assert list(first["segments"]) == ["shape", "origin", "weight", "lab", "supplier"]
    for values in first["segments"].values():
        assert sum(value["priced"] for value in values.values()) == 500
        mean = sum(value["priced"] * value["mean_error"] for value in values.values()) / 500
        assert mean == pytest.approx(first["mean_error"], abs=2e-4)
    assert list(first["segments"]["weight"])[:2] == ["under 0.5 ct", "0.5 to 1 ct"]

    by_supplier = [model["segments"]["supplier"] for model in (first, second)]
    assert [each[name]["bias"] for each in by_supplier for name in ("Fair", "Dear")] == pytest.approx(
        [0, -0.5, 1, 0], abs=0.04
    )
    assert by_supplier[0]["Fair"]["coverage"] > 0.8
    assert by_supplier[0]["Dear"]["coverage"] == 0
    assert bundled["priced"] + bundled["refused"] == 500
    assert first["shared"]["priced"] == bundled["priced"] < 250


def test_it_says_when_a_model_was_trained_on_that_very_file(dealer_models, tmp_path):
    made_up_stock(600, lab_grown=0.3).write_csv(tmp_path / "renamed.csv")
    done = run("evaluate", tmp_path / "renamed.csv", "--models", dealer_models)
    assert "price:1 was trained on renamed.csv" in done.stderr
    assert done.stdout.splitlines()[1].split()[:2] == ["all", "600"]


@pytest.mark.parametrize("currency", ["GBP", "$"])
def test_prices_in_another_currency_are_not_compared(dealer_models, tmp_path, currency):
    made_up_stock(20).with_columns(Currency=pl.lit(currency)).write_csv(tmp_path / "a.csv")
    stock = merge_files([tmp_path / "a.csv"], ReadingOptions())
    (result,) = evaluate_models(stock, [Pricer.load(dealer_models).model("price")])["models"]
    assert (result["priced"], result["mean_error"], result["segments"]["shape"]) == (0, None, {})
    assert result["notes"] == [f"price:1 prices in EUR, so it can't be compared with prices in {currency}."]


def test_a_file_without_prices_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("Carat,Color,Clarity\n1,G,VS2\n")
    assert "a.csv: No asking price was found" in refusal("evaluate", tmp_path / "a.csv")

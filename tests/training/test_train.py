import json
import subprocess
import sys
from datetime import date

import polars as pl
import pytest

import diamond_pricer
from diamond_pricer import Pricer, UnsupportedStone
from diamond_training.estimators.algorithms import names_for
from tests.commands import refusal
from tests.markets import made_up_stock
from tests.strategies import STONE


def manifest(tmp_path, name="price", version=1):
    return json.loads((tmp_path / "models" / name / str(version) / "manifest.json").read_text())


def misses(scored):
    return scored["quote_price"] / scored["Total Price"] - 1


def test_a_market_of_several_shapes_and_both_origins_is_learnt(dealer_models):
    scored = diamond_pricer.score(made_up_stock(3000, seed=1, lab_grown=0.5), dealer_models)
    for _, market in scored.group_by("Lab Grown"):
        # The prices' own noise is 4%.
        assert misses(market).abs().mean() < 0.05
        assert 0.85 < (market["quote_verdict"] == "fair").mean() < 0.96


def test_from_scratch_fifty_stones_are_enough_and_forty_nine_are_not(train, tmp_path):
    assert "needs 50 usable stones" in train(made_up_stock(49), "--from-scratch", fails=True).stderr
    done = train(made_up_stock(50), "--from-scratch", "--promote")
    assert all(
        line in done.stdout for line in ("Mean error", "Range coverage", "bundled-market:1 has", "price:1 is live")
    )
    assert misses(diamond_pricer.score(made_up_stock(500, seed=1), tmp_path / "models")).abs().mean() < 0.08


def test_training_is_seeded_and_changes_nothing_live(train, tmp_path):
    for _ in range(2):
        train(made_up_stock(80))
    assert manifest(tmp_path)["onnx"]["sha256"] == manifest(tmp_path, version=2)["onnx"]["sha256"]
    assert Pricer.load(tmp_path / "models").price(STONE)["model"]["name"] == "bundled-market"


def test_the_manifest_assumes_no_currency_and_gives_away_no_path(train, tmp_path):
    done = train(made_up_stock(60))
    made = manifest(tmp_path)
    assert (made["currency"], made["price_date"]) == (None, f"{date.today():%Y-%m}")
    assert "Currency: not stated" in done.stderr
    assert "stock.csv" not in json.dumps(made)
    assert {path.name for path in (tmp_path / "models/price/1").iterdir()} == {"manifest.json", "model.onnx"}


@pytest.mark.parametrize("day", ["2026-03-14", "14.03.2026", "3/14/2026 10:30", "14 Mar 2026", "03/03/26"])
def test_the_price_date_comes_from_the_file(train, day):
    assert (
        "Price date: 2026-03" in train(made_up_stock(50).with_columns(Date=pl.lit(day)), "--algorithm", "linear").stderr
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda stock: stock.with_columns(Date=pl.lit("01/02/2026")), "--price-date"),
        (lambda stock: stock.drop("Total Price"), "--column price="),
        (lambda stock: stock.select("Color", "Clarity", Carat=0.5, Price="Total Price"), "--price-basis"),
        (lambda stock: stock.drop("Lab Grown").with_columns(pl.col("Total Price") / 20), "--origin"),
        (lambda stock: pl.concat([stock.head(2)] * 30), "same few stones"),
    ],
)
def test_training_stops_where_the_file_leaves_doubt(train, tmp_path, change, cause):
    assert cause in train(change(made_up_stock(60)), fails=True).stderr.splitlines()[-1]
    assert not list(tmp_path.glob("models/price/*"))


def test_bad_rows_are_reported_and_the_audit_shows_mispriced_stones(train, tmp_path):
    stock, row = made_up_stock(300), pl.int_range(pl.len())
    slips = row.replace_strict({4: 10.0, 5: 0.01, 6: 1.6}, default=1.0, return_dtype=pl.Float64)
    stock = stock.with_columns(
        pl.col("Total Price") * slips, Color=pl.when(row == 9).then(pl.lit("Pink")).otherwise("Color")
    )
    told = train(stock, "--audit", tmp_path / "audit.csv").stderr
    assert "several times off that of like stones. Rows: 6, 7." in told
    assert "under 5 natural fancy-colour stones. Rows: 11." in told
    assert manifest(tmp_path)["metrics"]["mean_error_percent"] < 5.5
    audit = pl.read_csv(tmp_path / "audit.csv")
    assert audit["quote_verdict"][4:7].to_list() == ["implausible", "implausible", "high"]
    assert audit["quote_status"][9] == "unsupported"
    assert "Not learnt from" in audit["quote_message"][4]


def test_repeated_listings_do_not_flatter_the_error(train, tmp_path):
    stock = made_up_stock(150, shapes=["Round"])
    twins = stock.with_columns(pl.col("Total Price") + 1, Length="Width", Width="Length")
    train(pl.concat([stock, twins] * 2), "--algorithm", "xgboost")
    assert manifest(tmp_path)["metrics"]["mean_error_percent"] > 4


def test_prices_with_nothing_to_learn_are_not_promoted(train, tmp_path):
    per_carat = (pl.col("Total Price") / pl.col("Carat")).shuffle(seed=0)
    stock = made_up_stock(300).with_columns((per_carat * pl.col("Carat")).round(2))
    assert "not promoted" in train(stock, "--promote", fails=True).stderr
    assert Pricer.load(tmp_path / "models").price(STONE)["model"]["name"] == "bundled-market"


@pytest.mark.parametrize("options", [[], ["--from-scratch"]])
def test_a_price_cap_is_corrected_for(train, tmp_path, options):
    stock = made_up_stock(2500, shapes=["Round"])
    dear, capped = stock.filter(pl.col("Total Price") > 9000), stock.filter(pl.col("Total Price") <= 9000)
    train(capped, "--price-cap", 9000, "--promote", *options)
    assert abs(misses(diamond_pricer.score(dear, tmp_path / "models")).mean()) < 0.06


def test_a_few_stones_of_another_origin_are_not_learnt_as_natural(train, tmp_path):
    told = train(pl.concat([made_up_stock(60), made_up_stock(5, lab_grown=1)]), "--from-scratch", "--promote").stderr
    assert "under 20 lab-grown stones" in told
    with pytest.raises(UnsupportedStone, match="origin"):
        Pricer.load(tmp_path / "models").price(STONE | {"origin": "lab-grown"})


def test_only_one_currency_is_learnt(train, tmp_path):
    stock = pl.concat([made_up_stock(n).with_columns(Currency=pl.lit(c)) for n, c in ((60, "CAD"), (9, "EUR"))])
    train(stock)
    assert (manifest(tmp_path)["currency"], manifest(tmp_path)["data"]["set_aside"]) == ("CAD", {"other_currency": 9})


def test_models_that_hold_rows_need_consent(train):
    assert "--keep-listings" in train(made_up_stock(60), "--algorithm", "knn", fails=True).stderr


@pytest.mark.parametrize("algorithm", names_for("price")[1:])
def test_every_algorithm_trains_and_prices(train, tmp_path, algorithm):
    train(made_up_stock(400), "--algorithm", algorithm, "--keep-listings")
    scored = diamond_pricer.score(made_up_stock(500, seed=1), tmp_path / "models", model="price:1")
    assert misses(scored).abs().mean() < 0.16
    assert (scored["quote_verdict"] == "fair").mean() > 0.82
    assert Pricer.load(tmp_path / "models").explain(STONE, "price:1")["listings"]


@pytest.mark.parametrize("algorithm", names_for("cut"))
@pytest.mark.parametrize("grades", [2, 3])
def test_every_algorithm_trains_and_grades(train, tmp_path, algorithm, grades):
    stock = made_up_stock(1000).filter((pl.col("Cut") != "Good") | (grades == 3))
    train(stock[:400], "--task", "cut", "--algorithm", algorithm, "--keep-listings")
    scored = diamond_pricer.score(stock[400:], tmp_path / "models", model="cut:1")
    # The made-up grades are no straight-line function of the proportions.
    assert (scored["quote_cut"] == scored["Cut"]).mean() > (0.45 if algorithm == "lda" else 0.7)


def test_an_unknown_algorithm_lists_the_known(tmp_path):
    assert "network, linear, knn" in refusal("train", "--algorithm", "lda", "--models", tmp_path)


def test_a_kill_in_the_middle_of_a_write_leaves_the_registry_sound(train, tmp_path):
    made_up_stock(60).write_csv(tmp_path / "stock.csv")
    die_at_first_write = (
        "import os; os.fsync = lambda _: os.kill(os.getpid(), 9); from diamond_pricer.cli import main; main()"
    )
    arguments = ["train", tmp_path / "stock.csv", "--models", tmp_path / "models", "--promote"]
    assert subprocess.run([sys.executable, "-c", die_at_first_write, *arguments], capture_output=True).returncode == -9
    assert Pricer.load(tmp_path / "models").price(STONE)["model"]["name"] == "bundled-market"
    assert "price:1 is live" in train(made_up_stock(60), "--promote").stdout
    assert not list(tmp_path.glob("models/price/.draft*"))

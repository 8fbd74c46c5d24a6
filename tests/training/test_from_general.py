"""A dealer's model starts from the general one."""

import json
import subprocess
import sys
from datetime import date, timedelta

import polars as pl
import pytest

import diamond_pricer
from diamond_pricer import UnsupportedStone
from tests.commands import SAMPLES
from tests.markets import made_up_stock

FILES = SAMPLES / "training"
STONE = {"carat": 1, "color": "G", "clarity": "VS2"}
PINK = {"carat": 0.5, "clarity": "VS2", "fancy_color": "Pink", "fancy_intensity": "Fancy"}


def codes(quote):
    return [warning["code"] for warning in quote["warnings"]]


def width(quote):
    return quote["high"] / quote["low"]


def holds(stock, models):
    scored = diamond_pricer.score(stock, models)
    return scored["Total Price"].is_between(scored["quote_low"], scored["quote_high"]).mean()


def test_five_stones_are_enough_and_four_are_not(train, live, tmp_path):
    assert "needs 5 usable stones" in train(made_up_stock(4), fails=True).stderr
    assert "From the grades alone" in train(made_up_stock(5, factor=85), "--promote").stdout
    scored = diamond_pricer.score(made_up_stock(500, seed=1, factor=85), tmp_path / "models")
    assert (scored["quote_price"] / scored["Total Price"] - 1).abs().mean() < 0.2
    assert (scored["quote_verdict"] == "fair").mean() > 0.85
    manifest = live().model("price").manifest
    assert (manifest.currency, manifest.distributions, manifest.listings_sha256) == (None, {}, None)


def test_five_prices_of_one_kind_of_stone_give_a_level(train, live):
    train(
        pl.DataFrame({"Total": [4000, 4200, 4100, 3900, 4300]}).with_columns(
            **{k: pl.lit(v) for k, v in STONE.items()}
        ),
        "--promote",
    )
    assert live().price(STONE)["price"] == pytest.approx(4100, rel=0.03)


def test_a_blank_is_never_taken_for_a_grade_that_the_file_lacks(train, live):
    train(made_up_stock(30).with_columns(Cut=pl.lit("Good")), "--promote")
    assert "grade_beyond_seen" not in codes(live().price(STONE))


def test_twelve_sales_make_a_model(train, live):
    train(FILES / "twelve-sales.csv", "--promote")
    assert live().price(STONE | {"asking_price": 6000})["verdict"] == "fair"


def test_a_few_prices_that_are_noise_are_not_promoted(train):
    noise = made_up_stock(20).with_columns(pl.col("Total Price").shuffle(seed=1))
    assert "hardly follow" in train(noise, "--promote", "--origin", "natural", fails=True).stderr


def test_one_shapes_weights_do_not_vouch_for_anothers(train, live):
    train(FILES / "small-rounds.csv", "--promote")
    seen, oval, unseen = (
        live().price(STONE | s) for s in ({"carat": 0.6}, {"carat": 2, "shape": "oval"}, {"carat": 2})
    )
    assert (unseen["confidence"], codes(unseen)) == ("low", ["weight_beyond_seen"])
    assert oval["price"] < unseen["price"] < 1.8 * oval["price"]
    assert width(unseen) > 1.3 * max(width(seen), width(oval))


def test_what_the_file_lacks_is_priced_from_the_general_model_and_says_so(train, live):
    train(made_up_stock(300), "--promote")
    usual = live().price(STONE)
    assert codes(usual) == []
    for change, code in (
        ({"shape": "pear"}, "shape_beyond_seen"),
        ({"color": "M"}, "grade_beyond_seen"),
        ({"cut": "Poor"}, "grade_beyond_seen"),
        ({"lab": "EGL"}, "grade_beyond_seen"),
    ):
        quote = live().price(STONE | change)
        assert (quote["confidence"], codes(quote)) == ("low", [code])
        assert 0.3 * usual["price"] < quote["price"] < 0.9 * usual["price"]
        assert width(quote) > 1.1 * width(usual)
    for stone in (STONE | {"origin": "lab-grown"}, STONE | {"treated": True}, STONE | {"color": "N"}, PINK):
        with pytest.raises(UnsupportedStone):
            live().price(stone)


def test_each_market_needs_five_stones_of_its_own(train, live):
    yellow = made_up_stock(6, seed=2).with_columns(Color=pl.lit("Fancy Intense Yellow"))
    told = train(pl.concat([made_up_stock(60), made_up_stock(4, lab_grown=1), yellow]), "--promote").stderr
    assert "under 5 lab-grown stones" in told
    assert live().price(STONE | {"color": "FIY"})["price"] > 0
    assert "rare_hue" in codes(live().price(PINK))
    with pytest.raises(UnsupportedStone, match="origin"):
        live().price(STONE | {"origin": "lab-grown"})


def test_lab_grown_verdicts_stop_after_six_months(train, live):
    month = date.today() - timedelta(days=245)
    train(made_up_stock(40, lab_grown=0.5), "--promote", "--price-date", f"{month:%Y-%m}")
    for origin, verdict in (("natural", "fair"), ("lab-grown", None)):
        stone = STONE | {"origin": origin}
        assert live().price(stone | {"asking_price": live().price(stone)["price"]})["verdict"] == verdict


def test_the_trades_notes_count_where_the_file_has_them(train, live):
    milky, brown = (pl.int_range(pl.len()) % n == 0 for n in (3, 4))
    stock = made_up_stock(300).with_columns(
        pl.col("Total Price") * (1 - 0.2 * milky) * (1 - 0.1 * brown),
        Milky=milky,
        Shade=pl.when(brown).then(pl.lit("Brown")).otherwise(pl.lit("None")),
    )
    train(stock, "--promote")
    plain = STONE | {"milky": False, "shade": "None"}
    prices = [live().price(plain | change)["price"] for change in ({}, {"milky": True}, {"shade": "Brown"})]
    assert [price / prices[0] for price in prices[1:]] == pytest.approx([0.8, 0.9], abs=0.03)


@pytest.mark.parametrize("options", [[], ["--from-scratch"]])
def test_which_fields_are_left_out_sets_no_level(train, live, options):
    train(FILES / "blanks.csv", "--promote", *options)
    finish = dict.fromkeys(("cut", "polish", "symmetry"), "EX")
    prices = [live().price(STONE | more)["price"] for more in ({}, {"lab": "GIA"}, finish, finish | {"lab": "GIA"})]
    assert max(prices) / min(prices) < 1.05


def test_the_range_holds_whichever_fields_are_given(train, tmp_path):
    def supplier(rows, seed, factor):
        return made_up_stock(rows, seed=seed, factor=factor).with_columns(Lab=pl.lit("GIA"))

    proportions = ["Depth", "Table", "Length", "Width", "Height"]
    feeds = [(1, []), (1.3, ["Cut", *proportions]), (0.85, ["Lab"])]
    stock = [supplier(200, n, factor).drop(blanks) for n, (factor, blanks) in enumerate(feeds)]
    train(pl.concat(stock, how="diagonal"), "--promote")
    unseen = pl.concat(supplier(300, 10 + n, factor) for n, (factor, _) in enumerate(feeds))
    for hidden in (["Lab", "Cut", *proportions], ["Cut", *proportions], ["Lab", *proportions], []):
        assert holds(unseen.drop(hidden), tmp_path / "models") >= 0.85, hidden


def test_the_default_loads_neither_xgboost_nor_the_converters_and_names_what_is_missing(tmp_path):
    made_up_stock(60).write_csv(tmp_path / "stock.csv")
    absent = json.dumps(["xgboost", "skl2onnx", "onnxmltools", "sklearn"])
    program = f"import sys; sys.modules |= dict.fromkeys({absent}); from diamond_pricer.cli import main; main()"
    command = [sys.executable, "-c", program, "train", tmp_path / "stock.csv", "--models", tmp_path]
    subprocess.run(command, check=True, capture_output=True)
    told = subprocess.run([*command, "--task", "cut"], capture_output=True, text=True).stderr
    assert told.splitlines()[-1].startswith("Error: This needs XGBoost")


@pytest.mark.parametrize("stones", [6, 100])
def test_a_seller_of_one_weak_labs_stones_keeps_the_premium_of_a_better_one(train, live, stones):
    train(made_up_stock(stones).with_columns(Lab=pl.lit("EGL")), "--promote")
    general, own = (
        {lab: live().price(STONE | {"lab": lab}, model)["price"] for lab in ("EGL", "GIA", None)}
        for model in ("bundled-market", "price")
    )
    assert own["GIA"] / own["EGL"] == pytest.approx(general["GIA"] / general["EGL"], rel=0.1)
    assert own[None] == pytest.approx(own["EGL"], rel=0.1)

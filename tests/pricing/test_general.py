"""The general model, and the promises that it shares with every model made from it."""

import json
from functools import cache

import numpy as np
import onnx
import onnx.reference
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diamond_pricer import Pricer, UnsupportedStone
from diamond_pricer.registry.store import BUNDLED, Registry
from diamond_pricer.stock.merging import merge_frame
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stones.fields import RANKS
from diamond_pricer.stones.stone import Stones, check_stone
from diamond_training.recipe import Recipe
from diamond_training.workflow import prepare, train_candidate
from tests.commands import refusal, run
from tests.markets import made_up_stock
from tests.strategies import heavier, stones, swapped

GENERAL = "bundled-market"
STONE = {"carat": 1, "color": "G", "clarity": "VS2"}
YELLOW = {"carat": 1, "clarity": "VS2", "fancy_color": "Yellow", "fancy_intensity": "Fancy Intense"}
SHAPES = RANKS["shape"][:10]
SCALES = {
    "color": RANKS["color"][RANKS["color"].index("M") :],
    **{name: RANKS[name] for name in ("clarity", "cut", "polish", "symmetry", "eye_clean")},
}


@cache
def model_from(count):
    if count is None:
        return Pricer.load().model("price", GENERAL)
    both = pl.concat([made_up_stock(count), made_up_stock(max(5, count // 10), seed=1, lab_grown=1)])
    stock, registry = merge_frame(both, ReadingOptions(), name="stock", sha256=""), Registry.open()
    return train_candidate(registry, prepare(registry, stock, Recipe()), Recipe()).trained.model


def quotes(model, many):
    return model.answer(Stones.of([check_stone(stone, "price") for stone in many]))


def never_falls(model, many):
    prices = [quote["price"] for quote in quotes(model, many)]
    return prices == sorted(prices)


@st.composite
def any_stone(draw):
    stone = draw(stones()) | {"origin": draw(st.sampled_from(RANKS["origin"]))}
    stone = heavier(stone, min(5, max(0.3, stone["carat"])))
    if (shape := draw(st.sampled_from(SHAPES))) != "round":
        stone = {name: value for name, value in stone.items() if name not in "xyz"} | {"shape": shape}
    optional = {name: st.sampled_from(RANKS[name]) for name in ("polish", "symmetry", "lab", "fluorescence")}
    return stone | draw(st.fixed_dictionaries({}, optional=optional))


@pytest.mark.parametrize("count", [None, 5, 50, 5000])
@settings(max_examples=60)
@given(stone=any_stone())
def test_the_promises_hold(count, stone):
    model = model_from(count)
    for field, scale in SCALES.items():
        assert never_falls(model, [stone | {field: grade} for grade in scale]), field
    assert never_falls(model, [heavier(stone, carat) for carat in np.arange(0.3, 5.01, 0.05).round(2).tolist()])
    quote, other_way = (quotes(model, [each])[0] for each in (stone, swapped(stone)))
    assert quote == other_way
    assert 0 < quote["low"] < quote["price"] < quote["high"]


@given(st.sampled_from(["Yellow", "Brownish Pink", "Blue", "Brown"]), st.sampled_from(SHAPES), st.floats(0.3, 5))
def test_a_better_fancy_colour_never_costs_less(hue, shape, carat):
    stone, model = YELLOW | {"fancy_color": hue, "shape": shape, "carat": carat}, model_from(None)
    assert never_falls(model, [stone | {"fancy_intensity": each} for each in RANKS["fancy_intensity"][:7]])
    assert never_falls(model, [stone | {"clarity": each} for each in RANKS["clarity"]])
    assert never_falls(model, [stone | {"carat": carat * factor} for factor in (1, 1.02, 1.5)])


@given(any_stone(), st.floats(0.1, 10))
def test_it_knows_that_it_has_not_seen_the_callers_market(pricer, stone, factor):
    price = pricer.price(stone, GENERAL)["price"]
    quote = pricer.price(stone | {"asking_price": factor * price}, GENERAL)
    assert quote["confidence"] != "high"
    assert quote["warnings"][0]["code"] == "general_market"
    assert quote["verdict"] == (None if quote["low"] / 2 <= factor * price <= 2 * quote["high"] else "implausible")
    assert quote["asking_percentile"] is None
    assert quote["high"] / quote["low"] > 1.9


def test_lab_grown_stones_are_at_the_sellers_middle_and_assumed_ones_say_so(pricer):
    stone = {"color": "E", "clarity": "VS1", "cut": "EX", "lab": "IGI", "origin": "lab-grown"}
    rounds = [pricer.price(stone | {"carat": carat}, GENERAL) for carat in (1, 1.5, 2)]
    assert [quote["price_per_carat"] for quote in rounds] == pytest.approx([640, 785, 829], rel=0.02)
    pear = pricer.price(stone | {"carat": 1.5, "shape": "pear"}, GENERAL)
    assert (rounds[1]["confidence"], pear["confidence"]) == ("medium", "low")
    assert pear["high"] / pear["low"] > rounds[1]["high"] / rounds[1]["low"]


def test_a_poor_finish_and_a_weak_lab_cost_less(pricer):
    for field, grades in (("cut", ["Poor", "Fair", "Good", "VG"]), ("lab", ["EGL", "EGL USA", "GIA"])):
        prices = [pricer.price(STONE | {field: grade}, GENERAL)["price"] for grade in grades]
        assert prices == sorted(set(prices))


def test_a_fancy_colour_is_the_same_however_it_is_given(pricer):
    quote, bare = pricer.price(YELLOW, GENERAL), {"carat": 1, "clarity": "VS2"}
    for way in ({"color": "Fancy Intense Yellow"}, {"color": "FIY"}, {"fancy_color": "fancy intense yellow"}):
        assert pricer.price(bare | way, GENERAL) == quote
    assert pricer.price(YELLOW | {"fancy_color": "Blue"}, GENERAL)["confidence"] == "low"


def test_a_fancy_colour_with_no_intensity_has_a_range_for_the_usual_ones(pricer):
    quote = pricer.price(YELLOW | {"fancy_intensity": None}, GENERAL)
    assert quote["confidence"] == "low"
    for intensity in ("Fancy Light", "Fancy Intense"):
        assert quote["low"] < pricer.price(YELLOW | {"fancy_intensity": intensity}, GENERAL)["price"] < quote["high"]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"color": "N"}, "grade_below_data"),
        ({"color": "Fancy"}, "no_hue"),
        ({"color": "Fancy Red"}, "unseen_hue"),
        ({"color": "Fancy Pink", "origin": "lab-grown"}, "fancy_color"),
        ({"treated": True}, "treated"),
        ({"shape": "baguette"}, "unseen_shape"),
        ({"carat": 7, "origin": "lab-grown"}, "weight_outside_data"),
    ],
)
def test_what_it_refuses(pricer, change, code):
    with pytest.raises(UnsupportedStone) as refused:
        pricer.price(STONE | change, GENERAL)
    assert [fault["code"] for fault in refused.value.faults] == [code]


def test_a_model_that_lacks_a_market_says_how_to_add_it():
    (refused,) = quotes(model_from(5), [YELLOW])
    assert str(refused).endswith("of this origin. Train on five such stones, or ask for bundled-market.")


def test_a_white_stone_is_not_asked_for_a_hue_where_only_fancy_ones_are_priced():
    yellow = pl.DataFrame([YELLOW | {"carat": n / 10, "total_price": 80 * n**2} for n in range(6, 16)])
    stock, registry = merge_frame(yellow, ReadingOptions(), name="stock", sha256=""), Registry.open()
    model = train_candidate(registry, prepare(registry, stock, Recipe()), Recipe()).trained.model
    (refused,) = quotes(model, [STONE])
    assert [fault["code"] for fault in refused.faults] == ["only_fancy_colors"]


def test_shape_and_fancy_colour_are_parts_of_their_own(pricer):
    why = pricer.explain(YELLOW | {"shape": "oval"}, GENERAL)
    parts = {part["factor"]: part for part in why["parts"]}
    assert (parts["fancy_color"]["label"], parts["shape"]["label"]) == ("Fancy Intense Yellow", "oval")
    assert parts["fancy_color"]["amount"] > 0 != parts["shape"]["amount"]
    assert sum(part["amount"] for part in why["parts"]) == pytest.approx(why["quote"]["price"])
    assert pricer.explain(STONE | {"origin": "lab-grown"}, GENERAL)["parts"][0]["amount"] < 2000
    assert why["listings"] == []


def test_its_graph_works_alone_in_another_runtime_on_a_mix_of_markets():
    many, model = [STONE, YELLOW, STONE | {"origin": "lab-grown"}, STONE], model_from(None)
    graph = onnx.load(BUNDLED / model.label.replace(":", "/") / "model.onnx")
    onnx.checker.check_model(graph)
    rows = model.model.binding.to_model(Stones.of([check_stone(stone, "price") for stone in many]).rows)
    with np.errstate(invalid="ignore"):
        (answers,) = onnx.reference.ReferenceEvaluator(graph).run(None, {"stones": rows})
    assert answers[:, 0] == pytest.approx([quotes(model, [stone])[0]["price"] for stone in many], abs=1)


def test_the_price_command(pricer):
    options = ["--carat", "1", "--clarity", "VS2", "--fancy-color", "Yellow", "--fancy_intensity", "Intense"]
    assert json.loads(run("price", *options, "--json").stdout) == pricer.price(YELLOW)
    assert f"{pricer.price(YELLOW)['price']:,.0f} USD" in run("price", *options).stdout
    assert "clarity is missing" in refusal("price", "--carat", 1, "--color", "G")

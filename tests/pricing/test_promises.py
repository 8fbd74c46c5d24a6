import math

import numpy as np
import onnx
import onnx.reference
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diamond_pricer import InvalidStone, Pricer, UnknownModel
from tests import markets
from tests.commands import ROOT
from tests.strategies import CLARITIES, COLORS, CUTS, STONE, heavier, stones, swapped

many = settings(max_examples=400)


@pytest.fixture(scope="module")
def pricer(pricer_2007):
    return pricer_2007


def rises(amounts):
    return amounts == sorted(amounts)


@many
@given(stones())
def test_a_better_grade_never_costs_less(pricer, stone):
    for field, scale in (("color", COLORS), ("clarity", CLARITIES), ("cut", CUTS)):
        assert rises([pricer.price(stone | {field: grade})["price"] for grade in scale])


@many
@given(stones(), st.lists(st.floats(0.16, 6.27), min_size=2, max_size=8))
def test_more_weight_never_costs_less(pricer, stone, weights):
    weights = sorted(round(weight, 3) for weight in [*weights, stone["carat"], min(6.27, stone["carat"] + 0.001)])
    assert rises([pricer.price(heavier(stone, weight))["price"] for weight in weights])


@given(st.sampled_from(["natural", "lab-grown"]), st.sampled_from(list(markets.SHAPES)), st.floats(0.3, 2.2))
def test_a_dealers_model_keeps_the_same_promises(dealer, origin, shape, carat):
    stone = {"carat": carat, "color": "G", "clarity": "VS2", "origin": origin, "shape": shape, "table": 57}
    for field, scale in (("color", markets.COLORS), ("clarity", markets.CLARITIES), ("cut", markets.CUTS)):
        assert rises([dealer.price(stone | {field: grade})["price"] for grade in scale])
    assert rises([dealer.price(heavier(stone, carat + more))["price"] for more in (0, 0.01, 0.1)])


@many
@given(stones(keep=("table", "depth")))
def test_the_order_of_the_diameters_changes_nothing(pricer, stone):
    assert pricer.price(swapped(stone)) == pricer.price(stone)
    assert pricer.cut_class(swapped(stone)) == pricer.cut_class(stone)


@given(stones(keep=("cut",)))
def test_spelling_changes_nothing(pricer, stone):
    codes = {"Fair": "FR", "Good": "gd", "Very Good": "VG+", "Excellent": "EX", "Ideal": "ID"}
    respelt = {
        "color": stone["color"].lower() + "+",
        "clarity": " ".join(stone["clarity"].lower()),
        "cut": codes.get(stone["cut"], stone["cut"].upper()),
        "shape": "RBC",
    }
    assert pricer.price(stone | respelt) == pricer.price(stone)


@given(stones())
def test_a_quote_is_coherent(pricer, stone):
    quote = pricer.price(stone)
    assert 0 < quote["low"] < quote["price"] < quote["high"]
    assert quote["price_per_carat"] * stone["carat"] == pytest.approx(quote["price"], abs=4)
    assert (quote["currency"], quote["price_date"]) == ("USD", "2007-06")
    assert quote["confidence"] == "low" or quote["similar_stones"] >= 5


@given(stones(keep=("table", "depth")), st.sampled_from(["Fair", "anything"]))
def test_a_cut_grade_is_the_likeliest_and_ignores_the_cut_given(pricer, stone, cut):
    grade = pricer.cut_class(stone)
    assert sum(grade["probabilities"].values()) == pytest.approx(1, abs=1e-3)
    assert grade["probabilities"][grade["cut"]] == max(grade["probabilities"].values())
    assert pricer.cut_class(stone | {"cut": cut}) == grade


def test_cut_follows_the_proportions(pricer):
    assert pricer.cut_class({"carat": 0.5, "depth": 61.7, "table": 56})["cut"] == "Ideal"
    assert pricer.cut_class({"carat": 1.05, "table": 62, "measurements": "6.28x6.35x4.17"})["cut"] == "Fair"
    with pytest.raises(InvalidStone, match="needs depth"):
        pricer.cut_class({"carat": 1, "table": 57, "x": 6.4, "y": 6.4})


def test_unseen_grades_are_priced_from_their_neighbours(pricer):
    i1, si3, si2, flawless, best = (pricer.price(STONE | {"clarity": c}) for c in ("I1", "SI3", "SI2", "FL", "IF"))
    assert i1["price"] < si3["price"] < si2["price"]
    assert flawless["price"] == best["price"]
    assert [warning["code"] for warning in flawless["warnings"]] == ["grade_above_data"]


def test_scarce_stones_get_less_confidence_and_a_wider_range(pricer):
    common, rare = pricer.price(STONE), pricer.price({"carat": 3, "color": "D", "clarity": "IF"})
    assert (common["confidence"], rare["confidence"]) == ("high", "low")
    assert rare["similar_stones"] == 0
    assert rare["high"] / rare["low"] > 2 * common["high"] / common["low"]
    # The data stops at 18,823, and prices don't.
    assert rare["price"] > 40_000


def test_price_per_carat_steps_up_at_one_carat(pricer):
    under, just_under, whole = (pricer.price(STONE | {"carat": c})["price_per_carat"] for c in (0.98, 0.99, 1))
    assert whole - just_under > 3 * (just_under - under)


@pytest.fixture(scope="module")
def dealer(dealer_models):
    return Pricer.load(dealer_models)


def test_verdicts_follow_the_range(dealer):
    quote = dealer.price(STONE)
    low, high = quote["low"], quote["high"]
    asked = [low / 2 - 1, low / 2, low - 1, low, high, high + 1, 2 * high, 2 * high + 1]
    verdicts = [dealer.price(STONE | {"asking_price": amount})["verdict"] for amount in asked]
    assert verdicts == ["implausible", "low", "low", "fair", "fair", "high", "high", "implausible"]
    assert dealer.price(STONE | {"asking_price": 1.5 * quote["price"], "currency": "eur"})["asking_ratio"] == 1.5


def test_the_percentile_follows_the_asking_price(dealer):
    quote = dealer.price(STONE)
    asked = [
        dealer.price(STONE | {"asking_price": quote[key]})["asking_percentile"] for key in ("low", "price", "high")
    ]
    assert asked == pytest.approx([5, 50, 95], abs=6)
    assert quote["asking_percentile"] is None


def test_another_currency_gets_no_verdict(dealer):
    quote = dealer.price(STONE | {"asking_price": 5000, "currency": "USD"})
    assert (quote["asking_ratio"], quote["verdict"]) == (None, None)
    assert [warning["code"] for warning in quote["warnings"]] == ["currency_differs"]


def test_old_prices_give_no_verdict_but_implausible(pricer):
    quote = pricer.price(STONE | {"asking_price": 4500})
    assert quote["verdict"] is None
    assert quote["asking_ratio"] == round(4500 / quote["price"], 4)
    assert [warning["code"] for warning in quote["warnings"]] == ["old_prices"]
    assert pricer.price(STONE | {"asking_price": 45})["verdict"] == "implausible"


def test_small_amounts_keep_their_hundredths(dealer):
    quote = dealer.price({"carat": 0.3, "color": "J", "clarity": "SI2", "origin": "lab-grown"})
    assert quote["price"] < 100 < quote["price_per_carat"]
    assert any(quote[key] % 1 for key in ("low", "price", "high"))
    assert quote["price"] == round(quote["price"], 2)
    assert quote["price_per_carat"] % 1 == 0


def test_changing_a_quote_leaves_the_next_alone(pricer):
    first = pricer.price(STONE | {"clarity": "FL"})
    first["model"]["name"] = first["warnings"][0]["code"] = "changed"
    assert "changed" not in str(pricer.price(STONE | {"clarity": "FL"}))


def test_a_cut_model_gives_no_price(pricer):
    with pytest.raises(UnknownModel, match="cut model"):
        pricer.price(STONE, "bundled-cut")


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "models").glob("bundled-*")))
def test_every_shipped_model_answers_alike_for_either_order(pricer, name):
    stone = STONE | {"x": 6.15, "y": 6.21, "z": 3.82}
    if "cut" in name:
        assert pricer.cut_class(stone, name) == pricer.cut_class(swapped(stone), name)
        assert pricer.cut_class(stone, name)["cut"] == "Ideal"
    else:
        assert pricer.price(stone, name) == pricer.price(swapped(stone), name)
        assert pricer.price(stone, name)["price"] == pytest.approx(
            pricer.price(stone)["price"], rel=0.4 if "market" in name else 0.2
        )


def test_the_graph_works_alone_in_another_runtime(pricer):
    manifest = pricer.model("price").manifest
    graph = onnx.load(ROOT / "models" / manifest.name / str(manifest.version) / "model.onnx")
    onnx.checker.check_model(graph)
    stone = STONE | {"shape": "round", "origin": "natural", "treated": "false"}
    ranks = {name: ranks.index(stone[name]) for name, ranks in manifest.onnx.ranks.items() if name in stone}
    row = [(stone | ranks).get(name, math.nan) for name in manifest.onnx.columns]
    (answers,) = onnx.reference.ReferenceEvaluator(graph).run(None, {"stones": np.float32([row])})
    assert answers[0, 0] == pytest.approx(pricer.price(STONE)["price"], abs=1)

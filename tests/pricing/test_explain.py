import pytest
from hypothesis import given
from hypothesis import strategies as st

from diamond_pricer import Pricer, UnsupportedStone
from tests.strategies import STONE, stones


@pytest.fixture(scope="module")
def pricer(pricer_2007):
    return pricer_2007


@given(stones(), st.sampled_from([None, "bundled-price-xgboost", "bundled-price-linear"]))
def test_the_parts_add_up_to_the_price(pricer, stone, model):
    why = pricer.explain(stone, model)
    assert why["quote"] == pricer.price(stone, model)
    assert sum(part["amount"] for part in why["parts"]) == pytest.approx(why["quote"]["price"], abs=1e-6)


@given(stones())
def test_alternatives_and_the_curve_are_real_prices(pricer, stone):
    why = pricer.explain(stone)
    for other in why["alternatives"]:
        assert other["price"] == pytest.approx(pricer.price(stone | {other["field"]: other["grade"]})["price"], abs=1)
    curve = {point["carat"]: point["price"] for point in why["by_weight"]}
    assert curve[stone["carat"]] == pytest.approx(why["quote"]["price"], abs=1)
    assert list(curve.values()) == sorted(curve.values())


def test_only_what_differs_from_the_typical_stone_moves_the_price(pricer):
    typical = pricer.model("price").manifest.support[0].typical
    parts = {part["factor"]: part["amount"] for part in pricer.explain(typical | {"color": "D"})["parts"]}
    assert parts.pop("typical") == pytest.approx(pricer.price(typical)["price"], abs=1)
    assert parts.pop("color") > 0
    assert set(parts.values()) == {0}


def test_the_curve_shows_each_side_of_a_key_weight(pricer):
    assert {0.99, 1, 1.49, 1.5} <= {point["carat"] for point in pricer.explain(STONE)["by_weight"]}


def test_listings_are_near_the_stone(pricer):
    listings = pricer.explain(STONE)["listings"]
    assert len(listings) == 12
    assert {(stone["color"], stone["clarity"], stone["carat"]) for stone in listings[:3]} == {("G", "VS2", 0.9)}
    assert all(abs(stone["carat"] - 0.9) < 0.1 for stone in listings)


def test_a_dealers_stock_is_not_shown_by_default(dealer_models):
    assert Pricer.load(dealer_models).explain(STONE | {"shape": "oval", "origin": "lab-grown"})["listings"] == []


def test_a_refused_stone_has_no_explanation(pricer):
    with pytest.raises(UnsupportedStone):
        pricer.explain(STONE | {"color": "M"})

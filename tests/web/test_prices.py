"""The "My prices" view."""

import polars as pl
from playwright.sync_api import expect

from tests.markets import made_up_stock
from tests.web.local import LocalServer
from tests.web.pages import downloaded_rows, enter, give_files, is_accessible_and_fits

FIVE_PRICES = [
    {"carat": "1,01", "color": "G", "clarity": "VS2", "asking_price": "$4300"},
    {"carat": 0.5, "color": "E", "clarity": "VS1", "asking_price": "1150,50"},
    {"carat": 0.7, "color": "H", "clarity": "SI1", "asking_price": 1450},
    {"carat": 1.5, "color": "F", "clarity": "VS2", "asking_price": 11200},
    {"carat": 0.9, "color": "I", "clarity": "VS1", "asking_price": 2500},
]


def test_five_typed_prices_give_a_verdict_on_an_oval(visit, tmp_path):
    with LocalServer(tmp_path / "models") as server:
        page = visit(server, "/?carat=1.2&color=G&clarity=VS1&shape=oval&asking_price=5600", failures=True)
        expect(page.locator("#verdict")).to_be_visible()
        expect(page.locator("#verdict .chip")).to_have_count(0)
        page.get_by_role("link", name="Add your own prices").click()

        enter(page.locator("#typed-1"), carat="heavy")
        expect(page.locator("#typed-1-carat-error")).to_contain_text("'heavy'")
        page.get_by_role("button", name="Train", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text("Stone 1: ")
        for number, stone in enumerate(FIVE_PRICES, 1):
            enter(page.locator(f"#typed-{number}"), **stone)
        expect(page.locator("#typed-2")).to_contain_text("Read as 0.5 ct · natural · round · E · VS1, at 1,150.50")
        expect(page.get_by_role("alert")).to_be_hidden()
        enter(page.locator("#train-card"), currency="usd")
        page.get_by_role("button", name="Train", exact=True).click()

        expect(page.locator("#scores")).to_contain_text("on 5 stones", timeout=60_000)
        expect(page.locator("#scores")).to_contain_text("bundled-market:1")
        assert list(server.models.iterdir()) == []
        page.get_by_role("button", name="Use this model", exact=True).click()
        page.get_by_role("link", name="Price a stone with it").click()
        expect(page.locator("#price-basis")).to_contain_text("by price:1")
        expect(page.locator("#verdict .chip")).to_have_text("Fair")
        expect(page.locator("#described")).to_contain_text("oval")
        # None of the five is this good.
        enter(page, color="D", clarity="IF")
        expect(page.locator("#cell-D-IF")).to_have_attribute("aria-current", "true")
        # The page would go on asking a server that has stopped.
        page.goto("about:blank")


def test_files_are_checked_learnt_and_audited_and_the_user_can_go_back(visit, dealer):
    stock = made_up_stock(120, seed=5)
    factors = pl.col("Stock #").replace_strict({"0000007": 1.7, "0000090": 0.55}, default=1.0)
    stock = stock.with_columns(pl.col("Total Price") * factors)
    files = {"a.csv": stock[:60], "b.csv": stock[60:].rename({"Total Price": "Zzz"})}
    before = sorted(dealer.models.rglob("*"))
    page = visit(dealer, "/#prices", failures=True)
    give_files(page, {name: frame.write_csv().encode() for name, frame in files.items()}, "prices")
    expect(page.get_by_role("region", name="b.csv")).to_contain_text("No asking price was found")
    page.get_by_label("Read column 13, Zzz, as").select_option("total_price")
    expect(page.locator(".source .read")).to_contain_text(["60 of 60 rows", "60 of 60 rows"])
    enter(page.locator("#train-card"), currency="EUR", month="2026-11")
    is_accessible_and_fits(page)

    train = page.get_by_role("button", name="Train", exact=True)
    train.click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(train).to_be_visible()
    assert dealer.client.get("/training").json() == {"state": "none"}

    train.click()
    expect(page.locator("#result")).to_contain_text("EUR prices from November 2026", timeout=60_000)
    expect(page.locator("#scores")).to_contain_text("Mean error of price:1")
    is_accessible_and_fits(page)
    # The live model learnt from five times as many stones, and from lab-grown ones.
    expect(page.locator("#objections")).to_contain_text("it learnt from 120 stones")
    expect(page.get_by_role("button", name="Use this model anyway")).to_be_visible()
    stones = page.locator("#audit tbody th")
    ranked = [text.split()[1] for text in stones.all_inner_texts()]
    for first in ("a.csv: 0000007", "b.csv: 0000090"):
        page.get_by_role("button", name="Off by").click()
        expect(stones.first).to_contain_text(first)
    rows = downloaded_rows(page)
    assert (len(rows), [row["id"] for row in rows[: len(ranked)]]) == (120, ranked)

    page.reload()
    page.get_by_role("button", name="Go back", exact=True).click()
    expect(train).to_be_visible()
    assert sorted(dealer.models.rglob("*")) == before

import re
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from diamond_pricer import Pricer
from tests.commands import SAMPLES, records
from tests.markets import made_up_stock
from tests.servers import Server
from tests.strategies import STONE

AXE = (Path(__file__).parent / "vendor" / "axe.min.js").read_text("utf-8")
ADDRESS = f"/?{urlencode(STONE)}"
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def dealer_server(dealer_models):
    with Server("--models", dealer_models) as server:
        yield server


def shows_price_of(page, pricer, stone, sign="$", model=None):
    expect(page.locator("#price")).to_have_text(f"{sign}{pricer.price(stone, model)['price']:,.0f}")


def give_file(page, content, name="stock.csv"):
    expect(page.get_by_label("Price basis")).to_be_attached()
    page.locator("#file-input").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})


def test_the_price_follows_the_form_and_the_address_holds_the_stone(visit, server, pricer):
    page = visit(server, ADDRESS)
    shows_price_of(page, pricer, STONE)
    expect(page.locator("#price-basis")).to_contain_text("USD prices from June 2007")
    page.get_by_label("Carat").fill("1,25")
    page.get_by_label("Colour", exact=True).select_option("E")
    changed = STONE | {"carat": 1.25, "color": "E"}
    shows_price_of(page, pricer, changed)
    shows_price_of(visit(server, page.url.removeprefix(server.url)), pricer, changed)
    expect(page.locator("#chart canvas")).to_be_visible()
    expect(page.locator("#parts")).to_contain_text("Typical stone")
    page.locator("#cell-H-SI1").click()
    shows_price_of(page, pricer, changed | {"color": "H", "clarity": "SI1"})


def test_one_click_uses_the_predicted_cut(visit, server, pricer):
    page = visit(server, f"/?{urlencode(STONE | {'cut': 'Fair'})}")
    page.get_by_role("button", name="Price as Ideal").click()
    shows_price_of(page, pricer, STONE)


def test_the_form_offers_what_the_model_supports(visit, dealer_server, dealer_models):
    page, dealer = visit(dealer_server, f"{ADDRESS}&asking_price=90000"), Pricer.load(dealer_models)
    expect(page.locator("#shape option")).to_have_text(["Round", "Princess", "Oval"])
    expect(page.locator("#verdict")).to_contain_text("implausible")
    page.locator("#origin").select_option("lab-grown")
    shows_price_of(page, dealer, STONE | {"origin": "lab-grown"}, "€")
    page.locator("#origin").select_option("natural")
    page.locator("#model").select_option("bundled-price-xgboost:1")
    shows_price_of(page, dealer, STONE, model="bundled-price-xgboost")
    expect(page.locator("#shape option")).to_have_text(["Round"])


def test_a_refusal_stands_beside_its_field_and_no_price_shows(visit, server):
    page = visit(server, f"/?{urlencode(STONE | {'color': 'M'})}")
    expect(page.locator("#color-error")).to_contain_text("seen is J")
    page.get_by_label("Carat").fill("heavy")
    expect(page.locator("#carat-error")).to_contain_text("can't be 'heavy'")
    expect(page.locator("#price")).to_be_hidden()


def test_a_late_answer_does_not_replace_a_newer_one(visit, server, pricer):
    page, held = visit(server, ADDRESS), []
    shows_price_of(page, pricer, STONE)
    page.route(
        "**/explain", lambda route: held.append(route) if '"1.5"' in route.request.post_data else route.continue_()
    )
    with page.expect_request("**/explain"):
        page.get_by_label("Carat").fill("1.5")
    page.get_by_label("Carat").fill("0.5")
    shows_price_of(page, pricer, STONE | {"carat": 0.5})
    held[0].fulfill(json=pricer.explain(STONE | {"carat": 1.5}))
    page.evaluate("fetch('health/live').then(() => new Promise(requestAnimationFrame))")
    shows_price_of(page, pricer, STONE | {"carat": 0.5})


def test_a_stopped_service_is_noticed_and_can_be_tried_again(visit, pricer):
    with Server() as server:
        page = visit(server, ADDRESS, failures=True)
        shows_price_of(page, pricer, STONE)
    page.get_by_label("Carat").fill("2")
    expect(page.get_by_role("alert")).to_contain_text("can't be reached")
    expect(page.locator("#price")).to_be_hidden()
    with Server("--port", server.port):
        page.get_by_role("button", name="Try again").click()
        shows_price_of(page, pricer, STONE | {"carat": 2})
        expect(page.get_by_role("alert")).to_be_hidden()


def test_it_asks_for_a_key(visit, pricer):
    with Server("--api-keys", "right") as server:
        page = visit(server, ADDRESS, failures=True)
        page.get_by_label("API key", exact=True).fill("wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#key-error")).to_contain_text("not accepted")
        page.get_by_label("API key", exact=True).fill("right")
        page.keyboard.press("Enter")
        shows_price_of(page, pricer, STONE)
        assert "right" not in page.url


def test_a_file_is_corrected_summarised_and_downloaded(visit, server):
    page = visit(server, "/#file", failures=True)
    give_file(page, (SAMPLES / "mixed-stock.csv").read_bytes().replace(b"Carat", b"Gewicht"))
    expect(page.locator("#file-status")).to_contain_text("No column gives carat")
    page.get_by_label("Read column 3, Gewicht, as").select_option("carat")
    expect(page.locator("#counts dd")).to_have_text(["5", "7", "3"])
    expect(page.locator("#furthest tbody tr")).to_have_count(4)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert download.value.suggested_filename == "stock-priced.csv"
    rows = records(download.value.path().read_text("utf-8"))
    assert [row["quote_status"] for row in rows] == [row["Expected status"] for row in rows]


def test_a_dropped_files_html_stays_text(visit, server):
    page, markup = visit(server, "/#file"), "<img src=x onerror=alert(1)>"
    expect(page.get_by_label("Price basis")).to_be_attached()
    dropped = page.evaluate_handle(
        "([text, name]) => { const drop = new DataTransfer(); drop.items.add(new File([text], name)); return drop }",
        [f"Stock #,Carat,Color,Clarity,Total,{markup}\n{markup},1,G,VS2,5000,{markup}\n", f"{markup}.csv"],
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    for place in ("#furthest", "#columns", "#file-name"):
        expect(page.locator(place)).to_contain_text(markup)
    assert page.locator("main img").count() == 0


def test_a_large_file_adds_little_to_the_page(visit, server):
    page = visit(server, "/#file")
    give_file(page, made_up_stock(100_000).write_csv().encode())
    expect(page.locator("#counts-title")).to_have_text("100,000 rows")
    assert page.locator("*").count() < 1500


def test_models_stand_side_by_side(visit, dealer_server):
    page = visit(dealer_server, "/#models")
    expect(page.locator("#live-models")).to_contain_text("price:1 (network)")
    expect(page.locator("#model-tables tbody tr")).to_have_count(17)
    expect(page.locator("#model-tables .chip")).to_have_count(2)


def test_the_keyboard_alone_is_enough(visit, server, pricer):
    page = visit(server, ADDRESS)
    shows_price_of(page, pricer, STONE)

    def tab_to(selector, key="Tab"):
        for _ in range(60):
            page.keyboard.press(key)
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"the keyboard never reached {selector}")

    tab_to("#carat")
    page.keyboard.type("1.1")
    tab_to("#color")
    page.keyboard.press("ArrowUp")
    shows_price_of(page, pricer, STONE | {"carat": 1.1, "color": "F"})
    tab_to("#clarity-up")
    page.keyboard.press("Enter")
    shows_price_of(page, pricer, STONE | {"carat": 1.1, "color": "F", "clarity": "VS1"})
    expect(page.locator("#clarity-up")).to_be_focused()
    tab_to("[href='#file']", "Shift+Tab")
    page.keyboard.press("Enter")
    with page.expect_file_chooser() as chooser:
        tab_to("#file-input")
        page.keyboard.press("Space")
    chooser.value.set_files(SAMPLES / "clean.csv")
    expect(page.locator("#counts-title")).to_have_text("12 rows")
    tab_to("[data-format=xlsx]")
    with page.expect_download():
        page.keyboard.press("Enter")


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [375, 1440])
def test_every_view_passes_axe_and_fits_the_screen(visit, server, scheme, width):
    page = visit(server, f"{ADDRESS}&asking_price=5000", color_scheme=scheme, viewport={"width": width, "height": 900})
    page.evaluate(AXE)
    for view, ready in (
        ("Price a stone", "#grid td"),
        ("Price a file", "#furthest td"),
        ("Models", "#model-tables td"),
    ):
        page.get_by_role("link", name=view).click()
        if "file" in view:
            give_file(page, (SAMPLES / "mixed-stock.csv").read_bytes())
        expect(page.locator(ready).first).to_be_visible()
        found = page.evaluate("axe.run()")["violations"]
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in found if fault["impact"] != "minor"] == []
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_quote_prints_on_one_page_and_the_page_is_small(visit, server, pricer):
    page = visit(server, f"{ADDRESS}&asking_price=5000")
    shows_price_of(page, pricer, STONE)
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1
    assert page.evaluate("performance.getEntries().reduce((sum, e) => sum + (e.decodedBodySize ?? 0), 0)") < 300_000


def test_the_api_reference_works_offline(visit, server):
    page = visit(server, "/docs")
    page.get_by_text("Price a stone", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("price_per_carat")

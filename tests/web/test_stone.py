"""The "Price a stone" view."""

import re
from datetime import date

import pytest
from playwright.sync_api import expect

from diamond_pricer.registry.store import Ref, Registry
from tests.strategies import STONE
from tests.web.pages import address_of, enter, hold, is_accessible_and_fits, on_both_screens, shows_quote

OLD_MODEL = "bundled-price:1"


def test_nothing_of_the_example_enters_the_users_stone(visit, server):
    page = visit(server)
    expect(page.locator("#quote-title")).to_contain_text("example")
    expect(page.locator("#grid button:enabled, #alternatives button")).to_have_count(0)
    stone = {"carat": 1.01, "measurements": "6.70-6.74x3.75"}
    enter(page, **stone)
    expect(page.locator("#no-quote")).to_have_text("Give the colour and clarity.")
    expect(page.locator("#predicted-cut")).to_have_text("Fair")
    expect(page.locator("[aria-invalid]")).to_have_count(0)
    enter(page, color="G", clarity="VS2")
    shows_quote(page, server, stone | {"color": "G", "clarity": "VS2"})
    expect(page.locator("#described")).to_have_text("1.01 ct · natural · round · G · VS2 · 6.7 × 6.74 × 3.75 mm")


def test_the_form_has_every_field_and_choice_and_takes_real_stones(visit, server):
    page = visit(server)
    expect(page.locator("#price")).to_be_visible()
    controls = page.locator("#stone-form :is(input, select):not(#model)")
    offered = controls.evaluate_all(
        "all => all.map(c => [c.id, [...c.options ?? []].map(o => o.value).filter(Boolean)])"
    )
    assert dict(offered) == {field["name"]: field["choices"] for field in server.client.get("/fields").json()}

    stone = {"carat": "1,25", "color": "E", "clarity": "VS1", "cut": "Excellent", "shape": "oval", "lab": "GIA"}
    for change in (stone, {"origin": "lab-grown"}):
        enter(page, **change)
        shows_quote(page, server, stone := stone | change)
    page.get_by_role("button", name="Clear").click()
    fancy = {"carat": 1, "clarity": "VS2", "shape": "cushion", "fancy_color": "Yellow", "fancy_intensity": "Fancy"}
    enter(page, **fancy)
    shows_quote(page, server, fancy)
    page.locator("#cell-Fancy-Intense-VS1").click()
    shows_quote(page, server, fancy | {"fancy_intensity": "Fancy Intense", "clarity": "VS1"})


def test_a_refusal_stands_beside_its_field_and_turns_red_once_it_is_left(visit, server):
    page = visit(server, address_of(STONE, color="M", model=OLD_MODEL))
    expect(page.locator("#color-error")).to_contain_text("J")
    expect(page.locator("#color")).to_have_attribute("aria-invalid", "true")
    expect(page.locator("#price")).to_be_hidden()
    enter(page, color="G", measurements="6.")
    expect(page.locator("#measurements-error")).to_contain_text("three sizes")
    expect(page.locator("[aria-invalid]")).to_have_count(0)
    page.keyboard.press("Tab")
    expect(page.locator("#measurements")).to_have_attribute("aria-invalid", "true")


def test_an_asking_price_is_read_as_it_is_typed(visit, dealer):
    page = visit(dealer, address_of(STONE))
    fair = shows_quote(page, dealer, STONE)["price"]
    enter(page, asking_price="6000,50")
    expect(page.locator("#verdict")).to_contain_text("The asking price of €6,000.50 is")
    enter(page, asking_price=fair)
    expect(page.locator("#verdict")).to_contain_text("matches the fair price. That is inside the range.")
    for foreign in ({"asking_price": "£4062"}, {"asking_price": 4062, "currency": "inr"}):
        enter(page, **foreign)
        expect(page.locator("#warnings")).to_contain_text("in INR" if "currency" in foreign else "in GBP")
        expect(page.locator("#verdict")).to_be_hidden()


def test_the_predicted_cut_can_be_used_and_its_refusal_is_its_own(visit, dealer):
    page = visit(dealer, address_of(STONE, cut="Good"))
    page.get_by_role("button", name="Price as Ideal").click()
    shows_quote(page, dealer, STONE | {"cut": "Ideal"})
    page = visit(dealer, "/?carat=1&color=G&clarity=VS2&shape=oval&depth=62&table=58")
    expect(page.locator("#cut-note")).to_contain_text("The cut model, bundled-cut:1, grades only shape: round")
    expect(page.locator("#price")).to_be_visible()


def test_a_promotion_reaches_the_open_page_and_an_older_link_says_so(visit, dealer):
    page = visit(dealer, address_of(STONE))
    shows_quote(page, dealer, STONE, "price:1")
    page.get_by_role("button", name="Copy link").click()
    expect(page.locator("#shared")).to_have_text("Link copied.")
    link = page.evaluate("navigator.clipboard.readText()")
    assert dealer.token not in link

    Registry(dealer.models).promote(Ref("price", 2))
    shows_quote(page, dealer, STONE, "price:2")
    expect(page.locator("#price-basis")).to_contain_text(re.compile("assumed to be from .* by price:2"))
    expect(page.locator("#model option:checked")).to_have_text("price:2 (live)")
    expect(page.locator("#shared")).to_be_empty()

    page.goto(link)
    expect(page.locator("#model-changed")).to_contain_text("priced by price:1, and the answer below is by price:2")
    page.get_by_role("button", name="Show the link's quote").click()
    shows_quote(page, dealer, STONE, "price:1")
    page.get_by_role("button", name="Copy link").click()
    expect(page.locator("#shared")).to_have_text("Link copied.")
    enter(page, carat=1.1)
    expect(page.locator("#shared")).to_be_empty()


@pytest.mark.parametrize("model", ["nope", "bundled-cut"])
def test_a_link_to_no_price_model_has_a_way_on(visit, server, model):
    page = visit(server, address_of(STONE, model=model), failures=True)
    expect(page.get_by_role("alert")).to_contain_text(model)
    page.get_by_role("button", name="Use the live model").click()
    shows_quote(page, server, STONE)


def test_an_old_price_never_stands_beside_a_new_stone(visit, server):
    page = visit(server, address_of(STONE), failures=True)
    shows_quote(page, server, STONE)
    # The page's ten seconds of patience pass in one.
    page.evaluate("{ const real = AbortSignal.timeout; AbortSignal.timeout = (ms) => real.call(AbortSignal, ms / 10) }")
    hold(page, "**/price/batch*")
    enter(page, carat=2)
    expect(page.locator("#stone-view .panels")).to_have_css("opacity", "0.35")
    expect(page.get_by_role("alert")).to_contain_text("not answering")
    expect(page.locator("#price")).to_be_hidden()
    page.reload()

    failures = {
        "reached: a gateway answered 504": lambda route: route.fulfill(status=504, json={"message": "Gateway Timeout"}),
        "can't be reached.Try again": lambda route: route.abort(),
    }
    for carat, (message, fail) in enumerate(failures.items(), 3):
        page.unroute_all()
        page.route("**/price/batch*", fail)
        enter(page, carat=carat)
        expect(page.locator("[aria-busy=false] [role=alert]")).to_contain_text(message)
        expect(page.locator("#price")).to_be_hidden()
    page.unroute_all()
    page.get_by_role("button", name="Try again").click()
    shows_quote(page, server, STONE | {"carat": 4})
    expect(page.get_by_role("alert")).to_be_hidden()


def test_replaced_work_is_cancelled(visit, server):
    page = visit(server, address_of(STONE))
    shows_quote(page, server, STONE)
    hold(page, "**/explain*", lambda request: '"1.5"' in request.post_data)
    with page.expect_request("**/explain*"):
        enter(page, carat=1.5)
    with page.expect_event("requestfailed", lambda request: "explain" in request.url):
        enter(page, carat=0.5)
    shows_quote(page, server, STONE | {"carat": 0.5})


@on_both_screens
def test_prices_are_in_view_and_a_touch_gives_a_figure(visit, server, screen):
    page = visit(server, address_of(STONE, clarity="SI2", model=OLD_MODEL))
    shows_quote(page, server, STONE | {"clarity": "SI2"}, OLD_MODEL)
    touch = "tap" if screen == "phone" else "click"
    for price in ("#listings tbody tr:first-child td:last-child", "#grid [aria-current]"):
        box = page.locator(price).bounding_box()
        assert 0 < box["x"] < box["x"] + box["width"] < page.viewport_size["width"]
    getattr(page.locator("#chart .u-over"), touch)()
    expect(page.locator("#chart-reading")).to_have_text(re.compile(r"[\d.]+ ct: \$[\d,]+"))
    getattr(page.locator("#cell-H-SI1"), touch)()
    quote = shows_quote(page, server, STONE | {"color": "H", "clarity": "SI1"}, OLD_MODEL)
    if screen == "phone":
        expect(page.locator("#peek")).to_be_in_viewport()
        expect(page.locator("#peek")).to_contain_text(f"{quote['price']:,.0f}")
    is_accessible_and_fits(page)


def test_a_full_report_prints_on_one_page(visit, server):
    report = {"polish": "Excellent", "symmetry": "Very Good", "fluorescence": "Faint", "lab": "GIA", "eye_clean": "Yes"}
    report |= {"carat": 1.01, "color": "G", "clarity": "VS2", "cut": "Excellent", "depth": 61.8, "table": 57}
    report |= {"measurements": "6.42-6.46x3.98", "asking_price": 5000, "shade": "None", "milky": "No"}
    page = visit(server, address_of(report))
    shows_quote(page, server, report)
    assert page.evaluate("performance.getEntries().reduce((sum, e) => sum + (e.decodedBodySize ?? 0), 0)") < 400_000
    page.emulate_media(media="print")
    expect(page.get_by_text(f"Printed on {date.today().day} {date.today():%B %Y}")).to_be_visible()
    expect(page.locator("#predicted-cut")).to_be_visible()
    expect(page.locator("#verdict")).to_be_visible()
    pages = {paper: len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) for paper in ("A4", "Letter")}
    assert pages == {"A4": 1, "Letter": 1}


def test_the_keyboard_alone_is_enough(visit, server):
    page = visit(server, address_of(STONE))
    shows_quote(page, server, STONE)

    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"the keyboard never reached {selector}")

    tab_to("#carat")
    page.keyboard.type("1.1")
    tab_to("#color")
    page.keyboard.press("ArrowUp")
    shows_quote(page, server, STONE | {"carat": 1.1, "color": "F"})
    tab_to("#clarity-up")
    page.keyboard.press("Enter")
    shows_quote(page, server, STONE | {"carat": 1.1, "color": "F", "clarity": "VS1"})
    expect(page.locator("#clarity-up")).to_be_focused()

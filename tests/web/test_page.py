"""The Models view, the key, and the API reference."""

import pytest
from playwright.sync_api import expect

from tests.commands import SAMPLES
from tests.servers import Server
from tests.web.pages import give_files, is_accessible_and_fits


@pytest.fixture(scope="session")
def locked_server(dealer_models):
    with Server("--api-keys", "right", "--models", dealer_models) as server:
        yield server


def test_models_shows_every_version_and_open_can_change_which_is_live(visit, dealer):
    page = visit(dealer, "/#models")
    entries = {entry["name"]: entry for entry in dealer.client.get("/models").json()["models"]}
    expect(page.locator(".versions tbody tr")).to_have_count(sum(len(entry["versions"]) for entry in entries.values()))
    for version in entries["price"]["details"]:
        row = page.locator(".versions tr", has_text=f"price:{version['version']}").filter(has_text="EUR")
        expect(row).to_contain_text(f"{version['metrics']['mean_error_percent']:.1f}"[:-1])
    live = page.locator(".versions tbody th", has=page.locator(".chip"))
    expect(live).to_contain_text(["price:1", "bundled-cut:1"])
    is_accessible_and_fits(page)
    page.get_by_role("button", name="Make live: price:2").click()
    expect(live).to_contain_text(["price:2", "bundled-cut:1"])
    expect(page.locator("#live-price")).to_contain_text("price:2")
    page.get_by_role("button", name="Go back to the price model before").click()
    expect(page.locator("#live-price")).to_contain_text("price:1")
    assert dealer.live() == "price:1"


def test_a_key_given_late_opens_everything_and_serve_offers_no_change(visit, locked_server):
    page = visit(locked_server, "/#models", failures=True)
    key = page.get_by_label("API key", exact=True)
    key.press("Escape")
    page.get_by_role("link", name="Price a file").click()
    key.fill("wrong")
    key.press("Enter")
    expect(page.locator("#key-error")).to_contain_text("not accepted")
    key.fill("right")
    key.press("Enter")
    give_files(page, {"stock.csv": (SAMPLES / "clean.csv").read_bytes()})
    expect(page.locator("#counts-card-title")).to_have_text("12 rows")
    expect(page.get_by_label("Price basis")).to_be_visible()
    assert "right" not in page.url

    page.get_by_role("link", name="Models").click()
    expect(page.locator("#live-price")).to_be_visible()
    expect(page.locator("#models-view button")).to_have_count(0)
    page.get_by_role("link", name="My prices").click()
    expect(page.locator("#prices-view")).to_contain_text("diamond-pricer open")


def test_a_tab_without_the_token_says_where_it_is(visit, dealer):
    page = visit(dealer, failures=True)
    expect(page.locator("#price")).to_be_visible()
    page.goto(f"{dealer.url}/#token=of-an-earlier-start")
    expect(page.locator("#key-card")).to_contain_text("diamond-pricer open")
    expect(page.locator("#stone-form")).to_be_hidden()
    page.goto(dealer.address)
    expect(page.locator("#price")).to_be_visible()
    assert page.url == f"{dealer.url}/"


def test_the_api_reference_works_offline_and_has_a_way_back(visit, server):
    page = visit(server, "/docs")
    page.get_by_text("Price a stone", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("price_per_carat")
    page.get_by_role("link", name="Back to the dashboard").click()
    expect(page.locator("#price")).to_be_visible()

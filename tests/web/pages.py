"""Steps that the browser tests share."""

import io
from pathlib import Path
from urllib.parse import urlencode

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.commands import records

AXE = (Path(__file__).parent / "vendor" / "axe.min.js").read_text("utf-8")
SIGNS = {"USD": "$", "EUR": "€"}
on_both_screens = pytest.mark.parametrize("screen", ["desktop", "phone"], indirect=True)


def address_of(stone, **more):
    return f"/?{urlencode(stone | more)}"


def shows_quote(page, server, stone, model=None):
    quote = server.client.post("/price", json=stone, params={"model": model} if model else None).json()
    expect(page.locator("#price")).to_have_text(f"{SIGNS[quote['currency']]}{quote['price']:,.0f}")
    expect(page.locator("#stone-view [aria-busy=true]")).to_have_count(0)
    return quote


def enter(within, **values):
    """Fills the controls whose ids end with the given names."""
    for name, value in values.items():
        control = within.locator(f"#{name}, [id$='-{name}']:is(input, select)").filter(visible=True)
        if control.evaluate("control => control.tagName") == "SELECT":
            control.select_option(str(value))
        else:
            control.fill(str(value))


def give_files(page, files, view="file"):
    """`files` are contents by name."""
    given = [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files.items()]
    page.locator(f"#{view}-input").set_input_files(given)


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def downloaded_rows(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    return records(download.value.path().read_text("utf-8"))


def hold(page, pattern, when=lambda request: True):
    """Keeps matching requests from the service. The list that it gives fills with their routes."""
    held = []
    page.route(pattern, lambda route: held.append(route) if when(route.request) else route.continue_())
    return held


def is_accessible_and_fits(page):
    expect(page.locator("[aria-busy=true]").filter(visible=True)).to_have_count(0)
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE)
    for scheme, options in (("dark", {"runOnly": ["color-contrast"]}), ("light", {})):
        page.emulate_media(color_scheme=scheme)
        found = page.evaluate("options => axe.run({...options, resultTypes: ['violations']})", options)["violations"]
        faults = [(fault["id"], fault["nodes"][0]["html"]) for fault in found if fault["impact"] != "minor"]
        assert not faults, faults
    width = page.evaluate("document.documentElement.scrollWidth")
    assert width == page.viewport_size["width"], width

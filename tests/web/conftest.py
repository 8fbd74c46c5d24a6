import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from diamond_pricer.registry.store import Ref, Registry
from tests.web.local import LocalServer

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SCREENS = {
    "desktop": {"viewport": {"width": 1440, "height": 900}},
    "phone": {"viewport": {"width": 375, "height": 720}, "has_touch": True},
}
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    """Playwright holds the thread's event loop, so it ends before another module's tests begin."""
    if CHROMIUM is None:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture(scope="module", params=SCREENS)
def screen(request):
    return request.param


@pytest.fixture(scope="module")
def context(browser, screen):
    with browser.new_context(**SCREENS[screen], permissions=["clipboard-read", "clipboard-write"]) as context:
        yield context


@pytest.fixture
def visit(context):
    """Opens a page. Afterwards, no request may have left the service, and the console must be clean."""
    strays, complaints = [], []

    def open_page(server, address="/", *, failures=False):
        page = context.new_page()
        page.set_default_timeout(20_000)
        own = (server.url, f"blob:{server.url}", "data:")
        page.on("request", lambda request: None if request.url.startswith(own) else strays.append(request.url))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        # The browser itself notes each request that fails.
        page.on(
            "console", lambda note: None if failures and "Failed to load" in note.text else complaints.append(note.text)
        )
        if isinstance(server, LocalServer):
            page.goto(server.address)
        page.goto(server.url + address)
        return page

    yield open_page
    for page in context.pages:
        page.close()
    assert (strays, complaints) == ([], [])


@pytest.fixture(scope="session")
def _dealer(dealer_models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("open")
    with LocalServer(shutil.copytree(dealer_models, folder / "models")) as running:
        yield running


@pytest.fixture
def dealer(_dealer):
    """`open` on a dealer's models. price:1 is live, and price:2 asks twice as much."""
    Registry(_dealer.models).promote(Ref("price", 1))
    _dealer.wait_until_live("price:1")
    return _dealer

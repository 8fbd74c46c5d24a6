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
    "--disable-site-isolation-trials",
    "--renderer-process-limit=1",
    "--process-per-site",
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


@pytest.fixture(scope="module")
def screen(request):
    """A desktop, unless the test asks for both screens. The acceptance checks run every test on a phone."""
    return getattr(request, "param", "desktop")


@pytest.fixture(scope="module")
def page(browser, screen):
    """The tests share a tab, since a new one costs more than most of them do."""
    with browser.new_context(**SCREENS[screen], permissions=["clipboard-read", "clipboard-write"]) as context:
        yield context.new_page()


@pytest.fixture
def visit(page):
    """Opens an address. Afterwards, no request may have left the service, and the console must be clean."""
    servers, requests, complaints, tolerated = [], [], [], []
    listeners = {
        "request": lambda request: requests.append(request.url),
        "pageerror": lambda error: complaints.append(str(error)),
        "console": lambda note: complaints.append(note.text),
    }
    for event, listener in listeners.items():
        page.on(event, listener)

    def open_address(server, address="/", *, failures=False):
        servers.extend([server.url, f"blob:{server.url}"])
        # The browser itself notes each request that fails.
        tolerated.extend(["Failed to load"] if failures else [])
        if isinstance(server, LocalServer):
            page.goto(f"{server.url}{address.partition('#')[0]}#token={server.token}")
        if "#" in address or not isinstance(server, LocalServer):
            page.goto(server.url + address)
        return page

    yield open_address
    page.goto("about:blank")
    page.unroute_all()
    page.emulate_media(media="null", color_scheme="light")
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert [url for url in requests if not url.startswith((*servers, "data:"))] == []
    assert [text for text in complaints if not text.startswith(tuple(tolerated))] == []


@pytest.fixture(scope="session")
def _dealer(dealer_models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("open")
    with LocalServer(shutil.copytree(dealer_models, folder / "models")) as running:
        yield running


@pytest.fixture
def dealer(_dealer):
    """`open` on a dealer's models. price:1 is live, and price:2 asks twice as much."""
    Registry(_dealer.models).promote(Ref("price", 1))
    _dealer.client.delete("/training")
    _dealer.wait_until_live("price:1")
    return _dealer

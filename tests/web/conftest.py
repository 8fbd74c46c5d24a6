import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a page. Afterwards, no request may have left the service, and the console must be clean."""
    contexts, strays, complaints = [], [], []

    def open_page(server, address="/", *, failures=False, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options}))
        page = contexts[-1].new_page()
        own = (server.url, f"blob:{server.url}", "data:")
        page.on("request", lambda request: None if request.url.startswith(own) else strays.append(request.url))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        # The browser itself notes each request that fails.
        page.on(
            "console", lambda note: None if failures and "Failed to load" in note.text else complaints.append(note.text)
        )
        page.goto(server.url + address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert (strays, complaints) == ([], [])

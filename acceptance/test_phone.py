"""Every browser test again, at a phone's size. Both sizes together are too slow for `make test`."""

import pytest

from tests.web.conftest import _dealer, browser, dealer, page, visit  # noqa: F401
from tests.web.test_file import *  # noqa: F403
from tests.web.test_page import *  # noqa: F403
from tests.web.test_prices import *  # noqa: F403
from tests.web.test_stone import *  # noqa: F403


@pytest.fixture(scope="module")
def screen(request):
    return getattr(request, "param", "phone")

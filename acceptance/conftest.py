import os
from pathlib import Path

import pytest

from tests.conftest import *  # noqa: F403


@pytest.fixture(scope="session")
def price_lists():
    """Other people's price lists, which the project can't ship. docs/accuracy.md says where they are from."""
    folder = os.environ.get("PRICE_LISTS")
    if not folder:
        pytest.skip("set PRICE_LISTS to a folder with the three outside price lists")
    return Path(folder)

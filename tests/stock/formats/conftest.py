import pytest


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """A folder that a property test may use for all of its examples."""
    return tmp_path_factory.mktemp("formats")

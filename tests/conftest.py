import os
import shutil
import signal

import pytest
from hypothesis import HealthCheck, settings

from diamond_pricer import Pricer
from diamond_pricer.registry.store import Ref, Registry
from tests.commands import run
from tests.markets import made_up_stock
from tests.servers import Server

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# XGBoost's idle threads would spin, and slow the tests that run beside it.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
# Under nohup, the commands that the tests start would inherit its deafness to a hangup.
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """Keeps the tests away from the models and settings of whoever runs them."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("DIAMOND_PRICER_")]:
            patch.delenv(name)
        patch.setenv("DIAMOND_PRICER_MODELS", str(tmp_path_factory.mktemp("no-models")))
        yield


@pytest.fixture(scope="session")
def pricer(home):
    return Pricer.load()


@pytest.fixture(scope="session")
def pricer_2007(home):
    """Its `price` stands for bundled-price."""
    return Pricer(Registry.open(), {"price": Registry.open().load(Ref("bundled-price", 1))})


@pytest.fixture(scope="session")
def server(home):
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    return server.client


@pytest.fixture(scope="session")
def dealer_models(tmp_path_factory, home):
    """price:1 is live. price:2 learnt the same stones at twice the prices."""
    folder = tmp_path_factory.mktemp("dealer")
    for factor, options in ((1, ["--promote"]), (2, [])):
        made_up_stock(600, lab_grown=0.3, factor=factor).write_csv(folder / "stock.csv")
        run("train", folder / "stock.csv", "--models", folder / "models", "--currency", "EUR", *options)
    return folder / "models"


@pytest.fixture
def models(dealer_models, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(dealer_models, tmp_path / "models")

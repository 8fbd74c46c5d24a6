"""The right model goes on serving, and says so, when its files are lost."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from diamond_pricer import Pricer, PricerError
from diamond_pricer.registry.store import Ref, Registry
from tests.api.test_operation import promote_then_damage
from tests.commands import records, refusal
from tests.servers import Server, eventually
from tests.strategies import STONE

FILE = f"{','.join(STONE)}\n{','.join(map(str, STONE.values()))}\n"
NOBODY = 65534


def emptied(models):
    shutil.rmtree(models / "price")


def emptied_then_trained_without_promoting(models):
    (models / "price/live.json").write_text('{"live": null, "before": [], "newest": 2}')


def version_removed(models):
    shutil.rmtree(models / "price/1")


def version_damaged(models):
    (models / "price/1/model.onnx").write_bytes(b"spoilt")


def history_damaged(models):
    (models / "price/live.json").write_text("{")


def answers(server, query=""):
    """The model and the price, for a single stone and for a file."""
    quote = server.client.post(f"/price{query}", json=STONE).json()
    (row,) = records(server.client.post(f"/score{query}", content=FILE).text)
    return {
        ("{name}:{version}".format(**quote["model"]), quote["price"]),
        (row["quote_model"], float(row["quote_price"])),
    }


def failing(server):
    return server.metric("model_load_failing", name="price")


@pytest.fixture(scope="module")
def folder(dealer_models, tmp_path_factory):
    return shutil.copytree(dealer_models, tmp_path_factory.mktemp("lost") / "models")


@pytest.fixture(scope="module")
def running(folder):
    with Server("--models", folder) as server:
        yield server


@pytest.fixture(scope="module")
def first(dealer_models):
    return {("price:1", Pricer.load(dealer_models).price(STONE)["price"])}


@pytest.fixture
def service(running, folder, dealer_models, first):
    """Afterwards the folder is put back, and the server must recover."""
    yield running
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(dealer_models, folder)
    eventually(lambda: not failing(running) and answers(running) == first)
    assert running.log("failure") == []


@pytest.mark.parametrize(
    "loss",
    [shutil.rmtree, emptied, emptied_then_trained_without_promoting, version_removed, version_damaged, history_damaged],
)
def test_the_loaded_model_goes_on_answering_quotes_and_files(service, folder, first, loss):
    loss(folder)
    eventually(lambda: failing(service) == 1)
    assert answers(service) == answers(service, "?model=price:1") == first
    assert service.client.get("/health/ready").status_code == 200


def test_a_new_model_under_an_old_number_is_noticed(service, folder, first):
    assert answers(service) == answers(service, "?model=price:1") == first
    second = Pricer.load(folder).price(STONE, "price:2")["price"]
    manifest = json.loads((folder / "price/2/manifest.json").read_text())
    (folder / "price/2/manifest.json").write_text(json.dumps(manifest | {"version": 1}))
    version_removed(folder)
    (folder / "price/2").rename(folder / "price/1")
    assert eventually(lambda: answers(service) == answers(service, "?model=price:1") == {("price:1", second)})


@pytest.mark.parametrize(
    "loss", [lambda models: None, version_removed, version_damaged], ids=["sound", "gone", "spoilt"]
)
def test_a_rollback_to_the_bundled_model_works(service, folder, loss):
    loss(folder)
    bundled = str(Registry(folder).rollback("price"))
    assert bundled.startswith("bundled-")
    assert eventually(lambda: {label for label, _ in answers(service)} == {bundled} and not failing(service))


def test_replacement_workers_serve_the_model_that_was_last_live(models):
    second = {("price:2", Pricer.load(models).price(STONE, "price:2")["price"])}
    with Server("--models", models, workers=2) as server:
        Registry(models).promote(Ref("price", 2))
        eventually(lambda: server.metric("live_model", name="price", version="2") == 2)
        shutil.rmtree(models)
        server.kill_workers()
        assert answers(server) == second
        assert failing(server) == 2


def test_a_damaged_promotion_leaves_the_old_version_serving(service, folder, first):
    failures = service.metric("model_load_failures_total")
    promote_then_damage(folder)
    eventually(lambda: failing(service) == 1)
    assert service.metric("model_load_failures_total") == failures + 1
    assert eventually(lambda: "checksum" in service.log("model_load_failed")[-1]["message"])
    assert answers(service) == first
    assert service.client.post("/price?model=price:2", json=STONE).json()["code"] == "damaged_model"
    assert "checksum" in refusal("serve", "--port", 0, "--models", folder, timeout=60)


def test_a_read_only_models_folder_is_noticed_by_the_check_before_training():
    with tempfile.TemporaryDirectory() as name:
        folder, user = Path(name), os.geteuid()
        Registry(folder / "new").check_name("price", "price")
        assert not list(folder.iterdir())
        folder.chmod(0o555)
        # Permissions don't bind root.
        os.seteuid(user or NOBODY)
        try:
            with pytest.raises(PricerError, match="can't be written to: Permission denied"):
                Registry(folder).check_name("price", "price")
        finally:
            os.seteuid(user)

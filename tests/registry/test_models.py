import gc
import json
import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from diamond_pricer import DamagedModel, Pricer, UnknownModel
from diamond_pricer.registry.store import Ref, Registry
from diamond_pricer.stones.stone import Stones, check_stone
from tests.commands import ROOT, refusal, run
from tests.strategies import STONE


def live(models):
    return tuple(Pricer.load(models).price(STONE)["model"].values())


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_promote_and_rollback_walk_the_history(models):
    run("models", "promote", "price:2", "--models", models)
    assert live(models) == ("price", 2)
    run("models", "rollback", "price", "--models", models)
    assert live(models) == ("price", 1)
    assert run("models", "rollback", "price", "--models", models).stdout == "bundled-market:1 is live.\n"
    assert "no earlier" in refusal("models", "rollback", "price", "--models", models)


def test_a_pricer_keeps_its_version_until_refreshed(models):
    pricer = Pricer.load(models)
    before = pricer.price(STONE)
    run("models", "promote", "price:2", "--models", models)
    assert pricer.price(STONE) == before
    assert pricer.refresh() == {}
    assert pricer.price(STONE)["price"] == pytest.approx(2 * before["price"], rel=0.03)


def test_a_replaced_model_is_freed_at_once(models):
    pricer = Pricer.load(models)
    pricer.price(STONE)
    replaced = weakref.ref(pricer.model("price"))
    Registry(models).promote(Ref("price", 2))
    gc.disable()
    try:
        pricer.refresh()
        assert replaced() is None
    finally:
        gc.enable()


def test_list_and_show(models):
    listed = run("models", "list", "--models", models).stdout
    assert listed.splitlines()[1].split()[:4] == ["price", "1", "1,2", "network"]
    assert "price is price:1 and cut is bundled-cut:1" in listed
    assert json.loads(run("models", "show", "price:2", "--models", models).stdout)["currency"] == "EUR"


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda folder: (folder / "model.onnx").write_bytes(b"x"), "checksum"),
        (lambda folder: (folder / "model.onnx").unlink(), "model.onnx can't be read"),
        (lambda folder: (folder / "manifest.json").write_text("{"), "not a valid manifest"),
        (lambda folder: edit_manifest(folder, lambda m: m.update(format_version=99)), "Upgrade"),
        (lambda folder: edit_manifest(folder, lambda m: m.update(version=1)), "that of price:1"),
        (lambda folder: edit_manifest(folder, lambda m: m["onnx"]["ranks"]["cut"].reverse()), "grades"),
        (lambda folder: edit_manifest(folder, lambda m: m["probes"][0]["answer"].reverse()), "no longer get"),
    ],
)
def test_a_damaged_model_is_refused(models, damage, reason):
    damage(models / "price" / "2")
    with pytest.raises(DamagedModel, match=reason):
        Pricer.load(models).price(STONE, "price:2")
    assert reason in refusal("models", "promote", "price:2", "--models", models)
    assert live(models) == ("price", 1)


@pytest.mark.parametrize("reference", ["nothing", "price:9", "../price", "price:0", "price:1:1", "a" * 500])
def test_an_unknown_model_is_refused(dealer_models, reference):
    with pytest.raises(UnknownModel):
        Pricer.load(dealer_models).price(STONE, reference)


def test_bundled_names_are_reserved(tmp_path):
    assert "kept for" in refusal("train", "--name", "bundled-mine", "--models", tmp_path)
    assert "kept for" in refusal("models", "rollback", "bundled-price", "--models", tmp_path)
    assert "names a price model" in refusal("train", "--name", "price", "--task", "cut", "--models", tmp_path)


@pytest.mark.parametrize("command", [["serve"], ["score", ROOT / "tests/samples/clean.csv"]])
def test_a_missing_models_folder_is_an_error(tmp_path, command):
    assert "no models folder" in refusal(*command, "--models", tmp_path / "typo")


def test_writers_at_once_each_get_their_own_whole_version(models):
    registry = Registry(models)
    manifest, files = registry.manifest(Ref("price", 1)), {"model.onnx": (models / "price/1/model.onnx").read_bytes()}
    with ThreadPoolExecutor(8) as pool:
        added = list(pool.map(lambda _: Registry(models).add(manifest, files), range(8)))
    assert sorted(registry.load(ref).manifest.version for ref in added) == list(range(3, 11))


def test_a_deleted_versions_number_is_not_given_out_again(models):
    registry = Registry(models)
    manifest = registry.manifest(Ref("price", 1))
    shutil.rmtree(models / "price" / "2")
    assert registry.add(manifest, {}) == ("price", 3)


def test_format_1_reads_egl_usa_as_egl():
    binding = Pricer.load(ROOT / "tests/registry/formats/1").model("price").model.binding
    rows = [
        binding.to_model(Stones.of([check_stone(STONE | {"lab": lab}, "price")]).rows) for lab in ("EGL USA", "EGL")
    ]
    np.testing.assert_array_equal(*rows)


def test_every_shipped_2007_model_gives_the_answers_of_its_release():
    pricer = Pricer.load()
    for name, cases in json.loads((ROOT / "tests/registry/shipped.json").read_text()).items():
        for stone, expected in cases:
            answer = pricer.cut_class(stone, name)["probabilities"] if "cut" in name else pricer.price(stone, name)
            assert {key: answer[key] for key in expected} == pytest.approx(expected, rel=1e-3, abs=2e-4), name


def test_the_shipped_models_fit_in_15_mb():
    assert sum(path.stat().st_size for path in (ROOT / "models").rglob("*") if path.is_file()) < 15_000_000


@pytest.mark.parametrize("folder", sorted((ROOT / "tests/registry/formats").glob("*")), ids=lambda path: path.name)
def test_a_folder_written_in_each_format_still_opens(folder):
    """These folders are never remade. Each new format adds one."""
    expected, pricer = json.loads((folder / "answers.json").read_text()), Pricer.load(folder)
    why, grade = pricer.explain(expected["stone"]), pricer.cut_class(expected["stone"])
    assert why["quote"]["price"] == pytest.approx(expected["price"], abs=1)
    assert why["listings"][0] == expected["nearest"]
    assert grade["probabilities"] == pytest.approx(expected["probabilities"], abs=2e-4)

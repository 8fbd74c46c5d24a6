import json
import re

import pytest

from diamond_training.estimators.algorithms import names_for
from tests.commands import run
from tests.markets import made_up_stock


def study(folder, *arguments):
    run("study", *arguments, "--quick", "-o", folder)
    return json.loads((folder / "results.json").read_text()), (folder / "report.html").read_text("utf-8")


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    return study(tmp_path_factory.mktemp("study"))


def test_every_algorithm_runs_under_every_protocol(quick):
    results, _ = quick
    for protocol in ("thesis", "paper", "ours"):
        assert list(results[protocol]["price"]) == names_for("price")
        assert min(scores["r2"] for scores in results[protocol]["price"].values()) > 60
    assert list(results["thesis"]["cut"]) == list(results["ours"]["cut"]) == names_for("cut")
    assert len(results["published"]) == 19
    assert results["side_studies"]["simulated"]["price"]["linear"]["r2"] > 99


def test_the_leaks_show(quick):
    results, _ = quick
    assert results["twins"]["leaked_percent"] > 15
    assert results["helped"]["cut"]["by_stone"] > results["helped"]["cut"]["report_order"] + 4
    assert results["auc"]["given_the_cut"]["auc"] == 1 > results["auc"]["without"]["auc"]


def test_only_our_network_is_consistent(quick):
    scores = quick[0]["ours"]["price"]
    assert {scores["network"]["swap_percent"], *scores["network"]["cheaper_percent"].values()} == {0}
    assert scores["random-forest"]["swap_percent"] > 0
    assert max(scores["random-forest"]["cheaper_percent"].values()) > 5


def test_the_report_is_self_contained_and_owns_up_to_its_sample(quick):
    _, page = quick
    assert re.findall("<h2>(.*?)</h2>", page)[:3] == ["What to conclude", "Published against reproduced", "Plots"]
    assert re.findall('(?:src|href)="(.{5})', page) == ["data:"] * 10
    assert "A sample of" in page


def test_a_dealers_file_leaves_out_what_it_cannot_support(tmp_path):
    made_up_stock(120, lab_grown=0.4).drop("Depth", "Table", "Length", "Width", "Height").write_csv(
        tmp_path / "stock.csv"
    )
    results, page = study(tmp_path, tmp_path / "stock.csv", "--search")
    assert list(results["ours"]) == ["price"]
    assert results["searched"]["price"]["knn"]["settings"]["n_neighbors"] in (2, 5, 9, 17, 33)
    assert "Cut is left out" in page
    assert "Published against" not in page
    assert "Diameter order" not in page

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diamond_pricer.registry.store import BUNDLED
from diamond_pricer.stones.batch import FEWEST_FOR_COLUMNS
from tests.strategies import STONE, stones

MONEY = ("price", "price_per_carat", "low", "high")
# Its data has no colour below J, and no lab-grown stone.
NARROW = {"model": "bundled-price"}
ROUTES = ["/price", "/cut-class", "/explain", "/price/batch", "/cut-class/batch"]


def within_rounding(quote):
    return quote | {key: pytest.approx(quote[key], abs=1) for key in MONEY}


@given(st.lists(stones(), min_size=1, max_size=6))
def test_every_interface_gives_the_same_quote(client, pricer, batch):
    quotes = [pricer.price(stone) for stone in batch]
    assert client.post("/price", json=batch[0]).json() == quotes[0]
    assert client.get("/price", params=batch[0]).json() == quotes[0]
    assert client.post("/explain", json=batch[0]).json() == pricer.explain(batch[0])
    assert client.post("/price/batch", json={"stones": batch}).json()["results"] == [*map(within_rounding, quotes)]


@given(stones(keep=("depth", "table")))
def test_every_interface_gives_the_same_cut(client, pricer, stone):
    grade = pricer.cut_class(stone)
    assert client.post("/cut-class", json=stone).json() == grade
    assert client.post("/cut-class/batch", json={"stones": [stone]}).json() == {"results": [grade]}


def test_a_quote_has_the_contracts_fields(client):
    quote = client.post("/price", json=STONE | {"id": "A-7"}, params=NARROW).json()
    assert list(quote)[:9] == ["id", *MONEY, "confidence", "similar_stones", "asking_ratio", "asking_percentile"]
    assert list(quote)[9:] == ["verdict", "currency", "price_date", "warnings", "model"]
    assert (quote["id"], quote["model"]) == ("A-7", {"name": "bundled-price", "version": 1})


def test_requests_at_once_each_get_their_own_answer(client):
    def ask(number):
        response = client.post("/price", json=STONE | {"id": number, "color": "GM"[number % 2]}, params=NARROW)
        return response.json().get("id", response.status_code)

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(ask, range(400))) == [422 if number % 2 else number for number in range(400)]


@pytest.mark.parametrize("copies", [1, FEWEST_FOR_COLUMNS])
def test_a_bad_stone_costs_only_its_place_in_a_batch(client, copies):
    batch = [STONE, {"carat": 1}, 7, STONE | {"color": "M"}, STONE | {"x": 9, "y": 9, "z": 5.5}, STONE] * copies
    results = client.post("/price/batch", json={"stones": batch}, params=NARROW).json()["results"]
    codes = [result.get("error", {}).get("code") for result in results]
    assert codes == [None, "invalid_stone", "invalid_stone", "unsupported_stone", "invalid_stone", None] * copies
    assert results[1]["error"] == client.post("/price", json=batch[1]).json()
    assert client.post("/price/batch", json={"stones": []}).json() == {"results": []}


@pytest.mark.parametrize("route", ["/price/batch", "/cut-class/batch"])
def test_a_long_batch_answers_as_short_ones_do(client, route):
    odd = [{"carat": True}, {"carat": 1}, {"treated": True}, {"treated": 1}, {"cut": []}, {"x": None}, {"colour": "G"}]
    batch = [STONE | {"depth": 61, "table": 57, "id": place} | change for place, change in enumerate(odd)]
    short, long = (client.post(route, json={"stones": batch * n}).json()["results"] for n in (1, FEWEST_FOR_COLUMNS))
    assert long == short * FEWEST_FOR_COLUMNS


def test_a_nan_from_a_python_client_costs_only_its_place_in_a_batch(client):
    body = json.dumps({"stones": [STONE | {"carat": float("nan")}, STONE]})
    spoilt, whole = client.post("/price/batch", content=body).json()["results"]
    assert (spoilt["error"]["errors"][0]["field"], whole["price"] > 0) == ("carat", True)


def test_one_stones_warning_stays_off_its_twin_in_a_batch(client):
    batch = [STONE | {"asking_price": "€4500"}, STONE]
    results = client.post("/price/batch", json={"stones": batch}, params=NARROW).json()["results"]
    assert [[each["code"] for each in result["warnings"]] for result in results] == [["currency_differs"], []]


def test_changing_an_answer_leaves_the_next_alone(pricer):
    expected = json.dumps(pricer.price(STONE))
    for quote in (pricer.price(STONE), pricer.explain(STONE)["quote"]):
        quote["warnings"][0].clear()
        quote["warnings"].clear()
        quote["model"].clear()
    assert json.dumps(pricer.price(STONE)) == expected


@pytest.mark.parametrize(("value", "status"), [("true", 200), ("False", 200), ("banana", 422), ("", 422)])
def test_what_if_is_true_or_false(client, value, status):
    assert client.post("/price/batch", params={"what_if": value}, json={"stones": [STONE]}).status_code == status


def test_a_bare_curl_works(server):
    done = subprocess.run(
        ["curl", "-s", "--noproxy", "*", f"{server.url}/price", "-d", json.dumps(STONE)], capture_output=True
    )
    assert json.loads(done.stdout)["price"] > 0


def test_problems_name_each_field_and_tell_invalid_from_unsupported(client):
    invalid = client.post("/price", json={"carat": "heavy", "color": "G", "orign": "lab-grown"})
    unsupported = client.post("/price", json=STONE | {"origin": "lab-grown"}, params=NARROW)
    assert invalid.status_code == unsupported.status_code == 422
    assert invalid.headers["content-type"] == "application/problem+json"
    assert invalid.json()["type"] != unsupported.json()["type"]
    faults = {fault["field"]: fault["code"] for fault in invalid.json()["errors"]}
    assert faults == {"carat": "unreadable", "clarity": "missing", "orign": "unknown_field"}
    assert unsupported.json()["errors"][0]["accepts"] == "natural"


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    "body",
    [
        *(json.dumps(STONE).replace("0.9", carat) for carat in ("NaN", "-Infinity", "true", "1e999", "9" * 5000, "[]")),
        json.dumps(STONE)[:20],
        json.dumps(STONE | {"color": "G" * 1_000_000}),
        json.dumps(STONE | {"id": 2**64}),
        json.dumps(STONE | {"\ud800": 1}),
        "[" * 5000,
        '{"stones":' * 1000,
        "null",
        "",
        b"\xff\xfe",
    ],
    ids=lambda body: ascii(body[:30]),
)
def test_no_body_gives_a_500(client, route, body):
    response = client.post(route, content=body)
    assert response.status_code in (413, 422)
    assert response.json()["detail"]
    if "batch" in route and isinstance(body, str):
        for others in ("", ",{}" * FEWEST_FOR_COLUMNS):
            wrapped = client.post(route, content=f'{{"stones":[{body}{others}]}}')
            assert wrapped.status_code == 422 or all("error" in result for result in wrapped.json()["results"])


@pytest.mark.parametrize(
    ("method", "address", "code"),
    [
        ("POST", "/price?model=nothing", "unknown_model"),
        ("POST", "/price?model=bundled-cut", "unknown_model"),
        ("POST", "/price?model=../../etc", "unknown_model"),
        ("POST", "/price?modle=bundled-price-knn", "invalid_request"),
        ("GET", "/price?carat=1&carat=2&color=G&clarity=IF", "invalid_request"),
        ("GET", "/price?carat=nan&color=%ff&clarity=IF", "invalid_stone"),
        ("POST", "/score?format=pdf", "invalid_request"),
        ("GET", "/models/bundled-price/9", "unknown_model"),
        ("GET", "/nothing", "not_found"),
        ("DELETE", "/price", "method_not_allowed"),
        ("POST", "/models/price", "method_not_allowed"),
    ],
)
def test_every_error_is_a_problem_document(client, method, address, code):
    response = client.request(method, address, json=STONE)
    assert (response.json()["code"], response.json()["status"]) == (code, response.status_code)


def test_any_model_can_be_asked_for_and_is_listed(client):
    listed = client.get("/models").json()
    assert listed["defaults"]["price"] == {"name": "bundled-market", "version": 1}
    for entry in listed["models"]:
        route = "/price" if entry["task"] == "price" else "/cut-class"
        single = client.post(route, json=STONE, params={"model": entry["name"]}).json()
        batch = client.post(f"{route}/batch", json={"stones": [STONE] * 9}, params={"model": entry["name"]}).json()
        assert single["model"]["name"] == entry["name"]
        key, step = ("price", 1) if entry["task"] == "price" else ("probabilities", 2e-4)
        assert batch["results"][-1][key] == pytest.approx(single[key], abs=step)
        assert entry["monotone"] == (entry["name"] in ("bundled-price", "bundled-market"))
        assert client.get(f"/models/{entry['name']}/1").json()["metrics"].items() >= entry["metrics"].items()
    assert {entry["name"] for entry in listed["models"]} == {folder.name for folder in BUNDLED.iterdir()}


@pytest.mark.parametrize("path", ROUTES)
def test_the_references_example_gets_the_answer_that_it_shows(client, path):
    described = client.get("/openapi.json").json()["paths"][path]["post"]
    request = described["requestBody"]["content"]["application/json"]["example"]
    shown = described["responses"]["200"]["content"]["application/json"]["example"]
    answer = client.post(path, json=request).json()
    # The reference shortens an explanation's curve.
    assert answer | {"by_weight": None} == shown | {"by_weight": None}


def test_schemathesis_finds_no_fault(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = ["--checks", checks, "--max-examples", "30", "--seed", "1", "--suppress-health-check", "all"]
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json", *options]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout[-5000:]
    assert server.log("failure") == []

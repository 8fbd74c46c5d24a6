"""The list of stones is found wherever a JSON or XML feed keeps it."""

import json

import pytest

from tests.stock.formats.files import FILES, opened, records_of, refusal, rows_of, scored
from tests.stock.reader import Read

A, B = {"carat": "0.90", "color": "G", "clarity": "VS2"}, {"carat": "1.10", "color": "H", "clarity": "SI1"}
A_XML = "<stone><carat>0.90</carat><color>G</color><clarity>VS2</clarity></stone>"
B_XML = '<stone carat="1.10" color="H" clarity="SI1"/>'
FEEDS = {
    "list": json.dumps([A, B]),
    "lines": f"{json.dumps(A)}\r\n\r\n{json.dumps(B)}\n",
    "deep": json.dumps({"links": [{"rel": "next"}] * 5, "a": {"b": {"stones": [A, B]}}}),
    "wrapped": json.dumps({"edges": [{"node": {"diamond": stone}} for stone in (A, B)]}),
    "beside its filter": json.dumps({"query": B, "results": [A, B]}),
    "by id": json.dumps({"stock": {"A1": A, "A2": B}}),
    "rows": json.dumps([list(A), list(A.values()), list(B.values())]),
    "columns and rows": json.dumps({"columns": list(A), "data": [list(A.values()), list(B.values())]}),
    "pages": "\n".join(json.dumps({"items": [stone]}) for stone in (A, B)),
    "with similar stones": json.dumps([A | {"similar": [B, B, B]}, B]),
    "pairs": json.dumps([{"specs": [{"name": k, "value": v} for k, v in stone.items()]} for stone in (A, B)]),
    "xml": f"<stock><meta><body>Today</body></meta>{A_XML}{B_XML}</stock>",
    "xml with namespaces": f'\n<?xml version="1.0" encoding="utf-16"?><s:a xmlns:s="s" xmlns="d">{A_XML}{B_XML}</s:a>',
    "xml fields": "<stock>{}</stock>".format(
        "".join("<row>" + "".join(f'<f name="{k}">{v}</f>' for k, v in s.items()) + "</row>" for s in (A, B))
    ),
}


@pytest.mark.parametrize("name", FEEDS)
def test_the_stones_are_found(folder, name):
    assert [{key: record[key] for key in A} for record in records_of(opened(folder, FEEDS[name]))] == [A, B]


def test_a_nested_key_keeps_the_words_that_give_its_meaning(folder):
    feed = '<a><b><diamond color="G" clarity="VS2"><carat unit="ct">1</carat><crown height="15"/></diamond></b></a>'
    assert opened(folder, feed).headers == ["color", "clarity", "carat.unit", "carat", "crown.height"]


@pytest.mark.parametrize("feed", [json.dumps(A), json.dumps({"stone": A}), f"<stock>{A_XML}</stock>"])
def test_a_lone_stone_is_a_list_of_one(folder, feed):
    assert rows_of(opened(folder, feed)) == [list(A.values())]


@pytest.mark.parametrize("name", ["feed.json", "feed.xml"])
def test_a_feed_gets_the_answers_of_the_same_stones_in_csv(client, name):
    same = "Carat,Color,Clarity,Total\n1.01,G,VS2,5200\n0.9,H,SI1,3300\n0.7,F,VS1,2300\n"
    assert (
        scored(client, (FILES / name).read_bytes())
        .select("^quote_.*$")
        .equals(scored(client, same).select("^quote_.*$"))
    )


@pytest.mark.parametrize(
    "feed",
    [
        json.dumps({"natural": [A, A], "lab_grown": [B]}),
        json.dumps([{"name": "Natural", "stones": [A, A]}, {"name": "Lab grown", "stones": [B]}]),
        f'<stock><group>{A_XML}{A_XML}</group><group name="Lab grown">{B_XML}</group></stock>',
        f"<stock><natural>{A_XML}{A_XML}</natural><lab-grown>{B_XML}</lab-grown></stock>",
    ],
)
def test_every_list_is_read_with_what_is_said_of_it(folder, feed):
    rows = rows_of(opened(folder, feed))
    assert [("0.90" in row, "grown" in " ".join(row)) for row in rows] == [(True, False), (True, False), (False, True)]


def test_a_field_beside_a_list_is_every_stones_but_a_count_is_not(folder):
    table = opened(folder, json.dumps({"shape": "Oval", "total": 2, "meta": {"labGrown": False}, "stones": [A, B]}))
    assert records_of(table) == [A | {"shape": "Oval"}, B | {"shape": "Oval"}]
    assert table.titles == ["shape: Oval", "total: 2", "stones"]


def test_every_value_is_kept_as_written(folder):
    feed = '[{"carat":0.90,"color":"G","clarity":"VS2","report":12345678901234567890123,"tags":["a","b"],"x1":null},'
    feed += '{"carat":1,"color":"H","clarity":"SI1","memo":true,"half":"\\ud83d"}]'
    assert rows_of(opened(folder, feed)) == [
        ["0.90", "G", "VS2", "12345678901234567890123", "a, b", "", "", ""],
        ["1", "H", "SI1", "", "", "", "true", "?"],
    ]


def test_xml_is_read_in_the_encoding_that_it_declares(folder):
    feed = f'<?xml version="1.0" encoding="GB18030"?><a>{B_XML}<stone carat="1" note="现货"/></a>'
    assert records_of(opened(folder, feed.encode("gb18030")))[1]["note"] == "现货"


@pytest.mark.parametrize("value", ['"expanded"', 'SYSTEM "notes.txt"'])
def test_no_entity_is_expanded(folder, value):
    feed = f"<!--{' ' * 50_000}--><!DOCTYPE a [<!ENTITY e {value}>]><a>{A_XML}<stone>&e;</stone></a>"
    assert "entities" in refusal(folder, feed).cause


def test_a_list_with_unknown_keys_offers_them_as_columns(folder):
    error = refusal(folder, json.dumps({"rows": [{"aaa": "jam", "bbb": "tea"}] * 3}))
    assert [column["header"] for column in error.columns] == ["aaa", "bbb"]


@pytest.mark.parametrize("column", [list, lambda cells: dict(enumerate(cells))])
def test_a_table_stored_by_column_is_read(folder, column):
    columns = {"carat": ["0.9", "1.2"], "color": ["G", "H"], "clarity": ["VS2", "SI1"]}
    table = opened(folder, json.dumps({name: column(cells) for name, cells in columns.items()}))
    assert [record["clarity"] for record in records_of(table)] == ["VS2", "SI1"]


def test_a_lone_stone_beside_a_list_is_not_lost():
    stone = 'carat="1.01" color="G" clarity="VS2"'
    read = Read(f"<Stock><LabDiamond {stone}/><Diamond {stone}/><Diamond {stone}/></Stock>")
    assert sorted(read.kinds) == ["lab-grown", "natural", "natural"]


@pytest.mark.parametrize(
    ("around", "kind"),
    [
        ({"is_natural": False}, "lab-grown"),
        ({"query": {"labgrown": True, "carat": 1.01, "color": "G", "clarity": "VS2"}}, "lab-grown"),
        ({"request": {"type": "lab_grown"}}, "lab-grown"),
        ({"query": {"labgrown": False, "treated": False}}, "natural"),
    ],
)
def test_what_is_said_around_a_list_is_heeded(around, kind):
    assert (
        Read(json.dumps(around | {"stones": [{"carat": 1.01, "color": "G", "clarity": "VS2"}] * 2})).kinds == [kind] * 2
    )

"""A column is told by its header's words and by its values."""

import csv
import io

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diamond_pricer.errors import StockFileError
from tests.markets import made_up_stock
from tests.stock.reader import LAYOUTS, Read

STOCK = made_up_stock(12, lab_grown=0.3)
STONES = Read(STOCK.write_csv()).stones


def pairs(layout):
    """From lines of `header = cell > field`: a file of one stone, and the fields that it should give."""
    columns = [line.replace(" > ", " = ").split(" = ") for line in layout.strip().replace(" ; ", "\n").splitlines()]
    text = io.StringIO()
    csv.writer(text).writerows([[column[0].strip() for column in columns], [column[1] for column in columns]])
    return text.getvalue(), {column[0].strip(): column[2] for column in columns if len(column) == 3}


PUBLISHED = {
    "RapNet": """
        VendorStockNumber = A1 > id ; MatchingVendorStockNumber = A2 ; Shape = B > shape ; CtSize = 0.90 > carat
        Colr = G > color ; Clarity = VS2 > clarity ; Finish = VG > cut ; FlrIntensity = F > fluorescence
        FluorescenceColor = Blue ; RapnetAskingPrice = 5000 > price_per_carat ; IndexAskingPrice = 5100
        RapnetDiscountPercent = -25 > discount ; DepthPercent = 61.5 > depth ; TablePercent = 57 > table
        GirdlePercent = 3.5 ; GirdleMin = M ; CuletSize = N ; CrownHeight = 15 ; PavilionDepth = 43 ; StarLength = 50
        Enhancement = None > treated ; CertificateID = 2141438167 > report_number ; CertificateImage = a.pdf
        ParcelStoneCount = 1 > quantity ; IsMatchedPairSeparable = Yes ; Report Issue Date = 2020-01-05
        Key To Symbols = Natural, Feather ; Report Type = Diamond Dossier ; Black Inclusion = N ; CountryLocation = CZ
    """,
    "IDEX": """
        sr = A1 > id ; cut = Round > shape ; ct = 0.90 > carat ; col = G > color ; cl = VS2 > clarity ; mk = EX > cut
        lab = GIA > lab ; cn = 2141438167 > report_number ; ap = 5000 > price_per_carat ; tp = 4500 > total_price
        pol = EX > polish ; sym = VG > symmetry ; mes = 6.15x6.19x3.8 > measurements ; dp = 61.6 > depth
        tb = 57 > table ; fl = None > fluorescence
    """,
    "Nivoda": """
        stock_id = A1 > id ; ReportNo = 2141438167 > report_number ; shape = ROUND > shape ; carats = 0.9 > carat
        col = G > color ; clar = VS2 > clarity ; symm = EX > symmetry ; flo = NON > fluorescence ; floCol = -
        length = 6.15 > x ; width = 6.19 > y ; height = 3.8 > z ; depth = 61.6 > depth ; eyeClean = Yes > eye_clean
        brown = No ; green = No ; milky = No > milky ; mine_of_origin = Botswana ; lg = false > lab_grown
        price = 4500 > price ; price_per_carat = 5000 > price_per_carat ; canada_mark_eligible = N ; is_returnable = Y
    """,
    "nested": """
        diamond.certificate.certNumber = 2141438167 > report_number ; diamond.certificate.carats = 0.9 > carat
        diamond.certificate.color = G > color ; diamond.certificate.clarity = VS2 > clarity
        diamond.certificate.cut = EX > cut ; diamond.certificate.lab = GIA > lab
        diamond.certificate.shape = OVAL > shape
        diamond.certificate.labgrown = false > lab_grown ; diamond.supplier.name = Acme > supplier
    """,
    "Surat": """
        Sr No = 1 ; Stone ID = A1 > id ; SHP = RD > shape ; Size = 0.90-0.99 ; CTS = 0.9 > carat ; COL = G > color
        CLA = VS2 > clarity ; Color Shade = WH > shade ; Luster = EX ; Table Black = N ; Side Natts = N
        TD% = 61.5 > depth
        Tab = 57 > table ; Rap Rate = 6000 > list_price ; Rap Value = 5400 > list_total ; Back % = 25 > discount
        Net Rate = 4500 > price_per_carat ; Net Value = 4050 > total_price ; L/W = 1.01 ; Cr Ang = 35 ; H&A = EX
        Cost Price = 4000 ; Table Open = N ; Lab Location = Mumbai
    """,
    "run together": """
        STOCKNO = A1 > id ; CARATWEIGHT = 0.9 > carat ; FANCYCOLOR = Yellow > fancy_color ; CLARITYGRADE = VS2 > clarity
        FANCYCOLORINTENSITY = Vivid > fancy_intensity ; TOTALSALESPRICE = 9000 > total_price
    """,
    "German": """
        Form = Rund > shape ; Gewicht (ct) = 0,90 > carat ; Farbe = G > color ; Reinheit = VS2 > clarity
        Schliff = Sehr gut > cut ; Preis pro Karat = 5000 > price_per_carat ; Gesamtpreis € = 4500 > total_price
    """,
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_trades_layouts_are_read(name):
    content, fields = pairs(PUBLISHED[name])
    read = Read(content)
    assert read.fields == fields
    assert (read.kinds, read["message"]) == (["natural"], [""])


def test_words_in_brackets_are_no_obstacle():
    read = Read(LAYOUTS / "bracketed-headers.csv")
    assert (read["cut"], read["z"]) == (["Excellent", "Good", "Fair"], [3.98, 4.05, 4.2])


@pytest.mark.parametrize("name", ["height-is-a-diameter.csv", "two-measurements.csv"])
def test_the_least_of_three_sizes_is_the_height(name):
    stone = Read(LAYOUTS / name).stones[0]
    assert (stone["x"], stone["y"], stone["z"], stone["message"]) == (5.16, 5.13, 3.18, "")


def test_a_column_of_links_is_no_grade():
    assert Read(LAYOUTS / "column-of-links.csv")["fluorescence"] == ["None", "Medium", "Faint"]


def test_a_column_of_row_numbers_is_no_length():
    content = STOCK.rename({"Length": "x"}).with_row_index("X", 1).write_csv()
    assert Read(content).stones == STONES


def test_french_and_chinese_are_read():
    french, chinese = Read(LAYOUTS / "french.csv"), Read(LAYOUTS / "chinese.csv")
    assert list(french.fields.values()) == ["id", "carat", "color", "clarity", "price"]
    assert french["asking"][:2] == [6386, 40644]
    assert " ".join(chinese.fields.values()) == "id shape carat color clarity cut fluorescence lab total_price"
    assert (chinese.kinds, chinese["shape"]) == (["natural"] * 3, ["round"] * 3)


def test_an_unknown_language_is_read_by_its_values_and_the_likely_price_is_named():
    names = {"Shape": "Muoto", "Carat": "Paino", "Color": "Väri", "Clarity": "Puhtaus", "Cut": "Hionta"}
    read = Read("Varasto\n" + STOCK.rename(names).select(*names.values(), Hinta="Total Price").write_csv())
    assert read.fields == {header: name.lower() for name, header in names.items()}
    assert read.reading.why_no_prices["remedy"]["choices"] == [{"value": "#6", "label": "Hinta"}]


def test_two_likely_weights_are_named_and_not_guessed_between():
    with pytest.raises(StockFileError, match=r"'Paino' \(#1\) or 'Suhde' \(#4\) could be carat") as raised:
        Read(STOCK.select(Paino="Carat", Color="Color", Clarity="Clarity", Suhde=pl.col("Length") / 4).write_csv())
    assert [choice["label"] for choice in raised.value.remedy["choices"]] == ["Paino", "Suhde"]
    assert raised.value.columns[0]["examples"] == [str(carat) for carat in STOCK["Carat"][:3]]


def test_values_overrule_headers_that_were_swapped():
    assert Read(STOCK.rename({"Color": "Clarity", "Clarity": "Color"}).write_csv()).stones == STONES


def test_two_candidates_for_an_optional_field_never_stop_a_file():
    read = Read("Carat,Color,Clarity,Polish,Pol\n0.9,G,VS2,,VG\n0.5,G,VS2,EX,G\n")
    assert read["polish"] == ["Very Good", "Good"]
    assert read.reading.describe()[3]["note"] == "'Pol' gives polish"


def test_the_published_shape_codes_are_known():
    shapes = "radiant radiant radiant princess marquise pear emerald oval marquise heart cushion asscher princess"
    assert Read(LAYOUTS / "shape-codes.csv")["shape"] == [*shapes.split(), "asscher", "baguette"]
    codes = "PN MDSQB CSS CSSC CUX CX CRC CSC RCRMB RCSB SCMB SCX MHRC RC RDN CRB RCRB SQEM SX ASCHER"
    read = Read("Shape,Carat,Color,Clarity,Polish\n" + "".join(f"{code},1,G,VS2,VGEX\n" for code in codes.split()))
    shapes = ["princess"] * 2 + ["asscher"] * 2 + ["cushion"] * 8 + ["heart"] + ["radiant"] * 4 + ["asscher"] * 3
    assert (read["shape"], set(read["polish"])) == (shapes, {"Very Good"})


def test_measurements_settle_a_code_that_stands_for_two_shapes(pricer):
    rows = "RN,1.01,G,VS2,6.42x6.46x3.98\nRN,1.01,G,VS2,5.6x5.6x3.85\nRN,1.01,G,VS2,\n"
    assert Read("Shape,Carat,Color,Clarity,Measurements\n" + rows)["shape"] == ["round", "radiant", "radiant"]
    stone = {"carat": 1.01, "color": "G", "clarity": "VS2", "measurements": "6.42x6.46x3.98"}
    assert pricer.price(stone | {"shape": "RN"}) == pricer.price(stone | {"shape": "round"})


def test_a_hue_split_over_columns_is_put_together():
    header = "carat,color,clarity,fancy_color_dominant_color,fancy_color_secondary_color,fancy_color_overtone\n"
    rows = ["unknown,VS2,Pink,unknown,Brownish", "unknown,VS2,Yellow,Green,None", "G,VS2,unknown,unknown,Brownish"]
    read = Read(header + "".join(f"1,{row}\n" for row in rows))
    assert read["fancy_color"] == ["Brownish Pink", "Greenish Yellow", None]
    assert read["color"] == ["Fancy", "Fancy", "G"]


def test_a_row_of_units_completes_the_header():
    read = Read("Carat,Color,Clarity,Total\nct,,,EUR\n0.9,G,VS2,4500\n")
    assert (read["asking"], read["currency"]) == ([4500], ["EUR"])


EXTRAS = {
    "Video Link": [f"https://example.com/{n}/oval-lab.mp4" for n in range(12)],
    "Crown Height": [14.5] * 12,
    "Pavilion Depth": [43.0] * 12,
    "Fluorescence Color": ["Blue", ""] * 6,
    "Girdle": ["M", "Thin"] * 6,
    "Culet": ["N"] * 12,
    "Row": range(1, 13),
    "Cost": range(300, 312),
    "Available": ["Y", "N"] * 6,
    "L/W Ratio": [1.01, 1.4, 1.02] * 4,
    "Comment": ['18" chain', "two\nlines", "no treatment", "indented natural"] * 3,
}
BEFORE, AFTER = ["", "Diamond ", "Stone ", "Our ", "item_"], ["", " (stone)", " Info", " 1", "*"]


@settings(max_examples=40)
@given(
    st.data(),
    st.sets(st.sampled_from(list(EXTRAS))),
    st.sampled_from([str, str.upper, str.lower, lambda header: header.replace(" ", "_")]),
    st.sampled_from(["csv", "tsv", "parquet", "json"]),
)
def test_added_words_added_columns_order_and_format_change_no_stone(data, extras, retype, kind):
    names = {
        name: retype(data.draw(st.sampled_from(BEFORE)) + name + data.draw(st.sampled_from(AFTER)))
        for name in STOCK.columns
    }
    stock = STOCK.rename(names).with_columns(pl.Series(name, EXTRAS[name]) for name in sorted(extras))
    stock, content = stock.select(data.draw(st.permutations(stock.columns))), io.BytesIO()
    if kind in ("csv", "tsv"):
        stock.write_csv(content, separator="," if kind == "csv" else "\t")
    else:
        getattr(stock, f"write_{kind}")(content)
    assert Read(content.getvalue()).stones == STONES


@pytest.mark.parametrize(
    ("header", "cells", "field", "values"),
    [
        ("Intensity", ["Faint", "None"], "fluorescence", ["Faint", "None"]),
        ("Intensity", ["Vivid", "Faint"], "fancy_intensity", ["Fancy Vivid", "Faint"]),
        ("Fancy Shape", ["Y", "N"], "color", ["G", "G"]),
        ("Style", ["BR", "EM"], "shape", ["round", "emerald"]),
        ("Cut", ["Ideal", "Good", "Oval"], "shape", ["round", "round", "oval"]),
    ],
)
def test_values_choose_among_a_headers_meanings(header, cells, field, values):
    assert Read(f"Carat,Color,Clarity,{header}\n" + "".join(f"1,G,VS2,{cell}\n" for cell in cells))[field] == values


def test_a_tables_width_is_not_the_stones():
    read = Read("Carat,Color,Clarity,Table Width,Dpth,Prop\n1,G,VS2,57,61.5,VG\n")
    assert (read["table"], read["depth"], read["cut"], read["y"]) == ([57], [61.5], ["Very Good"], [None])


@pytest.mark.parametrize("header", ["Color/Clarity", "Quality", "Clarity"])
def test_one_column_may_hold_both_grades(header):
    read = Read(f"Stock #,Carat,{header},Total\nA,1,G/VS2,4000\nB,1,H-I SI1,3000\nC,1,VS1,4000\nD,1,e vvs2,6000\n")
    assert (read["color"], read["clarity"]) == (["G", "I", None, "E"], ["VS2", "SI1", "VS1", "VVS2"])
    assert read["status"] == ["ok", "ok", "invalid", "ok"]


@pytest.mark.parametrize(
    "content",
    [
        "Vorm;Karaat;Kleur;Zuiverheid\nBriljant;0,7;G;VS1\nPeer;1,2;H;SI1\n",
        "Forma;Carati;Colore;Purezza\nBrillante;0,7;Top Wesselton;VS1\nGoccia;1,2;Wesselton;SI1\n",
        "Форма;Вес;Цвет;Чистота\nКруг;0,7;G;VS1\nГруша;1,2;H;SI1\n",
        "形状,カラット,カラー,クラリティ\nラウンド,0.7,G,VS1\nペアシェイプ,1.2,H,SI1\n",
    ],
)
def test_values_are_known_in_the_languages_that_headers_are(content):
    read = Read(content)
    assert (read["shape"], read["color"], read.kinds) == (["round", "pear"], ["G", "H"], ["natural"] * 2)

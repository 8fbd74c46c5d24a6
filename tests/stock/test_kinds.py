"""No stone is priced as something that its file says it is not."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diamond_pricer.errors import StockFileError
from diamond_pricer.stock.formats.source import open_table
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.reading import Reading
from diamond_pricer.stones.fields import COLUMN
from tests.markets import made_up_stock
from tests.stock.reader import LAYOUTS, Read, workbook

NATURAL, GROWN, TREATED, HEADING = "natural", "lab-grown", "treated", "not_a_stone"
HEADER = ["Carat", "Color", "Clarity"]
STONE = ["0.9", "G", "VS2"]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def kinds_under(header, *texts, **options):
    return Read(as_csv([[*HEADER, header], *([*STONE, text] for text in texts)]), **options).kinds


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("origin-with-lab-name.csv", [NATURAL] * 4 + [GROWN] * 2),
        ("said-elsewhere.csv", [NATURAL] * 3 + [GROWN, "several_stones", TREATED, "not_a_diamond"]),
        ("lab-grown-title.xlsx", [GROWN] * 20),
        ("lg-report-number.csv", [NATURAL] * 3 + [GROWN]),
        ("../formats/merged-origin.xlsx", [NATURAL] * 2 + [GROWN] * 3),
        ("../formats/error-cell-treated.xlsx", [NATURAL, "unreadable", "unreadable"]),
        ("second-header.csv", [NATURAL] * 2 + [HEADING] * 2 + [GROWN] * 5),
        ("treatment-columns.csv", [TREATED] * 2),
        ("treated-and-fancy.csv", [NATURAL, TREATED, NATURAL, NATURAL, TREATED]),
    ],
)
def test_what_a_file_says_anywhere_is_heeded(name, kinds):
    assert Read(LAYOUTS / name).kinds == kinds


def test_an_origin_beside_a_labs_name_gives_both():
    assert Read(LAYOUTS / "origin-with-lab-name.csv")["lab"] == ["GIA"] * 5 + ["IGI"]


def test_fancy_colours_are_read_from_their_own_columns():
    read = Read(LAYOUTS / "treated-and-fancy.csv")
    assert read["fancy_color"] == [None, None, "Pink", "Yellow", "Blue"]
    assert read["fancy_intensity"][2:4] == ["Faint", "Fancy Intense"]


SAID = {
    GROWN: "Lab-Grown|LABGROWN|lab_grown|Laboratory grown diamond|man-made|CVD|no BGM, lab grown|no BGM lab grown"
    "|lab grown - no BGM|no treatment, lab grown|Cert No LG512345678|IGI LG 512345678"
    "|LabGrownDiamond|lab\ngrown|grown in a lab|not natural|HPHT grown|synthétique"
    "|https://example.com/lab-grown-diamonds/12|https://example.com/verify?r=LG512345678|培育钻石|ＣＶＤ"
    "|engineered diamond|diamante creado en laboratorio|diamante coltivato|kweekdiamant"
    "|实验室钻石|лабораторный бриллиант"
    "|Created by CVD growth process and may include post-growth treatment|As Grown - No indication of treatment",
    TREATED: "clarity enhanced|Laser drill hole|feather, internal laser drilling|fracture-filled|HPHT|irradiated"
    "|Treatment: yes|natural, color treated|not lab grown, but drilled|C.E.|surface coating|clarity improved"
    "|laser hole|filled feather|percé au laser|trattato",
    "not_a_diamond": "Moissanite|cubic zirconia|diamond simulant|not a diamond",
    "several_stones": "Parcel|parcel of 20|matched pair|40 pcs|melee|price per pair|two stones|2 x 0.50ct|layout of 7",
    "contradiction": "Fancy Intense Yellow",
}
HARMLESS = (
    "No treatment|not lab grown|non-treated|untreated|indented natural on girdle|Natural|no HPHT or CVD|Treated: No"
    "|not treated, drilled or filled|no indication of clarity enhancement|lab grown: false|screened for synthetics"
    "|treatment free|also available in lab grown|laser inscribed|at the lab|available|fancy shape|Parcel 12|1 pcs"
    "|matching pair available|https://labgrown.example.com/a-cvd-9.jpg|faint brown tinge"
    "|gold filled box|hasn't been treated"
    "|Treatments: none detected|no lab-grown or treated stones|Not laser drilled|no fracture filling|ce diamant"
    "|un-treated|no BGM or treatment|HPHT/CVD tested|no color or clarity enhancement"
    "|no coating|lab grown alternative in stock|non trattato|graded by the laboratory|6.2 x 4.1 mm"
)


@pytest.mark.parametrize("header", ["Comments", "Extra"])
def test_free_text_is_heeded_and_a_denial_raises_no_alarm(header):
    expected = {text: kind for kind, texts in SAID.items() for text in texts.split("|")}
    expected |= dict.fromkeys(HARMLESS.split("|"), NATURAL)
    assert dict(zip(expected, kinds_under(header, *expected), strict=True)) == expected
    # A column of few different texts is searched in another way.
    texts = list(expected)
    few = [kind for start in range(0, len(texts), 20) for kind in kinds_under(header, *texts[start : start + 20])]
    assert few == list(expected.values())


@pytest.mark.parametrize(
    ("header", "cells", "kinds"),
    [
        ("Shade", "LG|WH", [NATURAL] * 2),
        ("Country", "CZ|US", [NATURAL] * 2),
        ("Location", "Lab|NY", [NATURAL] * 2),
        ("Supplier", "Lab Grown Traders", [NATURAL]),
        ("Material", "Diamond|CZ|Blue Sapphire", [NATURAL, "not_a_diamond", "not_a_diamond"]),
        ("Type", "N|L", [NATURAL, GROWN]),
        ("Type", "IIa|Memo|Single|#REF!|Lab Gronw", [NATURAL] * 3 + ["unreadable"] * 2),
        ("Type", "Natural|HPHT|HPHT treated|Lb", [NATURAL, GROWN, TREATED, "unreadable"]),
        ("Origin", "Natural|Botswana|Grwn", [NATURAL, NATURAL, "unreadable"]),
        ("Origin", "perhaps", ["unreadable"]),
        ("Growth Method", "CVD|HPHT|", [GROWN, GROWN, NATURAL]),
        ("Ursprung", "Mined|LG", [NATURAL, GROWN]),
        ("Is Natural", "TRUE|FALSE", [NATURAL, GROWN]),
        ("Untreated", "Y|N", [NATURAL, TREATED]),
        ("Moissanite?", "N|Y", [NATURAL, "not_a_diamond"]),
        ("Fracture Filled", "0|1", [NATURAL, TREATED]),
        ("Treatment", "None|none known|CVD|KM|#N/A|see note", [NATURAL, NATURAL, GROWN, TREATED] + ["unreadable"] * 2),
        ("No. of Stones", "1|2", [NATURAL, "several_stones"]),
        ("Parcel", "N|Y", [NATURAL, "several_stones"]),
        ("Parcel", "1|40", [NATURAL, "several_stones"]),
        ("Parcel", "1204|1205", [NATURAL] * 2),
        ("Lab", "IGI|IGI-LG|GIA", [NATURAL, GROWN, NATURAL]),
        ("Report No", "2141438167|LG12345", [NATURAL, GROWN]),
        ("Color Origin", "Natural|Treated|HPHT", [NATURAL, TREATED, TREATED]),
        ("Stone Type", "Diamond|Emerald|Diamond", [NATURAL, "unreadable", NATURAL]),
        ("Treatment", "None|-|unknown|?", [NATURAL, NATURAL, "unreadable", "unreadable"]),
        ("Origin", "Natural|Unknown", [NATURAL, "unreadable"]),
        ("Origin", "Botswana|Unknown", [NATURAL, NATURAL]),
        ("Fancy Color", "unknown|None", [NATURAL, NATURAL]),
        ("Shape", "Oval|?", [NATURAL, "unreadable"]),
        ("Indented Natural", "No|Yes", [NATURAL] * 2),
        ("CVD Test", "PASS|Y|Fail|CVD", [NATURAL, NATURAL, "unreadable", GROWN]),
        ("Synthetic Tested", "Y|N", [NATURAL] * 2),
        ("Origin Verified", "Yes|No", [NATURAL] * 2),
        ("Lab Grown Report", "Y|N", [GROWN, NATURAL]),
        ("Treatment Free", "Yes|No", [NATURAL, TREATED]),
        ("Lab Grown Alternative", "Y|N", [NATURAL] * 2),
        ("Growth Marks", "Y|N", [NATURAL] * 2),
        ("Gem", "Diamond|Tanzanite|Diamond", [NATURAL, "unreadable", NATURAL]),
        ("Department", "Bridal|LAB", [NATURAL, GROWN]),
        ("Synth", "N|Y", [NATURAL, GROWN]),
        ("Enh", "|CE", [NATURAL, TREATED]),
        ("Stück", "1|3", [NATURAL, "several_stones"]),
        ("Nr. of pcs", "|12", [NATURAL, "several_stones"]),
        ("Qty", "1|pair", [NATURAL, "several_stones"]),
    ],
)
def test_a_cell_is_read_in_the_light_of_its_header(header, cells, kinds):
    assert kinds_under(header, *cells.split("|")) == kinds


def test_a_row_that_contradicts_itself_is_refused():
    assert Read(as_csv([[*HEADER, "Origin", "Report #"], [*STONE, "Natural", "LG512345678"]])).kinds == [
        "contradiction"
    ]


def test_hpht_is_how_a_lab_grown_stone_was_made():
    assert kinds_under("Comments", "HPHT", "HPHT treated", origin="lab-grown") == [GROWN, TREATED]


def test_a_column_can_be_dismissed():
    assert kinds_under("Treatment", "see note", "HPHT", column=["treated="]) == [NATURAL] * 2


@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("CVD stock, 120 stones", GROWN),
        ("Clarity enhanced diamonds", TREATED),
        ("Moissanite price list", "not_a_diamond"),
        ("Stock list, 120 stones", NATURAL),
        ("We do not sell lab grown diamonds", NATURAL),
        ("*** LAB GROWN ***", GROWN),
        ("=== CVD ===", GROWN),
        ("IGI - Lab Grown", GROWN),
        ("Type: Lab", GROWN),
        ("Fancy color diamonds", "contradiction"),
        ("Specialists in fancy color diamonds", NATURAL),
        ("CE = clarity enhanced", NATURAL),
        ("Star Gems", NATURAL),
        ("Created: 2026-01-05", NATURAL),
        ("Parcel 12", NATURAL),
        ("* = clarity enhanced", NATURAL),
        ("All natural and untreated", NATURAL),
    ],
)
def test_a_title_speaks_for_every_stone(title, kind):
    assert Read(as_csv([[title], HEADER, STONE])).kinds == [kind]


def test_a_sheets_name_a_footnote_and_a_pop_up_comment_are_heeded():
    assert Read(workbook([HEADER, STONE], "LG"), origin="natural").kinds == [GROWN]
    assert Read(workbook([HEADER, STONE], "Ovals"))["shape"] == ["oval"]
    assert Read(as_csv([HEADER, STONE, ["All stones are laboratory grown"]])).kinds == [GROWN]
    assert Read(workbook([HEADER, STONE, STONE], comments={"C3": "laser drilled"})).kinds == [NATURAL, TREATED]


def test_a_title_of_both_origins_leaves_it_to_the_rows_or_to_the_user():
    title = ["Natural and lab-grown diamonds"]
    assert Read(as_csv([title, [*HEADER, "Type"], [*STONE, "Natural"], [*STONE, "CVD"]])).kinds == [NATURAL, GROWN]
    with pytest.raises(StockFileError, match="both natural and lab-grown") as raised:
        Read(as_csv([title, HEADER, STONE]))
    assert raised.value.remedy["option"] == "origin"
    with pytest.raises(StockFileError, match="both natural and lab-grown"):
        Read(as_csv([HEADER, STONE, ["Lab-grown stones come with an IGI report"]]))


def test_a_description_gives_the_shape_if_no_column_does():
    rows = [[*HEADER, "Description"], [*STONE, "0.9 ct Pear"], [*STONE, "Hearts & Arrows"]]
    assert Read(as_csv(rows))["shape"] == ["pear", "round"]


def test_a_heading_holds_until_another_speaks_of_the_same_thing():
    rows = [HEADER, ["LAB GROWN (total 3 stones)"], STONE, ["Ovals"], STONE, HEADER, STONE, ["*** NATURAL ***"], STONE]
    read = Read(as_csv([*rows, ["Clarity enhanced"], STONE, ["Untreated"], STONE]))
    stones = [kind for kind in read.kinds if kind != HEADING]
    assert stones == [GROWN, GROWN, GROWN, NATURAL, TREATED, NATURAL]
    assert read["shape"][1:4:2] == ["round", "oval"]


def test_stones_under_a_second_header_are_read_by_it():
    assert Read(LAYOUTS / "second-header.csv")["asking"] == [1500, 4600, None, None, 800, 4420, 750, 750, 750]
    read = Read(as_csv([HEADER, STONE, HEADER[::-1], STONE[::-1], HEADER, STONE]))
    assert read.kinds == [NATURAL, HEADING, NATURAL, HEADING, NATURAL]


def test_a_second_header_that_cannot_be_read_is_named_by_its_row():
    with pytest.raises(StockFileError, match=r"Row 3 is a new header.*No column gives clarity"):
        Read(as_csv([HEADER, STONE, ["Carat", "Color", "Shape"], ["1", "G", "Oval"], ["2", "G", "Oval"]]))


def test_a_heading_holds_through_the_batches_of_a_long_file(tmp_path):
    natural, grown = (made_up_stock(rows, lab_grown=rows > 6000).drop("Lab Grown") for rows in (5001, 60_000))
    (tmp_path / "stock").write_text(natural.write_csv() + "Lab grown\n" + grown.write_csv(include_header=False))
    reading = Reading(open_table(tmp_path / "stock", ReadingOptions()), ReadingOptions())
    origins = [batch.rows[:, COLUMN["origin"]] for batch in reading.batches()]
    assert len(origins) > 1
    assert np.concatenate(origins).tolist() == [0] * 5001 + [1] * 60_001


def test_a_row_that_merge_refused_stays_refused():
    header = ["carat", "color", "clarity", "origin", "supplier", "status", "message"]
    rows = [
        [*STONE, "natural", "lab-grown.csv", "ok", "cut 'lab grown' can't be read"],
        [*STONE, "natural", "a.csv", "unsupported", "This is no diamond."],
        ["", "", "", "", "a.csv", "invalid", "carat can't be 'x'."],
    ]
    read = Read(as_csv([header, *rows]))
    assert (read["status"], read["origin"][0]) == (["ok", "unsupported", "invalid"], NATURAL)
    assert read["message"] == ["", "This is no diamond.", "carat can't be 'x'."]


MARKS = [text for kind in (GROWN, TREATED) for text in SAID[kind].split("|")]


@settings(max_examples=60)
@given(
    st.sampled_from(["Note", "Lab", "Report #", "Stock #", "Cut", "Type", "Origin", "Treatment", "Total", "Shape", ""]),
    st.lists(
        st.tuples(st.sampled_from(MARKS), st.sampled_from([str, str.upper, " {} ".format])), min_size=1, max_size=4
    ),
    st.integers(0, 3),
)
def test_no_stone_marked_anywhere_in_its_row_is_natural_and_none_is_lost(header, marks, place):
    cells = [header, "", *(retype(mark) for mark, retype in marks), ""]
    rows = [[*row[:place], cell, *row[place:]] for row, cell in zip([HEADER] + [STONE] * 6, cells, strict=False)]
    kinds = Read(as_csv(rows)).kinds
    assert [kind == NATURAL for kind in kinds] == [True] + [False] * len(marks) + [True]


@pytest.mark.parametrize(
    ("header", "text", "kind"),
    [
        ("Nat/LG", "LG", GROWN),
        ("Diamond", "Lab", GROWN),
        ("SKU", "CVD1042", GROWN),
        ("Report Type", "LGDR", GROWN),
        ("Category", "Diamonds > Lab", GROWN),
        ("Link", "https://shop.example/lab-diamonds/17", GROWN),
        ("CE", "Yes", TREATED),
        ("Comments", "KM", TREATED),
        ("Product Type", "Engagement Ring", "not_a_diamond"),
        ("Description", "14K gold pendant with one diamond", "not_a_diamond"),
        ("Description", "Rough diamond", "not_a_diamond"),
        ("Comments", "Ideal for an engagement ring", NATURAL),
        ("Comments", "Passed HPHT/CVD screening", NATURAL),
        ("Origin", "ZAF", NATURAL),
        ("Shade", "LG", NATURAL),
        ("Availability", "LAB", NATURAL),
        ("Description", "The gold standard for rings", NATURAL),
        ("Lab Grown", "t", GROWN),
        ("Lab Grown", "f", NATURAL),
        ("Remarks", "L.G.D.", GROWN),
        ("Remarks", "clarity enh.", TREATED),
        ("Remarks", "lot of 10", "several_stones"),
        *(("Treatment", text, NATURAL) for text in ("NT", "nan", "None Indicated", "Natural Color", "Unenhanced")),
    ],
)
def test_short_forms_and_shops_words_are_understood(header, text, kind):
    assert kinds_under(header, text) == [kind]


@pytest.mark.parametrize(
    ("name", "shape", "origin"),
    [
        ("Lab Stock", "round", GROWN),
        ("Lab 1ct+", "round", GROWN),
        ("OV", "oval", NATURAL),
        ("PRINCESS-GIA", "princess", NATURAL),
        ("Pears January 2026", "pear", NATURAL),
        ("MAR", "round", NATURAL),
    ],
)
def test_a_sheets_name_may_be_terse(name, shape, origin):
    read = Read(workbook([HEADER, STONE], name))
    assert (read["shape"], read["origin"]) == ([shape], [origin])


def test_a_tint_beside_a_letter_is_no_fancy_colour():
    colors = ["K, Faint Brown", "M (Faint Brown)", "U to V Range, Light Brown", "Faint Brown", "F Light Yellow"]
    read = Read(as_csv([HEADER, *(["1", color, "VS2"] for color in colors)]))
    assert read["color"][:3] == ["K", "M", "V"]
    assert read["fancy_color"] == [None, None, None, "Brown", "Yellow"]


def test_a_shape_is_known_among_its_qualifiers():
    shapes = {"Cushion B": "cushion", "Sq. Cushion": "cushion", "RADIANT SQ": "radiant", "Sq Emerald": "asscher"}
    shapes |= {"round_brilliant": "round", "Ovals": "oval", "Round (RB)": "round", "Princess Diamond": "princess"}
    assert Read(as_csv([[*HEADER, "Shape"], *([*STONE, shape] for shape in shapes)]))["shape"] == [*shapes.values()]


@pytest.mark.parametrize(
    ("text", "color", "intensity"),
    [
        ("H Green Tinge", "H", None),
        ("G (brown tinge)", "G", None),
        ("J Brown", "J", None),
        ("D Blue", None, None),
        ("Fancy Int. Yellow", "Fancy", "Fancy Intense"),
        ("Fancy Lt Yellow", "Fancy", "Fancy Light"),
        ("fancy_light_yellow", "Fancy", "Fancy Light"),
        ("FV Pink", "Fancy", "Fancy Vivid"),
        ("F.L.Y", "Fancy", "Fancy Light"),
        ("NFY", "Fancy", "Fancy"),
    ],
)
def test_a_dealers_colour_is_the_one_meant(text, color, intensity):
    read = Read(as_csv([HEADER, ["1", text, "VS2"]]))
    assert (read["color"], read["fancy_intensity"]) == ([color], [intensity])


def test_a_quantity_counts_however_it_is_written():
    assert kinds_under("Qty", "1", "1 pc", "2 pc", "x2") == [NATURAL] * 2 + ["several_stones"] * 2


def test_hpht_under_treatment_is_how_a_lab_grown_stone_was_made():
    rows = [[*HEADER, "Origin", "Treatment"], [*STONE, "lab-grown", "HPHT"], [*STONE, "natural", "HPHT"]]
    assert Read(as_csv(rows)).kinds == [GROWN, TREATED]


def test_a_parcels_weight_in_kilograms_is_not_the_stones():
    rows = [["Weight (kg)", "Attribute 1", "Color", "Clarity"], *([0.1, carat, "G", "VS2"] for carat in (0.5, 1.5, 2))]
    assert Read(as_csv(rows))["carat"] == [0.5, 1.5, 2]


def test_a_heading_straight_under_the_header_is_no_part_of_it():
    assert Read(as_csv([HEADER, ["Lab Grown", "CVD", "Stock"], STONE])).kinds == [HEADING, GROWN]


@pytest.mark.parametrize("legend", ["* = clarity enhanced", "* laser drilled", "Stones marked with * are treated"])
def test_a_star_says_what_the_legend_does(legend):
    rows = [["Stock #", *HEADER, "Size"], ["A1", *STONE, "6.2*6.2*3.8"], ["A2*", *STONE, ""], [legend]]
    assert Read(as_csv(rows)).kinds == [NATURAL, TREATED]


@pytest.mark.parametrize("heading", ["Natural Top Makes", "Mined stones from Canada", "NATURAL ROUNDS 1ct+"])
def test_any_heading_that_starts_with_natural_ends_the_lab_grown_stones(heading):
    assert Read(as_csv([HEADER, ["Lab Grown"], STONE, [heading], STONE])).kinds == [HEADING, GROWN, HEADING, NATURAL]


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [("Shape", "Round", "Oval"), ("Origin", "Natural", "Lab-grown"), ("Lab Grown", "Y", "N")],
)
@pytest.mark.parametrize("size", [3, 40_000])
def test_a_blank_in_a_list_by_groups_is_not_the_default(header, first, second, size):
    read = Read(
        as_csv([[*HEADER, header], *([*STONE, text] for top in (first, second) for text in [top, *[""] * size])])
    )
    assert read["status"] == ["ok", *["invalid"] * size] * 2
    assert f"'{header}' is filled only where it changes" in read["message"][-1]


@pytest.mark.parametrize(
    ("header", "texts"),
    [
        ("Shape", ["", "Oval", "", "", "Pear", "", ""]),
        ("Shape", ["Oval", "", "", "Oval", "", "Pear", "", ""]),
        ("Lab Grown", ["Y", "", "", "Y", "", ""]),
        ("Origin", ["Botswana", "", "", "Canada", "", ""]),
    ],
)
def test_blanks_among_scattered_values_are_the_default(header, texts):
    assert set(kinds_under(header, *texts)) <= {NATURAL, GROWN}


@pytest.mark.parametrize(
    ("weight", "price", "kind"),
    [
        ("LGD Carat", "Total", GROWN),
        ("Carat", "Lab Grown Total Price", GROWN),
        ("Carat", "LG Total Price", GROWN),
        ("Carat", "Total Price (Natural or Lab Grown)", NATURAL),
    ],
)
def test_the_header_of_the_weight_or_the_price_may_give_the_origin(weight, price, kind):
    read = Read(as_csv([[weight, "Color", "Clarity", price], [*STONE, 3000]]))
    assert (read.kinds, read["asking"]) == ([kind], [3000])


def test_a_description_gives_a_shape_that_is_left_blank():
    rows = [[*HEADER, "Shape", "Description"], [*STONE, "", "Oval brilliant"], [*STONE, "Pear", "Not an oval"]]
    assert Read(as_csv(rows))["shape"] == ["oval", "pear"]


def test_a_lab_grown_price_beside_another_gives_no_origin():
    assert Read(as_csv([[*HEADER, "Total Price", "Lab Grown Price"], [*STONE, 3000, 600]])).kinds == [NATURAL]


def test_natural_among_other_inclusions_is_no_origin():
    assert Read(as_csv([[*HEADER, "Feather", "Natural"], [*STONE, "Y", "N"]])).kinds == [NATURAL]
    assert Read(as_csv([[*HEADER, "Feather", "Is Natural"], [*STONE, "Y", "N"]])).kinds == [GROWN]


@pytest.mark.parametrize(
    ("between", "footnote", "kinds"),
    [
        ("", "A-2 has a laser drill hole", [NATURAL, TREATED]),
        ("", "A-2 is not treated", [NATURAL, NATURAL]),
        ("", "Please note: above stones are clarity enhanced", [TREATED, TREATED]),
        ("", "Stones are CVD grown", [GROWN, GROWN]),
        ("", "Ask us about our lab-grown range", [NATURAL, NATURAL]),
        (",,,,laser drilled\n", "", [TREATED, "missing", NATURAL]),
    ],
)
def test_a_note_outside_a_stones_row_is_heeded(between, footnote, kinds):
    content = f"Stock,Carat,Color,Clarity,Notes\nA-1,0.9,G,VS2,\n{between}A-2,1.2,G,VS2,\n{footnote}\n"
    assert Read(content).kinds == kinds


def test_a_stone_under_fancy_shapes_is_not_taken_for_a_round():
    rows = [[*HEADER, "Shape"], ["ROUNDS"], STONE, ["FANCY SHAPES"], [*STONE, "Oval"], STONE]
    assert Read(as_csv(rows)).kinds == [HEADING, NATURAL, HEADING, NATURAL, "unreadable"]

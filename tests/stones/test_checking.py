import pytest
from hypothesis import given
from hypothesis import strategies as st

from diamond_pricer import InvalidStone, UnsupportedStone
from diamond_pricer.stones.fields import GRADES
from tests.strategies import STONE

MEASURED = {"carat": 1.01, "color": "G", "clarity": "VS2", "x": 6.42, "y": 6.46, "z": 3.98}


@pytest.fixture(scope="module")
def pricer(pricer_2007):
    return pricer_2007


def faults(pricer, stone, kind=InvalidStone):
    with pytest.raises(kind) as caught:
        pricer.price(stone)
    return [(fault["field"], fault["code"]) for fault in caught.value.faults]


@pytest.mark.parametrize(
    ("field", "grade", "spellings"),
    [
        ("color", "H", ["h", " H ", "H+", "H -", "G-H", "H-G", "G / H", "g to h", "GH"]),
        ("color", "Z", ["Y - Z"]),
        ("color", "Fancy", ["Fancy Intense Yellow", "FY", "FLY", "Pink", "FVY"]),
        ("clarity", "VS2", ["vs2", "VS 2", "VS2 +", "VS1-VS2", "VS1-2", "VS"]),
        ("clarity", "I2", ["P2"]),
        ("clarity", "IF", ["LC"]),
        ("clarity", "Enhanced", ["SI2*", "SI1 C.E.", "C.E."]),
        ("cut", "Excellent", ["EX", "exc", "X"]),
        ("cut", "Very Good", ["VG", "VG+", "very-good", "VERY GOOD", "VG-EX"]),
        ("cut", "Fair", ["F", "FR", "FG", "F-G"]),
        ("cut", "Super Ideal", ["Signature-Ideal", "Astor Ideal", "Hearts & Arrows"]),
        ("fluorescence", "None", ["N", "None", "NON", "NN"]),
        ("fluorescence", "Faint", ["F", "FNT BL", "SL", "VSL", "Very Slight"]),
        ("fluorescence", "Medium", ["M", "Med", "MB", "Medium Blue"]),
        ("fluorescence", "Strong", ["S", "STG BL", "SB"]),
        ("fluorescence", "Very Strong", ["VS", "VSB"]),
        ("shape", "round", ["B", "RBC", "round-brilliant", "Round Brilliant Cut"]),
        ("shape", "cushion", ["CMB", "Cushion Modified", "Cushion Brilliant"]),
        ("shape", "asscher", ["AS", "Sq. Emerald"]),
        ("shape", "radiant", ["R", "RAD"]),
        ("lab", "EGL", ["EGL", "EGL-Israel", "EGL International"]),
        ("lab", "EGL USA", ["EGL USA", "egl-us", "EGL U.S.A.", "EGL NY"]),
        ("lab", "Other", ["WGI", "Acme Gem Lab"]),
        ("fancy_color", "Brownish Pink", ["brownish pink", "Brown-Pink", "Fancy Brownish Orangy Pink"]),
        ("fancy_intensity", "Fancy Intense", ["Intense", "FI", "fancy intense"]),
        ("shade", "Brown", ["BR", "Light Brown"]),
        ("milky", "No", [False, "None", "M0"]),
        ("eye_clean", "Yes", [True, "Y", "100%"]),
        ("lab", "None", ["NONE", "NO CERT"]),
        ("origin", "lab-grown", ["Lab Grown", "CVD", "man-made"]),
        ("treated", "true", [True, "Y", "Clarity Enhanced", "Laser Drilled"]),
        ("treated", "false", [False, "None", "no", 0]),
    ],
)
def test_the_trades_spellings_are_understood(field, grade, spellings):
    assert {GRADES[field].scale.name(GRADES[field].read(text)) for text in spellings} == {grade}


@pytest.mark.parametrize(
    "text",
    [
        "6.42-6.46x3.98",
        "6.46 X 6.42 X 3.98",
        "6,42*6,46*3,98",
        "6.42 - 6.46 × 3.98 mm",
        "6.42|6.46|3.98",
        "6.42 6.46 3.98",
    ],
)
def test_a_measurements_string_equals_three_numbers(pricer, text):
    typed = {"carat": "1.01", "color": "G", "clarity": "VS2", "measurements": text}
    assert pricer.price(typed) == pricer.price(MEASURED)


@pytest.mark.parametrize("unknown", [0, 0.0, "0", None, "", "-"])
def test_zero_and_blank_mean_unknown(pricer, unknown):
    bare = {"carat": 1, "color": "G", "clarity": "VS2"}
    assert pricer.price(
        bare | dict.fromkeys(["depth", "table", "x", "y", "z", "measurements"], unknown)
    ) == pricer.price(bare)


@pytest.mark.parametrize("depth", ["61.8%", 0.618, "61.8"])
def test_a_percentage_may_be_a_fraction(pricer, depth):
    assert pricer.price(STONE | {"depth": depth}) == pricer.price(STONE)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"carat": 10.1}, ("carat", "contradiction")),
        ({"carat": 10.1, "z": 0}, ("carat", "contradiction")),
        ({"depth": 43}, ("depth", "contradiction")),
        ({"x": 7.6, "y": 5.45}, ("shape", "contradiction")),
        ({"measurements": "6.1x6.46x3.98"}, ("measurements", "contradiction")),
        ({"measurements": "6.42x6.46"}, ("measurements", "unreadable")),
        ({"carat": 0}, ("carat", "missing")),
        ({"carat": -1}, ("carat", "out_of_range")),
        ({"carat": 10**400}, ("carat", "out_of_range")),
        ({"carat": True}, ("carat", "unreadable")),
        ({"carat": "NaN"}, ("carat", "unreadable")),
        ({"clarity": "VVS!"}, ("clarity", "unreadable")),
        ({"color": "FG"}, ("color", "unreadable")),
        ({"color": None}, ("color", "missing")),
        ({"currency": "dollars"}, ("currency", "unreadable")),
        ({"orign": "lab-grown"}, ("orign", "unknown_field")),
    ],
)
def test_an_invalid_stone_names_its_fault(pricer, change, fault):
    assert faults(pricer, MEASURED | change) == [fault]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"color": "K"}, ("color", "grade_below_data")),
        ({"clarity": "I2"}, ("clarity", "grade_below_data")),
        ({"cut": "Poor"}, ("cut", "grade_below_data")),
        ({"color": "Fancy Pink"}, ("color", "fancy_color")),
        ({"clarity": "SI2*"}, ("clarity", "treated")),
        ({"treated": True}, ("treated", "treated")),
        ({"shape": "oval"}, ("shape", "unseen_shape")),
        ({"origin": "lab-grown"}, ("origin", "unseen_origin")),
        ({"carat": 6.28}, ("carat", "weight_outside_data")),
        ({"carat": 0.15}, ("carat", "weight_outside_data")),
    ],
)
def test_an_unsupported_stone_is_refused_with_the_reason(pricer, change, fault):
    assert faults(pricer, STONE | change, UnsupportedStone) == [fault]


@given(
    st.sampled_from([*GRADES, "carat", "measurements", "asking_price", "id"]), st.text() | st.floats() | st.integers()
)
def test_any_value_gives_a_price_or_names_the_field(pricer, field, value):
    try:
        assert pricer.price(STONE | {field: value})["price"] > 0
    except (InvalidStone, UnsupportedStone) as error:
        assert all(fault["accepts"] for fault in error.faults)
        assert field in ("measurements", "fancy_color", "fancy_intensity") or error.faults[0]["field"] == field


@pytest.mark.parametrize("field", ["shape", "origin", "treated"])
def test_no_default_stands_in_for_what_a_caller_says_is_unknown(pricer, field):
    with pytest.raises(InvalidStone, match=f"{field} can't be 'Unknown'"):
        pricer.price({"carat": 0.9, "color": "G", "clarity": "VS2", "cut": "Unknown", field: "Unknown"})

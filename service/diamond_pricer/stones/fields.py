"""The one declaration of a stone's fields. The checks, the file reader, OpenAPI, the form and training come from it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from diamond_pricer.stones import grades
from diamond_pricer.stones.kinds import Grade, Number, Role, Text

Rows = NDArray[np.float32]
LONGEST_ID = 200
_NOT_FANCY = ("none", "n", "no", "0", "false", "white")

# In the order in which a form shows them.
_FIELDS: tuple[Grade | Number, ...] = (
    Number(
        name="carat",
        label="Carat",
        about="Weight.",
        headers="Carat,Carat Weight,Weight,Carat Size|Size,Sz,TCW",
        required=("price", "cut"),
        unit="ct",
        least=0.001,
        most=500,
    ),
    Grade(
        name="color",
        label="Colour",
        about="Colour grade. A fancy colour needs none.",
        headers="Color,Color Grade,Col,Colr,Clr|DispColor",
        role=Role.RISING,
        required=("price",),
        scale=grades.COLOR,
    ),
    Grade(
        name="clarity",
        label="Clarity",
        about="Clarity grade.",
        headers="Clarity,Clarity Grade,Purity,Cla,Clar,Clr,Cl|DispClarity",
        role=Role.RISING,
        required=("price",),
        scale=grades.CLARITY,
    ),
    Grade(
        name="cut",
        label="Cut",
        about="Cut grade.",
        headers="Cut Grade,Make,Mk|Cut|Finish,Proportions,Prop",
        role=Role.RISING,
        scale=grades.MAKE,
    ),
    Grade(
        name="shape",
        label="Shape",
        about="Shape. Round unless given.",
        headers="Shape,Shape/Cut,Shape Name,Shp|Cut|Style,Cutting Style",
        role=Role.CATEGORY,
        default=0,
        may_be_ignored=False,
        scale=grades.SHAPE,
    ),
    Grade(
        name="origin",
        label="Origin",
        about="Natural unless given.",
        headers="Origin,Diamond Type,Stone Type,Natural/Lab,Natural/Lab Grown,Natural or Lab,Natural or Lab Grown"
        ",Natural/LG,Nat/LG,Lab Grown,Growth|Type,Category,Material,Gem,Gemstone,Lab",
        role=Role.MARKET,
        default=0,
        may_be_ignored=False,
        scale=grades.ORIGIN,
    ),
    Grade(
        name="polish",
        label="Polish",
        about="Polish grade.",
        headers="Polish,Pol,Polish Grade",
        role=Role.RISING,
        scale=grades.MAKE,
    ),
    Grade(
        name="symmetry",
        label="Symmetry",
        about="Symmetry grade.",
        headers="Symmetry,Sym,Symm,Symmetry Grade",
        role=Role.RISING,
        scale=grades.MAKE,
    ),
    Grade(
        name="fluorescence",
        label="Fluorescence",
        about="Strength of fluorescence. `None` is a grade.",
        headers="Fluorescence Intensity,Fl Intensity|Fluorescence,Fl,Fls,Floro,Intensity",
        role=Role.CURVE,
        scale=grades.FLUORESCENCE,
    ),
    Grade(
        name="lab",
        label="Lab",
        about="The laboratory that graded the stone. `None` means no report, and any unlisted lab is `Other`.",
        headers="Lab,Grading Lab,Certifier,Certificate Lab|Grading Report,Report,Certificate,Certificate Type",
        role=Role.CATEGORY,
        scale=grades.LAB,
        unlisted=grades.unlisted_lab,
    ),
    Number(
        name="depth",
        label="Depth %",
        about="Total depth.",
        headers="Depth %,Dep%,Total Depth %,TD%|Depth,Total Depth,Dep,Dept,Dp,TD",
        role=Role.CURVE,
        unit="percent",
        least=15,
        most=110,
    ),
    Number(
        name="table",
        label="Table %",
        about="Width of the table.",
        headers="Table %,Tab%,Tbl%|Table,Tab,Tbl,Tb,Table Size,Table Width",
        role=Role.CURVE,
        required=("cut",),
        unit="percent",
        least=15,
        most=100,
    ),
    Number(
        name="x",
        label="Length, mm",
        about="Length, or one diameter.",
        headers="x,Length,Meas Length,M1,Min Diameter",
        unit="mm",
        least=0.3,
        most=80,
    ),
    Number(
        name="y",
        label="Width, mm",
        about="Width, or the other diameter.",
        headers="y,Width,Meas Width,M2,Max Diameter",
        unit="mm",
        least=0.3,
        most=80,
    ),
    Number(
        name="z",
        label="Height, mm",
        about="Height.",
        headers="z,Height,Meas Depth,M3|Depth",
        unit="mm",
        least=0.2,
        most=60,
    ),
    Grade(
        name="fancy_color",
        label="Fancy colour",
        about="The hue of a fancy colour, perhaps modified.",
        headers="Fancy Color,Fancy Color Main Body,Fancy Color Dominant Color,FC Main Body,NFC|Fancy,Hue",
        may_be_ignored=False,
        scale=grades.FANCY_COLOR,
        blanks=_NOT_FANCY,
    ),
    Grade(
        name="fancy_intensity",
        label="Fancy intensity",
        about="The intensity of a fancy colour.",
        headers="Fancy Intensity,Fancy Color Intensity,FC Intensity,NFCI|Color Intensity,Hue Intensity|Intensity",
        scale=grades.FANCY_INTENSITY,
        blanks=_NOT_FANCY,
    ),
    Grade(
        name="shade",
        label="Shade",
        about="A tinge that the colour grade doesn't show.",
        headers="Shade,Tinge,Color Shade",
        role=Role.CATEGORY,
        scale=grades.SHADE,
    ),
    Grade(
        name="milky",
        label="Milky",
        about="Whether the stone looks hazy.",
        headers="Milky,Milkiness",
        role=Role.RISING,
        scale=grades.MILKY,
    ),
    Grade(
        name="eye_clean",
        label="Eye-clean",
        about="Whether no inclusion shows to the naked eye.",
        headers="Eye Clean|EC",
        role=Role.RISING,
        scale=grades.EYE_CLEAN,
    ),
    Grade(
        name="treated",
        label="Treated",
        about="Whether colour or clarity was enhanced.",
        headers="Treated,Treatment,Treated Color,Enhancement,Enhanced,Clarity Enhanced,Color Enhanced,HPHT,Irradiated"
        ",Drilled,Laser Drill,Color Origin|CE",
        role=Role.MARKET,
        default=0,
        may_be_ignored=False,
        scale=grades.TREATED,
    ),
)

# These come with a stone, but have no column in its row of numbers.
MEASUREMENTS = Text(
    name="measurements",
    label="Measurements, mm",
    about="In place of x, y and z.",
    headers="Measurements,Dimensions,Dimension,LxWxH,Meas,Mes|Size,Diameter",
    accepts="three sizes in mm, such as 6.42-6.46x3.98",
)
ASKING_PRICE = Number(
    name="asking_price",
    label="Asking price, total",
    about="The total asked for the stone. A currency beside the amount counts.",
    unit="",
    least=0.01,
    most=100_000_000_000,
)
CURRENCY = Text(
    name="currency",
    label="Currency",
    about="Of the asking price. By default, the model's.",
    accepts="a three-letter code, such as USD",
)
ID = Text(
    name="id",
    label="Stock number",
    about="Echoed.",
    accepts=f"text of up to {LONGEST_ID} characters, or a whole number",
)

FIELDS = {field.name: field for field in _FIELDS}
GRADES = {field.name: field for field in _FIELDS if isinstance(field, Grade)}
NUMBERS = {field.name: field for field in _FIELDS if isinstance(field, Number)}
# Everything that a user may give.
INPUTS: dict[str, Grade | Number | Text] = {
    field.name: field for field in (*_FIELDS, MEASUREMENTS, ASKING_PRICE, CURRENCY, ID)
}

# The row of numbers: each grade's rank and each number, with NaN for unknown.
COLUMNS = tuple(FIELDS)
COLUMN = {name: index for index, name in enumerate(COLUMNS)}
RANKS = {name: list(field.scale.names) for name, field in GRADES.items()}
SIZES = [COLUMN[name] for name in "xyz"]


def at_weight(rows: Rows, carats: NDArray[np.floating[Any]]) -> Rows:
    """Stones, or copies of one, at other weights and the same proportions."""
    resized = np.array(np.broadcast_to(rows, (len(carats), len(COLUMNS))), np.float32, order="C")
    resized[:, SIZES] *= np.cbrt(carats / resized[:, COLUMN["carat"]])[:, None]
    resized[:, COLUMN["carat"]] = carats
    return resized


def describe(row: Rows) -> dict[str, Any]:
    """The stone that a row stands for, in the words of the API, without its unknowns."""
    stone: dict[str, Any] = {}
    for name, value in zip(COLUMNS, row.tolist(), strict=True):
        if value == value:
            stone[name] = GRADES[name].scale.name(value) if name in GRADES else round(value, 4)
    stone["treated"] = stone["treated"] == "true"
    return stone

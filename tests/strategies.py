"""Stones that the bundled price model supports."""

from hypothesis import strategies as st

COLORS = list("JIHGFED")
CLARITIES = ["I1", "SI3", "SI2", "SI1", "VS2", "VS1", "VVS2", "VVS1", "IF", "FL"]
CUTS = ["Fair", "Good", "Very Good", "Premium", "Excellent", "Ideal", "Super Ideal"]
STONE = {"carat": 0.9, "color": "G", "clarity": "VS2", "cut": "Ideal", "depth": 61.8, "table": 57}


@st.composite
def stones(draw, keep=()):
    """Any optional field may be missing, but for those in `keep`."""
    carat, depth = draw(st.integers(16, 627)) / 100, draw(st.integers(500, 750)) / 10
    diameter = (carat / (0.0061 * depth / 100 * draw(st.floats(0.9, 1.1)))) ** (1 / 3)
    uneven = draw(st.floats(-0.03, 0.03))
    optional = {
        "cut": draw(st.sampled_from(CUTS)),
        "depth": depth,
        "table": draw(st.integers(45, 80)),
        "x": round(diameter * (1 + uneven), 2),
        "y": round(diameter * (1 - uneven), 2),
        "z": round(diameter * depth / 100, 2),
    }
    hidden = draw(st.sets(st.sampled_from(sorted(optional)))) - set(keep)
    required = {"carat": carat, "color": draw(st.sampled_from(COLORS)), "clarity": draw(st.sampled_from(CLARITIES))}
    return required | {name: value for name, value in optional.items() if name not in hidden}


def heavier(stone, carat):
    scale = (carat / stone["carat"]) ** (1 / 3)
    return stone | {"carat": carat} | {name: stone[name] * scale for name in "xyz" if name in stone}


def swapped(stone):
    return {{"x": "y", "y": "x"}.get(name, name): value for name, value in stone.items()}

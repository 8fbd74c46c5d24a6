"""What to tell a user about a stone that can't be read."""

from difflib import get_close_matches

from pydantic_core import ErrorDetails, ValidationError

from diamond_pricer.errors import Fault, InvalidStone, quoted
from diamond_pricer.stones.fields import ASKING_PRICE, FIELDS

LONGEST_ID = 200
ACCEPTS = {
    **{name: field.accepts for name, field in FIELDS.items()},
    "measurements": "three sizes in mm, such as 6.42-6.46x3.98",
    "asking_price": ASKING_PRICE.accepts,
    "currency": "a three-letter code, such as USD",
    "id": f"text of up to {LONGEST_ID} characters, or a whole number",
}
NO_DEPTH = Fault(
    field="depth",
    code="missing",
    message="A cut grade needs depth, or all three measurements.",
    accepts=ACCEPTS["depth"],
)


def fault(field: str, code: str, value: object = None) -> Fault:
    """What to tell a user about a field that is `missing`, `unreadable` or `out_of_range`."""
    problem = {
        "missing": "is missing",
        "unreadable": f"can't be {quoted(value)}",
        "out_of_range": f"{quoted(value)} is out of range",
    }[code]
    accepts = ACCEPTS[field]
    return Fault(field=field, code=code, message=f"{field} {problem}: give {accepts}.", accepts=accepts)


def _fault_of(error: ErrorDetails) -> Fault:
    if not error["loc"]:
        if error["type"] == "json_invalid":
            return Fault(field=None, code="invalid_json", message=f"{error['msg']}.", accepts="a JSON object")
        message = f"Expected an object, not {quoted(error['input'])}."
        return Fault(field=None, code="not_an_object", message=message, accepts="a JSON object")
    name = str(error["loc"][0])[:40]
    if name not in ACCEPTS:
        close = get_close_matches(name.lower(), ACCEPTS, n=1)
        message = f"{quoted(name)} is not a field of a stone." + (f" Did you mean {close[0]}?" if close else "")
        return Fault(field=name, code="unknown_field", message=message, accepts=", ".join(ACCEPTS))
    cause = "missing" if error["type"] == "missing" else str(error.get("ctx", {}).get("error"))
    return fault(name, cause if cause in ("missing", "out_of_range") else "unreadable", error["input"])


def invalid_stone(error: ValidationError) -> InvalidStone:
    # A field's last error is that of its most lenient reading, which says the most.
    last = {detail["loc"][:1]: detail for detail in error.errors(include_url=False)}
    return InvalidStone([_fault_of(detail) for detail in list(last.values())[: len(ACCEPTS)]])

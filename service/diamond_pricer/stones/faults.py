"""What to tell a user about a stone that can't be read."""

from difflib import get_close_matches

from diamond_pricer.errors import Fault, quoted
from diamond_pricer.stones.fields import INPUTS


def fault(field: str, code: str, value: object = None) -> Fault:
    problem = {
        "missing": "is missing",
        "unreadable": f"can't be {quoted(value)}",
        "out_of_range": f"{quoted(value)} is out of range",
        "ambiguous": f"{quoted(value)} could be two numbers, since its mark may part thousands or decimals",
        "contradiction": f"{quoted(value)} is not the currency written in asking_price",
    }[code]
    accepts = "the amount with no mark between thousands, and two decimals at most"
    accepts = accepts if code == "ambiguous" else INPUTS[field].accepts
    return Fault(field=field, code=code, message=f"{field} {problem}: give {accepts}.", accepts=accepts)


def unknown_field(key: object) -> Fault:
    name = str(key)[:40]
    close = get_close_matches(name.lower(), INPUTS, n=1)
    message = f"{quoted(name)} is not a field of a stone." + (f" Did you mean {close[0]}?" if close else "")
    return Fault(field=name, code="unknown_field", message=message, accepts=", ".join(INPUTS))


def not_an_object(value: object) -> Fault:
    message = f"Expected an object, not {quoted(value)}."
    return Fault(field=None, code="not_an_object", message=message, accepts="a JSON object")


def invalid_json(error: ValueError) -> Fault:
    return Fault(field=None, code="invalid_json", message=f"Invalid JSON: {error}.", accepts="a JSON object")

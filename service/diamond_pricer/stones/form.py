"""What a form needs to know to take any stone."""

from math import isnan
from typing import Literal

from typing_extensions import TypedDict

from diamond_pricer.stones.fields import INPUTS
from diamond_pricer.stones.kinds import Grade, Number, Text


class FormField(TypedDict):
    """`required` is for a price. `choices` are in the standard spelling, the best first."""

    name: str
    label: str
    about: str
    kind: Literal["grade", "number", "text"]
    choices: list[str]
    default: str | None
    required: bool
    unit: str | None


def _form_field(field: Grade | Number | Text) -> FormField:
    return FormField(
        name=field.name,
        label=field.label,
        about=field.about,
        kind="grade" if isinstance(field, Grade) else "number" if isinstance(field, Number) else "text",
        choices=field.choices if isinstance(field, Grade) else [],
        default=field.scale.name(field.default) if isinstance(field, Grade) and not isnan(field.default) else None,
        required="price" in field.required,
        unit=field.unit or None if isinstance(field, Number) else None,
    )


def form_fields() -> list[FormField]:
    return [_form_field(field) for field in INPUTS.values()]

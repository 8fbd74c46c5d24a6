"""From a batch of cells to rows of numbers, checked by the rules that check a single stone."""

from collections.abc import Callable
from math import nan

import numpy as np
import polars as pl

from diamond_pricer.errors import quoted
from diamond_pricer.stock.layout.columns import Columns
from diamond_pricer.stock.rows import cells
from diamond_pricer.stock.rows.cells import Floats
from diamond_pricer.stock.rows.remarks import Remark, Remarks, from_faults
from diamond_pricer.stones import grades
from diamond_pricer.stones.faults import fault
from diamond_pricer.stones.fields import COLUMN, COLUMNS, GRADES, NUMBERS, Grade, Number, Rows
from diamond_pricer.stones.geometry import builds_of, contradictions, explain_contradictions
from diamond_pricer.stones.numbers import is_blank, parse_measurements

_LAB_GROWN = Grade("origin", "", grades.YES_NO)
# Taking any of these as unknown would price the stone as something that it may not be.
_NEVER_GUESSED = ("origin", "treated")
_PARCEL = Remark(
    "unsupported", "several_stones", "quantity", "This is a pair or a parcel. List each stone at its own weight."
)


def unreadable(name: str, code: str, cell: str, required: bool) -> Remark:
    if name == "shape":
        return Remark("unsupported", "unseen_shape", name, f"The shape {quoted(cell)} is not a known one.")
    if required or name in _NEVER_GUESSED:
        return from_faults("invalid", [fault(name, code, cell)])[0]
    return Remark("ok", "ignored_value", name, f"{name} {quoted(cell)} can't be read, and counts as missing.")


def check_numbers(field: Number, column: pl.Series, numbers: Floats, remarks: Remarks, required: bool) -> Floats:
    """The numbers in their unit, with NaN and a remark for each that is unreadable or out of range."""
    values = field.in_unit(numbers)
    usable = (values >= field.least) & (values <= field.most)
    if not usable.all():
        for code, suspect in (("unreadable", np.isnan(numbers)), ("out_of_range", np.abs(numbers) > 0)):
            _remark_on(column, suspect & ~usable, remarks, field.name, code, required, is_blank)
    return np.where(usable, values, nan)


def _remark_on(
    column: pl.Series,
    suspect: np.ndarray,
    remarks: Remarks,
    name: str,
    code: str,
    required: bool,
    harmless: Callable[[str], object],
) -> None:
    rows = np.flatnonzero(suspect & column.is_not_null().to_numpy())
    if len(rows):
        texts, which = cells.distinct(column.gather(rows))
        remarks.add(rows, which, [[] if harmless(t) else [unreadable(name, code, t, required)] for t in texts])


class StoneRows:
    def __init__(self, frame: pl.DataFrame, columns: Columns, origin: int | None, required: tuple[str, ...]):
        self._frame, self._columns, self._required = frame, columns, required
        self.remarks = Remarks(frame.height)
        self.values = {name: self._number(field) for name, field in NUMBERS.items()}
        self._take_measurements()
        self.values |= {name: self._grade(name, GRADES[name]) for name in GRADES if name != "origin"}
        self.values["origin"] = self._origin(origin or 0)
        self._take_fancy_color()
        self._check()
        self.rows: Rows = np.empty((frame.height, len(COLUMNS)), np.float32)
        for name, values in self.values.items():
            self.rows[:, COLUMN[name]] = values

    def ordinary(self) -> np.ndarray:
        """The valid stones that are neither fancy nor treated."""
        plain = (self.values["color"] >= 0) & (self.values["clarity"] >= 0) & (self.values["treated"] == 0)
        return np.asarray(plain & (self.remarks.statuses() == 0))

    def _constant(self, value: float) -> Floats:
        return np.broadcast_to(np.float64(value), self._frame.height)

    def _number(self, field: Number) -> Floats:
        column = self._columns.of(self._frame, field.name)
        if column is None:
            return self._constant(nan)
        return check_numbers(field, column, cells.sizes(column), self.remarks, field.name in self._required)

    def _grade(self, name: str, field: Grade, quiet: bool = False) -> Floats:
        column = self._columns.of(self._frame, name)
        if column is None:
            return self._constant(field.default)
        texts, which = cells.distinct(column)
        ranks: list[float] = []
        said: list[list[Remark]] = []
        for text in texts:
            try:
                # A spreadsheet may hold a yes or a no as 1.0 or 0.0.
                ranks.append(field.read(text.removesuffix(".0")))
                said.append([])
            except ValueError:
                ranks.append(field.default)
                said.append([unreadable(field.name, "unreadable", text, name in self._required)])
        if any(said) and not quiet:
            rows = np.flatnonzero(np.array([bool(remark) for remark in said])[which])
            self.remarks.add(rows, which[rows], said)
        return np.array(ranks)[which]

    def _origin(self, otherwise: int) -> Floats:
        stated = self._grade("origin", Grade("origin", "", grades.ORIGIN), self._columns.origin_is_aside)
        origin = np.fmax(stated, self._grade("lab_grown", _LAB_GROWN))
        self.origin_stated = ~np.isnan(origin)
        return np.where(self.origin_stated, origin, otherwise)

    def _take_measurements(self) -> None:
        column = self._columns.of(self._frame, "measurements")
        if column is None:
            return
        sizes = cells.measurements(column)
        least, most = np.array([(NUMBERS[name].least, NUMBERS[name].most) for name in "xyz"]).T
        absurd = ((sizes > 0) & (sizes < least) | (sizes > most)).any(axis=1)
        unread = np.isnan(sizes[:, 0])
        _remark_on(column, unread, self.remarks, "measurements", "unreadable", False, parse_measurements)
        _remark_on(column, absurd, self.remarks, "measurements", "out_of_range", False, is_blank)
        sizes[absurd[:, None] | (sizes == 0)] = nan
        no_face = np.isnan(sizes[:, 0] * sizes[:, 1])
        for name, size, unknown in zip("xyz", sizes.T, (no_face, no_face, np.isnan(sizes[:, 2])), strict=True):
            self.values[name] = np.where(unknown, self.values[name], size)

    def _take_fancy_color(self) -> None:
        column = self._columns.of(self._frame, "fancy_color")
        if column is not None:
            texts, which = cells.distinct(column)
            plain = [is_blank(t) or t.strip().lower() in ("none", "n", "no", "0", "false", "white") for t in texts]
            self.values["color"] = np.where(np.array(plain, bool)[which], self.values["color"], grades.OFF_SCALE)

    def _check(self) -> None:
        values, readable = self.values, self.remarks.statuses() < 2
        for name in self._required:
            missing = np.isnan(values[name]) & readable
            self.remarks.add_where(missing, *from_faults("invalid", [fault(name, "missing")]))
        quantity = self._columns.of(self._frame, "quantity")
        if quantity is not None:
            self.remarks.add_where(cells.sizes(quantity) > 1, _PARCEL)
        carat, depth, x, y, z, shape = (values[name] for name in ("carat", "depth", "x", "y", "z", "shape"))
        bits = contradictions(carat, depth, x, y, z, builds_of(shape))
        # A parcel's weight, or an unknown shape's, has no reason to fit the measurements.
        rows = np.flatnonzero((bits > 0) & (self.remarks.statuses() != 1))
        cases, which = np.unique(shape[rows].astype(int) * 8 + bits[rows], return_inverse=True)
        said = [from_faults("invalid", explain_contradictions(case % 8, case // 8)) for case in cases.tolist()]
        self.remarks.add(rows, which, said)

"""An amount, a date or a time of day, apart from its spelling."""

import math
from dataclasses import dataclass
from enum import StrEnum

from groundwatch_scorers.score import Span

DATE = "date"
"""Its value is YYYYMMDD, with zeros for the parts not given."""
CLOCK = "clock"
"""Minutes after midnight."""
HALF_DAY_CLOCK = "clock, morning or afternoon"

_SCALES = {
    "second": ("time", 1 / 86_400),
    "minute": ("time", 1 / 1440),
    "hour": ("time", 1 / 24),
    "day": ("time", 1),
    "business day": ("time", 1),
    "week": ("time", 7),
    "month": ("time", 365 / 12),
    "year": ("time", 365),
    "mg": ("mass", 1e-3),
    "g": ("mass", 1),
    "kg": ("mass", 1e3),
    "tonne": ("mass", 1e6),
    "ounce": ("mass", 28.35),
    "pound": ("mass", 453.6),
    "mm": ("length", 1e-3),
    "cm": ("length", 1e-2),
    "m": ("length", 1),
    "km": ("length", 1e3),
    "inch": ("length", 0.0254),
    "foot": ("length", 0.3048),
    "mile": ("length", 1609.344),
    "ml": ("volume", 1e-3),
    "litre": ("volume", 1),
    "KB": ("data", 1e3),
    "MB": ("data", 1e6),
    "GB": ("data", 1e9),
    "TB": ("data", 1e12),
    HALF_DAY_CLOCK: (CLOCK, 1),
}


class Bound(StrEnum):
    AT_LEAST = "at least"
    MORE_THAN = "more than"
    AT_MOST = "at most"
    LESS_THAN = "less than"
    BEFORE = "before"
    AFTER = "after"
    ABOUT = "about"


@dataclass(frozen=True)
class Quantity:
    span: Span
    """The number and its unit, without the words of the bound."""
    value: float
    unit: str
    """Empty for a bare number, or a count of things."""
    bound: Bound | None = None

    @property
    def dimension(self) -> str:
        return _SCALES.get(self.unit, (self.unit, 1))[0]

    @property
    def size(self) -> float:
        """In its dimension's base unit."""
        return self.value * _SCALES.get(self.unit, (self.unit, 1))[1]

    def comparable(self, other: "Quantity") -> bool:
        return self.dimension == other.dimension

    def same_amount(self, other: "Quantity") -> bool:
        """Whatever the bounds. A bare number equals that number of anything."""
        if DATE in (self.unit, other.unit):
            pairs = [(a, b) for a, b in zip(self._date(), other._date(), strict=True) if a and b]
            return bool(pairs) and all(a == b for a, b in pairs)
        if not self.comparable(other):
            return not (self.unit and other.unit) and self.value == other.value
        if HALF_DAY_CLOCK in (self.unit, other.unit):
            return self.value % 720 == other.value % 720
        return math.isclose(self.size, other.size, rel_tol=1e-9 if self.unit == other.unit else 0.004)

    def _date(self) -> tuple[float, float, float]:
        if self.unit == DATE:
            return self.value // 10_000, self.value // 100 % 100, self.value % 100
        # "10일" is both ten days and the tenth.
        if self.unit in ("", "day") and self.value <= 31:
            return 0, 0, self.value
        return (self.value, 0, 0) if self.unit in ("", "year") else (0, 0, 0)

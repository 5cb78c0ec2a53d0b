"""Dates and times as people write them. Each becomes a number: the days since 1970 began."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime

import numpy as np

SECONDS_A_DAY = 86_400
_EPOCH = date(1970, 1, 1).toordinal()
_MOMENT = re.compile(
    r"(.{6,20}?)(?:,? ?[ T]([01]?\d|2[0-4]):([0-5]\d)(?::([0-6]\d(?:\.\d+)?))?"
    r" ?(?:Z|UTC|([APap])[Mm]|([-+]\d\d):?(\d\d)?)?)?"
)
_DAY_FORMS = (
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y",
    "%d/%m/%y", "%m/%d/%y", "%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y",
)  # fmt: skip


def is_date(cell: str) -> bool:
    return bool(read_dates([cell]))


def read_dates(cells: Collection[str]) -> list[dict[str, float]]:
    """Each cell's number, under every form that fits them all. 01/02/2024 has two such readings."""
    parts = {}
    for cell in cells:
        if not (found := _MOMENT.fullmatch(cell)):
            return []
        parts[cell] = found[1], _time_of_day(*found.groups("")[1:]) if found[2] else 0.0
    days, readings = dict.fromkeys(day for day, _ in parts.values()), []
    for form in _DAY_FORMS:
        with suppress(ValueError):
            numbers = {day: datetime.strptime(day, form).toordinal() - _EPOCH for day in days}
            readings.append({cell: numbers[day] + time for cell, (day, time) in parts.items()})
    return readings


def iso_text(days: float) -> str:
    """A date's number as 2024-01-31, or as 2024-01-31 14:30:00."""
    return str(np.datetime64(round(days * SECONDS_A_DAY), "s")).replace("T", " ").removesuffix(" 00:00:00")


def as_digits(days: np.ndarray) -> np.ndarray:
    """Dates' numbers in a form that keeps their order and can be read: 20240131.143 is 14:30 on 31 January."""
    whole, seconds = np.divmod(
        np.floor(np.nan_to_num(days) * SECONDS_A_DAY + 1e-3).astype(np.int64), SECONDS_A_DAY
    )
    day = whole.astype("datetime64[D]")
    month = day.astype("datetime64[M]")
    years, months = np.divmod(month.astype(np.int64), 12)
    digits = (years + 1970) * 10_000 + (months + 1) * 100 + (day - month).astype(np.int64) + 1
    time = seconds // 3600 * 10_000 + seconds // 60 % 60 * 100 + seconds % 60
    return np.where(np.isnan(days), np.nan, np.round(digits + time / 1e6, 6))


def _time_of_day(hour: str, minute: str, second: str, half: str, zone: str, zone_minutes: str) -> float:
    """As a share of a day. With a zone such as +01:00, it is the time in UTC."""
    hours = int(hour) % 12 + 12 * (half in "Pp") if half else int(hour)
    offset = 60 * int(zone) + int(zone[0] + (zone_minutes or "0")) if zone else 0
    return (60 * (60 * hours + int(minute) - offset) + float(second or 0)) / SECONDS_A_DAY

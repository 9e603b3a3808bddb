"""Columns of dates and times in their usual spellings, as UTC."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bndrift.arrays import Bools, Floats, Ints
from bndrift.errors import InvalidInput, quoted
from bndrift.tables.arrow import distinct, filled, flags, floats, from_texts, matches, only_where
from bndrift.tables.numbers import WholeColumn

Times = NDArray[np.datetime64]

_UNIT = "datetime64[us]"
_NO_TIME = np.datetime64("NaT", "us")
_MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august"]
_MONTHS += ["september", "october", "november", "december"]
_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(_MONTHS, 1)
    for spelling in (name, name[:3], name[:4])
}
_MONTH = "|".join(sorted(_MONTH_NUMBERS, key=len, reverse=True))
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_CLOCK = (
    r"(?:(?:t|,? +|_| at )(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)"
    r"(?:[:.]?(?P<second>\d\d(?:[.,]\d+)?))?)? *(?P<half>[ap]\.?m\.?)?"
    r" *(?:z|utc|gmt)? *(?:(?P<sign>[+-])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?)?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_EITHER_ORDER = r"(?P<day>\d\d?)[-/.] ?(?P<month>\d\d?)[-/.] ?" + _YEAR
_DOTTED = _WEEKDAY + r"\d\d?\. ?\d\d?\. ?\d{4}.*"
"""Every locale that writes this puts the day first."""
_DATES = (
    rf"(?P<year>\d{{4}})[-/.年] ?(?P<month>\d\d?|{_MONTH})[-/.月] ?(?P<day>\d\d?)日?",
    _EITHER_ORDER,
    r"(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)",
    rf"{_DAY}[-/. ]*(?P<month>{_MONTH})[-/., ]*{_YEAR}",
    rf"(?P<month>{_MONTH})[-/. ]*{_DAY}[-/., ]+{_YEAR}",
    r"(?P<year>\d{4})[-/](?P<month>\d\d)",
    rf"(?P<month>{_MONTH})[-/., ]+(?P<year>\d{{4}})",
)
_COMPACT = r"(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)"
_COMPACT += r"(?P<hour>[0-2]\d)(?P<minute>[0-5]\d)(?P<second>[0-5]\d)"
_PATTERNS = {date: _WEEKDAY + date + _CLOCK for date in _DATES} | {_COMPACT: _COMPACT}
_NUMBER = r"\d+(?:[.,]\d*)?(?:e\+?\d\d?)?"
# From 1973 to 2128 in seconds, so that no two units, and no date without separators, overlap.
_EPOCH_SECONDS = (1e8, 5e9)
_SERIALS = (29_000, 62_000)
"""A spreadsheet's numbers for the days from about 1980 to 2070."""
_SERIAL_ZERO = np.datetime64("1899-12-30", "us")


def is_temporal(array: pa.Array) -> bool:
    return bool(pa.types.is_timestamp(array.type) or pa.types.is_date(array.type))


def look_like_dates(texts: pa.Array) -> Bools:
    """Which texts are spelt as a date, in whichever order, or as a time of day."""
    if not matches(texts, r"(?s).*\d\D*\d.*").any():  # Spares compiling the long patterns.
        return np.zeros(len(texts), bool)
    plain = _plain(texts)
    fits = [matches(plain, pattern) for pattern in _PATTERNS.values()]
    fits.append(matches(plain, r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)? *(?:[ap]m)?"))
    return np.asarray(np.any(fits, axis=0))


def from_epoch(numbers: Floats) -> Times:
    """Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their size."""
    times = np.full(len(numbers), _NO_TIME)
    for per_second in 1, 1e3, 1e6, 1e9:
        seconds = numbers / per_second
        fits = (seconds >= _EPOCH_SECONDS[0]) & (seconds < _EPOCH_SECONDS[1])
        times[fits] = np.round(numbers[fits] * (1e6 / per_second)).astype(np.int64).view(_UNIT)
    return times


def from_serials(numbers: Floats) -> Times:
    """A spreadsheet's dates that have lost their format, to the second."""
    times = np.full(len(numbers), _NO_TIME)
    fits = (numbers > _SERIALS[0]) & (numbers < _SERIALS[1])
    times[fits] = _SERIAL_ZERO + np.round(numbers[fits] * 86_400).astype("timedelta64[s]")
    return times


class TimeParser:
    """Reads one column as times. All its blocks must agree on the order of day and month."""

    def __init__(self, whole: WholeColumn) -> None:
        self._whole = whole
        self._day_first: bool | None = None

    def parse(self, column: pa.Array) -> Times:
        """The times, with NaT for whatever is none."""
        if is_temporal(column):
            times = _typed(column)
        else:
            texts, places = distinct(column)
            times = np.append(self._parse_texts(texts), _NO_TIME)[places]
        real = (times >= np.datetime64("0001-01-01")) & (times < np.datetime64("9999-01-01"))
        return np.where(real, times, _NO_TIME)

    def _parse_texts(self, texts: pa.Array) -> Times:
        for zone in None, "UTC":
            try:
                return _typed(texts.cast(pa.timestamp("us", zone)))
            except pa.ArrowInvalid:
                continue
        texts = _plain(texts)
        numbers = floats(pc.replace_substring(only_where(matches(texts, _NUMBER), texts), ",", "."))
        times = np.fmax(from_epoch(numbers), from_serials(numbers))
        for date in _PATTERNS:
            if not np.isnat(times).any():
                break
            fields = _Fields(texts, date)
            if fields.found.any():
                swapped = date == _EITHER_ORDER and not self._is_day_first(texts, fields)
                times = np.where(fields.found, fields.times(swapped), times)
        return times

    def _is_day_first(self, texts: pa.Array, fields: "_Fields") -> bool:
        if self._day_first is None:
            self._day_first = fields.day_first()
        if self._day_first is not None:
            return self._day_first
        doubtful = fields.found & (fields.number("day") != fields.number("month"))
        if not doubtful.any():
            return True
        for block in self._whole():
            self._day_first = _Fields(_plain(distinct(block)[0]), _EITHER_ORDER).day_first()
            if self._day_first is not None:
                return self._day_first
        if matches(texts, _DOTTED)[doubtful].all():
            self._day_first = True
            return True
        raise InvalidInput(
            f"{quoted(texts[int(doubtful.argmax())])} is ambiguous: no day past 12 shows whether "
            "the day or the month comes first. Write dates as year-month-day"
        )


class _Fields:
    """The parts of those texts that have one spelling of a date."""

    def __init__(self, texts: pa.Array, date: str) -> None:
        parts = pc.extract_regex(texts, f"^{_PATTERNS[date]}$")
        self.found = flags(parts.is_valid())
        self._parts = dict(zip([field.name for field in parts.type], parts.flatten(), strict=True))

    def number(self, name: str, default: int = 0) -> Ints:
        return self._real(name, default).astype(np.int64)

    def day_first(self) -> bool | None:
        """Whether the first of two numbers is the day, if any date shows it."""
        first, second = np.sum(self.number("day") > 12), np.sum(self.number("month") > 12)
        return bool(first >= second) if first or second else None

    def times(self, swapped: bool) -> Times:
        year, month, day = self.number("year"), self._month(), self.number("day", 1)
        if swapped:
            month, day = day, month
        year = year + np.select([year < 69, year < 100], [2000, 1900], 0)
        months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
        days = months.astype("datetime64[D]") + (day - 1)
        real = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
        clock, real_clock = self._clock()
        return np.where(real & real_clock, days.astype(_UNIT) + clock, _NO_TIME)

    def _clock(self) -> tuple[Ints, Bools]:
        """Microseconds from midnight in UTC, and whether a clock can show them."""
        hour, minute, second = self.number("hour"), self.number("minute"), self._real("second", 0)
        after_noon = self._starts("half", "p")
        twelve_hours = after_noon | self._starts("half", "a")
        real = (hour < np.where(twelve_hours, 13, 24)) & (minute < 60) & (second < 61)
        hour = np.where(twelve_hours, hour % 12 + 12 * after_noon, hour)
        zone = self.number("zone_hour") * 60 + self.number("zone_minute")
        minutes = hour * 60 + minute - np.where(self._starts("sign", "-"), -zone, zone)
        return minutes * 60_000_000 + np.floor(second * 1e6 + 1e-4).astype(np.int64), real

    def _month(self) -> Ints:
        names = pc.index_in(self._parts["month"], from_texts(list(_MONTH_NUMBERS)))
        named = np.array([*_MONTH_NUMBERS.values(), 0])[filled(names, np.int32, -1)]
        months: Ints = named + self.number("month")
        return months

    def _real(self, name: str, default: int) -> Floats:
        if name not in self._parts:
            return np.full(len(self.found), float(default))
        digits = pc.replace_substring(self._parts[name], ",", ".")
        return floats(only_where(matches(digits, r"[\d.]+"), digits), default)

    def _starts(self, name: str, start: str) -> Bools:
        if name not in self._parts:
            return np.zeros(len(self.found), bool)
        return flags(pc.starts_with(self._parts[name], start))


def _plain(texts: pa.Array) -> pa.Array:
    spaced = pc.replace_substring_regex(texts, "[\u00a0\u202f]", " ")
    return pc.utf8_lower(pc.utf8_trim_whitespace(spaced))


def _typed(column: pa.Array) -> Times:
    zone = getattr(column.type, "tz", None)
    return filled(column.cast(pa.timestamp("us", zone), safe=False), _UNIT, _NO_TIME)

"""When a table's cases happened, how to cut them, and which columns only tell the date."""

import re
from contextlib import suppress

import numpy as np

from bndrift.arrays import Floats
from bndrift.errors import InvalidInput
from bndrift.resources import Period
from bndrift.service.intake import period_starts
from bndrift.tables import ColumnKind, Frame
from bndrift.tables.names import listed, need_column
from bndrift.tables.spellings import folded
from bndrift.tables.times import Times

DATE_PARTS = ("year", "month", "day")

_DATE_PART = re.compile(
    r"(?:.*[ _.-])?(?:year|yr|quarter|qtr|season|month|mnth|week|day|dayofmonth|dayofyear"
    r"|day.of.(?:month|year)|week.of.year)(?:.(?:name|number|no))?"
)
_WEEKDAY = re.compile(r"(?:.*[ _.-])?(?:week.?day|day.?of.?week|dow|(?:is)?weekend)(?:.name)?")
_MOSTLY = 0.75
_ENOUGH_BATCHES = 12
_MOST_BATCHES = 5000
_ENOUGH_CASES = 30


def find_times(frame: Frame, name: str | None) -> tuple[str | None, Times] | None:
    """The time column and its times. Its name is None where the date is in three columns."""
    if name is not None:
        column = frame.columns[need_column(frame.columns, name, "--time-column")]
        return column, frame.times(column)
    # A date in parts is local, and so suits a report better than a timestamp beside it.
    if (dates := _dates_from_parts(frame)) is not None:
        return None, dates
    columns = _time_columns(frame)
    if len(columns) > 1:
        # A guess could take the date of birth, and would then find nothing in any file.
        raise InvalidInput(
            f"several columns hold dates: {listed(columns)}. Name the one that says when a case"
            " happened with --time-column"
        )
    return (columns[0], frame.times(columns[0])) if columns else None


def has_one_date(frame: Frame) -> bool:
    columns = _time_columns(frame)
    return len(columns) == 1 and len(frame.categories(columns[0])[1]) == 1


def empty_periods(starts: Times, period: Period) -> Times:
    """Those between the first and the last that have no case."""
    step = np.timedelta64(1, "h" if period == "hour" else "D")
    return np.setdiff1d(period_starts(np.arange(starts.min(), starts.max(), step), period), starts)


def no_times(frame: Frame) -> InvalidInput:
    return InvalidInput(
        f"no column holds dates among {listed(frame.columns)}. Name one with --time-column,"
        " or compare the file as a whole with --reference or --network"
    )


def choose_period(times: Times, weights: Floats | None) -> Period:
    """Days, unless they are too few, too many or too thin for a test to see much."""
    periods: list[Period] = ["day", "week", "month", "hour"]
    sizes = {
        period: np.bincount(np.unique_inverse(period_starts(times, period))[1], weights)
        for period in periods
    }
    fitting = [p for p in sizes if _ENOUGH_BATCHES <= len(sizes[p]) <= _MOST_BATCHES]
    full = [period for period in fitting if np.median(sizes[period]) >= _ENOUGH_CASES]
    return full[0] if full else min(fitting, key=lambda p: len(sizes[p]), default="day")


def date_parts(frame: Frame, times: Times) -> list[str]:
    """Columns such as `month`, each of whose new values would be an alert.

    The name is not enough: a car's `year` varies among the cases of one day.
    """
    named = [column for column in frame.columns if _DATE_PART.fullmatch(folded(column))]
    days = period_starts(times, "day")
    return [column for column in named if _uniformity(frame, column, days) >= _MOSTLY]


def batch_labels(frame: Frame, columns: list[str], starts: Times) -> list[str]:
    """Columns such as the weekday, which have one value in a batch and soon come back to it."""
    batches, first = np.unique(starts, return_index=True)
    if len(starts) < 2 * len(batches):
        return []
    uniform = [column for column in columns if _uniformity(frame, column, starts) == 1]
    changes = {c: np.count_nonzero(np.diff(frame.categories(c)[0][first])) for c in uniform}
    often = max(3, len(batches) / 50)
    # A few days show too few changes, so the name must tell.
    return [c for c in uniform if changes[c] > often or _WEEKDAY.fullmatch(folded(c))]


def reference_labels(reference: Frame, time_column: str | None, unit: Period) -> list[str]:
    """The `batch_labels` of normal cases, which need not have readable dates."""
    with suppress(InvalidInput):
        if found := find_times(reference, time_column and reference.find(time_column)):
            columns = [c for c in reference.columns if not reference.kind(c).reason]
            return batch_labels(reference, columns, period_starts(found[1], unit))
    return []


def _time_columns(frame: Frame) -> list[str]:
    return [column for column in frame.columns if frame.kind(column) is ColumnKind.time]


def _uniformity(frame: Frame, column: str, starts: Times) -> float:
    """The share of cases that have the commonest value of their period."""
    codes, values = frame.categories(column)
    width = len(values) + 1
    periods = (starts - starts.min()).astype("timedelta64[h]").astype(np.int64)
    cells, counts = np.unique(periods * width + codes + 1, return_counts=True)
    firsts = np.unique(cells // width, return_index=True)[1]
    return float(np.maximum.reduceat(counts, firsts).sum() / len(codes))


def _dates_from_parts(frame: Frame) -> Times | None:
    columns = [column for part in DATE_PARTS if (column := frame.find(part))]
    if len(columns) < len(DATE_PARTS) or any(frame.kind(c) != ColumnKind.number for c in columns):
        return None
    year, month, day = map(frame.numbers, columns)
    real = (year > 1000) & (year < 9999) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    if not real.all():
        return None
    months = ((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    dates: Times = months + (day - 1).astype(np.int64).astype("timedelta64[D]")
    return dates.astype("datetime64[us]")

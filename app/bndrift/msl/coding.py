"""From a table's columns to the numbers that learners take."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bndrift.arrays import Floats, Ints
from bndrift.classifier_resources import FeatureKind
from bndrift.errors import InvalidInput, TooLarge, quoted
from bndrift.msl.rows import NUMBER, Inputs, Rows
from bndrift.msl.state import Part, State
from bndrift.msl.vocabulary import Vocabulary
from bndrift.tables import MISSING, ColumnKind, Frame, match_columns
from bndrift.tables.names import listed, need_column
from bndrift.variables import Variable

MOST_FEATURES = 1000
MOST_CLASSES = 500
MOST_CATEGORIES = 512
"""Of all features together. Later ones count as missing."""
LONGEST_VALUE = 1000
LARGEST_NUMBER = 1e100

_KINDS: dict[ColumnKind, FeatureKind] = {
    ColumnKind.number: "number",
    ColumnKind.category: "category",
}


@dataclass(frozen=True, eq=False)
class Feature(State):
    name: str
    kind: FeatureKind | None = None
    """None until the column has had a value."""
    categories: Vocabulary = field(default_factory=Vocabulary)


class Batch(NamedTuple):
    """A table's labelled rows, and the coding extended by what is new in them."""

    coding: "Coding"
    rows: Rows


class _Newcomer(NamedTuple):
    cases: int
    feature: int
    text: str


@dataclass(frozen=True, eq=False)
class Coding(Part):
    """The first labelled cases fix the features. Classes and categories are added as they come."""

    label: str
    ignore: tuple[str, ...] = ()
    features: tuple[Feature, ...] = ()
    skipped: tuple[tuple[str, str], ...] = ()
    """Columns that are no features, each with the reason."""
    classes: Vocabulary = field(default_factory=Vocabulary)
    arrivals: tuple[tuple[int, int], ...] = ()
    """The feature and code of each input, in order of arrival."""

    @cached_property
    def inputs(self) -> Inputs:
        features, codes = np.array(self.arrivals, np.int64).reshape(-1, 2).T.copy()
        return Inputs(features, codes, len(self.classes))

    @property
    def expected_columns(self) -> list[str]:
        return [self.label, *(feature.name for feature in self.features)]

    def absent_columns(self, frame: Frame) -> list[str]:
        pairs = zip(self.features, self._columns(frame), strict=True)
        return [feature.name for feature, column in pairs if column is None and frame.rows]

    def read(self, frame: Frame) -> Floats:
        """Features × cases. Gaps, absent columns and unseen categories are NaN."""
        values = np.full((len(self.features), frame.rows), np.nan)
        numeric = {}
        for place, column in enumerate(self._columns(frame)):
            feature = self.features[place]
            if column and feature.kind == "number":
                numeric[place] = column
            elif column and feature.kind == "category":
                values[place] = _codes(feature.categories, *frame.categories(column))
        values[list(numeric)] = _numbers(frame, list(numeric.values()))
        return values

    def read_labelled(self, frame: Frame, time_column: str | None = None) -> Batch:
        """The rows that have a label, in order of `time_column` if one is named."""
        if not frame.rows:
            return self._empty_batch()
        label = frame.columns[need_column(frame.columns, self.label, "the label")]
        places, texts = frame.categories(label)
        cases = _in_order(frame, time_column)
        cases = cases[places[cases] != MISSING]
        if not len(cases):
            return self._empty_batch()
        coding = self if self.features else self._with_features(frame, label, time_column)
        coding = coding._with_classes(texts)._with_kinds(frame)._with_categories(frame, cases)
        if not coding.arrivals:
            raise InvalidInput("no feature has a value in the labelled rows, so nothing is learned")
        labels = _codes(coding.classes, places[cases], texts).astype(np.int64)
        return Batch(coding, Rows(coding.read(frame).take(cases, axis=1), labels))

    def _empty_batch(self) -> Batch:
        return Batch(self, Rows(np.zeros((len(self.features), 0)), np.zeros(0, np.int64)))

    def _columns(self, frame: Frame) -> Sequence[str | None]:
        names = [feature.name for feature in self.features]
        if set(names).issubset(frame.columns):
            return names
        variables = [Variable(name=name, states=()) for name in [self.label, *names]]
        places = match_columns(frame.columns, variables, {})[1:]
        if frame.rows and all(place is None for place in places):
            raise InvalidInput(
                f"the table has none of the features ({listed(names)}); "
                f"it has {listed(frame.columns)}"
            )
        return [None if place is None else frame.columns[place] for place in places]

    def _with_features(self, frame: Frame, label: str, time_column: str | None) -> "Coding":
        # A misspelt name would let the column that was meant become a feature.
        ignored = [need_column(frame.columns, name, "`ignore`") for name in self.ignore]
        reasons: dict[str | None, str] = {
            frame.columns[place]: "it is listed in `ignore`" for place in ignored
        }
        if time_column is not None:
            reasons[frame.find(time_column)] = "it is the time column"
        features: list[Feature] = []
        skipped = []
        for column in (column for column in frame.columns if column != label):
            if reason := reasons.get(column) or _unusable(frame.kind(column)):
                skipped.append((column, reason))
            else:
                features.append(Feature(column))
            if len(features) > MOST_FEATURES:
                raise TooLarge(f"a classifier takes at most {MOST_FEATURES:,} features")
        if not features:
            why = "".join(f"; {quoted(name)}: {reason}" for name, reason in skipped[:5])
            raise InvalidInput(f"the table has no column that can be a feature{why}")
        return replace(self, features=tuple(features), skipped=tuple(skipped))

    def _with_classes(self, texts: list[str]) -> "Coding":
        new = [text for text in texts if self.classes.code(text) is None]
        if len(self.classes) + len(new) > MOST_CLASSES:
            raise TooLarge(
                f"the label {quoted(self.label)} has {len(self.classes) + len(new):,} different "
                f"values, past the limit of {MOST_CLASSES} classes; is it a number or an id?"
            )
        if max(map(len, new), default=0) > LONGEST_VALUE:
            longest = quoted(max(new, key=len))
            raise TooLarge(f"the label {longest} is longer than {LONGEST_VALUE:,} characters")
        return replace(self, classes=self.classes.extended(new)) if new else self

    def _with_kinds(self, frame: Frame) -> "Coding":
        """A feature is a number or a category from the first batch in which it has values."""
        features, arrivals = list(self.features), list(self.arrivals)
        for place, column in enumerate(self._columns(frame)):
            if column and not features[place].kind and (kind := _KINDS.get(frame.kind(column))):
                features[place] = Feature(features[place].name, kind)
                if kind == "number":
                    arrivals.append((place, NUMBER))
        return self._changed(features, arrivals)

    def _with_categories(self, frame: Frame, cases: Ints) -> "Coding":
        """Where there is not room for all, the commonest are taken."""
        features, arrivals = list(self.features), list(self.arrivals)
        room = MOST_CATEGORIES - sum(len(feature.categories) for feature in features)
        newcomers = self._newcomers(frame, cases) if room else []
        for _, place, text in sorted(newcomers, key=lambda new: -new.cases)[:room]:
            known = features[place].categories
            arrivals.append((place, len(known)))
            features[place] = replace(features[place], categories=known.extended([text]))
        return self._changed(features, arrivals)

    def _newcomers(self, frame: Frame, cases: Ints) -> list[_Newcomer]:
        newcomers = []
        for place, column in enumerate(self._columns(frame)):
            feature = self.features[place]
            if column and feature.kind == "category":
                codes, texts = frame.categories(column)
                counts = np.bincount(codes[cases] - MISSING, minlength=len(texts) + 1)[1:]
                newcomers += [
                    _Newcomer(count, place, text)
                    for count, text in zip(counts.tolist(), texts, strict=True)
                    if count
                    and len(text) <= LONGEST_VALUE
                    and feature.categories.code(text) is None
                ]
        return newcomers

    def _changed(self, features: list[Feature], arrivals: list[tuple[int, int]]) -> "Coding":
        """Itself if nothing changed, so that it need not be stored again."""
        if tuple(features) == self.features:
            return self
        return replace(self, features=tuple(features), arrivals=tuple(arrivals))


def _unusable(kind: ColumnKind) -> str | None:
    """An empty column stays a feature, since a small first batch says little about it."""
    return None if kind is ColumnKind.empty else kind.reason


def _in_order(frame: Frame, time_column: str | None) -> Ints:
    if time_column is None:
        return np.arange(frame.rows)
    need_column(frame.columns, time_column, "time_column")
    return np.argsort(frame.times(time_column), kind="stable")


def _codes(vocabulary: Vocabulary, places: Ints, texts: list[str]) -> Floats:
    """The last entry serves `MISSING`, which is -1."""
    return np.array([*map(vocabulary.code, texts), None], np.float64)[places]


def _numbers(frame: Frame, columns: list[str]) -> Floats:
    numbers = frame.numbers_of(columns)
    huge = np.abs(numbers) > LARGEST_NUMBER
    if huge.any():
        place, case = np.argwhere(huge)[0]
        raise InvalidInput(
            f"Case {case + 1:,}, column {quoted(columns[place])}: expected a number within "
            f"±{LARGEST_NUMBER:g}, got {numbers[place, case]:g}"
        )
    return numbers

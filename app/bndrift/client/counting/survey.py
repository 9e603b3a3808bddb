"""Scans that ask an engine how its columns are spelt. Each covers all the columns at once."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal

import narwhals as nw
import pyarrow as pa

from bndrift.client.counting.columns import EngineColumn
from bndrift.client.counting.dialects import Frame, collected
from bndrift.client.counting.expressions import is_number
from bndrift.errors import InvalidInput, TooLarge
from bndrift.tables.coder import MOST_NAMED
from bndrift.tables.columns import column_error
from bndrift.tables.numbers import NumberParser
from bndrift.tables.spellings import MISSING_SPELLINGS, TRUTHS, folded, loose_key

_MOST_SURVEYED = 500_000
_PLAIN_NUMBER = r"^[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]{1,2})?$"


def settle_marks(frame: Frame, columns: Sequence[EngineColumn]) -> bool:
    """Find the decimal mark of columns that hold numbers as text. True if there were rows."""
    measures = {}
    for index, column in enumerate(columns):
        text = column.key.str.strip_chars()
        point, comma = is_number(text, "."), is_number(text, ",")
        has_comma = text.str.contains(",", literal=True)
        measures[f"lead{index}"] = point.cast(nw.Int64) - comma.cast(nw.Int64)
        measures[f"open{index}"] = nw.when(has_comma & point & comma).then(text)
    totals = [nw.col(name).sum() if "lead" in name else nw.col(name).max() for name in measures]
    (found,) = collected(frame.select(**measures).select(*totals, rows=nw.len())).to_pylist()
    for index, column in enumerate(columns):
        lead, ambiguous = found[f"lead{index}"] or 0, found[f"open{index}"]
        column.mark = "," if lead < 0 else "."
        if ambiguous and not lead:
            try:
                NumberParser().parse(pa.array([ambiguous]))
            except InvalidInput as error:
                raise column_error(column.title, error) from error
    return bool(found["rows"])


def unrecognised_values(
    frame: Frame, columns: Sequence[EngineColumn], weight: nw.Expr
) -> list[tuple[list[str], list[int]]]:
    """Per column, values without a digit and their cases: the commonest, and any that may match.

    The rest surely match nothing, so a column of ids costs no more to fetch than any other.
    """
    odd = {
        f"v{index}": nw.when(column.digit == 0).then(column.key.cast(nw.String))
        for index, column in enumerate(columns)
    }
    rank = nw.col("value").cum_count().over("variable", order_by=["rarity", "value"])
    values = (
        frame.select(**odd, weight=weight)
        .unpivot(list(odd), index=["weight"])
        .filter(~nw.col("value").is_null())
        .group_by("variable", "value")
        .agg(nw.col("weight").sum())
        .with_columns(rarity=nw.col("weight") * -1)
        .with_columns(rank=rank)
        .filter((nw.col("rank") <= MOST_NAMED) | _may_match(nw.col("value"), columns))
    )
    rows = collected(values.select("variable", "value", "weight").head(_MOST_SURVEYED + 1))
    if len(rows) > _MOST_SURVEYED:
        raise TooLarge(
            f"over {_MOST_SURVEYED:,} different values would each have to be held against the"
            " states. Check that no column of ids or free text stands in for a node"
        )
    found: dict[str, tuple[list[str], list[int]]] = defaultdict(lambda: ([], []))
    for name, text, cases in zip(*(column.to_pylist() for column in rows.columns), strict=True):
        found[name][0].append(text)
        found[name][1].append(int(cases or 0))
    return [found[name] for name in odd]


def _may_match(value: nw.Expr, columns: Sequence[EngineColumn]) -> nw.Expr:
    """True of every text that `Coder` could take for a state or a gap, and of few others."""
    spellings = {*MISSING_SPELLINGS, *TRUTHS}
    spellings |= {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity")}
    for variable in (column.coder.variable for column in columns):
        spellings |= {*variable.states, *(variable.state_labels or ())}
    keys = set(map(loose_key, spellings))
    words = {key for key in keys if isinstance(key, str)} | set(map(folded, spellings))
    numbers = sorted({float(key) for key in keys if isinstance(key, Decimal)})
    text = value.str.strip_chars().str.to_lowercase()
    is_plain = text.str.contains(_PLAIN_NUMBER)
    by_number = nw.when(is_plain).then(text).cast(nw.Float64).is_in(numbers)
    by_spelling = is_number(text, ".") | is_number(text, ",") | text.is_in(sorted(words))
    # Unicode forms and the midnight after a date are for `Coder` to judge.
    by_spelling |= value.str.contains("[^ -~]|00:00:00")
    return nw.when(is_plain).then(by_number).otherwise(by_spelling)

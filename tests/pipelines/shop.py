"""A small network with every kind of coding, and untidy cases of it."""

import random
from collections import Counter

import pyarrow as pa

NETWORK = b"""network shop {}
variable member { type discrete [2] {yes, no}; }
variable town { type discrete [3] {Bern, Basel, other};
  property bndrift_other = "other"; property bndrift_label = "City"; }
variable tier { type discrete [4] {1, 2, 3, None}; }
variable weight { type discrete [3] {light, fair, heavy};
  property bndrift_ranges = [[0, 0.1], [0.1, 2], [2, 10]]; }
variable price { type discrete [4] {free, 1, 2, dear};
  property bndrift_ranges = [[0, 0], [0, 5], [5, 1000], [1000, null]];
  property bndrift_right_closed = false; }
variable paid { type discrete [2] {yes, no}; }
probability (member) { table 0.5, 0.5; }
probability (town) { table 0.4, 0.4, 0.2; }
probability (tier | member, town) { default 0.25, 0.25, 0.25, 0.25; }
probability (weight | tier) { default 0.3, 0.4, 0.3; }
probability (price | weight, member) { default 0.25, 0.25, 0.25, 0.25; }
probability (paid | price) { default 0.5, 0.5; }
"""

NAN = float("nan")
UNTIDY = {
    "Member ": (pa.string(), ["yes", "no", " YES", "n", "1.0", "ｎｏ", "maybe", "NA", "", None]),
    "City": (pa.string(), ["Bern", "basel ", "Zürich", 'it\'s; "x"', "null", None]),
    "tier": (pa.float64(), [1, 2, 3, 4, 2.5, 1e5, NAN, None]),
    "weight": (pa.float32(), [0, 0.1, 0.11, 2, 10, 10.5, -1, float("inf"), NAN, None]),
    "price.eur": (
        pa.string(),
        ["0", "0.5", " 5", "4.999", "1e3", "1,000.5", "-3", "inf", "dear", "n/a", "cheap", None],
    ),
    "paid": (pa.bool_(), [True, False, None]),
    "note": (pa.string(), ["a", None]),
}
COLUMNS = {"price": "price.eur"}


def cases(rows, pools=UNTIDY, seed=0):
    """Random cases, then a row that is empty and a row that is empty in all needed columns."""
    pick = random.Random(seed).choices
    return pa.table(
        {
            name: pa.array([*pick(values, k=rows), None, "x" if name == "note" else None], kind)
            for name, (kind, values) in pools.items()
        }
    )


def grouped(rows, families):
    """What an SQL GROUP BY gives for each family, without the columns that the rows lack."""
    tables = []
    for family in families:
        columns = [column for column in family if column in rows[0]]
        counts = Counter(tuple(row[column] for column in columns) for row in rows)
        tables.append({"columns": columns, "rows": [[*key, n] for key, n in counts.items()]})
    return tables

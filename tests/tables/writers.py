"""Rows of Python values, saved as the usual programs save them."""

import csv
import io
import json

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq

from tests.tables.house import COLUMNS


def delimited(rows, *, header=COLUMNS, gap="", truths=("true", "false"), mark=".", **dialect):
    def field(value):
        if value is None:
            return gap
        if isinstance(value, bool):
            return truths[not value]
        return repr(value).replace(".", mark) if isinstance(value, float) else value

    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *(map(field, row) for row in rows)])
    return text.getvalue()


def as_r(rows, separator=",", mark=".", corner=('""',)):
    def field(value):
        if isinstance(value, str):
            return f'"{value}"'
        text = "NA" if value is None else str(value).upper()
        return text.replace("100000.0", "1e+05").removesuffix(".0").replace(".", mark)

    lines = [[*corner, *map(field, COLUMNS)]]
    lines += [map(field, [str(number), *row]) for number, row in enumerate(rows, 1)]
    return "".join(separator.join(line) + "\n" for line in lines).encode()


def as_spark(rows):
    notes = ['a 5\\" pipe, \\"bent\\"', "C:\\\\", "", '\\"']
    lines = delimited(rows).splitlines()
    return "".join(
        f'{line},"{notes[place % 4] if place else "note"}"\n' for place, line in enumerate(lines)
    ).encode()


def frame(rows):
    return pd.DataFrame(rows, columns=COLUMNS)


def records(rows):
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]


def arrow(rows):
    return pa.Table.from_pylist(records(rows))


def written(write, *arguments, **options):
    file = io.BytesIO()
    write(*arguments, file, **options)
    return file.getvalue()


def parquet(table, **options):
    return written(pq.write_table, table, **options)


def stream(batches, **options):
    file = io.BytesIO()
    with pa.ipc.new_stream(file, batches[0].schema, **options) as writer:
        for batch in batches:
            writer.write(batch)
    return file.getvalue()


def changing_dictionaries(rows):
    """Each batch has its own dictionaries, in the order in which its values come."""
    table = arrow(rows)
    parts = [table.slice(start, 7).combine_chunks() for start in range(0, len(rows), 7)]
    return stream([pa.table([c.dictionary_encode() for c in p.columns], COLUMNS) for p in parts])


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return written(book.save)


def mixed_json(rows):
    """Each value as itself or as text, keys in changing order, and gaps left out."""
    objects = [
        {k: str(v) if place % 2 else v for k, v in row.items() if v is not None}
        for place, row in enumerate(records(rows))
    ]
    return json.dumps([dict(sorted(o.items(), reverse=len(o) % 2)) for o in objects]).encode()


def retyped(rows, *types):
    return arrow(rows).cast(pa.schema(zip(COLUMNS, types, strict=True)))


def reversed_categories(rows):
    table = frame(rows)
    categories = ["never used", *sorted(set(table.city.dropna()), reverse=True)]
    return table.assign(city=pd.Categorical(table.city, categories))


EXCEL = {"truths": ("TRUE", "FALSE")}
GERMAN = {**EXCEL, "delimiter": ";", "mark": ","}
TITLE = [["Tenants, by town"], ["Exported:", "2024-01-31"], []]

WRITERS = {
    "csv": lambda rows: delimited(rows).encode(),
    "tsv": lambda rows: delimited(rows, delimiter="\t").encode(),
    "all quoted": lambda rows: delimited(rows, quoting=csv.QUOTE_ALL).encode(),
    "old mac lines": lambda rows: delimited(rows, lineterminator="\r").encode(),
    "no last line end": lambda rows: delimited(rows).rstrip().encode(),
    "excel utf-8": lambda rows: delimited(rows, **EXCEL, gap="#N/A").encode("utf-8-sig"),
    "excel german": lambda rows: delimited(rows, **GERMAN).encode("cp1252"),
    "excel unicode text": lambda rows: delimited(rows, **EXCEL, delimiter="\t").encode("utf-16"),
    "excel sep line": lambda rows: ("sep=;\r\n" + delimited(rows, **GERMAN)).encode(),
    "excel with title": lambda rows: (
        "Tenants;;;\r\n;;;\r\n" + delimited(rows, **GERMAN) + ";;;\r\n;;;\r\n"
    ).encode("cp1252"),
    "bare utf-16": lambda rows: delimited(rows).encode("utf-16-be"),
    "blank lines": lambda rows: delimited(rows, lineterminator="\n\n").encode(),
    "trailing commas": lambda rows: delimited(rows, lineterminator=",\n").encode(),
    "r write.csv": as_r,
    "r write.csv2": lambda rows: as_r(rows, ";", ","),
    "r write.table": lambda rows: as_r(rows, "\t", corner=()),
    "spark csv": as_spark,
    "postgresql csv": lambda rows: delimited(rows, truths="tf").encode(),
    "postgresql text": lambda rows: delimited(
        rows, truths="tf", gap="\\N", delimiter="\t", lineterminator="\n"
    ).encode(),
    "pandas csv": lambda rows: frame(rows).to_csv().encode(),
    "pandas records": lambda rows: frame(rows).to_json(orient="records").encode(),
    "pandas columns": lambda rows: frame(rows).to_json().encode(),
    "pandas lines": lambda rows: frame(rows).to_json(orient="records", lines=True).encode(),
    "pandas parquet": lambda rows: written(reversed_categories(rows).to_parquet, index=True),
    "pandas xlsx": lambda rows: written(frame(rows).to_excel, engine="openpyxl"),
    "python json with NaN": lambda rows: json.dumps(frame(rows).to_dict("records")).encode(),
    "indented json": lambda rows: json.dumps(records(rows), indent=2).encode(),
    "powershell json": lambda rows: json.dumps(records(rows), ensure_ascii=False).encode("utf-16"),
    "json columns": lambda rows: json.dumps(arrow(rows).to_pydict()).encode(),
    "mixed json": mixed_json,
    "parquet": lambda rows: parquet(arrow(rows), row_group_size=9, compression="zstd"),
    "narrow parquet": lambda rows: parquet(
        retyped(rows, pa.binary(), pa.int8(), pa.uint8(), pa.float32())
    ),
    "decimal parquet": lambda rows: parquet(
        retyped(rows, pa.large_string(), pa.bool_(), pa.decimal128(25, 3), pa.decimal128(12, 2))
    ),
    "feather": lambda rows: written(pa.feather.write_feather, reversed_categories(rows)),
    "arrow views": lambda rows: stream(
        [retyped(rows, pa.string_view(), pa.bool_(), pa.float32(), pa.float64())]
    ),
    "arrow dictionaries": changing_dictionaries,
    "xlsx": lambda rows: workbook([COLUMNS, *rows]),
    "xlsx with title": lambda rows: workbook([*TITLE, COLUMNS, [], *rows, [None, " "]]),
}

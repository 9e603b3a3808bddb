"""Batches for the burglary-earthquake network."""

import csv

_NODES = ["Burglary", "Earthquake", "Alarm", "JohnCalls", "MaryCalls"]


def _cases(counts):
    return [
        {node: str(letter == "T") for node, letter in zip(_NODES, letters, strict=True)}
        for letters, count in counts.items()
        for _ in range(count)
    ]


_USUAL = {"FFFTF": 14, "FFFFT": 3, "TFTTT": 3, "FTFFF": 4, "FTTTT": 2}
CALM = _cases({"FFFFF": 274, **_USUAL})
RINGING = _cases({"FFFFF": 224, **_USUAL, "FFTTT": 32, "FFTTF": 13, "FFTFT": 4, "FFTFF": 1})


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path

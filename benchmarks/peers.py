"""Other libraries' usual drift checks. Each takes a reference and gives the drifted columns."""

import logging
import warnings
from collections.abc import Callable

import pandas as pd
from scipy.stats import chi2_contingency

Check = Callable[[pd.DataFrame], list[str]]
_LEVEL = 0.05


def frouros(reference: pd.DataFrame) -> Check:
    from frouros.detectors.data_drift import ChiSquareTest

    # Importing it turns on the log of every request.
    logging.getLogger().setLevel(logging.WARNING)
    tests = {column: ChiSquareTest() for column in reference}
    for column, test in tests.items():
        test.fit(X=reference[column].to_numpy())
    return lambda batch: [
        column
        for column, test in tests.items()
        if test.compare(X=batch[column].to_numpy())[0].p_value < _LEVEL
    ]


def pandas_with_scipy(reference: pd.DataFrame) -> Check:
    expected = {column: reference[column].value_counts() for column in reference}

    def p_value(batch: pd.DataFrame, column: str) -> float:
        both = expected[column].align(batch[column].value_counts(), fill_value=0)
        return chi2_contingency(both).pvalue

    return lambda batch: [column for column in expected if p_value(batch, column) < _LEVEL]


def evidently(reference: pd.DataFrame) -> Check:
    from evidently import Report
    from evidently.presets import DataDriftPreset

    def check(batch: pd.DataFrame) -> list[str]:
        with warnings.catch_warnings(action="ignore"):
            tests = Report([DataDriftPreset()], include_tests=True).run(batch, reference).dict()
        failed = (t["metric_config"]["params"] for t in tests["tests"] if t["status"] == "FAIL")
        return [parameters["column"] for parameters in failed if "column" in parameters]

    return check

"""Great Expectations, in memory: it guards each year's structure, finds what breaks a bound, and passes each check."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from solar_pipeline.errors import DataError
from solar_pipeline.schema import QUANTITIES


@cache
def _batches() -> Any:
    """The import takes seconds, so only a run that has something to validate pays for it."""
    import great_expectations as gx
    from great_expectations.data_context.types import base

    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(),
        progress_bars=base.ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    source = gx.get_context(config, mode="ephemeral").data_sources.add_pandas("lake")
    return source.add_dataframe_asset("observations").add_batch_definition_whole_dataframe("year")


def expect(kind: str, **arguments: Any) -> Any:
    """An expectation by its name in the gallery, less the leading `Expect`."""
    from great_expectations import expectations

    return getattr(expectations, f"Expect{kind}")(**arguments)


def _run_suite(frame: pd.DataFrame, expectations: list[Any], detail: str = "BOOLEAN_ONLY") -> list[Any]:
    """The result of each of `expectations`, in their order."""
    from great_expectations import ExpectationSuite

    batch = _batches().get_batch({"dataframe": frame})
    for place, expectation in enumerate(expectations):
        expectation.meta = {"place": place}
    results = batch.validate(ExpectationSuite("year", expectations), result_format=detail).results
    return sorted(results, key=lambda result: result.expectation_config.meta["place"])


def unexpected(columns: dict[str, np.ndarray], expectation: Any) -> np.ndarray:
    """Which rows of `columns` break `expectation`."""
    frame = pd.DataFrame(columns)
    broken = np.zeros(len(frame), bool)
    broken[_run_suite(frame, [expectation], "COMPLETE")[0].result["unexpected_index_list"]] = True
    return broken


def exceeds(**pair: np.ndarray) -> np.ndarray:
    """Where the first of two named columns is above the second."""
    lower, upper = pair
    return unexpected(pair, expect("ColumnPairValuesAToBeGreaterThanB", column_A=upper, column_B=lower, or_equal=True))


def require_structure(raw: pd.DataFrame, where: str) -> None:
    """Raise `DataError` unless `raw` is a table of readings, since no later stage could make sense of it."""
    layout = ["time", "duration", "instant", "source"]
    needs = {
        f"it lacks one of the columns {', '.join(layout)}": expect(
            "TableColumnsToMatchSet", column_set=layout, exact_match=False
        ),
        "a row has no time": expect("ColumnValuesToNotBeNull", column="time"),
        "a row has no duration": expect("ColumnValuesToNotBeNull", column="duration"),
        "a row lasts no time": expect("ColumnMinToBeBetween", column="duration", min_value=0, strict_min=True),
    }
    for name in QUANTITIES:
        if name in raw:
            needs[f"{name} is not numeric"] = expect("ColumnValuesToBeOfType", column=name, type_="float64")
    for problem, result in zip(needs, _run_suite(raw, list(needs.values())), strict=True):
        if not result.success:
            raise DataError(
                f"{where} cannot be validated: {problem}. See how its files are read with `solar-pipeline inspect`, "
                "and correct the files or their `sources` entry."
            )

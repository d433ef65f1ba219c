"""From a model's distributions to the rows that are issued: as a plant will deliver, at its step, and with totals."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from solar_pipeline.condition import delivery
from solar_pipeline.core.arrays import ratio
from solar_pipeline.core.distributions import mean_of, quantiles_at
from solar_pipeline.core.schema import TOTAL_OF, quantile_column
from solar_pipeline.forecasting.calibration import Record
from solar_pipeline.forecasting.day_totals import over_days
from solar_pipeline.forecasting.rows import MEASURED, SUN_PATH
from solar_pipeline.forecasting.table import Table, main_basis
from solar_pipeline.forecasting.totals import totals_over_days

IDENTITY = ["issued_at", "valid_at", "valid_until", "basis"]
NOTES = ["measured_until", "within_hour"]  # what a table's rows may also say of their forecasts


class Total(NamedTuple):
    """A sum over several days: its IDENTITY, and its `quantiles` at GRID."""

    issued_at: pd.Timestamp
    valid_at: pd.Timestamp
    valid_until: pd.Timestamp
    basis: str
    quantiles: np.ndarray


def describe(rows: pd.DataFrame, quantiles: np.ndarray, levels: list[float]) -> pd.DataFrame:
    """Distributions (rows, GRID) as a forecast table: the rows' IDENTITY, `mean`, and a column for each of `levels`."""
    values = np.column_stack([mean_of(quantiles), quantiles_at(quantiles, np.array(levels))])
    return rows.filter([*IDENTITY, *NOTES]).join(
        pd.DataFrame(values, rows.index, ["mean", *map(quantile_column, levels)])
    )


def with_target(forecasts: pd.DataFrame, target: str) -> pd.DataFrame:
    """Forecast rows with their `target`. A day's total of power is `energy`, and one of irradiance `insolation`."""
    return forecasts.assign(target=np.where(forecasts.total, TOTAL_OF.get(target, target), target))


def intervals_and_days(
    table: Table, rows: pd.DataFrame, potential: np.ndarray, record: Record, levels: list[float]
) -> list[pd.DataFrame]:
    """What `rows` will deliver of their `potential`: at the step that is issued, and over each of the table's days."""
    delivered = _delivered(table, rows, potential)
    if table.parts is None:
        intervals, means = describe(rows, delivered, levels), mean_of(delivered)
    else:
        parts, divided = table.parts.divide(rows, potential)
        intervals = describe(parts, _delivered(table, parts, divided), levels)
        # A limit cuts more off the parts than off their hours, and a day's mean is that of the rows issued.
        means = intervals["mean"].groupby(parts.hour).mean().reindex(rows.index).to_numpy()
    forecasts = [intervals.assign(total=False)]
    if table.days is not None and len(days := table.days[table.days.index.isin(rows.whole_day)]):
        sums = over_days(days, rows, delivered, record)
        wanted = pd.Series(means).groupby(rows.whole_day.to_numpy()).sum()[days.index] * days.per_mean
        sums *= np.nan_to_num(ratio(wanted.to_numpy(), mean_of(sums)))[:, None]
        forecasts.append(describe(days, sums, levels).assign(total=True))
    if table.parts is None:
        return forecasts
    measured = list(table.parts.scatter)
    return [each.assign(within_hour=np.where(each.issued_at.isin(measured), MEASURED, SUN_PATH)) for each in forecasts]


def span_totals(
    table: Table, days: pd.DataFrame, potential: np.ndarray, record: Record, spans: tuple[int, ...]
) -> list[Total]:
    """For one issue's `days`, the sum over the first of them, for each number in `spans`."""
    totals = totals_over_days(potential, record, spans)
    if table.plant:
        totals = delivery.of_totals(table.plant, days, potential, dict(zip(spans, totals, strict=True)))
    issued_at, start, ends = days.issued_at.iloc[0], days.valid_at.iloc[0], days.valid_until.array
    basis, scale = days.basis.to_numpy(), days.scale.to_numpy()
    return [
        Total(issued_at, start, ends[span - 1], main_basis(basis[:span], scale[:span]), total)
        for span, total in zip(spans, totals, strict=True)
    ]


def described_totals(totals: list[Total], levels: list[float]) -> list[pd.DataFrame]:
    """`totals` as a forecast table, in a list that is empty where they are."""
    if not totals:
        return []
    rows = pd.DataFrame(totals)
    return [describe(rows, np.stack(rows.quantiles), levels).assign(total=True)]


def _delivered(table: Table, rows: pd.DataFrame, potential: np.ndarray) -> np.ndarray:
    return delivery.of_intervals(table.plant, rows, potential) if table.plant else potential

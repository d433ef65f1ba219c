"""Which pairs of an issue time and a quarter-hour the intraday table has rows for."""

import numpy as np
import pandas as pd

from solar_pipeline.core.arrays import seconds
from solar_pipeline.core.grid import TimeGrid
from solar_pipeline.core.specification import Specification
from solar_pipeline.core.sun import HOUR
from solar_pipeline.forecasting.intraday import columns

# Each measured quarter-hour is learned from once for each of these spans of leads, in quarter-hours. The last ends at
# the site's reach, if that is longer, plus the hours by which a meter may be late.
LEAD_EDGES = (0, 3, 10, 24)
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, and repeat at no time of day


def pairs(
    kind: Specification,
    grid: TimeGrid,
    asked: pd.DatetimeIndex,
    is_learnable: np.ndarray,
    forecast_at: pd.DatetimeIndex,
) -> tuple[pd.DataFrame, pd.DatetimeIndex]:
    """The quarter-hours of the issues `asked` for, and each learnable one at a few leads. Also all their issue times.

    `own` is each row's place in `grid`. Its `position` is a day earlier where the day-ahead forecast of its hour, which
    is due at `forecast_at` (quarter-hours), had not been issued yet: the row then has the clear sky of the day before.
    """
    first, reach = grid.starting_from(asked), (asked[0] + kind.reach - asked[0]) // grid.step
    learned = np.flatnonzero(is_learnable)[:, None]
    edges = np.r_[LEAD_EDGES[:-1], max(LEAD_EDGES[-1], reach) + columns.FRESH_HOURS * (HOUR // grid.step)]
    draws = (seconds(grid.starts)[learned] // grid.step.seconds + np.arange(len(edges) - 1) * 1000) * GOLDEN % 1
    leads = edges[:-1] + (draws * np.diff(edges)).astype(int)

    def packed(issue: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Two positions as one number, to find the distinct pairs."""
        return (issue * len(grid.starts) + own).ravel()

    training = packed(learned - leads, learned)
    every = np.union1d(training, packed(first[:, None], first[:, None] + np.arange(reach)))
    issued, own = np.divmod(every, len(grid.starts))
    issue, distinct = pd.factorize(issued)
    is_forecast = seconds(forecast_at)[own] <= seconds(grid.starts)[issued]
    rows = {
        # A row beyond the reach is only to learn from. A second's delay keeps it out of the forecast of its issue.
        "issued_at": grid.starts[issued] + (own - issued >= reach) * np.timedelta64(1, "s"),
        "valid_at": grid.starts[own],
        "valid_until": grid.starts[own] + grid.step,
        "trains": np.isin(every, training) & is_forecast,
        "issue": issue,
        "own": own,
        "position": np.where(is_forecast, own, own - grid.per_day),
    }
    return pd.DataFrame(rows), grid.starts[distinct]

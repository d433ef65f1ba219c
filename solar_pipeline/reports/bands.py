"""Forecasts and estimates over time, with their bands and what was measured."""

import pandas as pd
from matplotlib.axes import Axes

from solar_pipeline.core.schema import DAILY_TOTALS
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR
from solar_pipeline.reports import theme, words

BANDS = {"50% band": ("q25", "q75", "#9cc8e4"), "80% band": ("q10", "q90", "#d5e8f4")}


@theme.chart(height=226, bottom=44)
def over_time(ax: Axes, site: Site, rows: pd.DataFrame, target: str, name: str = "Forecast") -> None:
    """`rows` hold `valid_at` and any of `mean`, its quantiles, `observed` and `filled`, in the unit of `target`.

    Intervals under a day are hours, unless the rows hold `valid_until`.
    """
    daily = target in DAILY_TOTALS
    rows = _without_gaps(site, rows, daily)
    clock = rows.index.to_numpy()
    ax.plot(clock, rows["mean"], color=theme.BLUE, linewidth=1.6 if len(rows) < 100 else 1, label=name, zorder=3)
    for order, (label, (low, high, colour)) in enumerate(BANDS.items()):
        if low in rows:
            ax.fill_between(clock, rows[low], rows[high], color=colour, lw=0, label=label, zorder=1 - order / 10)
    size = 4 if len(rows) < 100 else 2.8
    if "observed" in rows and rows.observed.notna().any():
        ax.plot(clock, rows.observed, "o", color=theme.INK, ms=size, mew=0, label="Measured", zorder=4, clip_on=False)
    if "filled" in rows and rows.filled.notna().any():
        ax.plot(clock, rows.filled, "D", color=theme.VERMILION, mfc="white", label="Filled", zorder=4)
    half = (DAY if daily else HOUR) / 2
    ax.set(xlim=(rows.index.min() - half, rows.index.max() + half), ylim=(0, None))
    theme.label(ax, y=f"{words.with_unit(target)}, {'by day' if daily else 'by hour of local time'}")
    theme.date_axis(ax)
    theme.legend(ax)


def _without_gaps(site: Site, rows: pd.DataFrame, daily: bool) -> pd.DataFrame:
    """Indexed by the local date, or the interval's middle. A gap gets a null, so that no line crosses it."""
    rows = rows.drop_duplicates("valid_at", keep="last").set_index("valid_at").sort_index()
    if daily:
        days = rows.set_axis(site.dates(rows.index))
        return days[~days.index.duplicated(keep="last")].asfreq(DAY)  # two share a date once `timezone` is corrected
    ends = pd.DatetimeIndex(rows.valid_until) if "valid_until" in rows else rows.index + HOUR
    middles, gaps = rows.index + (ends - rows.index) / 2, ends[:-1][ends[:-1] < rows.index[1:]]
    rows = rows.set_axis(middles)[~middles.duplicated()]
    rows = rows.reindex(rows.index.union(gaps).sort_values())
    return rows.set_axis(site.local(rows.index))

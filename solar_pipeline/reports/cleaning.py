"""What cleaning changed: the main measurement against the weather, as read from the files and as kept."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from solar_pipeline.core.schema import QUANTITIES
from solar_pipeline.core.sites import Site
from solar_pipeline.quality.timeline import HOUR, sun_height, to_seconds
from solar_pipeline.reports import theme, words

SUN = "Sun height"
MIN_PAIRS = 10
VARIABLES_SHOWN = 9
LONGEST_NAME = 15  # characters that fit beside an axis


def compare(site: Site, before: pd.DataFrame, after: pd.DataFrame, column: str, hourly: bool) -> dict[str, Any] | None:
    """`counts` read and left out, `correlations` with `column`, and `scatters` against two of the variables.

    Those are the closest one, and the one whose correlation changed most.
    Both tables are indexed by time. Of hours, only daylight counts: the night would flatter every correlation.
    """
    if column not in before:
        return None
    before = before[~before.index.duplicated()]
    angles = [name for name, quantity in QUANTITIES.items() if quantity.combine == "direction"]
    before = before[before.columns.intersection(after.columns).drop(angles, errors="ignore")]
    after = after.reindex(index=before.index, columns=before.columns)
    if hourly:
        elevation = np.degrees(np.arcsin(sun_height(site, to_seconds(before.index) + HOUR / 2)))
        before, after = (table.assign(**{SUN: elevation})[elevation > 0] for table in (before, after))
    tables = {"Before": before, "After": after}
    correlations = pd.DataFrame({name: table.corr(min_periods=MIN_PAIRS)[column] for name, table in tables.items()})
    correlations = correlations.drop(column).dropna().sort_values("After", key=abs, ascending=False)
    if correlations.empty:
        return None
    correlations = correlations.iloc[:VARIABLES_SHOWN]
    read, kept = before.count(), (before.notna() & after.notna()).sum()
    change = (correlations.After - correlations.Before).abs().iloc[1:].round(3)
    chosen = [correlations.index[0], *change.nlargest(1).index]
    names = [column, *correlations.index.drop(SUN, errors="ignore")]
    return {
        "counts": {name: (int(read[name]), int(read[name] - kept[name])) for name in names},
        "correlations": _correlations(correlations, column),
        "scatters": {name: _scatter(before[[name, column]], after[[name, column]]) for name in chosen},
    }


@theme.chart(height=226, left=104, bottom=44)
def _correlations(ax: Axes, table: pd.DataFrame, column: str) -> None:
    places = np.arange(len(table))
    ax.axvline(0, color=theme.GREY, linewidth=0.6)
    ax.plot(table.Before, places, "o", color=theme.VERMILION, mfc="white", ms=9, label="Before", clip_on=False)
    ax.plot(table.After, places, "o", color=theme.BLUE, ms=5, label="After", clip_on=False)
    ax.set_yticks(places, [_short(words.name(name)) for name in table.index])
    ax.set(xlim=(-1.05, 1.05), ylim=(len(table) - 0.5, -0.5), xticks=[-1, -0.5, 0, 0.5, 1])
    theme.label(ax, y=f"Pearson's correlation with {words.name(column).lower()} (−1 to 1)")
    theme.legend(ax)


@theme.chart(height=214, columns=2, bottom=42)
def _scatter(axes: Any, before: pd.DataFrame, after: pd.DataFrame) -> None:
    """Each panel has its own scales, so that an impossible value does not flatten the cleaned one."""
    across, up = before.columns
    before = before.dropna()
    lost = after.loc[before.index].isna().any(axis=1)
    theme.cloud(axes[0], before[across][~lost], before[up][~lost])
    theme.cloud(axes[0], before[across][lost], before[up][lost], theme.VERMILION, "x")
    theme.cloud(axes[1], *(after.dropna()[name] for name in after))
    name = f"{SUN} (°)" if across == SUN else f"{_short(words.name(across))} ({words.unit(across) or 'as read'})"
    for ax, title in zip(axes, ("Before", "After"), strict=True):
        theme.label(ax, name, f"{title} ({words.unit(up)})")
        ax.locator_params("x", nbins=3)


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"

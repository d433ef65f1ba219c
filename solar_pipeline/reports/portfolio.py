"""What a portfolio's page opens with: its total, as a site's report shows a site's forecast."""

from collections.abc import Callable

import pandas as pd

from solar_pipeline.core.errors import LakeError
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY
from solar_pipeline.reports import answer
from solar_pipeline.reports.ahead import DAYS_BEFORE, INTERVAL_DAYS_BEFORE, ahead, days_of
from solar_pipeline.reports.attention import expired_forecasts
from solar_pipeline.reports.page import render

Meter = Callable[[pd.DataFrame], pd.Series]  # what each row's `members` metered together, or null if one was not read


def total_section(clock: Site, latest: dict[str, pd.DataFrame], meter: Meter, now: pd.Timestamp) -> str:
    """As HTML, from each horizon's `latest` total, on the `clock` of one of its sites."""
    if not (totals := answer.shown_together(latest)):
        return render("no_total.html", error="")
    rows = pd.concat(totals.values())
    issued = rows.issued_at.max()
    expired = expired_forecasts(rows, now)
    return render(
        "total.html",
        site=clock,
        issued=issued,
        expired=expired,
        missing=sorted({name for names in rows.missing for name in names.split()}),
        tiles=answer.tiles(clock, totals, issued if expired else now),
        chart=ahead(clock, totals, "ac_power", issued, *_measured(clock, rows, meter)),
        days=days_of(clock, totals, "energy"),
    )


def _measured(clock: Site, totals: pd.DataFrame, meter: Meter) -> tuple[pd.DataFrame, pd.Series]:
    """The hours (kW) and the days (kWh) that ended by the last issue, as `ahead` takes them.

    Each sums the same plants as the forecast beside it, so a plant that the total leaves out is left out here too.
    """
    issued = totals.issued_at.max()
    today = clock.dates([issued])[0]
    hours = pd.date_range(clock.utc([today - INTERVAL_DAYS_BEFORE * DAY])[0], issued, freq="h")
    midnights = clock.utc(pd.date_range(today - DAYS_BEFORE * DAY, today))

    def between(edges: pd.DatetimeIndex, target: str) -> pd.DataFrame:
        forecast = totals[totals.target == target].sort_values("issued_at", kind="stable")
        members = forecast.members.iloc[-1] if len(forecast) else ""
        return pd.DataFrame({"valid_at": edges[:-1], "valid_until": edges[1:], "target": target, "members": members})

    past = pd.concat([between(hours, "ac_power"), between(midnights, "energy")], ignore_index=True)
    try:
        past = past.assign(observed=meter(past)).dropna(subset="observed")
    except LakeError:  # a plant's damaged table must not hide the forecast; that plant's own run names the file
        return pd.DataFrame(), pd.Series(dtype=float)
    days = past[past.target == "energy"]
    return past[past.target == "ac_power"], days.observed.set_axis(clock.dates(days.valid_at))

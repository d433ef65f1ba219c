"""How far to trust a forecast, in one sentence that rests on the backtest."""

from typing import NamedTuple

import pandas as pd

from solar_pipeline.core.schema import DAILY_TOTALS
from solar_pipeline.core.sites import Site
from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.core.sun import DAY
from solar_pipeline.evaluation.metrics import forecast_metrics
from solar_pipeline.evaluation.verification import paired, scored, skill_interval
from solar_pipeline.forecasting.names import REFERENCE
from solar_pipeline.forecasting.rows import days_ahead
from solar_pipeline.reports import words
from solar_pipeline.reports.page import number

MIN_DAYS = 7


class Trust(NamedTuple):
    verdict: str
    sentence: str


def leading_rows(forecast: pd.DataFrame) -> pd.DataFrame:
    """The rows that a forecast is known by: of a day-ahead forecast tomorrow's, with its total, and else all."""
    if not HORIZONS[forecast.horizon.iloc[0]].first_day:
        return forecast
    days = forecast[forecast.total & (forecast.valid_at > forecast.issued_at.min())]
    if days.empty:  # it was issued before days had totals, and ends with tomorrow
        return forecast[forecast.valid_at > forecast.valid_at.max() - DAY]
    return forecast[forecast.valid_at.between(days.valid_at.min(), days.valid_until.min(), "left")]


def bases_of(forecast: pd.DataFrame) -> list[str]:
    """What the sunlit intervals of its `leading_rows` had to go on."""
    forecast = leading_rows(forecast)
    forecast = forecast[~forecast.total]
    lit = forecast[forecast["mean"] > 0]
    return list((lit if len(lit) else forecast).basis.unique())


def trust(site: Site, forecast: pd.DataFrame, backtest: pd.DataFrame) -> Trust:
    """For one target's `forecast`. Only held-out forecasts with the same model and basis count as evidence.

    So skill earned with weather forecasts is not claimed for a day without one.
    """
    model, target, bases = forecast.model.iloc[0], forecast.target.iloc[0], bases_of(forecast)
    rows = scored(backtest[backtest.target == target]) if len(backtest) else backtest
    if len(rows) and (first_day := HORIZONS[forecast.horizon.iloc[0]].first_day):
        rows = rows[days_ahead(site, rows) == first_day]
    if rows.empty:
        return Trust("not yet tested", "Treat it as a rough guide: there is too little history to test it on.")
    own = rows[(rows.model == model) & rows.basis.isin(bases) & rows["mean"].notna()]
    days = site.dates(own.valid_at).nunique()
    if days < MIN_DAYS:
        sentence = f"Treat it as a rough guide: it has not been tested here with only {' and '.join(bases)} to go on."
        return Trust("not yet tested", sentence)
    metrics, verdict = forecast_metrics(own), _verdict(pd.concat([own, rows[rows.model != model]]), model)
    interval = "a day" if target in DAILY_TOTALS else f"a daylight {words.interval(own)}"
    miss = f"{number(float(format(metrics['mae'], '.2g')), 2)} {words.unit(target)}"
    if own.observed.mean() > 0:
        miss = f"{metrics['mae'] / own.observed.mean():.0%} ({miss})"
    sentence = (
        f"On {days} past days this forecast was {verdict}: it missed {interval} by {miss} on average, "
        f"and its 80% band held {metrics['coverage_80_pct']:.0f}% of the time."
    )
    return Trust(verdict, sentence)


def _verdict(rows: pd.DataFrame, model: str) -> str:
    """A gain is claimed only where its 95% interval is above zero."""
    gain, low, high = skill_interval(paired(rows, model, "climatology"))
    if high < 0:
        return "worse than climatology"
    if not low > 0 or gain < 0.005:
        return "no better than climatology"
    better = f"{gain:.0%} better than climatology"
    beats_reference = skill_interval(paired(rows, model, REFERENCE))[1] > 0
    return better if beats_reference else f"{better} but no better than a mix of climatology and persistence"

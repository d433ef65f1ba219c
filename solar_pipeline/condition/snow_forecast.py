"""The odds of snow on a plant in the intervals of a forecast, and what they make of its distribution."""

import numpy as np
import pandas as pd

from solar_pipeline.condition.snow_cover import COLUMNS, TRACE
from solar_pipeline.condition.snow_physics import DEPTHS, KINDS, LIGHT_LEFT, Forcing, after, bare, transitions
from solar_pipeline.condition.snow_weather import TELLING, forcing_of, forecast_variables
from solar_pipeline.core.arrays import ratio, seconds
from solar_pipeline.core.distributions import mean_of, mixture
from solar_pipeline.core.grid import TimeGrid
from solar_pipeline.core.plant import PERFORMANCE_RATIO, clear_yield, orientation
from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, HOUR

TERMS = {
    name: f"The chance of about {depth:g} cm of snow on the array." for name, depth in zip(COLUMNS, DEPTHS, strict=True)
}
CARRIED_DAYS = 7  # the most for which a last known state is carried on to an issue, and so the least that is replayed
TO_USUAL_DAYS = 4  # where no forecast tells of snowfall, the odds return to the season's in about so long
SEASON_DAYS = 15  # the standard deviation of the weights on the days of a year that make up its season
BARE_DAYS = 3  # without snow, that stand beside those a site has had in that season
SPELL_DAYS = 4  # the days of a total are snowy or bare in spells of about this length


def snow_terms(
    site: Site, cover: pd.DataFrame, weather: pd.DataFrame, rows: pd.DataFrame, asked: pd.DatetimeIndex
) -> pd.DataFrame:
    """TERMS for `rows`: for those of the issues `asked`, from the table `snow_cover` and the weather forecasts, both
    as they stood at the issue. A day has the odds of its hours, weighted by their light. Other rows are bare.
    """
    chances = np.tile(np.float32(DEPTHS == 0), (len(rows), 1))
    own = np.flatnonzero(rows.issued_at.isin(asked))
    if len(own) and (len(cover) or weather.filter(TELLING).notna().any(axis=None)):
        chances[own] = _chances(site, cover, weather, rows.iloc[own])
    return pd.DataFrame(chances, rows.index, COLUMNS)


def under_snow(rows: pd.DataFrame, potential: np.ndarray) -> np.ndarray:
    """Quantiles (rows, GRID) of what snow leaves of the `potential`: a mixture, over the depths that there may be."""
    chances, left = rows[COLUMNS].to_numpy(float), potential.copy()
    for row in np.flatnonzero((chances[:, 0] < 1) & potential.any(axis=1)):
        left[row] = mixture(np.outer(LIGHT_LEFT, potential[row]), chances[row])
    return left


def total_under_snow(rows: pd.DataFrame, potential: np.ndarray, total: np.ndarray) -> np.ndarray:
    """The same for the `total` (GRID) of successive `rows`. Within a spell, all are deep or bare together."""
    if (rows[COLUMNS[0]].to_numpy() == 1).all():
        return total
    chances, energy = rows[COLUMNS].to_numpy(float), mean_of(potential)
    ranks = (np.arange(50) + 0.5) / 50
    depths = (chances.cumsum(axis=1)[:, :-1, None] < ranks).sum(axis=1)
    shares, mean = energy @ LIGHT_LEFT[depths] / energy.sum(), energy @ chances @ LIGHT_LEFT / energy.sum()
    spells = max((rows.valid_until.max() - rows.valid_at.min()) / DAY / SPELL_DAYS, 1)
    shares = (mean + (shares - shares.mean()) / np.sqrt(spells)).clip(0, 1)
    return mixture(np.outer(shares, total), np.ones(len(ranks)))


def _chances(site: Site, cover: pd.DataFrame, weather: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    """(rows, DEPTHS). Each issue has a run of hours, from its last known state to the end of its last row."""
    issue, issues = pd.factorize(rows.issued_at)
    earliest = issues - CARRIED_DAYS * DAY
    reach = (rows.valid_until - rows.issued_at).max()
    grid = TimeGrid.spanning(site, earliest.min(), issues.max() + reach + (CARRIED_DAYS + 1) * DAY)
    state, since = _last_known(cover, issues, earliest)
    first = grid.starting_from(since)
    begins = grid.ended_by(pd.DatetimeIndex(rows.valid_at)) - first[issue]
    ends = grid.starting_from(pd.DatetimeIndex(rows.valid_until)) - first[issue]
    positions = (first[:, None] + np.arange(ends.max())).clip(max=len(grid.starts) - 1)

    hours = grid.starts[positions.ravel()]
    forecast = forecast_variables(site, weather, issues.repeat(positions.shape[1]), hours)
    forecast = {name: values.reshape(positions.shape) for name, values in forecast.items()}
    clear, tilt = clear_yield(site, grid.sky)[positions], orientation(site, grid.sky)[0][positions]
    index = ratio(forecast["ghi"], grid.sky.ghi.to_numpy()[positions])
    forcing = forcing_of(None, forecast, 1000 * clear / PERFORMANCE_RATIO, index, tilt)
    usual = _usual(site, cover, issues, grid.starts[positions[:, ::24].ravel()].day_of_year.to_numpy())

    by_hour = np.tile(DEPTHS == 0, (*positions.shape, 1)).astype(float)
    may_have_snow = (state[..., 1:].sum(axis=(1, 2)) > TRACE) | (forcing.snowfall > 0).any(axis=1)
    snowy = np.flatnonzero(may_have_snow | (np.isnan(forcing.snowfall).any(axis=1) & (usual[..., 0] < 1).any(axis=1)))
    if len(snowy):
        by_hour[snowy] = _run(state[snowy], forcing.at(snowy), usual[snowy])

    weights = clear[..., None] + 1e-6
    sums = np.pad((by_hour * weights).cumsum(axis=1), [(0, 0), (1, 0), (0, 0)])
    chances = sums[issue, ends] - sums[issue, begins.clip(0, ends - 1)]
    chances /= chances.sum(axis=1, keepdims=True)
    return np.where(chances[:, :1] > 1 - TRACE, DEPTHS == 0, chances)


def _run(state: np.ndarray, forcing: Forcing, usual: np.ndarray) -> np.ndarray:
    """The chance (issues, hours, DEPTHS) of each depth. `usual` (issues, days, DEPTHS) has those of the season."""
    by_hour = np.zeros((*forcing.snowfall.shape, len(DEPTHS)))
    is_untold = np.isnan(forcing.snowfall)
    is_unreached = is_untold & np.isnan(forcing.warmth)
    for hour in range(by_hour.shape[1]):
        if len(reached := np.flatnonzero(~is_unreached[:, hour])):
            state[reached] = after(state[reached], transitions(forcing.at((reached, hour))))
        of_season = state.sum(axis=2, keepdims=True) * usual[:, hour // 24, None]
        state += (of_season - state) * is_untold[:, hour, None, None] / (24 * TO_USUAL_DAYS)
        by_hour[:, hour] = state.sum(axis=1)
    return by_hour


def _last_known(
    cover: pd.DataFrame, issues: pd.DatetimeIndex, earliest: pd.DatetimeIndex
) -> tuple[np.ndarray, pd.DatetimeIndex]:
    """Each issue's last known state (issues, KINDS, DEPTHS), and its time. One before `earliest` counts as bare."""
    states, since = np.tile(bare(), (len(issues), 1, 1)), seconds(earliest).copy()
    if len(cover):
        hours = cover.iloc[:: len(KINDS)]
        latest = np.searchsorted(seconds(hours.known_at), seconds(issues), side="right") - 1
        known = cover[COLUMNS].to_numpy(float).reshape(len(hours), len(KINDS), -1)[latest]
        ended = seconds(hours.time + HOUR)[latest]
        is_fresh = (latest >= 0) & (ended >= since)
        states[latest >= 0] = bare(known.sum(axis=2))[latest >= 0]
        states[is_fresh], since[is_fresh] = known[is_fresh], ended[is_fresh]
    return states, pd.to_datetime(since, unit="s", utc=True)


def _usual(site: Site, cover: pd.DataFrame, issues: pd.DatetimeIndex, days_of_year: np.ndarray) -> np.ndarray:
    """The chance (issues, days, DEPTHS) of each depth around these `days_of_year`, in the days before each issue."""
    days_of_year = days_of_year.reshape(len(issues), -1)
    counts = np.tile(BARE_DAYS * (DEPTHS == 0), (*days_of_year.shape, 1)).astype(float)
    if len(cover):
        by_hour = cover.groupby(["time", "known_at"])[COLUMNS].sum().reset_index()
        dates = site.dates(by_hour.time)
        by_date = by_hour.groupby(dates)[COLUMNS].mean()
        past = pd.DatetimeIndex(by_date.index)
        for number, today in enumerate(site.dates(issues)):
            ended = past < today - DAY  # the day before may still be waiting for its figures
            apart = (days_of_year[number, :, None] - past.day_of_year.to_numpy()[ended] + 183) % 365.25 - 183
            counts[number] += np.exp(-((apart / SEASON_DAYS) ** 2) / 2) @ by_date.to_numpy()[ended]
    chances = counts / counts.sum(axis=2, keepdims=True)
    return np.where(chances[..., :1] > 1 - TRACE, DEPTHS == 0, chances)

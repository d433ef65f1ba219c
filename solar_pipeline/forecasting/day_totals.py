"""A day's total from the forecasts of its hours, whose errors share the day's weather but not each cloud."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from solar_pipeline.condition.delivery import may_go_either_way
from solar_pipeline.core.arrays import SECONDS_A_DAY, seconds
from solar_pipeline.core.distributions import quantiles_at
from solar_pipeline.core.schema import GRID
from solar_pipeline.core.sites import Site
from solar_pipeline.forecasting.calibration import Record
from solar_pipeline.forecasting.table import LEAD_GROUP, clear_output, lead_groups, main_basis

# Shares of an hour's error variance that the whole day has in common, chosen on months that no benchmark scores.
USUAL_SHARE, PRIOR_DAYS = 0.6, 15  # with a weather forecast, and the days of evidence that this counts for
UNTESTED_SHARE = 0.75  # for a model that has no record of errors, such as climatology
UNSEEN_SHARE = 0.1  # of the rest: a left-out day lies among days that were seen, and so escapes slow drifts
OWN_SCORES = ndtri((np.arange(15) + 0.5) / 15)  # equally likely values of the error that is an hour's own
OWN_SCORES /= OWN_SCORES.std()


def whole_days(site: Site, plant: Site | None, hours: pd.DataFrame, per_mean: float) -> tuple[pd.DataFrame, pd.Series]:
    """`Table.days`: the days that begin at or after the issue of `hours`. And for their hours, the label of each's."""
    hours = hours.assign(day_at=site.utc(site.dates(hours.valid_at)), clear=clear_output(plant, hours))
    hours = hours[hours.day_at >= hours.issued_at]
    hours = hours.assign(metered=hours.metered.mask(hours.metered.isna() & (hours.scale == 0), 0))
    by_day = hours.groupby(["issued_at", "day_at"])
    basis, scale, group = (hours[name].to_numpy() for name in ("basis", "scale", LEAD_GROUP))
    each = list(by_day.indices.values())
    days = pd.DataFrame(
        {
            "valid_until": by_day.valid_until.max(),
            "basis": np.array([main_basis(basis[own], scale[own]) for own in each], str),
            LEAD_GROUP: np.array([group[own[scale[own].argmax()]] for own in each], int),
            "scale": by_day.clear.sum() * per_mean,
            "metered": by_day.metered.sum(skipna=False) * per_mean,
            "scored": by_day.scored.any(),
        }
    )
    days = days.reset_index(names=["issued_at", "valid_at"]).assign(total=True, per_mean=per_mean)
    return days, by_day.ngroup()


def over_days(days: pd.DataFrame, hours: pd.DataFrame, quantiles: np.ndarray, record: Record) -> np.ndarray:
    """Quantiles (days, GRID) of the sum of each day's `hours`, whose own are `quantiles` (hours, GRID).

    An hour's normal score is a factor common to its day, plus one of its own (a one-factor Gaussian copula). Over a
    day the hours' own factors average out, which leaves the sum of their quantiles, drawn in toward its middle. An
    outage that may go on, or snow, strikes all hours alike, so such a day's quantiles simply add up.
    """
    day = days.index.get_indexer(hours.whole_day)
    added = np.zeros((len(days) + 1, len(GRID)))  # the last is for the hours of no whole day
    np.add.at(added, day, quantiles)
    may_be_down = np.bincount(day + 1, may_go_either_way(hours), len(days) + 1)[1:] > 0
    totals, shares = added[:-1], common_shares(record)
    for group, own in days[~may_be_down].groupby(LEAD_GROUP).groups.items():
        share, own = shares.get(group, UNTESTED_SHARE), days.index.get_indexer(own)
        scores = np.sqrt(share) * ndtri(GRID)[:, None] + np.sqrt(1 - share) * OWN_SCORES
        totals[own] = quantiles_at(totals[own], ndtr(scores).ravel()).reshape(len(own), *scores.shape).mean(axis=2)
    return totals


def common_shares(record: Record) -> dict[int, float]:
    """By lead group, the variance of a day's mean normal score over that of its hours'. Wide hours count most."""
    rows = record.rows
    if rows.empty:
        return {}
    low, high = quantiles_at(record.quantiles, np.array([0.16, 0.84])).T
    starts, groups = seconds(rows.valid_at), lead_groups(rows)
    solar_day = np.rint((starts - starts[rows.scale.argmax()]) / SECONDS_A_DAY)
    score, weight = ndtri(rows.probability.to_numpy().clip(0.01, 0.99)), high - low + 1e-9
    shares: dict[int, float] = {}
    for group in np.unique(groups):
        own = groups == group
        day = np.unique(seconds(rows.issued_at)[own] * 1e5 + solar_day[own], return_inverse=True)[1]
        centred = score[own] - np.average(score[own], weights=weight[own])
        weights, sums, squares = (np.bincount(day, weight[own] * centred**power) for power in (0, 1, 2))
        seen, days = np.sum((sums / weights) ** 2) / max(np.sum(squares / weights), 1e-9), len(weights)
        share = (days * seen + PRIOR_DAYS * USUAL_SHARE) / (days + PRIOR_DAYS)
        shares[int(group)] = share + UNSEEN_SHARE * (1 - share)
    return shares

"""Several weather sources, rivals and the prior, on a MADE-UP plant whose sky and whose forecasts' errors are drawn."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from solar_pipeline.core.sites import Site
from solar_pipeline.core.sun import DAY, clear_intervals
from solar_pipeline.evaluation.backtest import backtest, folds
from solar_pipeline.evaluation.metrics import DECILES, pinball
from solar_pipeline.evaluation.verification import scored
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.power import prior
from solar_pipeline.forecasting.power.table import DAY_AHEAD

DAYS, TESTED = 200, 60
HOURS = pd.date_range("2024-01-01", periods=24 * DAYS, freq="h", tz="UTC", unit="us", name="time")
CUTOFF = HOURS[-24 * TESTED]
SOURCES = ["a", "b", "vendor"]
SITE = Site(
    name="made-up",
    latitude=36,
    longitude=0,
    timezone="UTC",
    plant={"capacity_kw": 100},
    sources=[{"name": name, "files": f"{name}.csv", "forecast": {"issued": "06:00"}} for name in SOURCES],
)
CLEAR = clear_intervals(SITE, HOURS).ghi.to_numpy()


def drawn(seed):
    """Standard normal scores, of which most last the day."""
    random = np.random.default_rng(seed)
    return 0.85 * random.normal(size=DAYS).repeat(24) + 0.53 * random.normal(size=len(HOURS))


def radiation(score):
    return CLEAR * (0.1 + 0.9 / (1 + np.exp(-0.7 - 1.5 * score)))


POWER = radiation(drawn(0)) * 0.09


def source(name, since=HOURS[0], until=HOURS[-1], **variables):
    issued_at = HOURS.floor("D") - pd.Timedelta(hours=18)
    rows = pd.DataFrame({"issued_at": issued_at, "time": HOURS, "duration": 3600.0, "instant": False, **variables})
    return rows.assign(source=SOURCES.index(name))[rows.time.between(since, until)]


def weather_model(name, error=0.7, gain=1.0, **span):
    return source(name, ghi=gain * radiation(drawn(0) + error * drawn(1 + SOURCES.index(name))), **span)


def vendor(error, **span):
    return source("vendor", ac_power=radiation(drawn(0) + error * drawn(9)) * 0.09, **span)


def forecasts(*sources, site=SITE, measured_since=HOURS[0], days=TESTED, refit_every=30, **settings):
    hourly = pd.DataFrame({"ac_power": POWER}, HOURS)[measured_since:]
    history = History(site, hourly, weather=pd.concat(sources, ignore_index=True))
    first = CUTOFF.tz_localize(None)
    issues = DAY_AHEAD.specification.backtest_issues(SITE, first, first + (days - 1) * DAY)
    table = replace(DAY_AHEAD.table(history, "ac_power", issues), days=None)
    origins = folds(DAY_AHEAD, table, issues, refit_every)
    return scored(backtest(DAY_AHEAD, table, origins, {"blend": settings}, list(DECILES)))


def loss(*sources, **options):
    return pinball(forecasts(*sources, **options)).mean()


@cache
def alone(name):
    return loss(weather_model(name))


def error_of(rows, values):
    return np.abs(values - rows.observed).mean()


def test_two_sources_with_independent_errors_lose_a_tenth_less_than_the_better():
    assert loss(weather_model("a"), weather_model("b", gain=0.8)) < 0.9 * min(alone("a"), alone("b"))


def test_a_worthless_source_is_not_trusted():
    assert loss(weather_model("a"), source("b", ghi=radiation(drawn(7)))) < 1.05 * alone("a")


@pytest.mark.parametrize(
    "span", [{"until": CUTOFF}, {"until": CUTOFF - 40 * DAY}, {"since": CUTOFF + DAY}, {"since": CUTOFF - 3 * DAY}]
)
def test_a_source_that_goes_or_comes_costs_no_more_than_its_share(span):
    rows = forecasts(weather_model("a"), weather_model("b", gain=0.8, **span))

    assert pinball(rows).mean() < 1.04 * alone("a")
    assert 0.7 < rows.observed.between(rows.q10, rows.q90).mean() < 0.9


def test_a_source_that_takes_over_from_another_inherits_what_was_learned():
    assert loss(weather_model("a", until=CUTOFF), weather_model("b", since=CUTOFF)) < 1.1 * alone("b")


def test_the_band_is_wider_where_the_sources_disagree():
    is_hard = np.random.default_rng(3).random(DAYS).repeat(24) < 0.5
    rows = forecasts(*(weather_model(name, error=np.where(is_hard, 1.3, 0.15)) for name in "ab"))

    width = ((rows.q90 - rows.q10) / rows.scale).groupby(is_hard[HOURS.get_indexer(rows.valid_at)]).mean()
    assert width[True] > 1.25 * width[False]


@pytest.mark.parametrize("error", [0.03, 0.25])
def test_a_very_good_rival_is_not_made_worse(error):
    rows = forecasts(weather_model("a"), rival := vendor(error))

    theirs = error_of(rows, rival.set_index("time").ac_power[rows.valid_at].to_numpy())
    assert max(error_of(rows, rows.q50), error_of(rows, rows["mean"])) < 1.05 * theirs


def test_a_bad_rival_does_no_harm():
    assert loss(weather_model("a"), source("vendor", ac_power=radiation(drawn(7)) * 0.15)) < 1.05 * alone("a")


def test_a_very_good_rival_that_stops_leaves_the_forecast_as_it_would_be_without():
    rows = forecasts(weather_model("a"), vendor(0.03, until=CUTOFF + 5 * DAY))

    after = rows[rows.valid_at > CUTOFF + 6 * DAY]
    assert pinball(after).mean() < 1.1 * alone("a")
    assert after.observed.between(after.q10, after.q90).mean() > 0.7


@pytest.mark.parametrize(
    ("factor", "first_day_scored"),
    [(0, 0), (HOURS.hour < 9, 4), (0.001, 0), (1000, 0), (0.25, 4), (4, 4)],
    ids=["zeros", "zeros from nine", "megawatts", "watts", "kWh a quarter-hour", "four times"],
)
def test_a_trusted_rivals_broken_files_are_set_aside(factor, first_day_scored):
    rival = vendor(0.03)
    rival["ac_power"] *= np.where(HOURS >= CUTOFF, factor, 1)
    rows, without = forecasts(weather_model("a"), rival, days=10), ten_days_alone()

    counted = (rows.valid_at >= CUTOFF + first_day_scored * DAY).to_numpy()
    assert pinball(rows[counted]).mean() < 1.15 * pinball(without[counted]).mean()


def test_a_trusted_rival_is_believed_on_a_very_dark_day_and_in_an_outage():
    rival = vendor(0.03)
    rival["ac_power"] *= np.where(HOURS < CUTOFF, 1, np.where(HOURS < CUTOFF + DAY, 0.015, HOURS.hour > 11))

    rows = forecasts(weather_model("a"), rival, days=2)

    np.testing.assert_allclose(rows.q50, rival.set_index("time").ac_power[rows.valid_at], atol=2)


@cache
def ten_days_alone():
    return forecasts(weather_model("a"), days=10)


@pytest.mark.parametrize(
    ("declared", "share"),
    [
        ({"availability": [{"from": "2024-05-20", "until": "2024-06-30", "share": 0.5}]}, 0.5),
        ({"plant": {"capacity_kw": 100, "changes": [{"from": "2024-05-20", "capacity_kw": 200}]}}, 2),
    ],
)
def test_a_declared_change_that_the_rival_knew_of_counts_once(declared, share):
    rival = vendor(0.5)
    rival["ac_power"] *= np.where(HOURS >= CUTOFF, share, 1)
    site = Site(**(SITE.model_dump(exclude_unset=True) | declared))

    rows = forecasts(weather_model("a"), rival, site=site, days=1)

    usable = [vendor(0.5)] if share > 1 else []  # nothing tells whether a rival knew that a plant is held back
    unchanged = forecasts(weather_model("a"), *usable, days=1)
    assert rows["mean"].sum() == pytest.approx(share * unchanged["mean"].sum(), rel=0.05)


def test_a_new_site_does_better_with_the_prior_than_on_its_own_days():
    first_weeks = {"measured_since": CUTOFF - 6 * DAY, "days": 14, "refit_every": 7}

    assert loss(weather_model("a"), **first_weeks) < loss(weather_model("a"), prior_days=1e-3, **first_weeks)


def test_a_dull_day_is_forecast_dull_at_a_plant_that_has_seen_only_fine_ones():
    index = np.where(HOURS < CUTOFF, 0.9 + 0.03 * drawn(0), 0.3)
    hourly = pd.DataFrame({"ac_power": 0.09 * CLEAR * index}, HOURS)
    history = History(SITE, hourly, weather=source("a", ghi=CLEAR * (index + 0.03 * drawn(1))))
    issues = DAY_AHEAD.specification.backtest_issues(SITE, *[CUTOFF.tz_localize(None)] * 2)
    table = DAY_AHEAD.table(history, "ac_power", issues)

    rows = scored(backtest(DAY_AHEAD, table, [issues], {"blend": {}}, list(DECILES)))

    assert rows["mean"].sum() < 0.6 * 3 * rows.observed.sum()  # nearer to its 0.3 than to the 0.9 of the past


def test_the_prior_is_small_and_plain():
    arrays = prior.arrays()

    assert all(array.dtype == np.float32 for array in arrays.values())
    assert sum(array.nbytes for array in arrays.values()) < 200_000


def test_a_backtest_that_seldom_refits_does_so_when_a_source_joins_and_soon_after():
    joins = CUTOFF + 20 * DAY
    weather = pd.concat([weather_model("a"), weather_model("b", since=joins)], ignore_index=True)
    history = History(SITE, pd.DataFrame({"ac_power": POWER}, HOURS), weather=weather)
    first = CUTOFF.tz_localize(None)
    issues = DAY_AHEAD.specification.backtest_issues(SITE, first, first + (TESTED - 1) * DAY)
    seldom = replace(DAY_AHEAD, refit_every=lambda days_of_history: 183)

    origins = folds(seldom, DAY_AHEAD.table(history, "ac_power", issues), issues, None)

    assert [(own[0] - issues[0]).days for own in origins] == [0, 20, 27, 34, 41, 51]

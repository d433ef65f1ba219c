"""Hours for seven days. The plant and its weather source are made up, and the source's error grows with its lead."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from solar_pipeline.core.sites import parse_site
from solar_pipeline.evaluation.backtest import backtest, folds
from solar_pipeline.evaluation.verification import breakdown, by_day_ahead
from solar_pipeline.forecasting.history import History
from solar_pipeline.forecasting.power.table import DAY_AHEAD
from solar_pipeline.forecasting.rows import days_ahead
from solar_pipeline_tests.synthetic_leads import DAY, site_file, week_of_weather
from solar_pipeline_tests.synthetic_site import weather

MEASURED = weather("2022-01-01", "2022-11-01")[0]
WEATHER = week_of_weather(MEASURED).assign(duration=3600.0, instant=False, source=0)
SITE = parse_site("plant", site_file(days=7))
HISTORY = History(SITE, MEASURED.set_index("time"), weather=WEATHER)
ISSUES = DAY_AHEAD.specification.backtest_issues(SITE, pd.Timestamp("2022-06-15"), pd.Timestamp("2022-10-24"))


def forecasts(history, issues=ISSUES, models=("blend",)):
    table = DAY_AHEAD.table(history, "ac_power", issues)
    rows = backtest(DAY_AHEAD, table, folds(DAY_AHEAD, table, issues, 999), {name: {} for name in models}, SITE.levels)
    return rows.assign(ahead=days_ahead(SITE, rows))


@cache
def week():
    return forecasts(HISTORY)


def test_the_band_holds_at_every_lead_and_for_every_day_s_total():
    days = by_day_ahead(SITE, week()).set_index("days_ahead")
    assert list(days.index) == list(range(8))
    assert days.coverage_80_pct[1:].between(72, 88).all(), days.coverage_80_pct
    assert 72 < days.coverage_80_pct[0] < 90  # the made-up sky lasts all day, so a morning tells more than a real one
    assert days.total_coverage_80_pct[1:].between(68, 90).all(), days.total_coverage_80_pct
    assert days.width_80[7] > 1.8 * days.width_80[1]


def test_the_error_grows_with_the_lead_up_to_climatology_s():
    loss = breakdown(week(), SITE, "lead").set_index("lead").pinball
    usual = breakdown(forecasts(HISTORY, models=["climatology"]), SITE, "lead").set_index("lead").pinball
    assert loss[1] < loss[3] < loss[5] < loss[7] < 1.02 * usual[7]
    assert loss[3] < 0.8 * usual[3]


def test_tomorrow_is_the_same_however_far_a_site_reaches():
    one_day = forecasts(replace(HISTORY, site=parse_site("plant", site_file())), ISSUES[:1])
    of_the_week = week().query("issued_at == @ISSUES[0] and ahead <= 1").reset_index(drop=True)
    pd.testing.assert_frame_equal(one_day, of_the_week, rtol=0.02, atol=1)  # rounding grows in training


@pytest.mark.parametrize("model", ["blend", "ridge"])
def test_the_band_holds_where_the_weather_forecast_ends(model):
    short = replace(HISTORY, weather=WEATHER[(SITE.dates(WEATHER.time) - SITE.dates(WEATHER.issued_at)) <= 2 * DAY])
    rows = forecasts(short, ISSUES[::2], [model]).query("scored and not total")
    assert set(rows.basis[rows.ahead <= 2]) == {"weather forecast"}
    assert set(rows.basis[rows.ahead > 2]) == {"climatology"}
    held = rows.observed.between(rows.q10, rows.q90).groupby(rows.ahead > 2).mean()
    assert held.between(0.68, 0.9).all(), held


def test_an_old_weather_forecast_is_believed_as_little_as_a_far_one():
    """The source fell silent four days before the issue, so its word on the day after tomorrow is six days old."""
    issue = ISSUES[60:61]
    silent = replace(HISTORY, weather=WEATHER[WEATHER.issued_at < issue[0] - 4 * DAY])
    fresh, old = (forecasts(history, issue).query("total").set_index("ahead") for history in (HISTORY, silent))
    assert (old.q90 - old.q10)[2] > 1.3 * (fresh.q90 - fresh.q10)[2]


def test_no_lead_sees_what_came_after_its_issue():
    issue = ISSUES[:1]
    known = replace(
        HISTORY,
        hourly=HISTORY.hourly[HISTORY.hourly.index < issue[0]],
        weather=WEATHER[WEATHER.issued_at <= issue[0]],
    )
    then, now = forecasts(known, issue), week()[week().issued_at == issue[0]]
    np.testing.assert_allclose(then.filter(regex=r"^(mean|q\d)"), now.filter(regex=r"^(mean|q\d)"), atol=1e-3)

"""One figure for each day, from hand-made forecasts and a synthetic plant's."""

import pandas as pd
import pytest

from solar_pipeline.forecasting.day_figures import agreed, day_figures
from solar_pipeline.forecasting.portfolio.total import Member, errors_of
from solar_pipeline.forecasting.portfolio.total import total as portfolio_total
from solar_pipeline.operations import archive
from solar_pipeline.reports.attention import weak_forecasts
from solar_pipeline.stages.forecasts import forecasts as issue
from solar_pipeline_tests.bad_nights import MEASURED, NOW, TOMORROW, with_features
from solar_pipeline_tests.synthetic_site import ZONE

MIDNIGHT, DAY, HOUR = pd.Timestamp("2024-06-10", tz="UTC"), pd.Timedelta(days=1), pd.Timedelta(hours=1)


def row(issued_at, day, mean, half_band, days=1, total=False, target="energy"):
    times = {"issued_at": issued_at, "valid_at": MIDNIGHT + day * DAY, "valid_until": MIDNIGHT + (day + days) * DAY}
    numbers = {"mean": mean, "q10": mean - half_band, "q50": mean, "q90": mean + half_band}
    return times | {"target": target, "basis": "history", "total": total} | numbers


def outlook(target="energy"):
    days = [row(MIDNIGHT, day, 100.0, 40, target=target) for day in range(4)]
    return pd.DataFrame([*days, row(MIDNIGHT, 0, 400.0, 100, days=4, total=True, target=target)])


def day_ahead(issued_at):
    hour = row(issued_at, 1, 9.0, 1, days=1 / 24, target="ac_power")
    return pd.DataFrame([hour, row(issued_at, 1, 160.0, 0, total=True)])


@pytest.mark.parametrize(("hours_later", "shown"), [(-12, 100), (0, 160), (12, 160)])
def test_the_newer_forecast_gives_the_day_s_figure_and_a_tie_goes_to_the_day_ahead(hours_later, shown):
    forecasts = {"day_ahead": day_ahead(MIDNIGHT + hours_later * HOUR), "7d": outlook()}
    assert day_figures(forecasts.values())["mean"].tolist() == [100, shown, 100, 100]
    hours, days = agreed(forecasts).values()
    assert hours["mean"].tolist() == [9, shown]
    assert days["mean"].tolist() == [100, shown, 100, 100, 300 + shown]


def test_a_total_narrows_with_its_days_says_when_it_was_issued_and_leaves_other_targets_alone():
    both = pd.concat([outlook(), outlook("insolation")], ignore_index=True)
    days = agreed({"day_ahead": day_ahead(MIDNIGHT + HOUR), "7d": both})["7d"]
    assert days.q90[4] - 460 == pytest.approx(100 * (3 / 4) ** 0.5)  # one of four independent days became certain
    assert (days.issued_at[:5] > MIDNIGHT).tolist() == [False, True, False, False, True]
    pd.testing.assert_frame_equal(days[5:], both[5:])


def test_a_quantile_that_the_newer_forecast_lacks_is_read_between_its_others():
    week = outlook().assign(q95=lambda rows: rows.q90 + 5)
    assert agreed({"day_ahead": day_ahead(MIDNIGHT), "7d": week})["7d"].q95[1] == 160


def test_the_outlook_keeps_its_days_at_a_plant_with_daily_totals_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    energy = MEASURED.ac_power.groupby(MEASURED.time.dt.tz_convert(ZONE).dt.strftime("%F").rename("date")).sum()
    lake, site = with_features(tmp_path, energy[:-1].reset_index(name="energy_kwh"), None)
    for horizon, at in (("7d", TOMORROW - DAY), ("day_ahead", NOW)):
        issue(lake, site, horizon, at, True)
    hours, week = (archive.latest(lake, "plant", horizon) for horizon in ("day_ahead", "7d"))
    assert day_figures([hours, week])["mean"].tolist() == week["mean"][~week.total].tolist()
    (warning,) = weak_forecasts({"day_ahead": hours}, {"day_ahead": hours.model[0]}, has_weather=False)
    assert "too few recent readings of an hour or less" in warning.message

    with_total = pd.concat([hours, week[1:2].assign(total=True, issued_at=NOW, horizon="day_ahead")], ignore_index=True)
    members = [Member(site, rows, errors_of(site, pd.DataFrame())) for rows in (with_total, hours)]
    for order in (members, members[::-1]):
        assert portfolio_total(order)["mean"].tolist() == pytest.approx((2 * hours["mean"]).tolist())

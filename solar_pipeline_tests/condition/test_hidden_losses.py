"""Losses that a detail could hide: an overshoot, a faulty pyranometer, a meter's noise, or a fresh start each day."""

import numpy as np
import pandas as pd
import pytest

from solar_pipeline.condition.assessment import Assessment
from solar_pipeline.condition.findings import findings
from solar_pipeline.condition.like_days import LEAST_OF_LATEST, Day, Past
from solar_pipeline.condition.plant_days import plant_days
from solar_pipeline.core.sites import parse_site
from solar_pipeline.evaluation.monitoring import producing
from solar_pipeline_tests.bad_nights import DAY, FORECAST, HOUR, MEASURED, NO_CAPACITY, NOW, clean, night, with_power
from solar_pipeline_tests.synthetic_site import SITE_FILE

SITE = parse_site("plant", SITE_FILE)
DAWN = pd.Timestamp("2023-06-15 01:00Z")
UNTIL_DAWN = MEASURED[MEASURED.time < DAWN]
HOUR_OF_DAY = MEASURED.time.dt.hour  # UTC. The sun is highest at 12
LIMITED = with_power(lambda power: power.clip(upper=40), DAWN - 20 * DAY)


def assessed(measured, site=SITE):
    nothing = pd.DataFrame()
    return Assessment.of(plant_days(site, measured.set_index("time"), nothing, nothing))


def state(measured, at=DAWN):
    """The plant's condition as it was known `at`."""
    condition = assessed(measured).condition()
    return condition[condition.known_at <= at].iloc[-1]


def health(measured, site=SITE):
    return producing(assessed(measured[measured.time < DAWN], site).condition(), DAWN)


def noise(low, high):
    return lambda values: np.random.default_rng(0).uniform(low, high, len(values))


def stopped_between(first_hour, last_hour):
    return lambda power: power.mask(HOUR_OF_DAY[power.index].between(first_hour, last_hour), 0)


def curtailed_anew_each_day(power):
    heights = np.random.default_rng(3).uniform(15, 35, 366)
    return power.clip(upper=heights[MEASURED.time[power.index].dt.day_of_year])


@pytest.mark.parametrize(("kw", "hours"), [(42, 1), (42, 2), (70, 1)])
def test_an_overshoot_does_not_end_an_export_limit(kw, hours):
    noon = NOW - DAY + HOUR
    condition = assessed(with_power(lambda power: kw, noon, noon + hours * HOUR, LIMITED)).condition()
    assert (condition.limit_kw[condition.known_at > DAWN - 5 * DAY] == 40).all()


def test_a_day_of_deeper_curtailment_does_not_end_an_export_limit():
    assert state(with_power(lambda power: power.clip(upper=20), DAWN - DAY, DAWN, LIMITED)).limit_kw == 40


def test_a_lifted_limit_is_gone_after_two_hours_far_above_it():
    lifted = with_power(lambda power: 60, NOW - 2 * HOUR, measured=LIMITED)
    assert [state(lifted, at).limit_kw for at in (NOW - HOUR, NOW)] == [40, np.inf]


@pytest.mark.parametrize("days", [2, 8, 30])
@pytest.mark.parametrize("reading", [noise(2, 6), lambda ghi: ghi / 100], ids=["2 to 6 W/m²", "a hundredth"])
def test_a_dim_pyranometer_does_not_excuse_a_dead_plant(days, reading):
    dead = with_power(lambda power: 0, DAWN - days * DAY)
    dead.loc[dead.time >= DAWN - days * DAY, "ghi"] = reading(dead.ghi[dead.time >= DAWN - days * DAY])
    assert health(dead).message == f"The plant has been down for {days} days."


@pytest.mark.parametrize(("days", "is_quiet"), [(2, True), (4, False)])
def test_darkness_that_a_storm_could_bring_is_believed_for_two_days(days, is_quiet):
    dark = with_power(lambda power: 0, DAWN - days * DAY)
    dark.loc[dark.time >= DAWN - days * DAY, "ghi"] = dark.ghi.clip(upper=25)
    assert health(dark).passed == is_quiet


def test_dark_winter_weeks_in_the_north_are_no_outage():
    north = SITE.model_copy(update={"latitude": 60.0})
    hours = pd.date_range("2022-11-01", "2023-01-10", freq="h", tz="UTC", unit="us")
    by_day = ((hours.hour >= 9) & (hours.hour < 15)).astype(float)
    is_dark = hours >= "2022-11-10"
    measured = pd.DataFrame(
        {"time": hours, "ghi": by_day * np.where(is_dark, 20, 150), "ac_power": by_day * hours.hour * ~is_dark}
    )
    assert not assessed(measured, north).outages.hours.any()


@pytest.mark.parametrize(("history", "days"), [(90, 2), (7, 2), (30, 30)])
@pytest.mark.parametrize("site_file", [SITE_FILE, NO_CAPACITY], ids=["stated capacity", "no capacity"])
def test_standby_noise_is_no_output(history, days, site_file):
    meter = UNTIL_DAWN[UNTIL_DAWN.time >= DAWN - history * DAY].drop(columns="ghi")
    dead = with_power(noise(0.12, 0.5), DAWN - days * DAY, measured=meter)
    assert health(dead, parse_site("plant", site_file)).message == f"The plant has been down for {days} days."


def test_a_sound_plant_with_a_noisy_meter_has_no_finding():
    assert findings(assessed(UNTIL_DAWN.assign(ac_power=UNTIL_DAWN.ac_power + noise(0.12, 0.5)(UNTIL_DAWN)))).empty


@pytest.mark.parametrize(
    "loss",
    [stopped_between(11, 23), stopped_between(10, 14), stopped_between(0, 12), curtailed_anew_each_day],
    ids=["afternoons", "noons", "mornings", "curtailment"],
)
def test_hours_lost_day_after_day_are_followed_by_both_forecasts(loss):
    measured = with_power(loss, DAWN - 25 * DAY)
    made, possible = (rows.ac_power[rows.time.between(DAWN - 25 * DAY, DAWN)].sum() for rows in (measured, MEASURED))
    held = night(measured)
    assert held.shares_of(clean()) == pytest.approx((made / possible, made / possible), rel=0.2)
    assert held.health.value == pytest.approx(made / possible, rel=0.15)
    assert not held.health.passed


def test_hours_lost_day_after_day_are_over_after_two_free_days():
    shares = [
        state(with_power(stopped_between(10, 14), DAWN - 25 * DAY, DAWN - free * DAY)).passing_share for free in (1, 2)
    ]
    assert shares == [pytest.approx(0.5, abs=0.1), 1]


def test_one_outage_from_noon_to_noon_is_no_daily_loss():
    assert state(with_power(lambda power: 0, NOW - 2 * DAY, NOW - DAY + 3 * HOUR)).passing_share == 1


def test_a_daily_loss_under_an_export_limit_counts_once():
    measured = with_power(stopped_between(12, 23), DAWN - 8 * DAY, measured=LIMITED)
    now = state(measured)
    assert (now.limit_kw, now.passing_limit_kw) == pytest.approx((40, 40 * now.passing_share))
    assert now.passing_share == pytest.approx(0.48, abs=0.06)


def test_these_losses_are_the_same_whatever_comes_later():
    measured = with_power(stopped_between(11, 23), DAWN - 60 * DAY, DAWN - 50 * DAY, LIMITED)
    measured = with_power(curtailed_anew_each_day, DAWN - 45 * DAY, DAWN - 35 * DAY, measured)
    measured = with_power(noise(0.12, 0.5), DAWN - 30 * DAY, DAWN - 26 * DAY, measured)
    measured = with_power(lambda power: 42, NOW - 9 * DAY, NOW - 9 * DAY + HOUR, measured)
    measured.loc[measured.time.between(DAWN - 29 * DAY, DAWN - 25 * DAY), "ghi"] = 25

    def as_known(plant, at):
        condition, hours = plant.condition(), plant.potential().drop(columns="held_back")
        hours = hours[hours.time + HOUR <= at]
        return condition[condition.known_at <= at], hours.assign(set_aside_at=hours.set_aside_at <= at)

    whole = assessed(measured)
    for at in pd.date_range(DAWN - 61 * DAY, DAWN, freq="43h"):
        for then, now in zip(as_known(assessed(measured[measured.time < at]), at), as_known(whole, at), strict=True):
            pd.testing.assert_frame_equal(then, now)


@pytest.mark.parametrize("days", [2, 5, 20])
def test_a_pyranometer_that_reads_high_is_not_blamed_on_the_plant(days):
    """The sky is dull from the day the sensor changes, so only the weather forecast can speak for the plant."""
    measured, forecast = UNTIL_DAWN.copy(), FORECAST.copy()
    measured.loc[measured.time >= DAWN - days * DAY, ["ac_power", "ghi"]] *= [0.6, 0.6 * 1.6]
    forecast.loc[forecast.time >= DAWN - days * DAY, "ghi"] *= 0.6
    spoilt = night(measured, forecast)
    assert spoilt.health.value == 1 and not spoilt.said("low_output") + spoilt.said("capacity_step")


def test_a_pyranometer_far_above_the_clear_sky_is_no_witness():
    measured = UNTIL_DAWN.copy()
    measured.loc[measured.time >= DAWN - 20 * DAY, "ghi"] *= 1.6
    condition = assessed(measured).condition()
    assert (condition.output_share[condition.day > DAWN - 17 * DAY] == 1).all()


def test_a_cloudy_day_before_a_loss_does_not_hide_it_from_the_sun_alone():
    meter = with_power(lambda power: power / 4, DAWN - 20 * DAY, measured=UNTIL_DAWN.drop(columns="ghi"))
    day_before = meter.time.between(DAWN - 21 * DAY, DAWN - 20 * DAY)
    sums = UNTIL_DAWN.ac_power.groupby(UNTIL_DAWN.time.dt.date).sum()
    meter.loc[day_before, "ac_power"] *= 0.7 * sums[-50:-21].quantile(0.9) / meter.ac_power[day_before].sum()
    assert state(meter).level == pytest.approx(0.25, rel=0.15)


def test_days_under_snow_do_not_set_what_a_spring_day_should_give():
    def day(number, output, light):
        return Day(number, output, "forecast", light, tilt_gain=1, has_high_sun=True, forecast_light=light)

    snowy, latest = [day(number, 7, 0.7) for number in range(10)], [day(number, 100, 1) for number in range(10, 20)]
    assert Past(snowy + latest).expected(day(20, 17, 0.7)) == pytest.approx(0.7 * 100 * LEAST_OF_LATEST)

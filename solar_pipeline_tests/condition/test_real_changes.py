"""What really happens to a plant is named, keeps its energy, and is followed once."""

import numpy as np
import pandas as pd
import pytest

from solar_pipeline.aggregation.daily import daily
from solar_pipeline.aggregation.hourly import hourly
from solar_pipeline.condition.assessment import Assessment
from solar_pipeline.condition.delivery import of_intervals, of_totals
from solar_pipeline.condition.findings import findings
from solar_pipeline.condition.plant_days import plant_days
from solar_pipeline.condition.snow_cover import COLUMNS
from solar_pipeline.core.schema import GRID
from solar_pipeline.core.sites import Site, parse_site
from solar_pipeline.core.sources import Source
from solar_pipeline.evaluation.monitoring import producing
from solar_pipeline.ingest.files import File
from solar_pipeline.ingest.reader import read
from solar_pipeline_tests.bad_nights import DAY, FORECAST, HOUR, MEASURED, NO_CAPACITY, NOW, clean, night, with_power
from solar_pipeline_tests.synthetic_site import SITE_FILE

SITE = parse_site("plant", SITE_FILE)
DAWN = pd.Timestamp("2023-06-15 01:00Z")


def assessed(measured):
    nothing = pd.DataFrame()
    return Assessment.of(plant_days(SITE, measured.set_index("time"), nothing, nothing))


def test_a_sound_plant_has_no_finding():
    assert clean().findings.empty and clean().health.passed


@pytest.mark.parametrize("share", [0.25, 0.6, 1.5])
def test_both_forecasts_follow_a_lasting_step_once(share):
    stepped = night(with_power(lambda power: share * power, DAWN - 20 * DAY))
    assert stepped.shares_of(clean()) == pytest.approx((share, share), rel=0.1)
    assert "2023-05-26" in stepped.said("capacity_step")
    assert stepped.energy.to_numpy()[-15:-1] == pytest.approx(share * clean().energy.to_numpy()[-15:-1], rel=0.01)
    assert stepped.health.passed == (share > 0.7)


@pytest.mark.parametrize("forecast", [FORECAST, None], ids=["by the weather forecast", "by the sun alone"])
def test_a_step_is_followed_without_a_pyranometer(forecast):
    meter = MEASURED.drop(columns="ghi")
    stepped = night(with_power(lambda power: power / 4, DAWN - 20 * DAY, measured=meter), forecast)
    assert stepped.shares_of(night(meter, forecast)) == pytest.approx((0.25, 0.25), rel=0.15)
    assert not stepped.health.passed


def test_a_plant_with_daily_totals_alone_has_its_step_found():
    days = pd.DataFrame({"energy": clean().energy[:-1]})
    days = days.assign(energy=days.energy.mask(days.index >= "2023-05-20", days.energy / 4)).set_index(
        SITE.utc(days.index)
    )
    plant = Assessment.of(plant_days(SITE, pd.DataFrame(), days, pd.DataFrame()))
    assert plant.condition().level.iloc[-1] == pytest.approx(0.25, rel=0.15)


def test_a_mended_plant_is_forecast_in_full_at_once():
    mended = night(with_power(lambda power: 0.4 * power, DAWN - 22 * DAY, DAWN - 2 * DAY))
    assert mended.shares_of(clean()) == pytest.approx((1, 1), rel=0.1)
    assert mended.health.passed


def test_a_plant_that_is_down_is_an_error_and_may_stay_down():
    down = night(with_power(lambda power: 0, DAWN - 6 * DAY))
    tomorrow, week = down.shares_of(clean())
    assert 0.05 < tomorrow < week < 0.6
    assert down.hours.q25.max() == 0 and down.hours.q95.max() > 0.5 * clean().hours.q50.max()
    assert down.week.q05 == 0
    assert "2023-06-09 to 2023-06-15" in down.said("outage")
    assert (down.energy["2023-06-09":"2023-06-14"] == 0).all()
    assert down.health.message == "The plant has been down for 7 days."


@pytest.mark.parametrize("share", [0, 0.3])
def test_a_loss_is_an_error_from_its_second_day(share):
    until_dawn = MEASURED[MEASURED.time < DAWN]
    spoilt = (with_power(lambda power: share * power, DAWN - days * DAY, measured=until_dawn) for days in (1, 2))
    assert [producing(assessed(each).condition(), DAWN).passed for each in spoilt] == [True, False]


def test_a_plant_that_came_back_this_morning_is_forecast_in_full():
    back = night(with_power(lambda power: 0, DAWN - 6 * DAY, DAWN))
    assert back.shares_of(clean())[0] == pytest.approx(1, rel=0.1)
    assert back.health.passed


def test_an_export_limit_caps_both_forecasts_and_its_energy_stays():
    measured = with_power(lambda power: power.clip(upper=40), DAWN - 17 * DAY)
    limited = night(measured)
    assert limited.hours.q95.max() == pytest.approx(40)
    assert "limited to 40 kW" in limited.said("export_limit")
    made = measured.ac_power[measured.time.between(DAWN - 17 * DAY, DAWN)].sum()
    assert limited.energy["2023-05-29":"2023-06-14"].sum() == pytest.approx(made, rel=0.001)
    assert limited.week["mean"] / 7 == pytest.approx(made / 17, rel=0.1)
    capped = clean().hours.filter(regex=r"^q\d").clip(upper=40).mean(axis=1).sum()
    assert limited.hours["mean"].sum() == pytest.approx(capped, rel=0.05)


def test_a_limit_with_a_noisy_meter_is_found_and_ends_when_it_is_exceeded():
    noise = np.random.default_rng(0).normal(1, 0.004, len(MEASURED))
    measured = with_power(lambda power: power.clip(upper=40 * noise[power.index]), DAWN - 20 * DAY, DAWN - 5 * DAY)
    limits = assessed(measured).condition().set_index("known_at").limit_kw
    assert limits.asof(DAWN - 6 * DAY) == pytest.approx(40, rel=0.02)
    assert limits.asof(DAWN) == np.inf


@pytest.mark.parametrize(("kw", "check"), [(20, "curtailment"), (0, "outage")])
def test_hours_of_curtailment_are_named_keep_their_energy_and_teach_nothing(kw, check):
    noon = NOW - DAY
    measured = with_power(lambda power: kw, noon, noon + 4 * HOUR)
    held = night(measured)
    assert "4 hours" in held.said(check) and "2023-06-14" in held.said(check)
    assert held.energy["2023-06-14"] == pytest.approx(
        measured.ac_power[measured.time.dt.day_of_year == 165].sum(), abs=1
    )
    assert held.shares_of(clean()) == pytest.approx((1, 1), rel=0.07)
    assert held.health.passed


def test_five_dull_days_before_the_data_end_do_not_dim_a_forecast_three_weeks_later():
    ended = MEASURED[MEASURED.time < DAWN - 21 * DAY]
    dull = ended.copy()
    dull.loc[dull.time >= DAWN - 26 * DAY, ["ac_power", "ghi"]] *= 0.3
    assert min(night(dull).shares_of(night(ended))) > 0.88


def test_neither_a_storm_nor_a_faulty_pyranometer_is_blamed_on_the_plant():
    storm = MEASURED.copy()
    storm.loc[storm.time.between(DAWN - 30 * DAY, DAWN - 29 * DAY), ["ac_power", "ghi"]] *= 0.03
    storm = with_power(lambda power: 0, DAWN - 29.6 * DAY, DAWN - 29 * DAY, storm)
    storm.loc[storm.time > DAWN - 20 * DAY, "ghi"] *= 0.5
    assert findings(assessed(storm)).empty


def test_the_condition_is_the_same_whatever_comes_later():
    measured = with_power(lambda power: 0.3 * power, DAWN - 50 * DAY, DAWN - 36 * DAY)
    measured = with_power(lambda power: 0, DAWN - 30 * DAY, DAWN - 26.6 * DAY, measured)
    measured = with_power(lambda power: power.clip(upper=40), DAWN - 20 * DAY, DAWN - 8 * DAY, measured)

    def as_known(plant, at):
        condition, hours = plant.condition(), plant.potential().drop(columns="held_back")
        hours = hours[hours.time + HOUR <= at]
        return condition[condition.known_at <= at], hours.assign(set_aside_at=hours.set_aside_at <= at)

    whole = assessed(measured)
    for at in pd.date_range(DAWN - 52 * DAY, DAWN, freq="59h"):
        for then, now in zip(as_known(assessed(measured[measured.time < at]), at), as_known(whole, at), strict=True):
            pd.testing.assert_frame_equal(then, now)


def test_delivery_mixes_what_may_pass_by_its_chance():
    """Two days that would each give 100 for sure, at a plant that is down: on the first at 60%, on both at 30%."""
    days = pd.date_range("2023-06-01", periods=2, tz="UTC")
    rows = pd.DataFrame({"valid_at": days, "valid_until": days + DAY, "passing_chance": [0.6, 0.3]})
    rows = rows.assign(scale=100.0, level=1.0, export_limit=np.inf, passing_share=0.0, passing_limit=np.inf)
    rows = rows.assign(**dict.fromkeys(COLUMNS, 0.0) | {"under_0_cm": 1.0})
    potential = np.full((2, len(GRID)), 100.0)
    assert of_intervals(SITE, rows, potential)[0, [55, 65]].tolist() == [0, 100]
    (total,) = of_totals(SITE, rows, potential, {len(rows): potential.sum(axis=0)})
    assert total[[25, 35, 55, 65]].tolist() == [0, 100, 100, 200]


def test_every_all_zero_day_at_dangjin_is_an_outage(shared_data):
    site = Site(name="real", latitude=37.05, longitude=126.51, timezone="Asia/Seoul")
    settings = {"time": {"column": "time", "marks": "end"}, "columns": {"ac_power": {"from": "dangjin", "unit": "kWh"}}}
    file = File("energy.csv", (shared_data / "dangjin/energy.csv").read_bytes())
    hours = hourly(site, read(file, Source.model_validate({"files": "*", **settings}), site.timezone).rows)
    days = daily(site, hours, pd.DataFrame()).set_index("time")
    found = findings(Assessment.of(plant_days(site, hours.set_index("time"), days, pd.DataFrame())))
    outages, noons = found[found.check == "outage"], days.index[days.energy == 0] + 12 * HOUR
    assert len(noons) and all(((outages["first"] <= noon) & (noon <= outages["last"])).any() for noon in noons)


def test_a_false_start_leaves_no_trace_once_it_is_withdrawn():
    first = MEASURED.time.iloc[0]
    false_start = night(with_power(lambda power: 1000 * power, first, first + 4 * DAY), site_file=NO_CAPACITY)
    assert false_start.shares_of(clean(NO_CAPACITY)) == pytest.approx([1, 1], abs=0.1)

"""Snow on a synthetic winter plant is named as snow, is not learned, and is forecast with both outcomes."""

import numpy as np
import pandas as pd
import pvlib
import pytest

from solar_pipeline.condition.assessment import Assessment
from solar_pipeline.condition.findings import findings
from solar_pipeline.condition.plant_days import plant_days
from solar_pipeline.condition.snow_cover import COLUMNS, snow_table
from solar_pipeline.condition.snow_forecast import snow_terms
from solar_pipeline.condition.snow_physics import DEPTHS, KINDS, LIGHT_LEFT, Forcing, after, transitions
from solar_pipeline.core.sites import parse_site
from solar_pipeline.evaluation.monitoring import producing
from solar_pipeline.operations.findings import site_findings
from solar_pipeline_tests.bad_nights import (
    DAY,
    FORECAST,
    HOUR,
    MEASURED,
    NOW,
    TOMORROW,
    night,
    with_features,
    with_power,
)
from solar_pipeline_tests.synthetic_site import SITE_FILE, weather

SITE, NOTHING = parse_site("plant", SITE_FILE), pd.DataFrame()
WINTER = weather("2022-12-01", "2023-02-01")[0].assign(temp_air=-12.0).drop(columns="relative_humidity")
STORM, THAW = pd.Timestamp("2023-01-10 20:00Z"), pd.Timestamp("2023-01-16 20:00Z")
FALLING, LYING = WINTER.time.between(STORM, STORM + 7 * HOUR), WINTER.time.between(STORM, THAW + 6 * HOUR)
SNOWED_IN = WINTER.assign(
    ac_power=WINTER.ac_power.mask(LYING, 0), temp_air=WINTER.temp_air.mask(WINTER.time > THAW, 8.0)
)
TOLD_BY = {
    "snowfall": {"snowfall": 1.5 * FALLING},
    "snow_depth": {"snow_depth": (1.5 * FALLING).cumsum() * LYING},
    "precipitation": {"precipitation": 1.5 * FALLING},
}


def assessed(measured):
    return Assessment.of(plant_days(SITE, measured.set_index("time"), NOTHING, NOTHING))


@pytest.mark.parametrize("told_by", TOLD_BY)
def test_snowed_in_days_are_snow_and_no_outage(told_by):
    plant = assessed(SNOWED_IN.assign(**TOLD_BY[told_by]))
    (found,) = findings(plant).itertuples()
    assert found.check == "snow" and dates_in(found.message) in (["01-11", "01-16"], ["01-11", "01-17"])
    assert producing(plant.condition().query("known_at < @THAW"), THAW).passed
    hours = plant.potential()
    assert hours.set_aside_at[hours.time.between(STORM, THAW)].notna().all() and not hours.held_back.any()


def dates_in(message):
    return [date[5:10] for date in message.split(": ")[1].split(" to ")]


@pytest.mark.parametrize(
    "told", [{"snowfall": 0.0}, {"precipitation": 1.5 * FALLING, "temp_air": 6.0}], ids=["frost alone", "rain"]
)
def test_no_output_without_snow_is_an_outage(told):
    assert list(findings(assessed(SNOWED_IN.assign(**told))).check) == ["outage"]


def test_a_plant_that_stays_down_after_the_thaw_is_down():
    dead = SNOWED_IN.assign(ac_power=WINTER.ac_power.mask(WINTER.time > STORM, 0), **TOLD_BY["snowfall"])
    plant = assessed(dead[dead.time < THAW + 5 * DAY])
    assert "outage" in set(findings(plant).check) and not producing(plant.condition(), THAW + 5 * DAY).passed


def test_snow_that_the_output_does_not_show_is_no_finding():
    assert findings(assessed(WINTER.assign(**TOLD_BY["snowfall"]))).empty


def test_the_odds_are_the_same_whatever_comes_later():
    measured = SNOWED_IN.assign(**TOLD_BY["snow_depth"])
    whole = assessed(measured)
    for at in pd.date_range(STORM, periods=4, freq="41h"):
        then, now = (snow_table(each.days, each.snow) for each in (assessed(measured[measured.time < at]), whole))
        if len(then):
            pd.testing.assert_frame_equal(then, now[now.known_at <= at])
    assert then.known_at.max() == at


def test_no_forecast_of_snow_sees_its_future():
    measured = SNOWED_IN.assign(**TOLD_BY["snowfall"])
    forecast = measured[["time", "ghi", "temp_air", "snowfall"]].assign(duration=3600.0, instant=False, source=0)
    forecast["issued_at"] = forecast.time.dt.floor("D") - DAY
    issues = pd.date_range("2023-01-10 11:00Z", periods=3, freq="3D")
    starts = issues.repeat(5) + pd.to_timedelta(np.tile([0, 1, 2, 5, 9], 3), unit="D")
    rows = pd.DataFrame({"issued_at": issues.repeat(5), "valid_at": starts, "valid_until": starts + HOUR})

    def terms(measured, forecast, asked):
        plant = Assessment.of(plant_days(SITE, measured.set_index("time"), NOTHING, forecast))
        return snow_terms(SITE, snow_table(plant.days, plant.snow), forecast, rows, asked)

    whole = terms(measured, forecast, issues)
    for at in issues:
        then = terms(measured[measured.time < at], forecast[forecast.issued_at <= at], pd.DatetimeIndex([at]))
        own = rows.issued_at == at
        pd.testing.assert_frame_equal(then[own], whole[own], atol=1e-6)
        assert then[own].under_0_cm.min() < 0.5


def test_an_open_rack_clears_about_as_soon_as_in_pvlib():
    """Deep snow at a tilt of 30°, in air just warm enough for it to slide."""
    hours = pd.date_range("2023-01-01", periods=24, freq="h")
    light, air, fresh = (pd.Series(values, hours, float) for values in (0, 2, np.r_[20, np.zeros(23)]))
    covered_hours = pvlib.snow.coverage_nrel(fresh, light, air, 30, initial_coverage=1).sum()
    state, lost = np.tile(DEPTHS == 16, (len(KINDS), 1)).astype(float), 0
    for transition in transitions(Forcing(*np.tile([[0], [0], [2], [0.5], [0]], 24))):
        lost += state[list(KINDS).index("slides")] @ (1 - LIGHT_LEFT)
        state = after(state, transition)
    assert lost == pytest.approx(covered_hours, rel=0.25) and state.sum(axis=1) == pytest.approx(1)


def test_a_site_learns_that_its_array_keeps_its_snow():
    """Two sites have the same storm and a sunny frost after it. One sheds its snow, and the other does not."""
    issue = pd.DatetimeIndex(["2023-01-30 12:00Z"])
    coming = WINTER[WINTER.time > issue[0]]
    forecast = pd.DataFrame({"time": coming.time, "ghi": coming.ghi, "temp_air": -2.0, "issued_at": issue[0]})
    forecast = forecast.assign(snowfall=1.0 * (coming.time.dt.hour < 5), duration=3600.0, instant=False, source=0)
    rows = pd.DataFrame({"issued_at": issue, "valid_at": issue + DAY, "valid_until": issue + DAY + HOUR})
    left = []
    for made in (WINTER.ac_power, SNOWED_IN.ac_power):
        plant = assessed(SNOWED_IN.assign(ac_power=made, temp_air=SNOWED_IN.temp_air.clip(-2), **TOLD_BY["snowfall"]))
        left.append(snow_terms(SITE, snow_table(plant.days, plant.snow), forecast, rows, issue)[COLUMNS] @ LIGHT_LEFT)
    assert left[0].item() > 0.75 and left[1].item() < 0.45


def test_snow_tonight_gives_a_band_from_covered_to_bare_and_lowers_the_week():
    frosty = FORECAST.assign(temp_air=FORECAST.temp_air - 24, snowfall=0.0, issued_at=FORECAST.issued_at - DAY)
    storm = frosty.assign(snowfall=1.0 * frosty.time.between(TOMORROW, TOMORROW + 6 * HOUR))
    bare, snowy = night(forecast=frosty), night(forecast=storm)
    noon, sound = (each.hours.set_index("valid_at").loc["2023-06-16 12:00Z"] for each in (snowy, bare))
    assert noon.q10 < 0.1 * sound.q10 and noon.q90 > 0.85 * sound.q50
    tomorrow, week = snowy.shares_of(bare)
    assert 0.2 < tomorrow < 0.7 and tomorrow < week < 0.95


def test_a_plant_that_is_snowed_in_this_morning_is_forecast_so_and_is_healthy():
    began = NOW - 2.5 * DAY
    frosty = FORECAST.assign(
        temp_air=FORECAST.temp_air - 35, snowfall=1.0 * FORECAST.time.between(began, began + 6 * HOUR)
    )
    covered = night(with_power(lambda power: 0, began), frosty)
    made = MEASURED.ac_power.sum() / len(MEASURED) * 24
    assert covered.hours["mean"][~covered.hours.total].sum() < 0.2 * made
    assert covered.findings.empty and covered.health.passed


def test_sandia_s_days_are_snow(shared_data, tmp_path):
    """Its files state no place. This one fits the sun's angles in them."""
    text = """
    latitude: 42.5
    longitude: -73
    timezone: America/New_York
    sources:
      - files: meter.csv
        columns:
          ac_power: {from: ["INV1 AC Power [kW]", "INV2 AC Power [kW]", "INV3 AC Power [kW]"], unit: kW}
          poa_global: "POA [W/m²]"
          temp_air: "Ambient Temp [C]"
      - {files: snow.csv, units: {SNOW: mm}}
    """
    (tmp_path / "landing/plant").mkdir(parents=True)
    (tmp_path / "landing/plant/snow.csv").write_bytes((shared_data / "plants/sandia_snowfall.csv").read_bytes())
    measured = pd.read_csv(shared_data / "plants/sandia_snow_data.csv")
    found = site_findings(*with_features(tmp_path, measured, None, text, years=(2022,))).set_index("check").message
    assert "2022-01-07 to 2022-01-09" in found["snow"] and not {"outage", "low_output"} & set(found.index)

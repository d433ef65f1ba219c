"""A sensor in the array's plane stands in for one on the level."""

import pandas as pd
import pvlib
import pytest

from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.operations import archive
from solar_pipeline.operations.findings import site_findings
from solar_pipeline.stages import forecasts
from solar_pipeline_tests.bad_nights import DAY, MEASURED, NO_CAPACITY, NOW, with_features

TILTED = NO_CAPACITY + "plant: {tilt: 40, azimuth: 170}"
LEVEL = MEASURED[MEASURED.time > NOW - 40 * DAY].set_index("time").ghi


def on_plane():
    """By other models than the product's: DISC and Perez'."""
    middles = LEVEL.index + pd.Timedelta("30min")
    sun, ghi = pvlib.solarposition.get_solarposition(middles, 40.4, -3.7), LEVEL.set_axis(middles)
    dni = pvlib.irradiance.disc(ghi, sun.zenith, middles).dni
    dhi = ghi - dni * pvlib.tools.cosd(sun.zenith)
    light = pvlib.irradiance.get_total_irradiance(40, 170, sun.zenith, sun.azimuth, dni, ghi, dhi, 1330, model="perez")
    return pd.DataFrame({"time": LEVEL.index, "poa_global": light.poa_global.fillna(0).to_numpy()})


def test_a_station_with_only_that_sensor_is_forecast(tmp_path):
    measured = on_plane()
    spoilt = measured.time == NOW - 5 * DAY
    lake, site = with_features(
        tmp_path, measured.assign(poa_global=measured.poa_global.mask(spoilt, 65535)), None, TILTED
    )
    ghi = lake.read_all("hourly_observations", "plant").set_index("time").ghi
    assert (ghi - LEVEL).abs().mean() < 0.06 * LEVEL.mean() and NOW - 5 * DAY not in ghi.index
    assert lake.read_all("validated_observations", "plant").ghi_flag.dropna().unique().tolist() == ["ghi_derived"]
    assert site_findings(lake, site).set_index("check").severity["ghi_derived"] == "info"

    for horizon, target in {"day_ahead": "ghi", "7d": "insolation"}.items():
        for stage in (forecasts.selected_features, forecasts.trained_models, forecasts.forecasts):
            stage(lake, site, horizon, HORIZONS[horizon].issue_as_of(site, NOW))
        rows = archive.latest(lake, "plant", horizon)
        assert rows["mean"][rows.target == target].max() > 0


def test_daily_totals_on_the_plane_give_insolation(tmp_path):
    dates = LEVEL.index.tz_convert("Europe/Madrid").strftime("%Y-%m-%d")
    plane, level = (values.groupby(dates).sum()[1:-1] / 1000 for values in (on_plane().poa_global, LEVEL))
    lake, _ = with_features(tmp_path, plane.rename("POA (kWh/m2)").rename_axis("Date").reset_index(), None, TILTED)
    assert lake.read_all("daily_observations", "plant").insolation.to_numpy() == pytest.approx(
        level.to_numpy(), rel=0.08
    )


def test_nothing_is_derived_where_any_source_measures_ghi(tmp_path):
    (tmp_path / "landing/plant").mkdir(parents=True)
    (0.5 * LEVEL).to_csv(tmp_path / "landing/plant/station.csv")
    lake, _ = with_features(tmp_path, on_plane(), None, TILTED + "\nsources: [{files: meter.csv}]")
    assert lake.read_all("hourly_observations", "plant").ghi.sum() == pytest.approx(LEVEL.sum() / 2, rel=0.01)

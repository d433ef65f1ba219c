"""A synthetic plant's night, from its files through every stage to its forecasts, findings and health."""

import tempfile
from dataclasses import dataclass
from functools import cache

import pandas as pd
import pytest

from solar_pipeline.core.specification import HORIZONS
from solar_pipeline.evaluation.monitoring import Verdict, producing
from solar_pipeline.lake import Lake, Part
from solar_pipeline.operations import archive
from solar_pipeline.operations.findings import site_findings
from solar_pipeline.stages import forecasts, ingestion, observations, validation
from solar_pipeline.stages.features import all_features
from solar_pipeline_tests.synthetic_site import SITE_FILE, land, weather

NOW, DAY, HOUR = pd.Timestamp("2023-06-15 10:00Z"), pd.Timedelta(days=1), pd.Timedelta(hours=1)
TOMORROW = pd.Timestamp("2023-06-15 22:00Z")
MEASURED, FORECAST = weather("2023-03-15", "2023-06-17")
MEASURED = MEASURED.loc[MEASURED.time < NOW, ["time", "ac_power", "ghi"]]
NO_CAPACITY = SITE_FILE.replace("plant: {capacity_kw: 100}", "")


@dataclass(frozen=True)
class Night:
    hours: pd.DataFrame  # tomorrow's forecast
    week: pd.Series  # the total's
    energy: pd.Series  # measured, by date
    findings: pd.DataFrame  # but for notes
    health: Verdict

    def shares_of(self, other):
        """Tomorrow's expected energy, and the week's."""
        return self.hours["mean"].sum() / other.hours["mean"].sum(), self.week["mean"] / other.week["mean"]

    def said(self, check):
        return " ".join(self.findings.message[self.findings.check == check])


def with_features(folder, measured=MEASURED, forecast=FORECAST, site_file=SITE_FILE, years=(2023,)):
    """A lake in `folder` and its site, with every table that the models read."""
    lake = Lake(folder)
    lake.store.put("sites/plant.yaml", site_file.encode())
    land(lake, "plant", "meter.csv", measured)
    if forecast is not None:
        land(lake, "plant", "forecast.csv", forecast)
    site = lake.site("plant")
    ingestion.landed_files(lake, site)
    for stage in (
        ingestion.raw_observations,
        ingestion.weather_forecasts,
        validation.validated_observations,
        observations.hourly_observations,
        observations.daily_observations,
    ):
        for year in years:
            stage(lake, site, year)
    all_features(lake, site)
    return lake, site


def night(measured=MEASURED, forecast=FORECAST, site_file=SITE_FILE):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", f"{folder}/.cache")
        lake, site = with_features(folder, measured, forecast, site_file)
        for horizon in ("day_ahead", "7d"):
            for stage in (forecasts.selected_features, forecasts.trained_models, forecasts.forecasts):
                stage(lake, site, horizon, HORIZONS[horizon].issue_as_of(site, NOW))
        hours, days = (archive.latest(lake, "plant", horizon) for horizon in ("day_ahead", "7d"))
        return Night(
            hours[(hours.valid_at >= TOMORROW) & ~hours.total],
            days[days.total & (days.target == "energy")].iloc[0],
            lake.read_all("daily_observations", "plant").set_index("date").energy,
            site_findings(lake, site).query("severity != 'info'"),
            producing(lake.read(Part("plant_condition", "plant")), NOW),
        )


@cache
def clean(site_file=SITE_FILE):
    return night(site_file=site_file)


def with_power(change, first, last=NOW, measured=MEASURED):
    """`measured`, with `change` made to the power from `first` up to `last`."""
    stretch = measured.time.between(first, last, "left")
    spoilt = measured.copy()
    spoilt.loc[stretch, "ac_power"] = change(measured.ac_power[stretch])
    return spoilt

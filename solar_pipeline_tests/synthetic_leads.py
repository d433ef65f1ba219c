"""Finer and further data for the synthetic plant. None of it was measured or forecast anywhere."""

import numpy as np
import pandas as pd
import pvlib

from solar_pipeline_tests.synthetic_site import SITE_FILE, ZONE

DAY, QUARTER = pd.Timedelta(days=1), pd.Timedelta(minutes=15)
PLACE = pvlib.location.Location(40.4, -3.7)


def site_file(step_minutes=60, days=1, issue_time="12:00"):
    block = f"{{issue_time: '{issue_time}', step_minutes: {step_minutes}, days: {days}}}"
    return SITE_FILE.replace("{issue_time: 12:00}", block)


def _clear(middles):
    return PLACE.get_clearsky(pd.DatetimeIndex(middles), "simplified_solis").ghi.to_numpy()


def week_of_weather(measured, seed=0):
    """A made-up source, issued at 11:00 for today and seven more days, whose error grows with the lead.

    Its day's clear-sky index correlates with the true one by 0.95 for tomorrow, and by 0.2 for the seventh day.
    """
    rng, clear = np.random.default_rng(seed), _clear(measured.time + 2 * QUARTER)
    day, dates = pd.factorize(measured.time.dt.tz_convert(ZONE).dt.tz_localize(None).dt.normalize())
    index = np.bincount(day, measured.ghi) / np.bincount(day, clear)
    anomaly, issues = index - index.mean(), []
    for lead, correlation in enumerate([0.97, 0.95, 0.88, 0.78, 0.65, 0.5, 0.35, 0.2]):
        said = index.mean() + correlation * anomaly + np.sqrt(1 - correlation**2) * rng.permutation(anomaly)
        issued_at = (dates - lead * DAY + pd.Timedelta("11h")).tz_localize(ZONE).tz_convert("UTC")
        issues.append(measured[["time"]].assign(issued_at=issued_at[day], ghi=clear * said.clip(0.05, 1.05)[day]))
    return pd.concat(issues, ignore_index=True).query("time >= issued_at")


def in_quarter_hours(measured, roughness=0.25, seed=0):
    """Each hour's power along the sun's path, with passing clouds that leave the hour's mean as it is."""
    time = pd.DatetimeIndex(measured.time).repeat(4) + np.tile(np.arange(4), len(measured)) * QUARTER
    weights = (_clear(time + QUARTER / 2) * np.random.default_rng(seed).lognormal(0, roughness, len(time))) + 1e-9
    shares = weights / weights.reshape(-1, 4).mean(axis=1).repeat(4)
    return pd.DataFrame({"time": time, "ac_power": measured.ac_power.to_numpy().repeat(4) * shares})

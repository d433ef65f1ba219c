import pandas as pd
import pytest

from solar_pipeline.core import sun
from solar_pipeline.core.sites import Site


def place(latitude, longitude=0):
    return Site(name="a", latitude=latitude, longitude=longitude, timezone="UTC")


def test_position_matches_the_example_in_nrel_s_solar_position_algorithm():
    where = sun.position(place(39.742476, -105.1786), pd.DatetimeIndex(["2003-10-17 19:30:30Z"])).iloc[0]
    assert (where.apparent_zenith, where.azimuth) == pytest.approx((50.1116, 194.3402), abs=0.02)


def test_extraterrestrial_insolation_matches_duffie_and_beckman_s_example():
    # Example 1.10.1: 33.8 MJ/m² at 43° N on 15 April.
    assert sun.extraterrestrial_insolation(place(43), pd.DatetimeIndex(["2023-04-15"]))[0] == pytest.approx(
        33.8 / 3.6, 0.01
    )


def test_polar_night_has_no_sun():
    assert sun.extraterrestrial_insolation(place(75), pd.DatetimeIndex(["2023-12-21"]))[0] == 0


def test_an_hour_is_labelled_by_its_start():
    # In mid-April the sun crosses the Greenwich meridian at noon, so the hours either side are alike.
    hours = sun.clear_intervals(place(10), pd.DatetimeIndex(["2023-04-15 07:00Z", "2023-04-15 16:00Z"]))
    assert hours.ghi.iloc[0] == pytest.approx(hours.ghi.iloc[1], rel=0.01)

"""A fault in the files is named, and moves no forecast."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from solar_pipeline_tests.bad_nights import (
    DAY,
    FORECAST,
    HOUR,
    MEASURED,
    NO_CAPACITY,
    NOW,
    TOMORROW,
    clean,
    night,
    with_power,
)
from solar_pipeline_tests.synthetic_site import SITE_FILE

UNMOVED = pytest.approx((1, 1), rel=0.07)


@pytest.mark.parametrize(
    ("days_ago", "kw", "site_file", "check"),
    [
        (1, 8000, SITE_FILE, "beyond_plant"),
        (30, 4000, NO_CAPACITY, "beyond_plant"),
        (30, 65535, NO_CAPACITY, "sentinel"),
    ],
    ids=["yesterday", "a month ago", "an error code"],
)
def test_two_impossible_hours_move_no_forecast(days_ago, kw, site_file, check):
    noon = NOW - days_ago * DAY
    spoilt = night(with_power(lambda power: kw, noon, noon + 2 * HOUR), site_file=site_file)
    assert spoilt.shares_of(clean(site_file)) == UNMOVED
    assert f"2 readings ({kw} kW)" in spoilt.said(check)


def test_two_bad_hours_on_a_plant_s_first_days_do_not_set_its_size():
    noon = pd.Timestamp("2023-03-16 11:00Z")
    spoilt = night(with_power(lambda power: 3000, noon, noon + 2 * HOUR), site_file=NO_CAPACITY)
    assert spoilt.shares_of(clean(NO_CAPACITY)) == UNMOVED


@pytest.mark.parametrize("site_file", [SITE_FILE, NO_CAPACITY], ids=["with a capacity", "without"])
def test_a_month_in_watts_counts_as_a_month_of_silence(site_file):
    first = NOW - 30.4 * DAY
    spoilt = night(with_power(lambda power: 1000 * power, first), site_file=site_file)
    assert spoilt.shares_of(night(with_power(lambda power: np.nan, first), site_file=site_file)) == UNMOVED
    assert "a thousand times off: 2023-05-16 to 2023-06-15" in spoilt.said("wrong_unit")


@pytest.mark.parametrize(
    ("capacity", "check"), [(1000, "wrong_capacity"), (100_000, "wrong_capacity"), (10, "above_capacity")]
)
def test_a_wrong_capacity_is_named_and_moves_no_forecast(capacity, check):
    misstated = night(site_file=SITE_FILE.replace("100", str(capacity)))
    assert misstated.shares_of(clean()) == UNMOVED
    assert set(misstated.findings.check) == {check}


def test_without_its_radiation_a_forecast_uses_the_other_variables_and_says_so():
    spoilt, blank = (FORECAST.assign(ghi=FORECAST.ghi.mask(FORECAST.time >= TOMORROW, value)) for value in (0, np.nan))
    found = night(forecast=spoilt)
    assert found.shares_of(night(forecast=blank)) == UNMOVED
    assert set(found.hours.basis[found.hours.q50 > 0]) == {"sky forecast"}
    assert "2023-06-16" in found.said("forecast_too_dark")


def test_an_earlier_issue_s_radiation_stands_in_and_the_forecast_says_so():
    update = FORECAST[FORECAST.time >= TOMORROW].assign(issued_at=NOW - HOUR / 2, ghi=lambda rows: rows.ghi * 3600)
    found = night(forecast=pd.concat([FORECAST, update]))
    assert found.shares_of(clean()) == UNMOVED
    assert set(found.hours.basis[found.hours.q50 > 0]) == {"older weather forecast"}


SPOILS = {
    "an error code": lambda values, rng: rng.choice([-888.88, 65535, 99999]),
    "a thousand times": lambda values, rng: values * 1000,
    "a thousandth": lambda values, rng: values / 1000,
    "nonsense": lambda values, rng: rng.uniform(5_000, 1e6, len(values)),
    "stuck": lambda values, rng: values.max(),
    "zero": lambda values, rng: 0,
    "a fraction": lambda values, rng: values * rng.uniform(0.2, 0.5),
}
REAL = ("zero", "a fraction")  # a plant can do these


@st.composite
def faults(draw):
    """A dimmed pyranometer or radiation forecast is left out: it cannot be told from cloud."""
    table, column = draw(st.sampled_from([("measured", "ac_power"), ("measured", "ghi"), ("forecast", "ghi")]))
    spoil = draw(st.sampled_from([name for name in SPOILS if column == "ac_power" or name != "a fraction"]))
    days, days_ago = draw(st.integers(2, 25)), draw(st.integers(0, 30))
    return table, column, spoil, days, days_ago, draw(st.integers(0, 99))


@settings(max_examples=8, phases=[Phase.generate])
@given(faults())
def test_a_spoilt_stretch_is_named_and_the_forecast_either_ignores_it_or_follows_a_real_change(fault):
    table, column, spoil, days, days_ago, seed = fault
    rows = {"measured": MEASURED, "forecast": FORECAST}[table]
    last = TOMORROW + DAY * ((table == "forecast") - days_ago)
    stretch = rows.time.between(last - (days + 1) * DAY, last, "left")
    spoilt, without = rows.copy(), rows.assign(**{column: rows[column].mask(stretch)})
    spoilt.loc[stretch, column] = SPOILS[spoil](rows.loc[stretch, column], np.random.default_rng(seed))

    found = night(**{table: spoilt})
    named = found.findings[(found.findings.column == column) & (found.findings["first"] < last)]
    assert (named["last"] >= rows.time[stretch].min()).any()
    shares = np.array(found.shares_of(night(**{table: without})))
    goes_on = column == "ac_power" and spoil in REAL and days_ago <= 1
    left = spoilt.loc[stretch, column].sum() / rows.loc[stretch, column].sum() if goes_on else 1
    assert (shares > 0.85 * left).all() and (shares < 1.15).all()
    assert not goes_on or days_ago or shares[0] < 0.9

import numpy as np
import pandas as pd
import pytest

from solar_pipeline.core.schema import LEVELS, quantile_column
from solar_pipeline.core.sites import Site
from solar_pipeline.reports.trust import trust

SITE = Site(name="plant", latitude=0, longitude=0, timezone="UTC")
DAYS = pd.date_range("2023-01-01", periods=60, tz="UTC")


def forecasts(model, miss, basis="history"):
    """Of days that all gave 100 kWh: too high by `miss`, with an 80% band 12 kWh to each side."""
    rows = pd.DataFrame({"issued_at": DAYS, "valid_at": DAYS, "mean": 100.0 + miss, "observed": 100.0})
    rows = rows.assign(**{quantile_column(level): rows["mean"] + 30 * (level - 0.5) for level in LEVELS})
    return rows.assign(model=model, basis=basis, target="energy", horizon="7d", scored=True, total=False)


def backtest(own, climatology, reference):
    misses = {"own": own, "climatology": climatology, "climatology-persistence": reference}
    return pd.concat([forecasts(*pair) for pair in misses.items()], ignore_index=True)


def test_the_sentence():
    # Pinball loss by hand, as the mean over the deciles: 29/9 for a miss of 10, and 162/9 for a miss of 40.
    assert trust(SITE, forecasts("own", 0), backtest(10, 40, 40)).sentence == (
        "On 60 past days this forecast was 82% better than climatology: it missed a day by 10% (10 kWh) on average, "
        "and its 80% band held 100% of the time."
    )


@pytest.mark.parametrize(
    ("misses", "verdict"),
    [
        ((20, 20, 20), "no better than climatology"),
        ((np.repeat([5, 32], 30), 20, 20), "no better than climatology"),  # ahead on the whole, but not reliably
        ((40, 10, 10), "worse than climatology"),
        ((10, 40, 10), "82% better than climatology but no better than a mix of climatology and persistence"),
    ],
)
def test_no_gain_is_claimed_that_was_not_shown(misses, verdict):
    assert trust(SITE, forecasts("own", 0), backtest(*misses)).verdict == verdict


@pytest.mark.parametrize("forecast", [forecasts("other", 0), forecasts("own", 0, basis="physics")])
def test_another_model_or_basis_does_not_borrow_the_skill(forecast):
    assert trust(SITE, forecast, backtest(10, 40, 40)).verdict == "not yet tested"

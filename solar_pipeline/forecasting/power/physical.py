"""What can be said before a site has history: the clear-sky model, dimmed by the weather forecast if there is one."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from solar_pipeline.core.sun import clear_sky_index_under

INPUTS = ["ghi:hour", "ghi:day", "cloud_cover:hour"]
CLEAR_SKY_VIEW = 1000  # the value of a view of radiation under a clear sky: see `weather_features`
CEILING = 1.2  # times the clear-sky model: cold air, and a plant better than assumed
USUAL_INDEX = 0.65  # the clear-sky index of a temperate site
# For each kind of forecast: how far it is believed, and the concentration of the beta distribution around it.
RADIATION, CLOUD, NOTHING = (0.8, 6.0), (0.7, 4.0), (0.0, 2.2)


def has_sky(X: pd.DataFrame) -> np.ndarray:
    """Marks the rows with a forecast whose meaning is known without learning it."""
    own_radiation, _, cloud_cover = X.reindex(columns=INPUTS).to_numpy(float).T
    return ~np.isnan(own_radiation) | ~np.isnan(cloud_cover)


def quantiles(X: pd.DataFrame, probabilities: np.ndarray) -> np.ndarray:
    """Quantiles (rows, probabilities) in the target's unit, from a beta distribution of the clear-sky index.

    Weather models misplace clouds by hours, so the interval's forecast index is averaged with its whole day's.
    """
    own_radiation, day_radiation, cloud_cover = X.reindex(columns=INPUTS).to_numpy(float).T
    kinds = [~np.isnan(own_radiation), ~np.isnan(cloud_cover)]
    by_radiation = (own_radiation + day_radiation) / 2 / CLEAR_SKY_VIEW
    index = np.select(kinds, [by_radiation, clear_sky_index_under(cloud_cover)], USUAL_INDEX)
    trust, concentration = np.select([kind[:, None] for kind in kinds], [RADIATION, CLOUD], NOTHING).T
    mean = (trust * index.clip(0, 1) + (1 - trust) * USUAL_INDEX) / CEILING
    shares = betaincinv((mean * concentration)[:, None], ((1 - mean) * concentration)[:, None], probabilities)
    return CEILING * shares * X[["scale"]].to_numpy()

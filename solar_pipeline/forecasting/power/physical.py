"""What can be said before a site has history: the clear-sky model, dimmed by the weather forecast if there is one."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv

CEILING = 1.2  # times the clear-sky model: cold air and a plant better than assumed
USUAL_INDEX = 0.65  # the clear-sky index of a temperate site
# For each kind of forecast: how far it is believed, and the concentration of the beta distribution around it.
RADIATION, CLOUD, NOTHING = (0.8, 6.0), (0.7, 4.0), (0.0, 2.2)


def has_sky(X: pd.DataFrame) -> np.ndarray:
    """Marks the rows with a forecast whose meaning is known without learning it."""
    return X.reindex(columns=["ghi:hour", "cloud_cover:hour"]).notna().any(axis=1).to_numpy()


def physical_quantiles(X: pd.DataFrame, levels: np.ndarray) -> np.ndarray:
    """A beta distribution of the share of `scale`. Cloud cover dims as in Kasten and Czeplak (1980)."""
    hour, day, cloud = X.reindex(columns=["ghi:hour", "ghi:day", "cloud_cover:hour"]).to_numpy(float).T
    kinds = [~np.isnan(hour), ~np.isnan(cloud)]
    index = np.select(kinds, [(hour + day) / 2000, 1 - 0.75 * (cloud.clip(0, 100) / 100) ** 3.4], USUAL_INDEX)
    trust, concentration = np.select([kind[:, None] for kind in kinds], [RADIATION, CLOUD], NOTHING).T
    mean = (trust * index.clip(0, 1) + (1 - trust) * USUAL_INDEX) / CEILING
    shares = betaincinv((mean * concentration)[:, None], ((1 - mean) * concentration)[:, None], levels)
    return CEILING * shares * X[["scale"]].to_numpy()

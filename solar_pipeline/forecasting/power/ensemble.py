"""Networks and a forest on one set of inputs. Each member leaves out some days, and so can be tested on them."""

from typing import Self

import numpy as np
import pandas as pd

from solar_pipeline.forecasting.power.forest import QuantileForest
from solar_pipeline.forecasting.power.networks import QuantileNetworks
from solar_pipeline.sun import DAY

LEVELS = np.array([0.005, 0.025, 0.06, 0.12, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.94, 0.975, 0.995])
FOLDS = 6
BLOCK_DAYS = 4  # days are left out together, because neighbours share their weather
HALF_LIFE_DAYS = 365
TESTED_DAYS = 365
MAX_RATIO = 2
DIM = 0.015  # of the largest scale: added to the scale, it keeps dawn's ratios in bounds
FOREST_SHARE = 0.3
TREES = 8  # for each fold
NETS = 3  # for each fold
ROWS_A_STEP, STEPS = 25, (80, 300)  # a short history is soon learned by heart
OPTIMISM_DAYS = 5  # left-out days lie among days seen, and tomorrow does not: spreads grow by this / days
JITTER = 0.4  # networks differ in which inputs they hear best
ON_PHYSICAL = np.isin(np.arange(NETS * FOLDS), [2, 5, 7, 10, 12, 15])


class Ensemble:
    """Learns the ratio of the target to `scale` from `columns`, weighted by that scale and by recency.

    After `fit`, `tested_` marks the last year's rows and `tested_quantiles_` holds their quantiles at LEVELS, each
    from the members that never saw its day.
    """

    def __init__(self, columns: list[str], seed: int) -> None:
        self.columns = columns
        self.seed = seed

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        rng = np.random.default_rng(self.seed)
        self.dim_ = DIM * X.scale.max()
        self.sorted_ = [np.sort(values[~np.isnan(values)]) for values in X[self.columns].to_numpy(np.float32).T]
        inputs, scales = self._inputs(X), self._scales(X)
        ratios = (y.to_numpy() / scales).clip(0, MAX_RATIO)
        age = ((X.valid_at.max() - X.valid_at) / DAY).to_numpy()
        day = np.unique(X.issued_at.dt.floor("D") + (X.valid_at - X.issued_at).dt.floor("D"), return_inverse=True)[1]
        fold = (day.max() - day) // np.clip(day.max() // (3 * FOLDS), 1, BLOCK_DAYS) % FOLDS
        left_out = fold == np.arange(FOLDS)[:, None]
        weights = 0.5 ** (age / HALF_LIFE_DAYS) * ~left_out

        self.widening_ = OPTIMISM_DAYS / max(day.max(), 100)
        steps = int(np.clip(len(X) / ROWS_A_STEP, *STEPS))
        self.networks_ = QuantileNetworks(LEVELS, self._gains(inputs, ratios[0], rng), steps)
        self.networks_.fit(inputs, ratios, np.tile(weights, (NETS, 1)) * scales, rng)
        self.forest_ = QuantileForest(LEVELS, TREES).fit(inputs, ratios[0], weights * scales[0], rng)
        self.tested_ = tested = age < TESTED_DAYS
        self.tested_quantiles_ = self._vote(inputs[tested], scales[:, tested], left_out[:, tested])
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Quantiles at LEVELS, in the target's unit."""
        quantiles = self._vote(self._inputs(X), self._scales(X), np.ones((FOLDS, len(X)), bool))
        return quantiles + self.widening_ * (quantiles - quantiles[:, LEVELS == 0.5])

    def importances(self) -> pd.Series:
        return pd.Series(self.forest_.importances(), self.columns)

    def _vote(self, inputs: np.ndarray, scales: np.ndarray, voting: np.ndarray) -> np.ndarray:
        votes = np.tile(voting, (NETS, 1))
        networks = (self.networks_.predict(inputs) * (scales * votes / votes.sum(axis=0))[..., None]).sum(axis=0)
        return (1 - FOREST_SHARE) * networks + FOREST_SHARE * self.forest_.predict(inputs, voting) * scales[0, :, None]

    def _inputs(self, X: pd.DataFrame) -> np.ndarray:
        """The mean of each value's standard score and its rank, which tames outliers. A missing value is 0."""
        columns = []
        for values, seen in zip(X[self.columns].to_numpy(np.float32).T, self.sorted_, strict=True):
            knots = seen[np.linspace(0, len(seen) - 1, 33).astype(int)]
            distinct, first, count = np.unique(knots, return_index=True, return_counts=True)
            rank = np.interp(values, distinct, (first + count / 2) / len(knots) - 0.5) * np.sqrt(12)
            columns.append((rank + ((values - seen.mean()) / (seen.std() + 1e-9)).clip(-4, 4)) / 2)
        return np.nan_to_num(np.stack(columns, axis=1, dtype=np.float32))

    def _scales(self, X: pd.DataFrame) -> np.ndarray:
        """What each network divides by: most the fitted envelope, some the physical model, which errs differently."""
        fitted = X.scale.to_numpy()
        return np.where(ON_PHYSICAL[:, None], fitted / X["envelope:hour"].to_numpy(), fitted) + self.dim_

    def _gains(self, inputs: np.ndarray, ratio: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """How loudly each network hears each input: a few hundred days cannot teach it what to ignore.

        An input counts by its correlation with the ratio, and with what the strongest inputs leave unexplained.
        """
        ratio = ratio - ratio.mean()
        direct = _correlations(inputs, ratio)
        direct /= direct.max() or 1
        strongest = inputs * np.float32(direct**2 + 0.01)
        ridge = 0.1 * len(inputs) * np.eye(len(direct))
        unexplained = ratio - strongest @ np.linalg.solve(strongest.T @ strongest + ridge, ratio @ strongest)
        gains = 0.1 + np.hypot(direct, 3 * _correlations(inputs, unexplained))
        gains[[name.startswith("sun:") for name in self.columns]] = 1
        return (gains * rng.lognormal(-(JITTER**2), JITTER, (len(ON_PHYSICAL), len(gains)))).astype(np.float32)


def _correlations(inputs: np.ndarray, centred: np.ndarray) -> np.ndarray:
    return np.abs(centred @ inputs) / (len(inputs) * centred.std() * inputs.std(axis=0) + 1e-9)

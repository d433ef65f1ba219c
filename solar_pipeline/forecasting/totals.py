"""Sums of quantities that err together. Adding quantiles overstates a sum's spread; independence understates it."""

from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

from solar_pipeline.core.distributions import mean_of, quantiles_at
from solar_pipeline.core.schema import GRID
from solar_pipeline.forecasting.calibration import Record

DRAWS = 2000
SCORES = np.linspace(-3.2, 3.2, 257)  # standard normal scores at which each distribution is tabulated
# The correlation between two days' errors is `near * FADING ** (days apart - 1) + lasting`.
FADING = 0.5
USUAL_NEAR, USUAL_LASTING = 0.25, 0.03
PRIOR_DAYS = 100  # the usual values count as this many days of evidence


def sum_of(quantiles: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    """Quantiles at GRID of the sum of distributions (a row of `quantiles` each), joined by a Gaussian copula.

    `correlation` is that of their normal scores. The same input always gives the same result.
    """
    return _summed(_draws(quantiles, correlation), quantiles)


def totals_over_days(quantiles: np.ndarray, record: Record, spans: tuple[int, ...]) -> list[np.ndarray]:
    """Quantiles of the total over the first days, for each number in `spans`. Errors correlate as in `record`."""
    near, lasting = _correlations(record)
    apart = np.abs(np.subtract.outer(np.arange(len(quantiles)), np.arange(len(quantiles))))
    draws = _draws(quantiles, np.where(apart == 0, 1, near * FADING ** (apart - 1.0) + lasting))
    return [_summed(draws[:days], quantiles[:days]) for days in spans]


def _draws(quantiles: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    spread, axes = np.linalg.eigh(correlation)
    root = (axes * np.sqrt(spread.clip(0))) @ axes.T
    scores = (root / np.linalg.norm(root, axis=1, keepdims=True)) @ _normal_draws(len(quantiles))
    steps = np.rint((scores - SCORES[0]) / (SCORES[1] - SCORES[0])).clip(0, len(SCORES) - 1).astype(int)
    return quantiles_at(quantiles, ndtr(SCORES)).ravel()[steps + len(SCORES) * np.arange(len(steps))[:, None]]


def _summed(draws: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Sampling leaves the mean slightly off that of the parts, so it is set right."""
    sums = np.interp(GRID, (np.arange(DRAWS) + 0.5) / DRAWS, np.sort(draws.sum(axis=0)))
    wanted, drawn = mean_of(quantiles.sum(axis=0)), mean_of(sums)
    return sums * wanted / drawn if drawn > 0 else sums


def _correlations(record: Record) -> tuple[float, float]:
    """`near` and `lasting`, from the errors of days that were forecast at the same time."""
    issued, valid = (record.rows[name].to_numpy("datetime64[us]") for name in ("issued_at", "valid_at"))
    issue = np.unique(issued, return_inverse=True)[1]
    several = np.bincount(issue)[issue] > 1
    if not several.any():
        return USUAL_NEAR, USUAL_LASTING
    issue = np.unique(issue[several], return_inverse=True)[1]
    lead = np.rint((valid - issued)[several] / np.timedelta64(1, "D")).astype(int).clip(0)
    scores = np.zeros((issue.max() + 1, lead.max() + 1))
    present = scores.copy()
    scores[issue, lead], present[issue, lead] = ndtri(record.rows.probability.to_numpy()[several].clip(0.01, 0.99)), 1
    products, pairs = scores.T @ scores / max(np.mean(scores[issue, lead] ** 2), 1e-9), present.T @ present
    far = np.triu(products, 4).sum() / max(np.triu(pairs, 4).sum(), 1)
    adjacent = np.trace(products, 1) / max(np.trace(pairs, 1), 1)
    days = len(np.unique(valid[several]))
    trust = days / (days + PRIOR_DAYS)
    lasting = float(np.clip(trust * far + (1 - trust) * USUAL_LASTING, 0, 0.9))
    return float(np.clip(trust * (adjacent - far) + (1 - trust) * USUAL_NEAR, 0, (1 - lasting) / 2)), lasting


@cache
def _normal_draws(size: int) -> np.ndarray:
    """Mirrored in pairs and, where they are enough for it, made exactly uncorrelated."""
    half: np.ndarray = np.random.default_rng(0).standard_normal((size, DRAWS // 2))
    if size < DRAWS // 4:
        half = np.linalg.solve(np.linalg.cholesky(half @ half.T / half.shape[1]), half)
    return np.hstack([half, -half])

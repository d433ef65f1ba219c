import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from solar_pipeline.papers.inputs import standardise
from solar_pipeline.papers.split import split
from solar_pipeline.papers.stacked_gp.gaussian_process import GaussianProcess
from solar_pipeline.papers.stacked_gp.model import Layers, _sample, gp_inputs
from solar_pipeline_tests.made_up_sites import station


@pytest.mark.parametrize(("rows", "width"), [(120, 1), (150, 5), (500, 2)])
def test_kernel_mean_and_deviation_are_scikit_learns(rows, width):
    random = np.random.default_rng(width)
    X, new = random.normal(size=(rows, width)), random.normal(size=(50, width))
    y = np.sin(X.sum(axis=1)) + random.normal(0, 0.3, rows)
    ours, theirs = GaussianProcess().fit(X, y), GaussianProcessRegressor(RBF() + WhiteKernel()).fit(X, y)

    assert [ours.length_scale, ours.noise_level] == pytest.approx(np.exp(theirs.kernel_.theta), rel=0.02)
    same = GaussianProcessRegressor(RBF(ours.length_scale) + WhiteKernel(ours.noise_level), optimizer=None).fit(X, y)
    (mean, variance), (their_mean, their_deviation) = ours.predict(new), same.predict(new, return_std=True)
    assert mean == pytest.approx(their_mean, abs=2e-3)
    assert np.sqrt(variance + ours.noise_level) == pytest.approx(their_deviation, abs=2e-3)


@pytest.fixture(scope="module")
def days():
    return split(station(150), "estimate", "insolation", 28)


def test_the_first_layers_uncertainty_is_carried_through_the_second(days):
    layers, X = Layers(days.X, days.y, share=0.5), days.inputs(days.test).tail(3)
    hidden, variance = layers.first.predict(standardise(layers.standardiser, gp_inputs(X)))
    random = np.random.default_rng(0)
    means, variances = layers.second.predict(random.normal(hidden, np.sqrt(variance), (40_000, 3)).reshape(-1, 1))
    draws = layers.centre + layers.spread * random.normal(means, np.sqrt(variances + layers.second.noise_level))

    mean, deviation = layers.predict(X)
    assert mean == pytest.approx(draws.reshape(-1, 3).mean(axis=0), rel=0.01)
    assert deviation == pytest.approx(draws.reshape(-1, 3).std(axis=0), rel=0.03)


def test_a_share_is_a_seeded_draw_of_days_and_takes_each_once():
    X = split(station(150), "outlook", "insolation", 28).X
    half = X.valid_at[_sample(X, 0.5, seed=1)]
    assert X.valid_at.duplicated().any()
    assert half.is_unique
    assert len(half) == (150 - 28) / 2
    assert set(half) == set(X.valid_at[_sample(X, 0.5, seed=1)]) != set(X.valid_at[_sample(X, 0.5, seed=2)])


def test_a_wild_day_is_left_out(days):
    X = days.inputs(days.test)
    clean, spoilt = (Layers(days.X, y, share=1).predict(X)[0] for y in (days.y, days.y.mask(days.y.index == 50, 500)))
    assert spoilt == pytest.approx(clean, abs=0.1)

"""Properties of normal mixtures, lattice rules and importance sampling, on seeded random cases."""

import numpy as np
import pytest
from scipy import special, stats

from loboo_stan.numerics.importance import Proposal, adapted
from loboo_stan.numerics.lattice_rule import shifted_lattices
from loboo_stan.numerics.mixtures import NormalMixture
from loboo_stan.numerics.weights import RANDOM_BATCHES, Weights, effective_count

LEVELS = np.array([1e-4, 0.025, 0.3, 0.5, 0.975, 1 - 1e-4])


@pytest.fixture(params=range(20))
def rng(request):
    return np.random.default_rng(request.param)


def interleaved(log_weights):
    return Weights.of(log_weights, np.arange(len(log_weights)) % 2, 2, random=False)


def test_a_mixtures_quantiles_invert_its_cdf_at_any_scale(rng):
    count, unit = rng.integers(2, 40), 10 ** rng.uniform(-9, 9)
    mean, sd = unit * rng.normal(0, 5, count), unit * np.exp(rng.normal(0, 3, count))
    mixture = NormalMixture(interleaved(rng.normal(0, 3, count)), mean, sd)
    x, density = mixture.quantile(LEVELS)
    components, weights = stats.norm(mean, sd), mixture.weights.values
    assert components.cdf(x[:, None]) @ weights == pytest.approx(LEVELS, rel=1e-6)
    assert mixture.cdf(x)[0] == pytest.approx(LEVELS, rel=1e-6)
    assert density == pytest.approx(components.pdf(x[:, None]) @ weights, rel=1e-6, abs=0)
    assert mixture.shifted(unit).cdf(x + unit)[0] == pytest.approx(LEVELS, rel=1e-6)


def test_spikes_on_a_grid_give_the_smooth_distribution_within_the_stated_error(rng):
    step = rng.uniform(0.05, 0.25)
    mean, sd = np.arange(-9, 9, step) + rng.uniform(0, step), rng.choice([0, step / 4, 2 * step])
    mixture = NormalMixture(interleaved(-(mean**2) / 2), mean, np.full(len(mean), sd), step)
    truth, x = stats.norm(0, np.hypot(1, sd)), rng.normal(0, 1.5, 30)
    found, error = mixture.cdf(x)
    assert (np.abs(found - truth.cdf(x)) <= error).all()
    assert error.max() < 3e-4
    assert truth.cdf(mixture.quantile(LEVELS)[0]) == pytest.approx(LEVELS, abs=1e-4)


def test_each_lattice_is_even_along_every_axis_and_has_its_own_shift(rng):
    count, dimension = int(2 ** rng.integers(4, 11)), int(rng.integers(1, 12))
    points = shifted_lattices(rng, count, dimension, 3)
    assert points.shape == (3, count, dimension)
    assert ((points > 0) & (points < 1)).all()
    np.testing.assert_allclose(np.diff(np.sort(points, axis=1), axis=1), 1 / count)
    assert len(np.unique(points[:, 0])) == 3 * dimension


def test_a_lattice_rule_is_unbiased_and_far_better_than_random_points(rng):
    dimension = int(rng.integers(2, 6))
    x = shifted_lattices(rng, 512, dimension, 40)
    values = (1 + (6 * x * (1 - x) - 1) * rng.uniform(0.2, 1, dimension)).prod(axis=2)
    means = values.mean(axis=1)
    assert abs(means.mean() - 1) < 5 * stats.sem(means)
    assert means.std() < 0.2 * values.std() / np.sqrt(512)


def random_normal(rng, dimension, distance=0.0):
    factor = np.tril(rng.normal(0, 0.4, (dimension, dimension)), -1) + np.eye(dimension)
    factor *= np.exp(rng.normal(0, 0.5, (dimension, 1)))
    centre = distance * rng.normal(size=dimension)
    return stats.multivariate_normal(centre, factor @ factor.T, seed=rng)


def integral(proposal, log_density, rng):
    """With its standard error."""
    x, log_proposal, batch = proposal.draw(rng, 512, RANDOM_BATCHES)
    each = np.bincount(batch, np.exp(log_density(x) - log_proposal)) / np.bincount(batch)
    return each.mean(), stats.sem(each)


def test_a_proposal_fitted_to_draws_integrates_their_density_to_one(rng):
    dimension = int(rng.integers(1, 6))
    target = random_normal(rng, dimension, 100)
    proposal = Proposal.fitted(target.rvs(2000).reshape(-1, dimension), np.zeros((1, 2000)))
    found, error = integral(proposal, target.logpdf, rng)
    assert abs(found - 1) < 5 * error + 1e-9
    assert error < (1e-4 if dimension < 3 else 5e-3)


def test_adaptation_reaches_a_target_far_from_every_draw_and_keeps_the_first(rng):
    dimension = int(rng.integers(1, 4))
    near, far = random_normal(rng, dimension), random_normal(rng, dimension, 30)

    def log_targets(x):
        return np.stack([near.logpdf(x), far.logpdf(x)])

    x = near.rvs(1000).reshape(-1, dimension)
    proposal = adapted(log_targets, x, log_targets(x) - near.logpdf(x), rng)
    for target in (near, far):
        found, error = integral(proposal, target.logpdf, rng)
        # The other component's share of this mass lies too far out for any of its points.
        assert abs(found - 1) < 5 * error + 2e-5 < 0.01


def test_a_skewed_target_is_integrated_too(rng):
    target = stats.loggamma(rng.uniform(0.5, 5))
    x = target.rvs((2000, 1), random_state=rng)
    points, log_proposal, _ = Proposal.fitted(x, np.zeros((1, 2000))).draw(rng, 512, RANDOM_BATCHES)
    log_weights = target.logpdf(points[:, 0].clip(max=50)) - log_proposal
    assert special.softmax(log_weights) @ points[:, 0] == pytest.approx(target.mean(), abs=1e-3)
    assert effective_count(log_weights) > len(points) / 3


def test_a_narrow_ridge_within_a_wide_component_gets_one_of_its_own():
    wide = Proposal(np.zeros((1, 2)), np.eye(2)[None])
    ridge = np.linalg.cholesky([[1, 0.999], [0.999, 1]])
    found = wide.following(np.zeros((3, 2)), np.stack([ridge, ridge, 0.9 * np.eye(2)]))
    assert np.array_equal(found.root, [np.eye(2), ridge])

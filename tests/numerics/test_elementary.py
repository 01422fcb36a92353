import numpy as np
import pytest

from loboo_stan.numerics import elementary

RNG = np.random.default_rng(0)
X = RNG.normal(size=2000) * 10.0 ** RNG.uniform(-12, 2, 2000)


def test_they_match_numpy_to_a_rounding():
    close = {"rel": 1e-15, "abs": 1e-15}
    assert elementary.asinh(X * 1e40) == pytest.approx(np.arcsinh(X * 1e40), **close)
    assert elementary.asinh(X) == pytest.approx(np.arcsinh(X), **close)
    first, second = np.append(X, [-np.inf, -np.inf]), np.append(X[::-1], [-np.inf, 3])
    expected = np.logaddexp(first, second)
    assert elementary.logaddexp(first, second) == pytest.approx(expected, **close)


@pytest.mark.parametrize("name", ["expm1", "log1p"])
def test_a_large_factor_gets_full_precision_and_leaves_its_neighbours_bits(name):
    ours, x, factor = getattr(elementary, name), np.abs(X), np.resize([20.0, 1e12], len(X))
    found, exact = ours(x, factor), getattr(np, name)(x)
    assert found == pytest.approx(exact, rel=1e-15, abs=1e-15)
    assert (found[1::2] == exact[1::2]).all()
    assert (found[::2] == ours(x, np.array([20.0]))[::2]).all()

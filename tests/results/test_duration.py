import pytest

from loboo_stan.baskets import read_baskets
from loboo_stan.model import variants
from loboo_stan.plan import plan_from_mapping
from loboo_stan.results import analysis, duration
from tests.results import trials


def warning(baskets, jobs=2, **keys):
    file = plan_from_mapping(trials.mapping("binomial", [(5, 20)] * baskets, None, "stan", **keys))
    return duration.warning(file.plan, variants.planned(file.plan, read_baskets(file)), jobs)


def test_only_a_long_run_is_warned_of_and_each_quicker_way_is_quicker():
    assert warning(6) is None and warning(100) is None
    said = warning(600)
    assert all(word in said for word in ("minutes", "quadrature", "psis", "cores"))
    assert warning(600, holdout={"method": "psis"}) is None
    assert warning(600, jobs=64) is None


def test_it_is_said_before_any_fit(monkeypatch, capsys):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(analysis, "sampling", stop)
    with pytest.raises(KeyboardInterrupt):
        trials.analysis("binomial", [(5, 20)] * 600, None, "stan")
    assert capsys.readouterr().err.startswith("Stan may take about")

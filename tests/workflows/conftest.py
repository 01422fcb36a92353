import shutil

import pytest

import loboo_stan
from tests.workflows.helpers import replace_in, write_trial


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    """The bundle of one amended plan under each engine. Tests must not change them."""
    folder = tmp_path_factory.mktemp("originals")
    config = write_trial(folder)
    loboo_stan.write_plan(config, folder / "first", lock=True)
    replace_in(config, "probability: 0.9", "probability: 0.8")
    loboo_stan.write_plan(config, folder / "second", amend="Asked for by the committee")

    class OnFirstUse(dict):  # so that a test of quadrature needs no compiler
        def __missing__(self, engine):
            other = None if engine == "stan" else engine
            self[engine] = loboo_stan.run(config, out=folder / engine, engine=other).path
            return self[engine]

    return OnFirstUse()


@pytest.fixture
def bundle(originals, tmp_path):
    return shutil.copytree(originals["stan"], tmp_path / "bundle")


@pytest.fixture
def quadrature_bundle(originals, tmp_path):
    return shutil.copytree(originals["quadrature"], tmp_path / "quadrature")

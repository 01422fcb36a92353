"""Workers, clusters and resuming change nothing in the results."""

import re
import socket
import subprocess
import sys
import time
from functools import partial
from platform import python_version

import psutil
import pytest

import loboo_stan
from loboo_stan.errors import InputError
from loboo_stan.processes.worker import MODULE
from loboo_stan.simulation import chunks, simulate
from loboo_stan.simulation.running import local
from loboo_stan.simulation.running.cluster import on_cluster
from loboo_stan.simulation.running.saved import Saved
from tests.simulation import helpers
from tests.simulation.helpers import simulated

CHUNKS = 8


@pytest.fixture(scope="module")
def design():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "MOST_TRIALS", 100)
        yield helpers.design([9, 12, 15], {"center": 0.2, "tau": 1}, simulation={"trials": 800})


@pytest.fixture(scope="module")
def expected(design):
    return simulated(design)


def own_workers():
    return [child for child in psutil.Process().children() if MODULE in child.cmdline()]


def test_a_pool_opens_no_port_and_survives_a_lost_worker(design, expected):
    seen = []

    def kill_one(done, _total):
        if done == 100:
            seen.extend(own_workers())
            assert not any(each.net_connections() for each in (*seen, psutil.Process()))
            seen[0].kill()

    assert simulated(design, jobs=2, progress=kill_one) == expected
    assert len(seen) == 2
    assert not own_workers()


def test_an_interrupted_simulation_resumes(design, expected, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("LOBOO_STAN_CACHE", str(tmp_path))
    saved, worked = Saved.of(design, "software"), []

    def interrupt(done, _total):
        if done == 400:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulated(design, saved=saved, progress=interrupt)
    cut, digit_lost, replaced, *others = sorted(saved.folder.rglob("*.json"))
    cut.write_bytes(cut.read_bytes()[:100])
    digit_lost.write_text(re.sub(r"\d(\d\.\d)", r"\1", digit_lost.read_text(), count=1))
    replaced.write_bytes(others[0].read_bytes())

    def counting(design, wanted):
        worked.extend(wanted)
        return local.on_this_machine(design, wanted, 1)

    assert simulate(design, counting, saved).results == expected
    assert len(worked) == CHUNKS - len(others) == 7
    assert capsys.readouterr().err.startswith("Resuming")
    assert Saved.of(design, "other software").folder != saved.folder


def test_a_cache_that_cannot_be_written_costs_only_resuming(design, expected, tmp_path, capsys):
    (tmp_path / "file").touch()
    assert simulated(design, saved=Saved(tmp_path / "file" / "below")) == expected
    assert capsys.readouterr().err.count("cannot be saved") == 1


@pytest.fixture
def cluster():
    """A real scheduler and two worker processes, all on loopback."""
    from distributed import LocalCluster

    here = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, scheduler_port=0, protocol="tcp", **here) as scheduler:
        address = scheduler.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads=1"]
        command += ["--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
        command += ["--dashboard-address=127.0.0.1:0"]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            scheduler.wait_for_workers(2, timeout=120)
            yield scheduler, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_survives_a_lost_worker_and_refuses_other_software(design, expected, cluster):
    scheduler, workers = cluster
    runner = partial(on_cluster, address=scheduler.scheduler_address)

    def kill_one(done, _total):
        if done == 100:
            workers[0].kill()

    study = simulate(design, partial(runner, software=python_version), progress=kill_one)
    assert study.results == expected
    assert workers[0].wait(timeout=60) != 0
    assert workers[1].poll() is None
    plan = helpers.plan([5, 5], [0.2, 0.4], simulation={"trials": 50})
    remote = loboo_stan.simulate(plan, scheduler=scheduler.scheduler_address)
    assert remote.results == loboo_stan.simulate(plan, jobs=1).results
    with pytest.raises(InputError, match="Install the same on every worker"):
        simulate(design, partial(runner, software=time.time_ns))


def test_a_tls_address_without_tls_settings_names_them(design):
    with socket.create_server(("127.0.0.1", 0)) as own:
        address = f"tls://127.0.0.1:{own.getsockname()[1]}"
        with pytest.raises(InputError, match=r"distributed\.comm\.tls\.ca-file"):
            simulate(design, partial(on_cluster, address=address, software=python_version))

"""On a real scheduler, with two worker processes on loopback."""

import os
import signal
import socket

import pytest
from clinic import clinic
from distributed import LocalCluster

import manikin
from manikin.runtime.cluster import spread
from manikin.runtime.progress import listening


@pytest.fixture(scope="module")
def workers(tmp_path_factory):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path_factory.mktemp("dask")),
    ) as started:
        yield started


def test_results_are_the_same_bytes_although_a_worker_is_killed(workers, tmp_path):
    def attack(folder):
        manikin.attack(clinic(300), tmp_path / folder, models=20, method="cart", seed=1)
        return (tmp_path / folder / "report.json").read_bytes()

    killed = []

    def kill_one(step, done, total):
        if step == "Shadow models" and done == 3:
            killed.append(next(iter(workers.workers.values())).pid)
            os.kill(killed[0], signal.SIGKILL)

    with manikin.cluster(workers.scheduler_address), listening(kill_one):
        there = attack("there")
    assert killed and there == attack("here")


def test_a_large_sample_is_the_same(workers):
    model = manikin.fit(clinic(300), seed=1)
    with manikin.cluster(workers.scheduler_address):
        there = model.sample(40_000, seed=2)
        assert os.getpid() not in set(spread(lambda _: os.getpid(), range(4)))
    assert there.equals(model.sample(40_000, seed=2))


def test_an_error_comes_back_and_is_not_logged_there(workers):
    def refuse(value):
        raise manikin.ManikinError(value)

    with (
        pytest.raises(manikin.ManikinError, match="Planted"),
        manikin.cluster(workers.scheduler_address),
    ):
        list(spread(refuse, ["Planted"]))
    assert "Planted" not in str(workers.get_logs())


def test_no_scheduler(monkeypatch):
    monkeypatch.setattr("manikin.runtime.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(manikin.ManikinError, match="Cannot reach"), manikin.cluster(address):
            pass

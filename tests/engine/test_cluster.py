import os
import subprocess
import sys

import distributed
import pytest
from helpers import MDNB, Function, assert_same_scores, write_dataset

import mdnb


@pytest.fixture
def scheduler(monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setenv("MDNB_HOME", str(tmp_path / "workers-home"))
        cluster = distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        )
    with cluster:
        yield cluster.scheduler_address


def test_the_table_survives_a_killed_worker(scheduler, tmp_path, monkeypatch):
    dataset, loads = write_dataset(tmp_path / "d", 20), tmp_path / "loads"
    # The first worker to run a pass after the tenth kills itself.
    late = f"len(open({str(tmp_path / 'm.log')!r}).readlines()) > 10"
    mark = repr(str(tmp_path / "killed"))
    kill = f"if {late} and not os.path.exists({mark}): os.mkdir({mark}); os.kill(os.getpid(), 9)"
    model = Function(tmp_path / "m.py", first=kill)
    with model.path.open("a") as file:
        file.write(f"print(os.getpid(), file=open({str(loads)!r}, 'a'), flush=True)\n")

    spread = mdnb.evaluate(model.spec, dataset, scheduler=scheduler)
    assert (tmp_path / "killed").exists()
    workers = loads.read_text().split()
    assert len(workers) == len(set(workers)) >= 2  # each loaded the model once
    assert str(os.getpid()) not in workers
    assert not (tmp_path / "workers-home").exists()
    monkeypatch.setenv("MDNB_HOME", "alone")
    assert_same_scores(spread, mdnb.evaluate(model.spec, dataset))


def test_several_devices_start_a_local_cluster(brightness, dataset, tmp_path, monkeypatch):
    # What Dask logs, now and then, when a worker closes in the middle of a heartbeat.
    noise = "import logging; logging.getLogger('distributed.worker').error('Traceback')"
    broken = Function(tmp_path / "broken.py", "1 / 0", first=noise)
    command = [*MDNB, "eval", "--model", broken.spec, "--model", brightness.spec]
    command += ["--dataset", dataset]
    spread = subprocess.run([*command, "--device=cpu,cpu"], capture_output=True, text=True)
    assert len(set(brightness.log.read_text().split())) == 2
    assert "ZeroDivisionError" in spread.stderr
    assert "Traceback" not in spread.stderr
    monkeypatch.setenv("MDNB_HOME", "alone")
    assert "ml_sra" in spread.stdout
    assert spread.stdout == subprocess.run(command, capture_output=True, text=True).stdout


@pytest.mark.parametrize("workers", [0, 1], ids=["from the start", "after the last has gone"])
def test_a_scheduler_without_workers_is_given_up(workers, dataset, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MDNB_WORKER_WAIT", "1")
    monkeypatch.setattr("mdnb.engine.cluster._POLL_SECONDS", 0.1)
    model = Function(tmp_path / "m.py", first="check or os.kill(os.getpid(), 9)")
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as own:
        # Without a nanny to restart it, as at the end of a walltime.
        command = [sys.executable, "-m", "dask", "worker", own.scheduler_address, "--no-nanny"]
        command += ["--nthreads=1", "--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"]
        started = [subprocess.Popen(command) for _ in range(workers)]
        try:
            if workers:
                own.wait_for_workers(workers, timeout=120)
            with pytest.raises(mdnb.MdnbError, match="No worker joined within 1 s"):
                mdnb.evaluate(model.spec, dataset, scheduler=own.scheduler_address)
        finally:
            for process in started:
                process.kill()
                process.wait()
    assert "has no worker; waiting up to 1 s" in capsys.readouterr().err
    assert bool(model.passes) == bool(workers)

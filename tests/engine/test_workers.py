"""Large runs use worker processes. Each test starts a fresh interpreter, to choose how they are started."""

import json
import os
import signal
import subprocess
import sys

import pytest

from gpulint.engine.pool import available_cpus

CODE = "import torch\ntorch.version.cuda.split()\n"
START = """
import multiprocessing, os, signal, sys
from gpulint.cli.main import main
from gpulint.engine import pool, source_files
multiprocessing.set_start_method({method!r})
pool.available_cpus = lambda: 2
signal.signal(signal.SIGINT, signal.default_int_handler)
check = source_files.PythonChecker.check
def sabotaged(self, path):
    if path == "m0.py":
        {sabotage}
    return check(self, path)
source_files.PythonChecker.check = sabotaged
sys.exit(main(["check", "--format", "json"]))
"""
can_fork = pytest.mark.skipif(sys.platform != "linux", reason="needs fork")


@pytest.fixture
def run(repo):
    repo.write({f"m{number}.py": CODE for number in range(450)})

    def start(method, sabotage="pass"):
        command = [sys.executable, "-c", START.format(method=method, sabotage=sabotage)]
        environment = {**os.environ, "GPULINT_DEBUG": ""}
        return subprocess.run(
            command, cwd=repo.root, capture_output=True, text=True, env=environment, start_new_session=True
        )

    return start


@pytest.mark.parametrize("method", ["spawn", pytest.param("fork", marks=can_fork)])
def test_workers_give_the_findings_of_one_process_in_the_same_order(repo, run, monkeypatch, method):
    monkeypatch.setattr("gpulint.engine.pool.available_cpus", lambda: 1)
    assert json.loads(run(method).stdout)["findings"] == repo.findings()


@can_fork
def test_a_worker_that_dies_names_its_file_and_loses_no_other(run):
    done = run("fork", "os.kill(os.getpid(), signal.SIGKILL)")
    assert (done.returncode, len(json.loads(done.stdout)["findings"])) == (2, 449)
    assert "m0.py" in done.stderr


@can_fork
def test_ctrl_c_stops_without_a_traceback(run):
    done = run("fork", f"os.killpg(0, {signal.SIGINT.value})")
    assert (done.returncode, done.stderr) == (130, "gpulint: interrupted\n")


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_only_the_cpus_that_may_be_used_count():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert available_cpus() == 1
    finally:
        os.sched_setaffinity(0, allowed)

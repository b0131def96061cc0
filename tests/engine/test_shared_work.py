"""Workers that parse ahead, or take some of the rules, change nothing but the time."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from gpulint.engine.parsing_ahead import parse_ahead
from gpulint.engine.source_files import PythonChecker
from gpulint.files.tree import Tree
from gpulint.formats.project_reader import ProjectReader
from gpulint.model.notices import UnreadableFile
from gpulint.model.options import Options
from gpulint.model.packages.installs import Install

IMAGE = "FROM nvidia/cuda:12.4.1-devel-ubuntu22.04\nCOPY i.sh .\nRUN bash i.sh && apt-get install -y libcudnn9\n"
SCRIPT = "pip install torch==2.4.0 torchvision==0.16.0\n"
# A worker names each rule that it runs. The main process takes none until the worker has come far enough.
START = """
import os, signal, sys, time
from gpulint.cli.main import main
from gpulint.engine import parsing_ahead, pool, running_rules
pool.available_cpus = lambda: 2
parsing_ahead._WORTH_A_WORKER = running_rules._THINGS_PER_WORKER = 1
parent, run_check, claimed = os.getpid(), running_rules.run_check, pool.claimed
def watched(rule, *arguments):
    if os.getpid() != parent:
        print("worker", rule.name, file=sys.stderr, flush=True)
        {in_a_worker}
    return run_check(rule, *arguments)
def patient(taken, numbers):
    end = time.monotonic() + 30
    while os.getpid() == parent and not {has_come_far} and time.monotonic() < end:
        time.sleep(0.01)
    return claimed(taken, numbers)
running_rules.run_check, pool.claimed = watched, patient
sys.exit(main(["check", "--format", "json", *sys.argv[1:]]))
"""
can_fork = pytest.mark.skipif(sys.platform != "linux", reason="needs fork")


@pytest.fixture
def project(repo):
    files = {"Dockerfile": IMAGE, "Dockerfile.rocm": "FROM rocm/pytorch:latest\n", "i.sh": SCRIPT}
    return repo.write({**files, "CMakeLists.txt": "cmake_minimum_required(VERSION 3.5)\nproject(a CUDA)\n"}).track()


def shared(repo, *arguments, in_a_worker="pass", has_come_far="all(bytes(taken))"):
    start = START.format(in_a_worker=in_a_worker, has_come_far=has_come_far)
    environment = {**os.environ, "GPULINT_DEBUG": ""}
    command = [sys.executable, "-c", start, *arguments]
    done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True, env=environment)
    assert {line.split()[0] for line in done.stderr.splitlines()} == {"worker"}
    return json.loads(done.stdout)["findings"]


@can_fork
def test_a_worker_gives_the_findings_and_fixes_of_one_process(project):
    alone = project.findings()
    assert {"torch-companion-mismatch", "root-dockerfile-clutter"} <= {one["rule"] for one in alone if one["fix"]}
    assert shared(project) == alone


@can_fork
def test_a_fix_that_cannot_be_sent_is_worked_out_by_the_main_process(project):
    alone = project.write({".gpulint.yaml": 'pins: {cuda: "12.8"}'}).findings()
    assert any(finding["fix"] for finding in alone if finding["rule"] == "pin-drift")
    assert shared(project) == alone


@can_fork
def test_the_rules_of_a_worker_that_dies_are_run_again(project):
    found = shared(project, in_a_worker="os.kill(os.getpid(), signal.SIGKILL)", has_come_far="taken[0]")
    assert found == project.findings()


@can_fork
def test_a_fix_for_a_file_that_changed_after_the_worker_read_it_is_not_taken(project):
    # Only the search for references to the moved file reads this one.
    project.write({"notes.txt": "See Dockerfile.rocm\n"})
    change = "rule.name == 'xla-flag-removed' and open('notes.txt', 'w').write('\\nDo see Dockerfile.rocm\\n')"
    shared(project, "--fix", "--unsafe-fixes", "--select", "root-dockerfile-clutter,xla-flag-removed",
           in_a_worker=f"os.path.exists('Dockerfile.rocm') and {change}")  # fmt: skip
    assert project.read("notes.txt") == "\nDo see docker/Dockerfile.rocm\n"


def test_the_readers_parse_nothing_that_was_parsed_ahead(project, monkeypatch):
    project.write({"compose.yaml": "services:\n  a:\n    build: .\n"})
    tree = Tree(str(project.root))
    with ThreadPoolExecutor(1) as executor:
        parse_ahead(tree, tree.paths, executor)
    for name, part in {"shell": "_read", "dockerfile": "_simplify", "cmake": "_tokens", "yaml": "_documents"}.items():
        monkeypatch.delattr(f"gpulint.formats.{name}.syntax.{part}")
    crashes = []
    model = ProjectReader(tree, lambda: tree.paths, Options(), lambda *crash: crashes.append(crash)).whole()
    assert (crashes, [install.name for install in model.all(Install)]) == ([], ["torch", "torchvision", "libcudnn9"])


def test_a_file_that_a_worker_cannot_parse_still_gets_its_note(repo):
    tree = Tree(str(repo.write({"Dockerfile": "FROM nvidia/cuda\nRUN <<END\n"}).root))
    with ThreadPoolExecutor(1) as executor:
        parse_ahead(tree, tree.paths, executor)
    [note] = ProjectReader(tree, lambda: tree.paths, Options(), None).whole().all(UnreadableFile)
    assert "never closed" in note.cause


def test_a_python_file_that_is_read_again_after_a_change_gets_no_fix(repo, monkeypatch):
    code = "import torch\nif torch.cuda.is_available:\n    pass\n"
    [finding] = repo.write({"a.py": code}).findings()
    check = PythonChecker.check

    def then_changed(checker, path):
        report = check(checker, path)
        repo.write({path: f"# saved meanwhile\n{code}"})
        checker.tree.read(path)
        return report

    monkeypatch.setattr(PythonChecker, "check", then_changed)
    repo.run("check", "--fix")
    assert (bool(finding["fix"]), repo.read("a.py")) == (True, f"# saved meanwhile\n{code}")

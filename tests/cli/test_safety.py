"""A run loses nothing, leaks nothing, and runs none of the checked code."""

import os
import signal
import subprocess
import sys

import pytest

BROKEN = "FROM nvidia/cuda:12.4-devel-ubuntu22.04\n"
PROGRAM = [sys.executable, "-m", "gpulint"]


@pytest.mark.parametrize(
    "path", ["Dockerfile", "a.py", "requirements/gpu.txt", "deps/gpu.txt", ".gpulint.yaml", ".gpulint-baseline.json"]
)
def test_a_report_never_replaces_a_checked_file(repo, path):
    lists = dict.fromkeys(("requirements/gpu.txt", "deps/gpu.txt"), "torch==2.5.1\n")
    repo.write({"Dockerfile": BROKEN, "a.py": "x = 1\n", ".gpulint.yaml": "targets: [cuda]\n", **lists}).run("baseline")
    before = repo.snapshot()
    run = repo.run("check", "--format", "json", "--output", path)
    assert (run.code, path in run.err, repo.snapshot()) == (2, True, before)


@pytest.mark.parametrize("style", ["text", "concise", "json", "sarif", "github", "gitlab"])
@pytest.mark.parametrize("name", ["report.txt", "report.md", "report"])
def test_a_report_replaces_an_earlier_one(repo, style, name):
    repo.write({"Dockerfile": BROKEN})
    assert [repo.run("check", "Dockerfile", "--format", style, "--output", name).code for _ in range(2)] == [1, 1]


@pytest.mark.parametrize(("link", "target", "output"), [("out", "../mine", "out"), ("out", "..", "out/mine")])
def test_a_report_is_not_written_through_a_link_in_the_project(repo, link, target, output):
    repo.write({"Dockerfile": BROKEN, "../mine": "mine\n"})
    (repo.root / link).symlink_to(target)
    assert (repo.run("check", "--output", output).code, repo.read("../mine")) == (2, "mine\n")


def test_a_report_can_go_to_standard_output_by_name(repo):
    command = [*PROGRAM, "check", "--format", "github", "--output", "/dev/stdout"]
    run = subprocess.run(command, cwd=repo.write({"Dockerfile": BROKEN}).root, capture_output=True, text=True)
    assert "::error file=Dockerfile" in run.stdout


@pytest.mark.parametrize("target", ["../private", ".git/private"])
@pytest.mark.parametrize("name", ["Dockerfile", "requirements.txt", "a.py", ".gpulint.yaml", ".gpulint-baseline.json"])
def test_nothing_outside_the_project_is_read_through_a_link(repo, name, target):
    repo.track().write({target: "PRIVATE: cuda\n"})
    (repo.root / name).symlink_to(target)
    run = repo.run("check")
    assert "PRIVATE" not in run.out + run.err
    assert "outside the project" in run.out + run.err


def test_a_subproject_may_link_to_the_rest_of_its_repository(repo):
    repo.write({"policy.yaml": "ignore: [images]\n", "a/Dockerfile": BROKEN}).track()
    (repo.root / "a/.gpulint.yaml").symlink_to("../policy.yaml")
    assert repo.findings("a", rule="cuda-tag-invalid") == []


def test_the_repository_s_modules_do_not_shadow_python_s(repo):
    shadows = {f"{name}.py": "open('RAN', 'w')\n" for name in ("argparse", "json", "signal", "__future__")}
    run = subprocess.run([*PROGRAM, "check"], cwd=repo.write({"Dockerfile": BROKEN, **shadows}).root, stdout=-1)
    assert (run.returncode, (repo.root / "RAN").exists()) == (1, False)


@pytest.mark.parametrize("arguments", [["--version"], ["check", "--help"]])
def test_the_program_writes_everything_to_a_pipe_before_it_ends(repo, arguments):
    environment = {**os.environ, "PYTHONUNBUFFERED": ""}
    run = subprocess.run([*PROGRAM, *arguments], cwd=repo.root, capture_output=True, text=True, env=environment)
    assert (run.returncode, "gpulint" in run.stdout) == (0, True)


STOPPED_WHILE_WRITING = """
import os, signal, sys
from gpulint.cli.main import as_program

fsync, calls = os.fsync, []

def stop_at_the_third(descriptor):
    calls.append(fsync(descriptor))
    if len(calls) == 3:
        os.kill(os.getpid(), signal.SIGTERM)

os.fsync = stop_at_the_third
sys.exit(as_program())
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_sigterm_leaves_every_file_as_it_was(repo):
    before = repo.write({f"{n}.py": "import torch\nif torch.cuda.is_available:\n    pass\n" for n in "abc"}).snapshot()
    run = subprocess.run([sys.executable, "-c", STOPPED_WHILE_WRITING, "check", "--fix"], cwd=repo.root, stderr=-1)
    assert (run.returncode, repo.snapshot()) == (128 + signal.SIGTERM, before)


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({".gpulint.yaml": 'pins: {cuda: "12.8"}'}, ".gpulint.yaml"),
        ({"pyproject.toml": '[tool.gpulint]\npins.cuda = "12.8"'}, "pyproject.toml"),
        ({".gpulint.yaml": "extends: ci/policy.yaml", "ci/policy.yaml": 'pins: {cuda: "12.8"}'}, "ci/policy.yaml"),
    ],
)
def test_a_named_configuration_stands_for_the_whole_project(repo, files, named):
    repo.write({"Dockerfile": BROKEN.replace("12.4", "12.4.1"), **files}).track()
    assert repo.places("pin-drift", named) == ["Dockerfile:1"]

"""Times gpulint beside its peers, in turn within one run, and prints median ratios and peak memory.

Install the peers with `pip install ruff tally-cli`. Time a wheel install of gpulint: an editable one starts slower.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmark_shapes import SHAPES, Files, services


class Job(NamedTuple):
    folder: Path
    command: list[str]


class Timing(NamedTuple):
    seconds: float
    # Of the largest single process.
    mebibytes: float


def measure(job: Job) -> Timing:
    started = time.perf_counter()
    process = subprocess.Popen(job.command, cwd=job.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise SystemExit(f"{' '.join(job.command)} gave exit code {process.returncode}")
    return Timing(seconds, usage.ru_maxrss / (1024 * 1024 if sys.platform == "darwin" else 1024))


def compare(name: str, ours: Job, theirs: Job, runs: int) -> None:
    """The first pair of runs only warms the caches."""
    pairs = [(measure(ours), measure(theirs)) for _ in range(runs + 1)][1:]
    seconds = [statistics.median(timing.seconds for timing in side) for side in zip(*pairs, strict=True)]
    memory = [max(timing.mebibytes for timing in side) for side in zip(*pairs, strict=True)]
    ratio = statistics.median(one.seconds / other.seconds for one, other in pairs)
    cells = [name, *(f"{time:.3f} s" for time in seconds), f"{ratio:.2f}", *(f"{peak:.0f} MiB" for peak in memory)]
    print(f"| {' | '.join(cells)} |")


def lay_out(folder: Path, files: Files) -> Path:
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def compare_scales(gpulint: list[str], runs: int) -> None:
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as scratch:
            folders = [lay_out(Path(scratch, str(scale)), shape(scale)) for scale in (10, 1)]
            compare(f"ten times {name}", *(Job(folder, [*gpulint, "."]) for folder in folders), runs)
    with tempfile.TemporaryDirectory() as scratch:
        folder = lay_out(Path(scratch), services(10))
        jobs = (Job(folder, [*gpulint, path]) for path in ("s1/requirements.txt", "."))
        compare("the hook on one of 500 services, beside a whole run", *jobs, runs)


def compare_copies(gpulint: list[str], folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        places = [Path(scratch, str(count)) for count in (10, 1)]
        for place in places:
            for number in range(int(place.name)):
                shutil.copytree(folder, place / str(number), symlinks=True, ignore=shutil.ignore_patterns(".git"))
            subprocess.run(["git", "init", "-q"], cwd=place, check=True)
        compare(f"ten times the files of {folder.name}", *(Job(place, [*gpulint, "."]) for place in places), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("folders", nargs="+", type=Path, help="repositories; the first also gives the commit with no GPU file")
    add("--dockerfile", type=Path, help="a Dockerfile in the root of a repository, to time beside tally")
    add("--hook", type=Path, nargs="+", default=[], help="files of git repositories, to time beside a whole run")
    add("--scale", action="store_true", help="also time generated projects at ten times the size")
    add("--copies", action="store_true", help="also time ten copies of the first repository")
    add("--runs", type=int, default=9)
    for tool in ("ruff", "tally"):
        add(f"--{tool}", default=shutil.which(tool) or str(Path(sys.executable).with_name(tool)))
    options = parser.parse_args()
    gpulint = [str(Path(sys.executable).with_name("gpulint")), "check"]
    first, runs = options.folders[0], options.runs

    print("| work | gpulint | beside | ratio | gpulint's peak | the other's |\n|---|---|---|---|---|---|")
    ruff = [options.ruff, "check", "--no-cache", "--isolated", "-q", "--output-format", "concise", "."]
    for folder in options.folders:
        compare(f"{folder.name}, beside ruff", Job(folder, [*gpulint, "."]), Job(folder, ruff), runs)
    if file := options.dockerfile:
        tally = [options.tally, "lint", "--slow-checks=off", file.name]
        compare("one Dockerfile, beside tally", Job(file.parent, [*gpulint, file.name]), Job(file.parent, tally), runs)
    for file in map(Path.absolute, options.hook):
        root = next(folder for folder in file.parents if (folder / ".git").exists())
        jobs = (Job(root, [*gpulint, path]) for path in (str(file), "."))
        compare(f"the hook on {file.relative_to(root.parent)}, beside a whole run", *jobs, runs)
    plain = [str(file.relative_to(first)) for file in sorted(first.rglob("*.py")) if is_plain(file)][:3]
    pages = [str(file.relative_to(first)) for file in sorted(first.glob("*.md")) if is_plain(file)][:1]
    commit = Job(first, [*gpulint, *plain, *pages])
    compare("a commit with no GPU file, beside bare Python", commit, Job(first, [sys.executable, "-c", ""]), runs * 3)
    if options.scale:
        compare_scales(gpulint, min(runs, 3))
    if options.copies:
        compare_copies(gpulint, first)


def is_plain(file: Path) -> bool:
    data = file.read_bytes().lower()
    return len(data) > 2000 and not any(word in data for word in (b"cuda", b"torch", b"nvidia", b"jax"))


if __name__ == "__main__":
    main()

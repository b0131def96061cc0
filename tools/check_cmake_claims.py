"""Checks what the CMake rules claim, and their fixed examples, against real CMake runs.

    python tools/check_cmake_claims.py [CMAKE ...]

    python tools/check_cmake_claims.py --flow [CMAKE ...]

The claims need nvcc 12.9 or later and a C++ compiler, but no GPU. Those about HIP need ROCm and are not checked.
`--flow` needs only CMake. It compares what gpulint says is reached, in random programs, with what really is.
"""

import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from gpulint.engine import catalogue
from gpulint.facts.provenance import Version, version
from gpulint.files.tree import Tree
from gpulint.formats.project_reader import ProjectReader
from gpulint.model.cmake.commands import CMakeBuild
from gpulint.model.options import Options

ARCH = "CMAKE_CUDA_ARCHITECTURES"
SHOW = f'\nmessage("architectures=${{{ARCH}}}.")\n'
LATE = f"project(demo CUDA)\nif(NOT DEFINED {ARCH})\nset({ARCH} 90)\nendif()"
FIND = "project(demo CXX)\nfind_package(CUDA REQUIRED)"
LINK = "project(demo CXX)\nfind_package(CUDAToolkit)\nadd_executable(app main.cpp)\ntarget_link_libraries(app {})"
NO_NVCC = "-DCMAKE_CUDA_COMPILER=/nonexistent/nvcc"
SHOW_CUDNN = '\nmessage("cudnn=${USE_CUDNN}.")\n'
SCOPES = ("", "PROPAGATE A", "SCOPE_FOR POLICIES", "SCOPE_FOR VARIABLES")


class Claim(NamedTuple):
    """Configuring `text` succeeds or fails as `configures` says, and prints a match for `prints`."""

    title: str
    text: str
    prints: str = ""
    configures: bool = True
    arguments: tuple[str, ...] = ()
    since: Version = ()
    module: str | None = None


def lists(body: str, minimum: str = "3.24") -> str:
    return f"cmake_minimum_required(VERSION {minimum})\n{body}\n"


def example(rule: str, heading: str) -> str:
    section = catalogue.load(rule).page().partition(f"## {heading}\n")[2]
    return section.partition("```cmake\n")[2].partition("```")[0]


def claims() -> list[Claim]:
    ranged, required, option = "3.16...3.28", "cuda-required-unconditionally", "cuda-option-under-rocm"
    moved = example("cuda-arch-default-too-late", "Fixed") + SHOW
    own_module = f"set(CMAKE_MODULE_PATH ${{CMAKE_SOURCE_DIR}})\n{FIND}"
    return [
        Claim("AND and OR bind equally", lists("project(x NONE)\nif(1 OR 1 AND 0)\nmessage(FATAL_ERROR)\nendif()")),
        Claim("FindCUDA is gone under a range", lists(FIND, ranged), "FindCUDA", False, since=(3, 27)),
        Claim("FindCUDA stays below the policy", lists(FIND, "3.16...3.26")),
        Claim("CMP0146 OLD keeps it", lists(f"cmake_policy(SET CMP0146 OLD)\n{FIND}", ranged), since=(3, 27)),
        Claim("a project's own FindCUDA is used", lists(own_module, ranged), "own", module="message(own)"),
        Claim("a late guarded default is ignored", lists(LATE) + SHOW, r"architectures=(?!90)\d"),
        Claim("it applies below policy 3.18", lists(LATE, "3.17") + SHOW, "architectures=90"),
        Claim(
            "a late cache default is ignored",
            lists(f'project(demo CUDA)\nset({ARCH} 90 CACHE STRING "")') + SHOW,
            r"architectures=(?!90)\d",
        ),
        Claim("the moved default applies", moved, "architectures=90"),
        Claim("CUDAARCHS wins over it", "set(ENV{CUDAARCHS} 80)\n" + moved, "architectures=80"),
        Claim("nvToolsExt is gone", lists(LINK.format("CUDA::nvToolsExt")), "CUDA::nvToolsExt", False),
        Claim("nvtx3 is there", lists(LINK.format("CUDA::nvtx3"))),
        Claim("CUDA is needed despite the switch", example(required, "Flagged"), "CUDA", False, (NO_NVCC,)),
        Claim("once fixed it is not", example(required, "Fixed"), arguments=(NO_NVCC,)),
        Claim("and can be turned on", example(required, "Fixed"), "CUDA compiler", arguments=("-DUSE_CUDA=ON",)),
        Claim("the option stays on", example(option, "Flagged") + SHOW_CUDNN, "cudnn=ON", True, ("-DUSE_ROCM=ON",)),
        Claim("once fixed it is off", example(option, "Fixed") + SHOW_CUDNN, "cudnn=OFF", True, ("-DUSE_ROCM=ON",)),
        Claim("and on for CUDA", example(option, "Fixed") + SHOW_CUDNN, "cudnn=ON"),
        Claim("the raised minimum configures", example("cmake-minimum-too-low", "Fixed")),
        Claim("the renamed macro configures", example("vendor-name-removed", "Fixed")),
    ]


def holds(claim: Claim, cmake: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "CMakeLists.txt").write_text(claim.text)
        Path(folder, "main.cpp").write_text("int main() {}\n")
        if claim.module:
            Path(folder, "FindCUDA.cmake").write_text(claim.module + "\n")
        command = [cmake, "-S", folder, "-B", f"{folder}/build", *claim.arguments]
        run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    is_true = (run.returncode == 0) == claim.configures and bool(re.search(claim.prints, run.stdout))
    if not is_true:
        print(run.stdout[-1200:])
    return is_true


def condition(pick: random.Random) -> str:
    forms = ("{}", "NOT {}", "${{{}}}", '"${{{}}}"', "DEFINED {}", "{} STREQUAL ON", "({} OR A)", "ENV{{{}}}")
    terms = [pick.choice(forms).format(pick.choice("ABP")) for _ in range(pick.randint(1, 5))]
    return terms[0] + "".join(f" {pick.choice(('AND', 'OR'))} {term}" for term in terms[1:])


def statements(pick: random.Random, depth: int, exits: tuple[str, ...] = ()) -> str:
    lines = []
    for _ in range(pick.randint(2, 5)):
        name, value, label = pick.choice("AB"), pick.choice(("ON", "OFF")), pick.getrandbits(32)
        plain = (
            *[f"if({condition(pick)})\nmessage(reached{label}.)\nendif()"] * 4,
            *(
                f"set({name} {value}{end})"
                for end in ("", "", " PARENT_SCOPE", ' CACHE BOOL ""', ' CACHE BOOL "" FORCE')
            ),
            *(f'option({name} "" {value})', f"unset({name})", f"unset({name} CACHE)", f"set(ENV{{{name}}} {value})"),
            f"cmake_policy(SET {pick.choice(('CMP0077', 'CMP0126'))} {pick.choice(('OLD', 'NEW'))})",
            *(f"if({name})\n{way_out}\nendif()" for way_out in exits),
        )
        nested = (
            (f"if({condition(pick)})\nBODY\nendif()", exits),
            (
                f"block({pick.choice(SCOPES)})\nBODY\nendblock()",
                exits,
            ),
            (f"foreach(P IN ITEMS {pick.choice(('', 'ON', 'OFF ON'))})\nBODY\nendforeach()", ("break()", "continue()")),
            (
                f"function(f{label} P)\nBODY\nendfunction()\nf{label}({value})",
                ("return()", f"return(PROPAGATE {name})"),
            ),
            (f"macro(m{label} Q)\nif(Q)\nmessage(reached{label}.)\nendif()\nBODY\nendmacro()\nm{label}({value})", ()),
        )
        form, inner = pick.choice(nested)
        lines.append(
            form.replace("BODY", statements(pick, depth - 1, inner))
            if depth and pick.random() < 0.4
            else pick.choice(plain)
        )
    return "\n".join(lines)


def compare_flow(cmake: str, seed: int) -> tuple[int, int]:
    """The numbers of sure verdicts, and of wrong ones. A message that gpulint never comes to is surely not reached."""
    start = 'project(cuda NONE)\noption(A "" ON)\nset(B OFF)\nset(P ON)\nset(Q OFF)\n'
    text = lists(start + statements(random.Random(seed), 3), "3.25")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "CMakeLists.txt").write_text(text)
        Path(folder, "Dockerfile").write_text("FROM ubuntu:24.04\nCOPY . /src\nRUN cmake -S /src -B /build\n")
        tree = Tree(folder)
        (build,) = ProjectReader(tree, lambda: tree.paths, Options(), print).whole().all(CMakeBuild)
        run = subprocess.run(
            [cmake, "-S", folder, "-B", f"{folder}/build"], capture_output=True, text=True, check=False
        )
    seen = {command.words[0] for command in build.named("message")}
    verdicts = {label: False for label in re.findall(r"reached\d+\.", text) if label not in seen}
    verdicts |= {command.words[0]: True for command in build.named("message") if command.guard is True}
    wrong = [label for label, is_reached in verdicts.items() if is_reached != (label in run.stderr.split())]
    if wrong and not run.returncode:
        print(f"seed {seed}: {wrong}\n{text}")
    return (0, 0) if run.returncode else (len(verdicts), len(wrong))


def main() -> int:
    failures = 0
    for cmake in [given for given in sys.argv[1:] if given != "--flow"] or ["cmake"]:
        if "--flow" in sys.argv:
            sure, wrong = map(sum, zip(*(compare_flow(cmake, seed) for seed in range(200)), strict=True))
            print(f"{cmake}: {wrong} of {sure} sure verdicts are wrong")
            failures += wrong
            continue
        release = subprocess.check_output([cmake, "--version"], text=True).split()[2]
        for claim in claims():
            if version(release) >= claim.since:
                is_true = holds(claim, cmake)
                failures += not is_true
                print(f"{'ok' if is_true else 'FAILED':6} {release}  {claim.title}", flush=True)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())

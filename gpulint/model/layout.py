"""Where a project keeps its files: what lies in its root, and which Dockerfiles are copies."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from gpulint.files.discovery import matcher
from gpulint.formats import registry
from gpulint.model import artifacts
from gpulint.model.images.references import ImageRef
from gpulint.model.names import GPU_WORDS, ROCM_WORDS, words
from gpulint.model.packages.installs import Install
from gpulint.model.project import Project
from gpulint.model.things import Command

_GPU_PACKAGES = r"(py)?torch|tensorflow|jax|cupy|triton|vllm|nvidia|(lib)?cud(a|nn)|rocm"
_GPU_PATHS = r"(?i)\.(cu|cuh|hip)$|cuda(?![a-z])|rocm|^[^/]*gpu[^/]*$"


def root_files(project: Project) -> list[str]:
    return _real(project, [path for path in project.paths if "/" not in path])


def _real(project: Project, paths: list[str]) -> list[str]:
    """Those that are no links and that git does not ignore, even if they were named on the command line."""
    tree = project.tree
    listed = set(tree.paths).intersection(paths) if paths else set()
    files = ((path, tree.absolute(path)) for path in paths if path in listed)
    return [path for path, file in files if os.path.isfile(file) and not os.path.islink(file)]


def not_allowed(project: Project, names: list[str]) -> list[str]:
    """Those that `root-allow` does not exempt."""
    is_allowed = matcher(project.options.root_allow if names else ())
    return [name for name in names if not is_allowed(name)]


def root_dockerfiles(project: Project) -> list[str]:
    names = project.tree.of_kind(root_files(project), registry.DOCKERFILE)
    return [name for name in names if re.search(r"(?im)^FROM\b", _instructions(project, name))]


def root_scripts_and_requirements(project: Project) -> list[str]:
    return project.tree.of_kind(root_files(project), registry.SHELL, registry.REQUIREMENTS)


def left_in_the_root(project: Project) -> Iterator[tuple[str, str, bool]]:
    """What builds and jobs left there: each name, what the file is, and whether git tracks it."""
    tree = project.tree
    for name in not_allowed(project, [name for name in root_files(project) if artifacts.artifact_named(name)]):
        what = artifacts.artifact_in(name, tree.head(name, artifacts.HEAD_BYTES))
        if what and not _is_an_input(project, name, what) and (what not in artifacts.EVERYDAY or is_for_gpus(project)):
            yield name, what, name in tree.tracked


def _is_an_input(project: Project, name: str, what: str) -> bool:
    """A wheel that gets installed, or weights that are handed to Git LFS, as a model's own repository does."""
    if what == artifacts.WHEEL:
        given = [word for command in project.complete.all(Command) for word in command.words]
        given += (install.url.chars for install in project.complete.all(Install) if install.url)
        return any(word.endswith(name) and "://" not in word for word in given)
    attributes = project.tree.peek(".gitattributes").decode("utf-8-sig", "replace")
    in_lfs = re.findall(r"(?m)^([^\s#!]\S*)[ \t].*\bfilter=lfs\b", attributes)
    return what == artifacts.CHECKPOINT and matcher(in_lfs)(name)


def alike_gpu_dockerfiles(project: Project) -> list[list[str]]:
    """Groups that differ in nothing but blank lines and comments."""
    paths = project.tree.of_kind((path for path in project.paths if "erfile" in path.lower()), registry.DOCKERFILE)
    alike: dict[str, list[str]] = {}
    for path in paths if len(paths) > 1 else ():
        alike.setdefault(_instructions(project, path), []).append(path)
    signs = GPU_WORDS | ROCM_WORDS | {"nvidia", "nvcr", "nvcc", "tensorrt"}
    return [_real(project, group) for text, group in alike.items() if len(group) > 1 and words(text) & signs]


def _instructions(project: Project, path: str) -> str:
    """Directives and `#!` lines look like comments but change the build."""
    lines = map(str.strip, project.tree.peek(path).decode("utf-8-sig", "replace").splitlines())
    meaningful = r"(?i)[^#]|#(!|\s*(syntax|escape)\s*=|(include|define|pragma)\b)"
    return "\n".join(filter(re.compile(meaningful).match, lines))


def is_for_gpus(project: Project) -> bool:
    """Whether any path, image, package or import shows that the project has to do with GPUs."""
    return project.once(is_for_gpus, lambda: _shows_gpu_work(project))


def _shows_gpu_work(project: Project) -> bool:
    imports = rf"(?m)^\s*(import|from) +({_GPU_PACKAGES})\b".encode()
    return (
        any(re.search(_GPU_PATHS, path) for path in project.paths)
        or any(reference.image.is_for_gpus for reference in project.complete.all(ImageRef))
        or any(re.match(_GPU_PACKAGES, install.name) for install in project.complete.all(Install))
        or any(re.search(imports, code) for _, code in project.tree.scan(registry.PYTHON))
    )

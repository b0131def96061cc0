"""Which files of a format are read on their own, and in what order.

A file that something else runs or installs has been read there, with what it is really given.
"""

from __future__ import annotations

from collections.abc import Iterable

from gpulint.formats.dependents import runs_image_build
from gpulint.formats.registry import DOCKERFILE
from gpulint.formats.yaml.reader import CondaFile
from gpulint.model.cmake.commands import CMakeCall
from gpulint.model.images.stages import BuildCall
from gpulint.model.project import Project


def not_reached(project: Project, paths: Iterable[str]) -> Iterable[str]:
    return (path for path in paths if path not in project.reached)


def scripts_that_build_images(project: Project, paths: list[str]) -> Iterable[str]:
    return [path for path in not_reached(project, paths) if runs_image_build(project.tree, path)]


def other_scripts(project: Project, paths: list[str]) -> Iterable[str]:
    return [path for path in not_reached(project, paths) if not runs_image_build(project.tree, path)]


def dockerfiles(project: Project, paths: list[str]) -> Iterable[str]:
    built = {call.dockerfile for call in project.all(BuildCall)}
    unrelated = () if project.follows_every_build else project.tree.of_kind(built - project.entries, DOCKERFILE)
    return sorted({*paths, *built.difference(unrelated)})


def conda_files(project: Project, paths: list[str]) -> Iterable[str]:
    return not_reached(project, (file.path for file in project.all(CondaFile)))


def outermost_requirements(project: Project, paths: list[str]) -> Iterable[str]:
    """Files that include one another have no outermost one, so those that are left come last."""
    from gpulint.formats.requirements.reader import included_by

    included = {other for path in paths for other in included_by(project, path)}
    return not_reached(project, sorted(paths, key=lambda path: path in included))


def cmake_trees(project: Project, paths: list[str]) -> Iterable[str]:
    if not paths and not project.all(CMakeCall):
        return ()
    from gpulint.formats.cmake.reader import CMakeTrees

    return project.add(CMakeTrees(project, paths)).to_read()


def read_cmake(project: Project, path: str) -> None:
    from gpulint.formats.cmake.reader import CMakeTrees

    project.all(CMakeTrees)[0].read(project, path)

"""Whether a project runs a GPU wheel that it installs."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gpulint.facts import wheels
from gpulint.files.tree import Tree
from gpulint.formats import registry
from gpulint.model.compatibility import choices
from gpulint.model.packages import history
from gpulint.model.packages.installs import Install
from gpulint.model.project import Project
from gpulint.model.things import Command, Thing

if TYPE_CHECKING:
    from gpulint.model.python.usage import Use


def may_be_used(project: Project, install: Install) -> bool:
    """False only if the project has code, and neither that nor anything else in the environment leads to the wheel."""
    from gpulint.model.python import usage

    if install.name == "tensorflow" and choices.beside(install, "torch", "jax"):
        # The one name serves the CPU too, and beside another framework it often only reads data.
        return False
    family = install.name.partition("-")[0]
    users = wheels.USED_THROUGH.get(family, ())
    if not usage.has_code(project) or any(history.in_same_image(install, _runs_other_code, (family, *users))):
        return True
    if choices.beside(install, *users):
        return True
    return is_imported(project, family) or any(usage.strings(project, family, "CUDAExecutionProvider"))


def gpu_request(project: Project, install: Install) -> Use | None:
    """A place in the image's code that asks this wheel for the GPU. TensorFlow takes one unasked, so has none."""
    from gpulint.model.python import usage

    built = install.environment.built if install.environment else None
    within = built.whereabouts.holds if built and built.whereabouts else None
    if install.name.startswith("onnxruntime"):
        return next(usage.strings(project, "CUDAExecutionProvider", within=within), None)
    if install.name.startswith("cupy"):
        return next(usage.imports(project, "cupy", within), None)
    return next(usage.gpu_requests(project, within), None) if install.name == "ctranslate2" else None


def may_find_nvidias_wheels(tree: Tree) -> bool:
    """Whether any file may tell the loader where those wheels keep their libraries, or load them itself."""
    files = tree.scan(*(kind for kind in registry.FORMATS if kind is not registry.PAGE))
    return any(
        re.search(rb"LD_LIBRARY_PATH|ldconfig|ld\.so\.conf|LD_PRELOAD|nvidia[./]cu[bd][ln]|CDLL|LoadLibrary", data)
        for _, data in files
    )


def is_imported(project: Project, module: str) -> bool:
    from gpulint.model.python import usage

    return any(usage.imports(project, module))


def _runs_other_code(thing: Thing, names: tuple[str, ...]) -> bool:
    if not isinstance(thing, Command):
        return False
    is_fetched = thing.program == "git" and "clone" in thing.words
    return is_fetched or (
        thing.program not in ("pip", "uv") and any(name in word for name in names for word in thing.words)
    )

"""The `docker build` in a README, which tells what another Dockerfile of the project starts from."""

from __future__ import annotations

import posixpath
import re
from contextlib import suppress

from gpulint.files.limits import Unreadable
from gpulint.formats.dependents import runs_image_build
from gpulint.formats.dockerfile.neighbours import README, readmes_for
from gpulint.model.images.stages import BuildCall
from gpulint.model.project import Project


def builds_in_readmes(project: Project, name: str) -> list[BuildCall]:
    """Those of the blocks that mention an image's name."""
    tree = project.tree

    def readmes() -> list[str]:
        return [path for path in project.paths if posixpath.basename(path) == README]

    naming = (path for path in project.once(builds_in_readmes, readmes) if name.encode() in tree.peek(path))
    paths = [path for path in naming if runs_image_build(tree, path)]
    return [call for path in paths for call in _builds(project, path, name) if path in readmes_for(call.dockerfile)]


def _builds(project: Project, path: str, name: str) -> list[BuildCall]:
    from gpulint.formats.pages import syntax
    from gpulint.formats.pages.commands import read_commands
    from gpulint.formats.pages.reader import SHELLS

    # The page is checked on its own, so nothing else that is found here reaches the rules.
    apart = Project(project.tree, lambda: project.paths, project.options, None)
    with suppress(Unreadable):
        source = project.tree.source(path)
        mentions = [found.start() for found in re.finditer(re.escape(name), source.text)]
        for language, span in syntax.parse(source, mentions):
            if language in SHELLS and name in source.text[span.start : span.end]:
                read_commands(apart, source, span, sees_dockerfiles=True)
    return apart.all(BuildCall)

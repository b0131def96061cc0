"""Reads requirements, and the files that they include, into a group."""

from __future__ import annotations

import posixpath
import re

from gpulint.files.limits import INCLUDE_DEPTH
from gpulint.files.searching import compiled
from gpulint.files.spans import Link
from gpulint.files.tree import join
from gpulint.formats import registry
from gpulint.formats.installers.pip_options import split_options, with_option
from gpulint.formats.requirements import syntax as requirements
from gpulint.formats.requirements.unseen_installs import take_over_switches
from gpulint.model.absent_files import AbsentFile
from gpulint.model.packages.effects import finish
from gpulint.model.packages.installs import Constraint, Install, InstallGroup, LocalProject, canonical
from gpulint.model.packages.locks import lock_for
from gpulint.model.packages.markers import applies
from gpulint.model.packages.standalone import standalone_group
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Context

_INCLUDES = ("--requirement", "--constraint")
_INDEX_OPTION = r"""\s(?:-[if]|--(?:extra-)?index-url|--find-links)[=\s]+["']?([^\s"']+)"""

Limits = dict[str, Install]


def make_install(group: InstallGroup, text: Text, links: tuple[Link, ...]) -> Install | None:
    """None if the text names no package. `links` are the steps from the group to this text."""
    # Of the options on a requirement's own line, pip ignores those about indexes.
    option = compiled(r"\s--?[a-z]").search(text.chars)
    found = requirements.parse_requirement(text[: option.start()] if option else text)
    if found is None:
        return None
    context = group.context._replace(trail=(*links, *group.context.trail)) if links else group.context
    name = canonical(found.name.chars)
    install = Install(
        context, found.text, group, name, found.name, found.constraints, found.extras, found.url, found.marker
    )
    install.hashes = tuple(text.find_all(r"\s--hash[= ]\s*(\S+)", 1)) if option else ()
    return install


def add_requirement(group: InstallGroup, text: Text, links: tuple[Link, ...]) -> Install | None:
    install = make_install(group, text, links)
    if install:
        group.installs.append(install)
    else:
        group.local_projects.append(LocalProject(text, None))
    if not (install and compiled(r"\w").match(install.name)):
        group.is_complete = False
    return install


def add_limit(group: InstallGroup, limits: dict[str, Install], text: Text, links: tuple[Link, ...]) -> None:
    """Files a constraint or an override by name. One that holds only for some Pythons leaves the version open."""
    limit = make_install(group, text, links)
    if limit and (holds := applies(limit)) is not False:
        if holds is None:
            limit.constraints = (Constraint("==", Text.unknown(limit.text.span)),)
        limits[limit.name] = limit


class RequirementsReader:
    """Reads each file once for a group, so includes may form cycles."""

    def __init__(self, project: Project, group: InstallGroup) -> None:
        self._project = project
        self._group = group
        self._seen: set[tuple[str, bool]] = set()

    def read(self, path: str, links: tuple[Link, ...], limits: Limits | None = None) -> None:
        """With `limits`, the file installs nothing, and its lines are put there."""
        if (path, limits is None) in self._seen:
            return
        self._seen.add((path, limits is None))
        self._project.reached.add(path)
        self._group.files.add(path)
        is_too_deep = len(links) > INCLUDE_DEPTH
        if is_too_deep:
            self._project.note_cut_short(links[0].span, f"includes are followed to a limit of {INCLUDE_DEPTH} levels")
        lines = None if is_too_deep else self._project.parsed(path, requirements.parse)
        if lines is None:
            self.note_unread()
        for line in lines or ():
            self.read_line(_with_variables_unknown(line), posixpath.dirname(path), links, limits)

    def read_line(self, line: Text, folder: str, links: tuple[Link, ...], limits: Limits | None = None) -> None:
        group = self._group
        if not line.chars.startswith("-"):
            if limits is not None:
                add_limit(group, limits, line, links)
            elif install := add_requirement(group, line, links):
                install.ignored_indexes = tuple(line.find_all(_INDEX_OPTION, 1))
            return
        for name, value in split_options(line.find_all(r"""[^\s"']+"""), "pip"):
            if name == "--index-url":
                self._set_index(value)
            elif indexes := with_option(group.indexes, name, value):
                group.indexes = indexes
            elif name == "--editable":
                add_requirement(group, value, links)
            elif name in _INCLUDES:
                group.is_constrained |= name == "--constraint"
                path = join(folder, value.chars)
                if path and self._project.tree.has(path):
                    into = group.constrained if name == "--constraint" else limits
                    self.read(path, (Link(line.span, "included here"), *links), into)
                else:
                    self.note_unread()
                    if path and value.is_known and self._project.tree.kind(value.span.path) == registry.REQUIREMENTS:
                        self._project.add(AbsentFile(Context(), value, path, "requirements"))

    def _set_index(self, url: Text) -> None:
        """For pip, a file's index replaces all that were named before it. For uv, the command's own comes first."""
        group = self._group
        if group.manager == "pip":
            group.indexes = group.indexes._replace(primary=url, extra=())
        else:
            group.indexes = group.indexes._replace(primary=group.indexes.primary or url)

    def note_unread(self) -> None:
        """A file that cannot be read may hold any package, and any index."""
        self._group.is_complete = self._group.keeps_torch = False
        self._group.indexes = self._group.indexes._replace(is_known=False)


def included_by(project: Project, path: str) -> set[str]:
    """The files that a requirements file names directly."""
    options = (line for line in project.parsed(path, requirements.parse) or () if line.chars.startswith("-"))
    given = (option for line in options for option in split_options(line.find_all(r"\S+"), "pip"))
    named = (value for name, value in given if name in _INCLUDES)
    return {found for value in named if (found := join(posixpath.dirname(path), value.chars))}


def read_alone(project: Project, path: str) -> None:
    """A file that nothing in the project installs."""
    # A list that names R itself is of CRAN's packages, and CRAN has a torch of its own.
    if any(re.match(r"(?i)r(?![\w.-])", line.chars) for line in project.parsed(path, requirements.parse) or ()):
        return
    group = standalone_group(project, path, "requirements", "pip")
    if lock_for(project.tree, path):
        # The command that compiles it may name an index.
        group.is_constrained, group.indexes = True, group.indexes._replace(is_known=False)
    take_over_switches(project, group, path)
    holds_constraints = "constraint" in posixpath.basename(path).lower()
    RequirementsReader(project, group).read(path, (), group.constrained if holds_constraints else None)
    finish(project, group, group.environment)


def _with_variables_unknown(line: Text) -> Text:
    variable = re.search(r"\$\{\w+\}|\{\{.*?\}\}", line.chars)
    if not variable:
        return line
    return line[: variable.start()] + Text.unknown(line[variable.start() :].span)

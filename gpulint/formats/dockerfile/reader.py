"""A Dockerfile is evaluated with its defaults, and once for each distinct way in which it is really built."""

from __future__ import annotations

import re
from functools import cached_property, partial

from gpulint.files import limits
from gpulint.files.spans import Span
from gpulint.formats.dockerfile import syntax as dockerfile
from gpulint.formats.dockerfile.arguments import arguments_declared, arguments_read, is_default
from gpulint.formats.dockerfile.build import build
from gpulint.formats.dockerfile.context import guess_context
from gpulint.formats.dockerfile.stage_build import StageBuild
from gpulint.formats.pages.builds import builds_in_readmes
from gpulint.model.images.references import Image, parse_image
from gpulint.model.images.stages import Build, BuildCall
from gpulint.model.project import Project


def read_dockerfile(project: Project, path: str) -> None:
    if configurations := _configurations(project, path):
        configurations.build_all()


class _Configurations:
    def __init__(self, project: Project, path: str, parsed: dockerfile.Dockerfile) -> None:
        self._project, self._path, self._parsed = project, path, parsed
        self._calls = [call for call in project.all(BuildCall) if call.dockerfile == path]
        # Where every caller agrees on the context, the defaults are evaluated in it too.
        folders = {call.folder for call in self._calls if call.folder is not None}
        is_agreed = len(folders) == 1
        self._folder = folders.pop() if is_agreed else guess_context(project.tree, path, parsed)
        self._results: dict[frozenset[object], StageBuild | None] = {}
        replaced = frozenset(name for call in self._calls for name in call.replaced_images)
        self._distinct: dict[frozenset[object], BuildCall] = {}
        for call in (BuildCall(path, replaced_images=replaced), *self._calls):
            is_guessed = call.folder is None and not is_agreed
            placed = call._replace(folder=self._folder_of(call), tags=(), is_context_guessed=is_guessed)
            first = self._distinct.setdefault(self._key(call), placed)
            self._distinct[self._key(call)] = first._replace(tags=(*first.tags, *call.tags))

    @cached_property
    def _read(self) -> frozenset[str]:
        return arguments_read(self._parsed)

    def _folder_of(self, call: BuildCall) -> str:
        return self._folder if call.folder is None else call.folder

    def _key(self, call: BuildCall) -> frozenset[object]:
        """The same value from two places is two configurations, since a fix has to change both."""
        given = [
            (name, text.chars, text.is_known and text.span)
            for name, text in call.arguments.items()
            if name in self._read
        ]
        vendor = call.vendor and call.vendor.value
        return frozenset([*given, (call.target, self._folder_of(call), call.has_unknown_arguments, vendor)])

    def build_all(self) -> None:
        """Past the limit, only the builds that bring a value of their own are evaluated."""
        seen: set[object] = set()
        left_out = 0
        for count, key in enumerate(self._distinct):
            if count <= limits.CONFIGURATIONS or (not key <= seen and len(self._results) <= 2 * limits.CONFIGURATIONS):
                self.last_stage(self._distinct[key])
                seen |= key
            else:
                left_out += 1
        declared = arguments_declared(self._parsed) if self._calls else frozenset()
        for call in self._calls:
            if result := self._results.get(self._key(call)):
                self._project.add(Build(call, result.built, declared))
        if left_out:
            cause = f"{left_out} of its builds are past the limit of {limits.CONFIGURATIONS} configurations"
            self._project.note_cut_short(Span(self._path, 0, 0), cause)

    def agree(self, calls: list[BuildCall]) -> bool:
        def chosen(call: BuildCall) -> frozenset[tuple[str, str]]:
            given = call.arguments.items()
            return frozenset((name, text.chars) for name, text in given if not is_default(self._parsed, name, text))

        return len({(call.target, chosen(call)) for call in calls}) == 1

    def last_stage(self, call: BuildCall) -> StageBuild | None:
        key = self._key(call)
        if key not in self._results:
            # Stands meanwhile, for an image that starts from an earlier build of itself.
            self._results[key] = None
            placed = self._distinct.get(key) or call._replace(folder=self._folder_of(call))
            self._results[key] = build(self._project, self._parsed, placed, partial(_own_image, self._project))
        return self._results[key]


def _configurations(project: Project, path: str) -> _Configurations | None:
    parsed = project.parsed(path, dockerfile.parse)
    return project.once((_Configurations, path), lambda: _Configurations(project, path, parsed)) if parsed else None


def _own_image(project: Project, image: Image) -> StageBuild | None:
    """The project's own build of that name, if all that give it agree."""
    name = _full_name(image)
    calls = project.once(_by_tag, lambda: _by_tag(project.all(BuildCall))).get(name, [])
    if not calls and image.family == "other" and image.text.is_known:
        calls = project.once(
            (_own_image, name), lambda: _by_tag(builds_in_readmes(project, image.repository)).get(name, [])
        )
    files = {call.dockerfile for call in calls}
    configurations = _configurations(project, files.pop()) if len(files) == 1 else None
    return configurations.last_stage(calls[0]) if configurations and configurations.agree(calls) else None


def _by_tag(builds: list[BuildCall]) -> dict[str, list[BuildCall]]:
    calls: dict[str, list[BuildCall]] = {}
    for call in builds:
        for image in filter(None, map(parse_image, call.tags)):
            # In `$BRANCH-py3.12-cu130`, the versions tell which build is meant.
            if image.text.is_known or (image.name.is_known and image.tag and re.search(r"\d\.\d", image.tag.chars)):
                calls.setdefault(_full_name(image), []).append(call)
    return calls


def _full_name(image: Image) -> str:
    return f"{image.registry}/{image.repository}:{image.tag.chars if image.tag else 'latest'}"

"""Sorts the things of a project into units, each of which moves whole or not at all."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

from gpulint.facts import companions, link_pages
from gpulint.facts import torch as torch_facts
from gpulint.facts.provenance import Version
from gpulint.files.spans import Span
from gpulint.formats import registry
from gpulint.model.environments import Environment, History
from gpulint.model.images.equivalents import public_image
from gpulint.model.images.references import Image, ImageRef
from gpulint.model.images.stages import DEFAULT as DEFAULT_BUILD
from gpulint.model.images.stages import StageCopy
from gpulint.model.jobs import ActionStep
from gpulint.model.named_versions import (
    Mention,
    in_action,
    in_address,
    in_image,
    in_index,
    in_package,
    in_paths,
    in_toolkits,
    in_variable,
    indexes_of,
)
from gpulint.model.nearby_commands import texts_used_by
from gpulint.model.packages.installs import Install, InstallGroup
from gpulint.model.packages.markers import may_apply_on_linux
from gpulint.model.packages.torch_choice import DEFAULT, local_variant, offers
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Command, Setting, Thing

TORCH_NAMES = ("torch", "pytorch", "pytorch-gpu", "pytorch-nightly")
# Each drives another kind of device, and is made for one release of torch.
_OTHER_DEVICES = r"torch-(npu|xla|neuronx?|musa|mlu|directml)|intel-extension-for-pytorch|habana-torch-plugin"


class WheelPage(NamedTuple):
    """A page of wheels that are built for one torch."""

    facts: link_pages.LinkPage
    address: Text
    torch: Text
    variant: Text


class Unit:
    """An environment, with the stages that it starts or copies from. An image that is only run is one too."""

    def __init__(self, things: list[Thing], project: Project) -> None:
        self.things = things
        self._tree = project.tree
        self.images: list[Image] = [
            public_image(thing.image, project.options.images) for thing in things if isinstance(thing, ImageRef)
        ]
        self.installs = [thing for thing in things if isinstance(thing, Install) and may_apply_on_linux(thing)]
        self.ends: list[Environment] = [
            thing.environment for thing in things if isinstance(thing, History) and thing.environment
        ]

    @property
    def path(self) -> str:
        return self.things[0].path

    @property
    def title(self) -> str:
        first = self.things[0]
        is_one_of_many = isinstance(first, History) and first.kind in ("image", "job", "recipe")
        # Stages that are tied together go by the last, which is what they are built for.
        last = next((thing.name for thing in reversed(self.things) if isinstance(thing, History)), "")
        name = last if is_one_of_many and not last.isdigit() else ""
        built_as = first.context.configuration.removeprefix(DEFAULT_BUILD)
        details = ", ".join(
            filter(None, (name if name not in built_as else "", built_as.removeprefix(f"{self.path}, ")))
        )
        return f"{self.path}, {details}" if "(" in details else f"{self.path} ({details})" if details else self.path

    @cached_property
    def _read(self) -> dict[str, list[Span]]:
        """By path, the text that it is made of."""
        versions = (bound.version for install in self.installs for bound in install.limits)
        named = (thing.text for thing in self.things if isinstance(thing, (ImageRef, Install)))
        spans: dict[str, list[Span]] = {self.path: []}
        for text in (*named, *versions, *self.indexes, *self.texts):
            for piece in text.pieces:
                spans.setdefault(piece.span.path, []).append(piece.span)
        return spans

    @property
    def paths(self) -> Collection[str]:
        return self._read.keys()

    def reads(self, span: Span) -> bool:
        return any(span.overlaps(own) for own in self._read.get(span.path, ()))

    def is_beside_options(self, install: Install) -> bool:
        """Whether it stands in a requirements file that no package takes its dependencies from."""
        path = install.text.use.path
        folder, name = posixpath.split(path)
        manifests = (posixpath.join(above, one) for above in ("", folder) for one in ("setup.py", "pyproject.toml"))
        is_read = any(name.encode() in self._tree.peek(one) for one in manifests if self._tree.has(one))
        return self._tree.kind(path) == registry.REQUIREMENTS and not is_read

    @cached_property
    def link_pages(self) -> list[WheelPage]:
        found = (
            (page, index, re.search(page.address, index.chars)) for index in self.indexes for page in link_pages.PAGES
        )
        return [
            WheelPage(page, index, index.group(match, "torch"), index.group(match, "variant"))
            for page, index, match in found
            if match
        ]

    @cached_property
    def indexes(self) -> list[Text]:
        groups = dict.fromkeys(install.group for install in self.installs)
        return [index for group in groups for index in indexes_of(group, self.installs)]

    @cached_property
    def texts(self) -> list[Text]:
        """Where a path or an address may stand."""
        texts = [thing.text for thing in self.things if isinstance(thing, Setting)]
        for thing in self.things:
            if isinstance(thing, Command):
                texts += (thing.text, *thing.arguments, *thing.outputs, *filter(None, [thing.stdin]))
            elif isinstance(thing, StageCopy):
                texts += (*thing.sources, thing.destination)
        labelled = (one.path for one in self.installs if any("label/" in channel for channel in one.group.channels))
        for path in dict.fromkeys(path for path in labelled if path.endswith((".yml", ".yaml", ".toml"))):
            texts += Text.written(self._tree.source(path).text, path, 0).find_all(r"nvidia/label/[\w.-]+")
        return [*texts, *(install.channel for install in self.installs if install.channel)]

    @cached_property
    def mentions(self) -> list[Mention]:
        """The versions that it names, its images' first."""
        commands = (thing for thing in self.things if isinstance(thing, Command) and thing.program not in ("pip", "uv"))
        on_hosts = (mention for end in self.ends if end.is_host for mention in in_toolkits(end))
        return [
            *(mention for image in self.images for mention in in_image(image)),
            *(mention for install in self.installs for mention in in_package(install)),
            *(mention for step in self.things if isinstance(step, ActionStep) for mention in in_action(step)),
            *(mention for index in self.indexes for mention in in_index(index)),
            *(mention for command in commands for text in texts_used_by(command) for mention in in_address(text)),
            *(
                mention
                for mention in on_hosts
                if not any(one.text.span.overlaps(mention.at.span) for one in self.installs)
            ),
        ]

    @cached_property
    def toolkit_paths(self) -> list[Mention]:
        return [mention for text in self.texts for mention in in_paths(text)]

    @cached_property
    def version_variables(self) -> list[Mention]:
        return [mention for thing in self.things if isinstance(thing, Setting) for mention in in_variable(thing)]

    def named(self, component: str) -> list[Mention]:
        """Paths count only where nothing else tells, since one may be a link that stands in for another release."""
        found = [mention for mention in self.mentions if mention.component == component]
        return found or [mention for mention in self.toolkit_paths if mention.component == component]

    @cached_property
    def torches(self) -> list[Install]:
        """What asks for torch: itself, or a companion that brings it."""
        return list(filter(_asks_for_torch, self.installs))

    @property
    def other_device(self) -> Install | None:
        return next((install for install in self.installs if re.fullmatch(_OTHER_DEVICES, install.name)), None)

    @property
    def python(self) -> Version:
        return min((end.python.version[:2] for end in self.ends if end.python), default=())


def _asks_for_torch(install: Install) -> bool:
    if install.name not in (*TORCH_NAMES, *torch_facts.COMPANIONS):
        return install.is_python and bool(torch_brought_by(install)) and not finds_a_torch(install)
    # Elsewhere than on PyTorch's own channel, conda fits an open version to the toolkit.
    return install.is_python or bool(install.limits) or is_on_pytorchs_channel(install)


def torch_brought_by(install: Install) -> Version:
    """The release that a pinned companion, such as vllm, requires."""
    if install.name not in companions.BUILT_FOR_TORCH or not (install.pin and install.version):
        return ()
    return companions.pinned_by(install.name, install.pin.chars.partition("+")[0]) or ()


def finds_a_torch(install: Install) -> bool:
    before = install.environment
    return before is not None and bool(before.last_torch)


def is_on_pytorchs_channel(install: Install) -> bool:
    channels = (*install.group.channels, str(install.channel or ""))
    return install.manager == "conda" and ("pytorch" in channels or bool(install.group.named("pytorch-cuda")))


def variants_of(install: Install) -> set[str]:
    """The builds of torch, such as "cu121" or "cpu", that its version or its indexes ask for. None means PyPI's."""
    if local := local_variant(install):
        return {local.chars}
    return {offer.variant for offer in offers(install) if offer.variant and offer.variant != DEFAULT}


def units_of(project: Project) -> list[Unit]:
    joined = _joined_histories(project)
    # A job's container is one with the job, and an image that is copied from is one with the stage.
    bases = ((history.environment.base, history) for history in joined if history.environment)
    users = {base.text: history for base, history in bases if base}
    for history in joined:
        users |= {one.text: history for one in history.things if isinstance(one, ImageRef) and one.role != "run"}
    own_torch = {(install.group, install.section) for install in project.all(Install) if install.name in TORCH_NAMES}

    def key(thing: Thing) -> Hashable:
        history = thing if isinstance(thing, History) else thing.environment and thing.environment.history
        if isinstance(thing, ImageRef):
            history = users.get(thing.image.text) or users.get(thing.text)
        whole = joined.get(history, history) if history else thing if isinstance(thing, ImageRef) else _file_of(thing)
        # The extras of a project are often one for each build of torch.
        if isinstance(thing, Install) and not thing.group.command and (thing.group, thing.section) in own_torch:
            return (whole, thing.section) if thing.section.startswith(("extra:", "group:")) else whole
        return whole

    members: dict[Hashable, list[Thing]] = {}
    for thing in (*joined, *_things(project)):
        members.setdefault(key(thing), []).append(thing)
    return [Unit(things, project) for things in members.values()]


def _things(project: Project) -> Iterator[Thing]:
    for kind in (ImageRef, StageCopy, InstallGroup, Install, Command, Setting, ActionStep):
        yield from project.all(kind)


def _file_of(thing: Thing) -> Hashable:
    return (thing.group if isinstance(thing, Install) else thing).path, thing.context.configuration


def _joined_histories(project: Project) -> dict[History, History]:
    """Each one, to the first of those that it is tied to."""
    leaders = {history: history for history in project.all(History)}

    def leader(history: History) -> History:
        while leaders.setdefault(history, history) is not history:
            history = leaders[history]
        return history

    for history in list(leaders):
        copied = (thing.origin.history for thing in history.things if isinstance(thing, StageCopy))
        for other in filter(None, (history.parent, *copied)):
            leaders[leader(history)] = leader(other)
    return {history: leader(history) for history in leaders}

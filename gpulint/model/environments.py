"""A set of packages that end up together on one system: what it holds at one moment, and all that happens in it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from gpulint.facts.provenance import Version, version
from gpulint.files.spans import Span
from gpulint.model.images.references import NVIDIA, Image
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Context, Thing
from gpulint.model.timeline import Timeline

if TYPE_CHECKING:
    from gpulint.model.images.stages import BuiltStage
    from gpulint.model.packages.installs import Install

T = TypeVar("T", bound=Thing)

_OF_THE_SYSTEM = ("vendor", "cuda", "cudnn", "rocm", "has_nvcc", "has_cudnn")


class Fact(NamedTuple):
    """A value, and the text that it was read from."""

    value: str
    at: Text

    @property
    def version(self) -> Version:
        return version(self.value)


class Torch(NamedTuple):
    """None is unknown. `build` is "cuda", "rocm", "cpu" or "xpu", and `toolkit` is its CUDA or ROCm version."""

    at: Text
    version: str | None = None
    build: str | None = None
    toolkit: str | None = None
    # The index that it came from. None for PyPI and for the base image.
    index_url: Text | None = None
    is_from_base: bool = False


class Environment(NamedTuple):
    """None is unknown or absent. Where the difference matters, `has_nvcc`, `has_cudnn` and `is_*_known` tell."""

    # The outside image that this stage, or its first ancestor, starts from.
    base: Image | None = None
    # `images.NVIDIA` or `images.AMD`.
    vendor: Fact | None = None
    cuda: Fact | None = None
    cudnn: Fact | None = None
    rocm: Fact | None = None
    # Such as "ubuntu22.04".
    os: str | None = None
    # The Python that packages are installed for, such as "3.10".
    python: Fact | None = None
    # The processor, such as "aarch64", if something names it.
    machine: str | None = None
    has_nvcc: bool | None = None
    has_cudnn: bool | None = None
    torch: Torch | None = None
    # What was installed by name and not removed since.
    python_packages: Mapping[str, Install] = {}
    system_packages: Mapping[str, Install] = {}
    # Whether the fields above tell of all the GPU software there is.
    is_python_known: bool = False
    is_system_known: bool = False
    # False in an image inside a branch that may not be taken. A branch hides the vendor and the versions.
    is_certain: bool = True
    # True inside such a branch, on a host too.
    is_in_branch: bool = False
    # False for a running container.
    is_being_built: bool = False
    # True where no image lies under it: somebody's machine, which may hold anything.
    is_host: bool = False
    # Complete by the time that rules run.
    history: History | None = None
    # The last value of each field that became unknown, or None if it was absent, with the line that made it so.
    assumed: Mapping[str, tuple[Any, Span]] = {}

    @property
    def built(self) -> BuiltStage | None:
        return self.history.built if self.history else None

    @property
    def last_cuda(self) -> Fact | None:
        """It may since have been lost to a step that was not followed. So may `last_rocm` and `last_torch`."""
        return self.cuda or self.assumed.get("cuda", (None,))[0]

    @property
    def last_rocm(self) -> Fact | None:
        return self.rocm or self.assumed.get("rocm", (None,))[0]

    @property
    def last_torch(self) -> Torch | None:
        return self.torch or self.assumed.get("torch", (None,))[0]

    def record(self, thing: Thing) -> None:
        if self.history:
            self.history.things.append(thing)

    def things(self, kind: type[T]) -> Iterator[T]:
        """All of a kind that happens in this environment, before this moment and after."""
        return self.history.history(kind) if self.history else iter(())

    @property
    def ships(self) -> bool:
        """Whether this is the image that the build gives, or one that it starts from."""
        return self.built is not None and self.built.ships

    @property
    def base_is_bare(self) -> bool:
        """Whether the base image is known to hold no framework and no libraries beyond a toolkit's."""
        return self.base is not None and (self.base.family in ("plain", "cuda") or self.base.is_bare_rocm)

    def is_for(self, vendor: str) -> bool:
        return self.vendor is not None and self.vendor.value == vendor

    def without(self, cause: Span, *fields: str) -> Environment:
        """The stage with these fields unknown."""
        lost = {name: (getattr(self, name), cause) for name in fields if getattr(self, name) is not None}
        unknown: dict[str, Any] = dict.fromkeys(lost)
        return self._replace(assumed={**self.assumed, **lost}, **unknown) if lost else self

    def with_python_unknown(self, cause: Span) -> Environment:
        """After a command that may install Python packages, but no toolkit."""
        environment = self.with_python_open(cause).without(cause, "torch")
        return environment._replace(python_packages={}) if self.python_packages else environment

    def with_python_open(self, cause: Span) -> Environment:
        """After a command that may add Python packages, but leaves those that are there."""
        return self._doubting(cause, "torch")._replace(is_python_known=False) if self.is_python_known else self

    def with_system_open(self, cause: Span) -> Environment:
        """After a command that may add system software, but leaves the toolkit that is there."""
        if not self.is_system_known and False not in (self.has_nvcc, self.has_cudnn):
            return self
        environment = self._doubting(cause, "cuda", "cudnn", "rocm") if self.is_system_known else self
        return environment._replace(
            has_nvcc=self.has_nvcc or None, has_cudnn=self.has_cudnn or None, is_system_known=False
        )

    def _doubting(self, cause: Span, *fields: str) -> Environment:
        absent = {name: (None, cause) for name in fields if getattr(self, name) is None}
        return self._replace(assumed={**self.assumed, **absent})

    def with_system_unknown(self, cause: Span) -> Environment:
        return self.with_system_open(cause).without(cause, "cuda", "cudnn", "rocm")

    def with_toolkit(self, cuda: Fact) -> Environment:
        """After a whole CUDA toolkit became the default one."""
        return self._replace(cuda=cuda, has_nvcc=True, vendor=self.vendor or Fact(NVIDIA, cuda.at))

    def with_all_unknown(self, cause: Span) -> Environment:
        """After a command that could not be understood."""
        return self.with_python_unknown(cause).with_system_unknown(cause)

    def as_seen_in_a_branch(self) -> Environment:
        """The branch may be the author's own test of these very versions, so no rule may compare against them."""
        return Environment(
            base=self.base,
            os=self.os,
            machine=self.machine,
            is_certain=self.is_host,
            is_in_branch=True,
            is_being_built=self.is_being_built,
            is_host=self.is_host,
            history=self.history,
        )

    def merged(self, other: Environment, cause: Span) -> Environment:
        """What is true after either of two branches."""
        if other is self:
            return self
        environment = self._replace(assumed={**other.assumed, **self.assumed})
        differing = [
            name for name in (*_OF_THE_SYSTEM, "python", "torch") if getattr(self, name) != getattr(other, name)
        ]
        environment = environment.without(cause, *differing)
        same_system = set(differing).isdisjoint(_OF_THE_SYSTEM)
        return environment._replace(
            python_packages=_common(self.python_packages, other.python_packages),
            system_packages=_common(self.system_packages, other.system_packages),
            is_python_known=self.is_python_known and other.is_python_known and self.torch == other.torch,
            is_system_known=self.is_system_known and other.is_system_known and same_system,
        )


def _common(one: Mapping[str, Install], other: Mapping[str, Install]) -> Mapping[str, Install]:
    return one if one is other else {name: install for name, install in one.items() if other.get(name) is install}


@dataclass(eq=False, repr=False)
class History(Thing):
    """One environment from start to end; `text` is where it starts, and `environment` is what it ends up with."""

    # "image", "script", "job", "recipe", "page", "conda", "project" or the like.
    kind: str
    name: str
    # The one that it starts from, and those that start from it.
    parent: History | None = None
    children: list[History] = field(default_factory=list)
    # Everything that happens in it, in order, scripts and requirements included.
    things: list[Thing] = field(default_factory=list)
    # The exported variables at its end, inherited ones too.
    variables: Mapping[str, Text] = field(default_factory=dict)
    # With the number of things that it was made for.
    _timeline: tuple[int, Timeline] | None = field(default=None, init=False)

    @property
    def built(self) -> BuiltStage | None:
        """Itself, if it is a stage of a Dockerfile."""
        return None

    def lineage(self) -> list[History]:
        """Its ancestors, the oldest first, and then itself."""
        steps = [self]
        while steps[-1].parent:
            steps.append(steps[-1].parent)
        return steps[::-1]

    def history(self, kind: type[T]) -> Iterator[T]:
        """The things of a kind in its whole lineage."""
        return (thing for step in self.lineage() for thing in step.things if isinstance(thing, kind))

    @property
    def timeline(self) -> Timeline:
        if self._timeline is None or self._timeline[0] != len(self.things):
            self._timeline = len(self.things), Timeline(thing for step in self.lineage() for thing in step.things)
        return self._timeline[1]

    def end(self, environment: Environment) -> None:
        self.context = self.context._replace(environment=environment)


def begin(project: Project, kind: str, name: str, at: Text, start: Environment, configuration: str = "") -> Environment:
    """Opens an environment that is no stage of an image. Its history's `end` takes its last state."""
    history = project.add(History(Context(configuration=configuration), at, kind, name))
    environment = start._replace(history=history)
    history.end(environment)
    return environment

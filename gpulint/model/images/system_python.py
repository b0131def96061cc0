"""Which installs surely go to the distribution's own Python, with the pip that came with it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gpulint.facts.base_images import SYSTEM_PYTHON
from gpulint.files.searching import occurs
from gpulint.model.environments import Environment, History
from gpulint.model.images.stages import StageCopy
from gpulint.model.images.system_packages import has_own_folder
from gpulint.model.packages.installs import Install, InstallGroup
from gpulint.model.things import Command, Thing

# In a command: another Python or pip becomes the default, or the rules of this one change.
_TAKES_OVER = (
    r"EXTERNALLY.MANAGED|break.system|get-pip|ensurepip|conda|mamba|forge|pyenv|/Python-3|(^| )uv python|pip\.conf"
    r"|^(ln|update-alternatives) .*(python|pip)|^pip config|activate.*(rc|profile)|/etc/environment|/usr/lib/python3"
)
_ELSEWHERE = ("--target", "-t", "--prefix", "--root", "--python", "-p", "--dry-run")


def installs_into_system_python(history: History) -> Iterator[Command]:
    """Those of this stage, up to the first step that may bring another Python or pip."""
    base = history.environment.base if history.environment else None
    if base is None or base.repository == "python" or re.search("conda|mamba", base.repository):
        return
    stages = [stage.built for stage in history.lineage() if stage.built]
    shells = (step for stage in stages for step in stage.body if step.keyword == "SHELL")
    if any(not re.match(r'\[\s*"[\w/]*sh"', step.arguments.chars) for step in shells):
        return
    has_pip = base.family == "pytorch"
    # ROCm's image has apt's pip. A file that installs nothing with apt is often only a template.
    has_pip |= base.repository.startswith("rocm/dev-ubuntu") and any(
        i.manager == "apt" for i in history.history(Install)
    )
    own = set(history.things)

    def step_of(thing: Thing) -> object:
        return (history.built and thing in own and history.built.instruction_of(thing)) or history

    activated = None
    for thing in history.history(Thing):
        if _takes_over(thing):
            return
        has_pip |= isinstance(thing, Install) and thing.manager == "apt" and thing.name in ("python3-pip", "pip")
        if isinstance(thing, Command) and thing.program in ("source", ".", "eval"):
            # What a RUN sources ends with it.
            activated = step_of(thing)
        command = thing.command if isinstance(thing, InstallGroup) and thing.manager in ("pip", "uv") else None
        if command and has_pip and thing in own and activated is not step_of(thing) and _uses_system_python(command):
            yield command
        if isinstance(thing, InstallGroup) and thing.named("pip"):
            return


def _takes_over(thing: Thing) -> bool:
    if isinstance(thing, StageCopy):
        return any(re.fullmatch(r"/?(usr(/local)?(/bin)?)?/?", source.chars) for source in thing.sources)
    if not isinstance(thing, Command):
        return False
    words = [word for word in thing.words if thing.program not in ("pip", "uv") or not word.startswith("--br")]
    line = " ".join([thing.program, *words, *(text.chars for text in (*thing.outputs, *filter(None, [thing.stdin])))])
    return occurs(_TAKES_OVER, line)


def _uses_system_python(command: Command) -> bool:
    environment: Environment | None = command.environment
    if not (environment and environment.is_certain and environment.is_system_known and environment.is_being_built):
        return False
    own_version = re.escape(SYSTEM_PYTHON.get(environment.os or "", "3"))
    is_plain = re.fullmatch(
        rf"(/usr/bin/)?(uv|(pip|python)(3|{own_version})?)", (command.launcher or command.text).chars
    )
    has_own_python = "PATH" in command.variables and has_own_folder(command.variables["PATH"].chars)
    is_redirected = (
        command.options(*_ELSEWHERE)
        or {"VIRTUAL_ENV", "BASH_ENV", "PIP_TARGET", "PIP_PREFIX", "PIP_CONFIG_FILE"} & command.variables.keys()
    )
    asks_for_it = command.program == "pip" or "--system" in command.words or "UV_SYSTEM_PYTHON" in command.variables
    is_an_install = "install" in command.words[:3] and not command.may_fail
    return bool(is_plain) and is_an_install and asks_for_it and not has_own_python and not is_redirected

"""The `gcc` of a distribution or a runner, where nothing chooses another."""

from __future__ import annotations

import re

from gpulint.facts.host_compilers import OF_DISTRIBUTIONS
from gpulint.facts.vendor_packages import UBUNTU_LATEST
from gpulint.model.earlier_steps import before
from gpulint.model.jobs import ActionStep
from gpulint.model.text import Text
from gpulint.model.things import Command

_MAY_CHOOSE = (
    r"(gcc|g\+\+|gxx)[-_=]|bin/(gcc|g\+\+|cc)\b|clang|conda|mamba|pixi|spack|^module |GITHUB_(PATH|ENV)|\.sh\b"
)
_NAME_ONE = ("CC", "CXX", "CUDAHOSTCXX")


def stock_gcc(command: Command) -> Text | None:
    """Such as `gcc-13`, at the text that names the system."""
    environment, earlier = command.environment, before(command)
    if environment is None or any(name in command.variables for name in _NAME_ONE):
        return None
    actions = [thing for thing in earlier if isinstance(thing, ActionStep)]
    if any(re.search(_MAY_CHOOSE, thing.line) for thing in earlier if isinstance(thing, Command)):
        return None
    if not all(re.match(r"actions/|[\w-]+/cuda-toolkit@", step.text.chars) for step in actions):
        return None
    if environment.base and environment.base_is_bare and environment.built:
        at, system = environment.base.text, environment.os
    elif actions and (runner := actions[0].runner):
        at, system = runner, UBUNTU_LATEST if runner.chars == "ubuntu-latest" else runner.chars.replace("-", "")
    else:
        return None
    return at.rewritten(f"gcc-{OF_DISTRIBUTIONS[system]}") if system in OF_DISTRIBUTIONS else None

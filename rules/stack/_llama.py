"""The GPU switches that llama.cpp and whisper.cpp renamed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from gpulint.engine.finding import Finding, links_to, safe_fix
from gpulint.facts import renamed
from gpulint.facts.provenance import OPEN, Version, dotted
from gpulint.model.compatibility import choices
from gpulint.model.packages import history
from gpulint.model.packages.installs import Install
from gpulint.model.packages.torch_choice import has_only_public_indexes
from gpulint.model.text import Text
from gpulint.model.things import Command

_NAMES = "|".join((*renamed.CUDA_SWITCHES, *renamed.HIP_SWITCHES, *renamed.REFUSED_SWITCHES))
_SWITCH = rf"(?:-D ?|^|\.define\.)({_NAMES})(?::BOOL)?=[\"']?(?i:on|1|true|yes)\b"


def in_install(install: Install) -> Iterator[Finding]:
    command = install.group.command
    if command is None or not has_only_public_indexes(install):
        return
    release = choices.newest(install)
    settings = [command.variables.get(name) for name in ("CMAKE_ARGS", "SKBUILD_CMAKE_ARGS")]
    subject = f"llama-cpp-python {dotted(release)}" if choices.exact(install) else f"`{install.text}`"
    subject = "the newest llama-cpp-python" if install.is_floating else subject
    yield from _findings([*filter(None, settings), *command.arguments], subject, release, install.text, "llama")


def in_source_build(command: Command) -> Iterator[Finding]:
    """A build of a fresh clone of the default branch."""
    if not any(re.search(_SWITCH, word) for word in command.words):
        return
    commands = history.in_same_image(command, isinstance, Command)
    gits = [other for other in commands if isinstance(other, Command) and other.program == "git"]
    lines = [" ".join(git.words) for git in gits]
    if any(re.search(r"checkout|reset|switch|--branch|--revision| -b", line) for line in lines):
        return
    clones = [git for git in gits if "clone" in git.words]
    urls = [word for git in clones for word in git.arguments if re.search(r"(?i)//.*(llama|whisper|ggml)", word.chars)]
    own = re.search(r"/(?:ggerganov|ggml-org)/(llama|whisper)\.cpp(\.git)?/?$", urls[0].chars) if urls else None
    if own and len(urls) == 1:
        for found in _findings(command.arguments, f"the newest {own[1]}.cpp", OPEN, urls[0], own[1]):
            # Its Makefile is gone too, so there the new name alone mends nothing.
            yield found._replace(fix=None, help=f"{found.help}, with CMake") if command.program == "make" else found


def _findings(texts: Iterable[Text], subject: str, release: Version, source: Text, family: str) -> Iterator[Finding]:
    found = (switch for text in texts for switch in text.find_all(_SWITCH, 1))
    switches = [switch for switch in found if switch.chars.startswith(("GGML", family.upper()))]
    for switch in switches:
        working = renamed.working_switches(switch.chars, release)
        is_refused = switch.chars in renamed.REFUSED_SWITCHES and switch.chars not in working
        if not is_refused and any(other.chars in working for other in switches):
            continue
        outcome = f"refuses to build with `{switch}`" if is_refused else f"ignores `{switch}`, and builds for the CPU"
        fix = safe_fix(f"Use {working[0]}", switch.replace_with(working[0]))
        related = links_to(source, "it is built from this")
        yield Finding(switch, f"{subject} {outcome}", f"Use `{working[0]}`", fix, related)

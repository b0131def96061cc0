import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, NOTE, WARNING, Finding, links_to, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.fixes.word_edits import with_apt_preferences
from gpulint.model.nearby_commands import ask_around, mentions, texts_used_by
from gpulint.model.packages import history
from gpulint.model.packages.installs import Install
from gpulint.model.project import Project
from gpulint.model.things import Command, Thing

_REPOSITORY = r"(?:\bdeb\s.*?|URIs: *|^)(https?://repo\.radeon\.com/rocm/apt/\S*)"
# AMD's installer package brings the preferences file with it.
_HAS_PRIORITY = r"apt/preferences|Pin-Priority|amdgpu-install"
# These ask for AMD's exact `rocminfo`, `rocm-cmake` or `rocm-device-libs`. A name that ends in a release does not.
_METAPACKAGES = r"rocm(-dev|-dkms|-utils|-(hip|ml|openmp)-sdk|-(hip|ml)-libraries|-hip-runtime(-dev)?)?"


@rule(
    "rocm-apt-priority-missing",
    ERROR,
    fix="unsafe",
    programs=("echo", "printf", "cat", "tee", "add-apt-repository", "apt-add-repository", "COPY"),
)
def rocm_apt_priority_missing(command: Command, project: Project) -> Iterator[Finding]:
    """AMD's apt repository is added on Ubuntu 22.04 or later with no priority."""
    for text in texts_used_by(command):
        url = text.search(_REPOSITORY, 1) if "radeon" in text.chars else None
        if url is None or not _is_on_recent_ubuntu(command):
            continue
        if not ask_around(_set_a_priority, command, project):
            edits = with_apt_preferences(command, "rocm-pin-600", "*", "release o=repo.radeon.com", 600)
            victim = next(history.after(command, _is_a_metapackage), None)
            # A machine may have been given the priority by hand.
            severity = NOTE if victim is None else WARNING if command.is_on_host else ERROR
            yield Finding(
                url,
                "Ubuntu's own `rocminfo` and `rocm-cmake` have higher version numbers than AMD's, "
                f"so apt picks them and cannot install {f'`{victim.text}`' if victim else 'the metapackages of ROCm'}",
                "Give `release o=repo.radeon.com` priority 600 in /etc/apt/preferences.d",
                unsafe_fix("Give AMD's repository priority", edits),
                links_to(victim.text, "installed here") if victim else (),
                severity,
            )


def _is_a_metapackage(thing: Thing) -> bool:
    if not isinstance(thing, Install) or thing.manager != "apt" or not re.fullmatch(_METAPACKAGES, thing.name):
        return False
    return not thing.group.has_fallback and not any(other.pin for other in thing.group.named("rocminfo"))


def _set_a_priority(commands: list[Command]) -> bool:
    return any(mentions(commands, _HAS_PRIORITY))


def _is_on_recent_ubuntu(command: Command) -> bool:
    environment = None if command.is_on_host else command.environment
    # Any other base may have set the priority already.
    if environment and not (environment.base and environment.base.family in ("plain", "cuda")):
        return False
    if environment and environment.os:
        return environment.os.startswith("ubuntu") and environment.os >= "ubuntu22.04"
    if environment and environment.base and environment.base.repository != "ubuntu":
        return False
    return any(re.search(r"\b(jammy|noble|resolute)\b", text.chars) for text in texts_used_by(command))

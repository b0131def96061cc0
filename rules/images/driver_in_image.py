import re
from collections import Counter
from collections.abc import Iterator

from gpulint.engine.finding import WARNING, Finding, Fix, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.fixes.word_edits import appended, without_word
from gpulint.model.floating import comes_from_jetpack
from gpulint.model.guard import can_run
from gpulint.model.nearby_commands import ask_around
from gpulint.model.packages.installs import Install
from gpulint.model.project import Project
from gpulint.model.things import Command, Thing

_WITH_DRIVER = r"(cuda(-runtime)?)(-\d+){0,2}"
_DRIVER = r"cuda-drivers(-.*)?|nvidia-(driver|dkms|open)([-:].*)?|(amdgpu|rocm|rock)-dkms"
_HOSTS = r"nvidia/driver|bootc|ublue|ostree|silverblue|kinoite|coreos"
_RISK = "but a container has to use the host's driver, and the two clash when their versions differ"


@rule("driver-in-image", WARNING, fix="unsafe")
def driver_in_image(install: Install, project: Project) -> Iterator[Finding]:
    """A GPU driver is installed into an image."""
    if install.manager not in ("apt", "dnf") or not _ships(install) or "--download-only" in install.group.flags:
        return
    message = f"`{install.name_text}` installs the GPU driver, {_RISK}"
    meta = re.fullmatch(_WITH_DRIVER, install.name)
    if meta and not comes_from_jetpack(install, project):
        new = "cuda-libraries" if meta[2] else "cuda-toolkit"
        name = new + install.name[meta.end(1) :]
        edits = install.name_text.group(meta, 1).replace_with(new)
        yield Finding(install.text, message, f"Install `{name}`", unsafe_fix(f"Install `{name}`", edits))
    elif re.fullmatch(_DRIVER, install.name):
        yield Finding(install.text, message, "Install the driver on the host only", _removal(install, project))


@driver_in_image.also(programs=("amdgpu-install",))
def _amd_installer(command: Command) -> Iterator[Finding]:
    if not _ships(command):
        return
    has_no_driver = {"--no-dkms", "--uninstall", "--list-usecase", "--help", "-h", "--dryrun"} & set(command.words)
    if not has_no_driver and all(argument.is_known for argument in command.arguments):
        yield Finding(
            command.text,
            f"`amdgpu-install` also installs the kernel driver, {_RISK}",
            "Pass `--no-dkms`",
            unsafe_fix("Pass `--no-dkms`", appended(command.text, " --no-dkms")),
        )


def _ships(thing: Thing) -> bool:
    environment = thing.environment
    if environment is None or not environment.is_being_built or not environment.ships:
        return False
    # A script that first looks for CUDA or a GPU may skip the install in an image.
    if not (can_run(thing.guard, "cuda") or can_run(thing.guard, "rocm")):
        return False
    # On Jetson, `cuda` holds no driver. A driver container exists to carry one, and a bootable image is the host.
    base = environment.base
    return not (base and (base.is_for_jetson or re.search(_HOSTS, base.repository)))


def _removal(install: Install, project: Project) -> Fix | None:
    own = install.group.command.words if install.group.command else []
    is_named_again = ask_around(_count_words, install, project)[install.name] > (install.name in own)
    has_others = any(not re.fullmatch(_DRIVER, other.name) for other in install.group.installs)
    edits = without_word(install.text, project) if has_others and not is_named_again else None
    return unsafe_fix(f"Leave out `{install.name_text}`", edits)


def _count_words(commands: list[Command]) -> Counter[str]:
    """How many commands hold each word."""
    return Counter(word for command in commands for word in set(command.words))

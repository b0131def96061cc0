import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, WARNING, Finding, links_to, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts import distributions as facts
from gpulint.facts.cuda_libraries import IN_IMAGE
from gpulint.fixes.word_edits import appended
from gpulint.model.earlier_steps import before, commands_before
from gpulint.model.images.references import Image
from gpulint.model.images.summary import is_for_gpu_work
from gpulint.model.images.system_packages import distribution_of, has_stock_sources, lacks, takes_recommendations
from gpulint.model.packages.installs import Install, InstallGroup
from gpulint.model.things import Command, Thing

_SAYS_YES = r"(?i) -[a-z]*(y|qq)| -q -q|-q=2|yes"
# Each has dependencies that the base images lack, and apt asks only before it installs what was not named.
_BRING_OTHERS = ("git", "curl", "python3", "python3-pip", "cmake", "software-properties-common", "libgl1")
_LETS_GO = r"allow-change-held|force-yes|unhold|ignore-hold|no-upgrade|(rm|mv|sed) .*/etc/apt|apt.* (remove|purge) "
_AVOIDS_THE_TERMS = r"\btos\b|anaconda-tos|condarc|conda config .*(--remove|nodefaults|default_channels)"


@rule("build-needs-an-answer", ERROR, fix="unsafe")
def build_needs_an_answer(group: InstallGroup) -> Iterator[Finding]:
    """A step of a GPU image's build asks a question, and nobody is there to answer."""
    environment, command = group.environment, group.command
    if group.manager != "apt" or not (command and environment and command.is_in_image_build):
        return
    if command.is_tested or command.piped_from or not (has_stock_sources(environment) and is_for_gpu_work(group)):
        return
    earlier = before(command)
    says_yes = re.search(_SAYS_YES, command.line) or not all(word.is_known for word in command.arguments)
    if not says_yes and not commands_before(command, r"(?i)assume-?yes|apt\.conf"):
        if any(group.named(name) and lacks(environment, earlier, name) for name in _BRING_OTHERS):
            verb = next(word for word in command.arguments if not word.chars.startswith("-"))
            fix = unsafe_fix("Add `-y`", appended(verb, " -y"))
            yield Finding(group.text, "apt asks whether to go on, gets no answer, and aborts", "Add `-y`", fix)
    elif zones := _brings_tzdata(group, earlier):
        is_settled = commands_before(command, r"localtime|timezone|debconf|tzdata")
        if not is_settled and "DEBIAN_FRONTEND" not in command.variables:
            asker = "tzdata" if zones.name == "tzdata" else f"`{zones.name}` brings tzdata, which"
            message = f"{asker} asks for a time zone, and the build can wait for ever"
            yield Finding(zones.text, message, "Set `ARG DEBIAN_FRONTEND=noninteractive` first", severity=WARNING)


def _brings_tzdata(group: InstallGroup, earlier: list[Thing]) -> Install | None:
    assert group.environment and group.command
    system = distribution_of(group.environment)
    if system not in facts.BRING_TZDATA or group.named("tzdata"):
        return group.named("tzdata")[0] if system in facts.BRING_TZDATA else None
    # An earlier install that did not ask may have brought it.
    commands = (thing.group.command for thing in earlier if isinstance(thing, Install) and thing.manager == "apt")
    if "TZ" in group.command.variables or any(one and "DEBIAN_FRONTEND" in one.variables for one in commands):
        return None
    asked = [thing for thing in earlier if isinstance(thing, Install) and _needs_tzdata(thing, system)]
    is_first = group.environment.is_system_known and not asked
    return next((install for install in group.installs if is_first and _needs_tzdata(install, system)), None)


def _needs_tzdata(install: Install, system: str) -> bool:
    advised = facts.RECOMMEND_TZDATA.get(system, "") if takes_recommendations(install.group.command) else ""
    python = re.fullmatch(r"python(3\.(9|1[123]))(-dev|-venv|-full)?", install.name)
    is_from_deadsnakes = python and system == "ubuntu22.04" and any(commands_before(install, "deadsnakes"))
    return install.manager == "apt" and (
        install.name in f"{facts.BRING_TZDATA[system]} {advised}".split() or bool(is_from_deadsnakes)
    )


@build_needs_an_answer.also()
def _held_packages(group: InstallGroup) -> Iterator[Finding]:
    """NVIDIA's images hold their NCCL and cuDNN, and its repository has newer ones."""
    environment, command = group.environment, group.command
    base = environment.base if environment and environment.is_system_known and group.manager == "apt" else None
    if not (base and base.family == "cuda" and base.tag and command) or command.is_tested:
        return
    held = IN_IMAGE.get(base.tag.chars.partition("-")[0])
    if not held or commands_before(command, _LETS_GO) or re.search(_LETS_GO, command.line):
        return
    for install in group.installs:
        is_nccl = install.name in {"runtime": ("libnccl2",), "devel": ("libnccl2", "libnccl-dev")}.get(_kind(base), ())
        is_cudnn = "cudnn" in base.tag.chars and re.fullmatch(
            rf"libcudnn{held.cudnn[0]}(-cuda-{base.tag.chars[:2]})?", install.name
        )
        own = held.nccl if is_nccl else held.cudnn if is_cudnn else None
        if own and install.is_version_known and not (install.pin and _may_be(install.pin.chars, own)):
            yield Finding(
                install.text,
                f"the image holds `{install.name}` at {own}, and apt stops rather than change a held package",
                "Leave it out, or add `--allow-change-held-packages`",
                related=links_to(base.text, "this image holds it"),
            )
            return


def _kind(base: Image) -> str:
    return base.flavour.chars if base.flavour else "devel"


def _may_be(pin: str, release: str) -> bool:
    return release.startswith(re.split(r"[-+*]", pin)[0].rstrip("."))


@build_needs_an_answer.also(triggers=["Miniconda3"])
def _terms_of_service(download: Command) -> Iterator[Finding]:
    """Since July 2025, Miniconda comes with a plugin that stops conda until Anaconda's terms are accepted."""
    if not download.is_in_image_build:
        return
    installer = next((word for word in download.arguments if word.search(r"//.*Miniconda3-latest-Linux")), None)
    if not (installer and download.environment and is_for_gpu_work(download)):
        return
    solves = (command for command in download.environment.things(Command) if _solves_with_defaults(command))
    solve = next(solves, None)
    if solve is None or any(commands_before(solve, _AVOIDS_THE_TERMS)):
        return
    if not any(re.search("^CI$|^CONDA.*(TOS|PLUGINS|CHANNELS|RC)", name) for name in solve.variables):
        yield Finding(
            solve.text,
            "the newest Miniconda stops with CondaToSNonInteractiveError until Anaconda's terms are accepted",
            "Use Miniforge, or run `conda tos accept` first if you accept them",
            related=links_to(installer, "this is the newest Miniconda"),
        )


def _solves_with_defaults(command: Command) -> bool:
    solves = command.text.chars.endswith("conda") and {"install", "create", "update"} & set(command.words[:2])
    return bool(solves) and not command.is_tested and "--override-channels" not in command.words

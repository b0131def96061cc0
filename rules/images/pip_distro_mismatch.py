import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, Finding, links_to, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts import distributions as facts
from gpulint.facts.base_images import EXTERNALLY_MANAGED, WITH_AN_OLD_PIP
from gpulint.facts.provenance import version
from gpulint.files.spans import Edit
from gpulint.fixes.word_edits import without_word
from gpulint.model.compatibility import choices
from gpulint.model.earlier_steps import commands_before, commands_matching
from gpulint.model.environments import History
from gpulint.model.images.interpreters import python_of
from gpulint.model.images.summary import holds_gpu_software, is_for_gpu_work
from gpulint.model.images.system_python import installs_into_system_python
from gpulint.model.packages.installs import Install, InstallGroup
from gpulint.model.project import Project
from gpulint.model.text import UNKNOWN
from gpulint.model.things import Command

_FLAG = "--break-system-packages"
_GET_PIP = r"bootstrap\.pypa\.io/(get-pip\.py)"


@rule("pip-distro-mismatch", ERROR, fix="unsafe")
def pip_distro_mismatch(history: History, project: Project) -> Iterator[Finding]:
    """pip is run in a way that the distribution of a GPU image refuses."""
    end = history.environment
    if not (end and end.base and end.os in (*EXTERNALLY_MANAGED, *WITH_AN_OLD_PIP) and holds_gpu_software(end)):
        return
    commands = list(installs_into_system_python(history))
    related = links_to(end.base.text, f"this image is {end.os}")
    if end.os in WITH_AN_OLD_PIP:
        flags = [word for step in commands if step.program == "pip" for word in step.arguments if word.chars == _FLAG]
        if flags:
            yield Finding(
                flags[0],
                f"the pip of {end.os} is older than `{_FLAG}`, and stops with `no such option`",
                "Leave the option out, since this Python does not need it",
                unsafe_fix(f"Leave out `{_FLAG}`", *(without_word(flag, project) for flag in flags)),
                [*related, *(link for flag in flags[1:] for link in links_to(flag, "and here"))],
            )
    elif refused := [command for command in commands if not _overrides(command)]:
        variable = f"{refused[0].program.upper()}_BREAK_SYSTEM_PACKAGES"
        step = history.built.instruction_of(refused[0]) if history.built else None
        yield Finding(
            refused[0].text,
            f"the Python of {end.os} is externally managed, so {refused[0].program} refuses to install into it",
            f"Make a virtual environment and put it on PATH, or set {variable}=1",
            unsafe_fix(f"Set {variable}", [Edit(step.span.at_start(), f"ENV {variable}=1\n")] if step else None),
            [*related, *(link for command in refused[1:] for link in links_to(command.text, "and here"))],
        )


def _overrides(command: Command) -> bool:
    has_variable = f"{command.program.upper()}_BREAK_SYSTEM_PACKAGES" in command.variables
    # pip takes any unambiguous start of an option, and an unknown word may be one.
    return has_variable or any(word.chars.startswith("--br") or word.chars[:1] == UNKNOWN for word in command.arguments)


@pip_distro_mismatch.also(programs=("python",))
def _get_pip(command: Command) -> Iterator[Finding]:
    environment, piped = command.environment, command.piped_from
    if command.is_tested or not (environment and environment.is_certain):
        return
    if not any(commands_matching([piped or command], r"get-pip\.py")) or not is_for_gpu_work(command):
        return
    downloads = commands_before(command, r"bootstrap\.pypa\.io/.*get-pip")[-1:]
    words = (word for step in downloads if step.environment and step.environment.is_certain for word in step.arguments)
    script = next(filter(None, (word.search(_GET_PIP, 1) for word in words)), None)
    named = re.search(r"python(\d\.\d+)$", command.text.chars)
    python = named[1] if named else environment.python.value if environment.python else None
    if script and python and version(python) < facts.GET_PIP_NEEDS:
        own = f"pip/{'.'.join(python.split('.')[:2])}/get-pip.py"
        yield Finding(
            script,
            f"this get-pip.py is for the newest pip, and refuses Python {python}",
            f"Use https://bootstrap.pypa.io/{own}",
            unsafe_fix(f"Use {own}", script.replace_with(own)),
            links_to(command.text, "run here"),
        )


@pip_distro_mismatch.also()
def _pip_from_apt(group: InstallGroup) -> Iterator[Finding]:
    command, system = group.command, group.environment.os if group.environment else None
    if not (command and group.manager == "pip" and system) or command.is_tested or not is_for_gpu_work(group):
        return
    is_newest = {"-U", "--upgrade"} & group.flags and not {"-I", "--ignore-installed", "--user"} & group.flags
    kept = [one for one in group.installs if one.name in facts.KEPT_BY_APT.get(system, ()) and not one.constraints]
    found = python_of(command) if system in facts.PIP_NEEDS_DISTUTILS or (is_newest and kept) else None
    if not found or found[1].venv or found[0].has_own_pip or not found[0].has_pip_from_apt:
        return
    if system in facts.PIP_NEEDS_DISTUTILS:
        if version(found[1].version) >= facts.WITHOUT_DISTUTILS:
            yield Finding(
                command.text,
                f"the pip of {system} imports distutils, which Python {found[1].version} does not have",
                "Install into a virtual environment of that Python, or give it a pip with get-pip.py",
            )
    elif _overrides(command):
        yield Finding(
            kept[0].text,
            f"pip cannot uninstall the `{kept[0].name}` that apt installed, and stops with `RECORD file not found`",
            "Use a virtual environment, or leave it out",
        )


@pip_distro_mismatch.also()
def _on_alpine(install: Install) -> Iterator[Finding]:
    base = install.environment.base if install.environment and install.name in facts.NEED_GLIBC else None
    if not (base and base.repository == "python" and base.tag and "alpine" in base.tag.chars and install.is_python):
        return
    if choices.is_from_an_index(install) and choices.is_only_from_pypi(install) and not install.group.has_fallback:
        message = f"`{install.text}` has no wheel for Alpine's musl, and no source on PyPI"
        yield Finding(install.text, message, "Use a `-slim` image", related=links_to(base.text, "this image is Alpine"))

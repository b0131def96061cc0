import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, Finding, links_to
from gpulint.engine.rule import rule
from gpulint.facts.distributions import INSTALLERS, REDIRECTS
from gpulint.model.earlier_steps import before, commands_before, commands_matching
from gpulint.model.images.stages import BuiltStage
from gpulint.model.images.summary import holds_gpu_software, is_for_gpu_work
from gpulint.model.packages.installs import Install
from gpulint.model.text import UNKNOWN
from gpulint.model.things import Command

_LOADS_A_PROFILE = r"""(^|[\s;&("'])(source|\.|eval) |bash\W+(-\w*[li]|--login)"""
_PLAIN_SHELL = r'[\["\s]*[\w/]*sh([",\s]+(-[euxoc]+|pipefail))*[\]"\s]*'
# The last is what the base image put on PATH.
_STOCK = rf"(/usr(/local)?)?/s?bin|/usr/local/(cuda|nvidia)\S*|{UNKNOWN}|"


@rule("installer-misused", ERROR)
def installer_misused(built: BuiltStage) -> Iterator[Finding]:
    """A GPU image's build downloads the installer of conda or uv in vain, or cannot find what it installed."""
    end = built.environment
    if not (end and end.base and holds_gpu_software(end)):
        return
    is_bare = end.base.family == "cuda" or end.base.repository in ("ubuntu", "debian", "python")
    steps = (step for stage in built.lineage() if stage.built for step in stage.built.body)
    shells = (step.arguments.chars for step in steps if step.keyword == "SHELL")
    if not is_bare or any(not re.fullmatch(_PLAIN_SHELL, one) for one in shells):
        return
    for program, (address, folder) in INSTALLERS.items():
        use = next((one for one in built.things if isinstance(one, Command) and one.text.chars == program), None)
        download = next(iter(commands_before(use, address)), None) if use else None
        if use and download and not _may_be_found(built, use):
            yield Finding(
                use.text,
                f"`{program}` is installed into a folder that is not on PATH in this step",
                f"Put {folder} on PATH with ENV; an `export` ends with its RUN",
                related=links_to(download.text, "its installer"),
            )


def _may_be_found(built: BuiltStage, use: Command) -> bool:
    step, earlier, program = built.instruction_of(use), before(use), use.text.chars
    if use.may_fail or use.launcher or use.path != built.path or not step or step.heredocs:
        return True
    if re.search(_LOADS_A_PROFILE, step.arguments.chars):
        return True
    path = use.variables["PATH"].chars if "PATH" in use.variables else ""
    others = [one for one in path.split(":") if not re.fullmatch(_STOCK, one)]
    is_on_path = path.split(":").count(UNKNOWN) > 1 or any(".cargo" not in one for one in others)
    is_moved = any(commands_matching(earlier, rf"^(ln|mv|cp|install|COPY|ADD) .*(\b{program}\b|bin\b)| -p /usr"))
    names = (name for one in earlier if isinstance(one, Command) for name in one.variables)
    is_placed = any(re.match("UV_.*INSTALL|INSTALLER_|XDG_|CARGO_DIST|BASH_ENV", name) for name in names)
    is_packaged = any(isinstance(one, Install) and one.name == program for one in earlier)
    return is_on_path or is_moved or is_placed or is_packaged


@installer_misused.also(programs=("curl",))
def _redirect(command: Command) -> Iterator[Finding]:
    if command.is_tested or not (command.is_in_image_build and is_for_gpu_work(command)):
        return
    if re.search(r" -[a-zA-Z]*[LK]|--location|--config", command.line):
        return
    for old, new in REDIRECTS.items():
        for host in filter(None, (word.search(rf"//({re.escape(old)})/", 1) for word in command.arguments)):
            message = f"{old} only redirects, and curl without `-L` saves an empty file"
            yield Finding(host, message, f"Use {new}")

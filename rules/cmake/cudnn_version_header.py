import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, WARNING, Finding
from gpulint.engine.rule import rule
from gpulint.files.spans import Span
from gpulint.model import guard as g
from gpulint.model.cmake.commands import CMakeCommand
from gpulint.model.macros import words_beside
from gpulint.model.project import Project
from gpulint.model.things import Command
from gpulint.model.toolchains import releases_met

_HEADER = r"(?<![\w-])cudnn\.h(?![\w.])"
# The new header, or a toolkit or archive from before it.
_PROVIDED_FOR = r"cudnn_version|cuda-(8|9|10)\.|libcudnn[5-7]|cudnn-\S*-v[5-7]"


@rule("cudnn-version-header", WARNING)
def cudnn_version_header(command: CMakeCommand) -> Iterator[Finding]:
    """cuDNN's version is read from cudnn.h, which has not held it since cuDNN 8."""
    if command.name not in ("file", "execute_process"):
        return
    is_read = command.name == "file" and command.words[:1] in (["READ"], ["STRINGS"])
    is_search = command.name == "execute_process" and "CUDNN_MAJOR" in command.source
    if not (is_read or is_search) or not _names_header(command) or g.tests_version(command.branches, "cudnn"):
        return
    later = (other for other in command.run.commands[command.index :] if other.path == command.path)
    wants_version = any(re.search(r"(?<![\w{])CUDNN_(MAJOR\b|\(|\$\{)", other.source) for other in later)
    if wants_version and not any(re.search(r"cudnn_version(\w*\.h|[*$])", c.source) for c in command.run.commands):
        yield _finding(command.span)


@cudnn_version_header.also(programs=("grep", "egrep", "awk"))
def in_shell(command: Command, project: Project) -> Iterator[Finding]:
    if not any("CUDNN_MAJOR" in word for word in command.words):
        return
    source = command.piped_from
    words = [*command.words, *(source.words if source and source.program == "cat" else ())]
    if not any(re.search(_HEADER, word) for word in words) or re.search(_PROVIDED_FOR, words_beside(command, project)):
        return
    cudnn = command.environment.cudnn if command.environment else None
    toolkits = releases_met(project, "cuda", command.environment)
    if cudnn.version >= (8,) if cudnn else not toolkits or any(toolkit.version >= (11,) for toolkit in toolkits):
        stops = cudnn and command.is_in_image_build and command.program != "awk" and not command.may_fail
        yield _finding(command.text.use)._replace(severity=ERROR if stops else WARNING)


def _finding(at: Span) -> Finding:
    return Finding(
        at,
        "`CUDNN_MAJOR` is looked for in cudnn.h, but cuDNN 8 and later define it in cudnn_version.h",
        "Read cudnn_version.h if it exists, and cudnn.h otherwise",
    )


def _names_header(command: CMakeCommand) -> bool:
    if any(re.search(_HEADER, word) for word in command.words):
        return True
    searches = (other for other in command.run.named("find_file") if re.search(_HEADER, other.source))
    return any(f"${{{search.words[0]}}}" in command.source for search in searches)

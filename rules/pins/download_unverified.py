import posixpath
import re
from collections.abc import Iterator

from gpulint.engine.finding import WARNING, Finding, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.model.nearby_commands import commands_around
from gpulint.model.project import Project
from gpulint.model.things import Command

_DOWNLOADERS = ("curl", "wget", "aria2c", "ADD", "pip", "uv", "dnf", "rpm")
_ARCHIVE = r"(?i)(http)://(?!localhost|127\.)([^/]+)/[^?#]*(\.(tgz|txz|tar(\.\w+)?|zip|deb|rpm|whl)|[.-]run)(\?[^#]*)?"
_SOFTWARE = r"(?i)(?<![a-z])(lib)?(cuda|cudnn|rocm|amdgpu|nccl|tensorrt)"


@rule("download-unverified", WARNING, fix="unsafe", programs=_DOWNLOADERS)
def download_unverified(command: Command, project: Project) -> Iterator[Finding]:
    """A CUDA, cuDNN or ROCm archive is fetched over plain HTTP with no checksum."""
    if any(word.startswith("--checksum") for word in command.words):
        return
    for url in command.arguments:
        match = re.fullmatch(_ARCHIVE, url.chars)
        if match and re.search(_SOFTWARE, url.chars) and not _is_checked(command, url.chars, project):
            # A port or an address is most likely a server that speaks only HTTP.
            is_named_host = re.fullmatch(r"[\w.-]+\.[a-z]+", match[2])
            yield Finding(
                url,
                "This archive comes over plain HTTP and is never checked, so anyone on the way can replace it",
                "Fetch it over HTTPS, and check it with `sha256sum -c`",
                unsafe_fix("Use HTTPS", url.group(match, 1).replace_with("https") if is_named_host else None),
            )


def _is_checked(download: Command, url: str, project: Project) -> bool:
    """By a check that names the file, or by one that names no other download."""
    commands = commands_around(download, project)
    later = commands[commands.index(download) + 1 :]
    saved = (*download.options("-o", "-O", "--output", "--output-document"), *download.outputs)
    names = {posixpath.basename(path) for path in (url, *(text.chars for text in saved))} - {"", "-"}
    is_latest_download = True
    for command in later:
        given = (*command.arguments, command.stdin, *(command.piped_from.arguments if command.piped_from else ()))
        line = " ".join(text.chars for text in given if text)
        if re.fullmatch(r"(sha\d*|md5|b2)sum|gpgv", command.program) or {"--verify", "dgst"} & set(command.words):
            if is_latest_download or any(name in line for name in names):
                return True
        elif (
            command.program in _DOWNLOADERS and "://" in line and not re.search(r"(?i)sha\d|md5|sum|\.(sig|asc)", line)
        ):
            is_latest_download = False
    return False

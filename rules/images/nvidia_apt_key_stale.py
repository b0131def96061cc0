import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, Finding, links_to, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts.base_images import PYTORCH_WITH_THE_OLD_KEY
from gpulint.facts.distributions import TENSORFLOW_WITH_THE_OLD_KEY
from gpulint.facts.provenance import version
from gpulint.model.earlier_steps import before, commands_before, commands_matching
from gpulint.model.images.references import Image
from gpulint.model.nearby_commands import commands_around, mentions, texts_used_by
from gpulint.model.project import Project
from gpulint.model.things import Command

_OLD_KEY = r"(?i)(?:0x)?[\da-f]*7fa2af80"
# The address of a folder, and not of a key or a package in it; or the package that adds the repository.
_CUDA_REPOSITORY = r"https?://\S*/compute/cuda/repos/[^\s.]*(?!\S)|/cuda-repo-(?!\S*local)\S*\.deb"
# These had no more updates by 2022, and are not known to have been signed again.
_FROZEN = r"ubuntu(12|13|14|15|17|1810)"
_NEEDS_NO_OLD_KEY = r"(?i)3bf863cc|cuda-(archive-)?keyring|trusted[=:] ?yes|allow-?(unauthenticated|insecure)"


@rule("nvidia-apt-key-stale", ERROR, fix="unsafe", programs=("apt-key", "gpg", "curl", "wget", "ADD"))
def nvidia_apt_key_stale(command: Command, project: Project) -> Iterator[Finding]:
    """The CUDA repository is added with only the signing key that NVIDIA retired."""
    key = next((text for text in texts_used_by(command) if re.search(_OLD_KEY, text.chars)), None)
    environment = command.environment
    # Other bases, NVIDIA's own among them, may already trust the new key.
    is_plain = command.is_on_host or (environment and environment.base and environment.base.family == "plain")
    if key is None or "devtools" in key.chars or not is_plain:
        return
    commands = commands_around(command, project)
    repository = next(mentions(commands, _CUDA_REPOSITORY), None)
    if repository is None or re.search(_FROZEN, repository.chars) or any(mentions(commands, _NEEDS_NO_OLD_KEY)):
        return
    is_from_cuda = "/compute/cuda/repos/" in key.chars
    if not is_from_cuda and any(mentions(commands, r"/compute/cuda/repos/\S*\.(pub|gpg)")):
        return
    # The machine-learning repository is still signed with the old key.
    is_still_needed = any(mentions(commands, "/machine-learning/repos/"))
    name = key.search(r"/(7fa2af80)\.pub", 1) if is_from_cuda and not is_still_needed else None
    yield Finding(
        key,
        "NVIDIA stopped signing the CUDA repository with key 7fa2af80 in 2022, so `apt-get update` rejects it",
        "Add key 3bf863cc, or install the `cuda-keyring` package",
        unsafe_fix("Fetch key 3bf863cc", name.replace_with("3bf863cc") if name else None),
        links_to(repository, "the repository is added here"),
    )


@nvidia_apt_key_stale.also(programs=("apt",))
def _in_the_base(command: Command) -> Iterator[Finding]:
    environment = command.environment
    base = environment.base if environment and "update" in command.words else None
    if not (base and _has_only_the_old_key(base)) or command.is_tested:
        return
    if any(commands_before(command, r"^(\S*/)?(bash|sh|source|\.|\S+\.sh)( |$)")):
        return
    earlier = before(command)
    is_mended = any(commands_matching([*earlier, command], rf"{_NEEDS_NO_OLD_KEY}|/etc/apt|apt-key|\.list"))
    if not is_mended and not any(commands_matching(earlier, r"^apt\S* .*update")):
        yield Finding(
            command.text,
            f"`{base.text}` has only the key that NVIDIA retired in 2022, so `apt-get update` stops with NO_PUBKEY",
            "Add key 3bf863cc first, or remove NVIDIA's lists from /etc/apt/sources.list.d",
            related=links_to(base.text, "this image names NVIDIA's repository"),
        )


def _has_only_the_old_key(base: Image) -> bool:
    tag = base.tag.chars if base.tag else ""
    if base.family == "tensorflow":
        return "gpu" in tag and any(first <= version(tag) < past for first, past in TENSORFLOW_WITH_THE_OLD_KEY)
    first, past = PYTORCH_WITH_THE_OLD_KEY
    return base.family == "pytorch" and "devel" in tag and first <= version(tag) < past

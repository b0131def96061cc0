import re
from collections.abc import Iterator

from gpulint.engine.finding import NOTE, WARNING, Finding, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.fixes.word_edits import appended, pin_edits
from gpulint.model.floating import floats
from gpulint.model.images.references import ImageRef
from gpulint.model.library_versions import ROCM_REPOSITORY, as_published, folder_for, is_sdk_wheel, with_wildcard
from gpulint.model.named_versions import culprit
from gpulint.model.nearby_commands import is_overwritten_unread, texts_used_by
from gpulint.model.own_images import is_local
from gpulint.model.packages.installs import Install
from gpulint.model.project import Project
from gpulint.model.things import Command

_ROLLING_FOLDER = ROCM_REPOSITORY + r"(?P<folder>latest|debian)(?![\w.-]|\S*\.(?:key|gpg|asc))"

# ROCm dropped Ubuntu 20.04 in its 6 series, so these images no longer follow the newest release.
_DROPPED_SYSTEM = r"ubuntu-(16|18|20)\.04"


@rule("rocm-unpinned", WARNING, fix="unsafe")
def rocm_unpinned(reference: ImageRef, project: Project) -> Iterator[Finding]:
    """ROCm comes from an image, repository or wheel that follows the newest release."""
    image, tag = reference.image, reference.image.tag
    if image.family != "rocm" or not image.is_rolling or image.is_a_cluster_tool or is_local(project, image):
        return
    if tag and re.search(r"rocm[-_]?\d", tag.chars):
        return
    release = as_published(_pin(project)) if image.is_bare_rocm else None
    edits = None
    if release:
        edits = (
            tag[: len(tag.chars.partition("-")[0])].replace_with(release)
            if tag
            else appended(image.text, f":{release}")
        )
    yield Finding(
        culprit(image.text, tag),
        f"`{image.text}` follows the newest ROCm, which may drop your GPU or need a newer driver",
        "Use a tag that names a ROCm release, or add a digest",
        unsafe_fix(f"Use ROCm {release}", edits),
        severity=NOTE if re.search(_DROPPED_SYSTEM, image.repository) else None,
    )


@rocm_unpinned.also(triggers=["radeon"])
def _repository(command: Command, project: Project) -> Iterator[Finding]:
    for text in texts_used_by(command):
        for match in re.finditer(_ROLLING_FOLDER, text.chars):
            if is_overwritten_unread(command, project):
                return
            folder, release = text.group(match, "folder"), folder_for(match["kind"], _pin(project))
            yield Finding(
                culprit(text.group(match), folder),
                f"`{folder}` under repo.radeon.com follows the newest ROCm, which may drop your GPU or system",
                f"Put a release in place of `{folder}`",
                unsafe_fix(f"Use ROCm {release}", folder.replace_with(release) if release else None),
            )


@rocm_unpinned.also()
def _wheel(install: Install, project: Project) -> Iterator[Finding]:
    if not is_sdk_wheel(install) or not floats(install, project):
        return
    group = install.group
    has_versioned_index = any(re.search(r"rocm[-_a-z/]*\d+\.\d", index.chars) for index in group.indexes.all)
    # A ROCm build of torch, and each wheel of the SDK, asks for the SDK of its own release.
    is_decided = any(other.pin and (other.name == "torch" or is_sdk_wheel(other)) for other in group.installs)
    if not has_versioned_index and not is_decided:
        written = with_wildcard(_pin(project), 3) if _pin(project) else None
        yield Finding(
            install.text,
            f"`{install.name_text}` installs whichever ROCm is newest, which may drop your GPU or need a newer driver",
            "Give it a version",
            unsafe_fix(f"Pin it to {written}", pin_edits(install, written)),
        )


def _pin(project: Project) -> str:
    return next(iter(project.options.pins.get("rocm", ())), "")

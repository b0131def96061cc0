"""The tag that an image moves to."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gpulint.facts import base_images, cuda_images, rocm_images, wheels
from gpulint.facts import torch as torch_facts
from gpulint.facts.provenance import Version, dotted, version
from gpulint.fixes.upgrade.changes import CannotMove, Change, change
from gpulint.fixes.upgrade.goals import Target
from gpulint.fixes.word_edits import appended
from gpulint.model.images.bases import environment_from
from gpulint.model.images.references import Image, ImageRef
from gpulint.model.library_versions import as_published
from gpulint.model.named_versions import in_image
from gpulint.model.project import Project
from gpulint.model.text import Text

_SYSTEM = r"(?:ubuntu|centos|ubi|rockylinux|oraclelinux|amzn|azl|cm)[\d.]+$"
_DEFAULT_SYSTEM = "ubuntu22.04"
# Older images were not published for every build.
_EVERY_PYTORCH_IMAGE_FROM = (2, 1)


def follow_image(image: Image, target: Target, project: Project) -> list[Change]:
    """Raises `CannotMove`."""
    wanted = {target.component: target.toolkit, "torch": target.torch}
    named = [mention for mention in in_image(image) if wanted.get(mention.component)]
    is_tensorflow = image.family == "tensorflow" and image.is_for_gpus and target.toolkit
    needs_a_tag = is_tensorflow or _is_withdrawn(image) or (rolls_with(image) == target.component and target.toolkit)
    if not needs_a_tag and all(one.agrees_with(wanted[one.component]) for one in named):
        return []
    tag = image.tag or image.text[len(image.text.chars) :]
    changes = list(_retagged(image, tag, target, project))
    if changes and image.digest:
        raise CannotMove(image.text, "its image is held by a digest", "Take the digest off, and pin the new tag's")
    return changes


def rolls_with(image: Image) -> str | None:
    """The toolkit whose newest release a `latest` image follows, if its named tags are known."""
    if image.tag and not re.fullmatch(r"latest(-complete)?", image.tag.chars):
        return None
    is_amds = image.repository == "rocm/pytorch" or image.repository.startswith("rocm/dev-ubuntu")
    return None if image.digest else "rocm" if is_amds else "cuda" if image.family == "pytorch" else None


def _retag(image: Image, new: str, reason: str) -> Iterator[Change]:
    return (
        change(image.tag, new, reason)
        if image.tag
        else iter([Change(image.text, appended(image.text, f":{new}"), reason)])
    )


def _is_withdrawn(image: Image) -> bool:
    release = image.tag.search(r"^[\d.]+(?=-)") if image.tag and image.family == "cuda" and not image.digest else None
    return bool(release and release.chars not in cuda_images.RELEASES and cuda_images.is_judged(version(release.chars)))


def _retagged(image: Image, tag: Text, target: Target, project: Project) -> Iterator[Change]:
    if image.family == "cuda":
        return _cuda(tag, target, project) if target.toolkit else iter(())
    if image.family == "pytorch":
        return _pytorch(image, tag, target)
    if image.family == "tensorflow":
        return _tensorflow(tag, target)
    if image.family == "ngc" and image.repository in base_images.NGC_MONTHLY:
        return _ngc(image, tag, target)
    if image.repository.startswith("rocm/dev-ubuntu"):
        return _rocm(image, tag, target)
    if image.repository == "rocm/pytorch":
        return _rocm_pytorch(image, tag, target)
    raise _no_tag(image.text, f"`{image.name}`", target)


def _no_tag(at: Text, what: str, target: Target) -> CannotMove:
    wanted = target.toolkit_name if target.toolkit else f"torch {dotted(target.torch)}"
    return CannotMove(at, f"no tag of {what} for {wanted} is known", "Choose its tag by hand, and upgrade again")


def new_system(image: Image, target: Target) -> str | None:
    """The distribution that the image gets, if the new toolkit lacks the one that it has."""
    old = environment_from(image).os
    if not old or not target.toolkit:
        return None
    if image.family == "cuda" and target.component == "cuda":
        offered = _cuda_systems(target, old, "cudnn" in image.text.chars)
    else:
        offered = list(rocm_images.systems_of(target.toolkit)) if image.is_bare_rocm else []
    return None if old in offered else _nearest_system(old, offered)


def _cuda_systems(target: Target, old: str, with_cudnn: bool) -> list[str]:
    toolkit = target.toolkit
    releases = (row for name, row in cuda_images.RELEASES.items() if version(name)[: len(toolkit)] == toolkit)
    offered = [system for release in releases for system in release.systems(with_cudnn)]
    return [target.system] if target.system in offered and _parts(old) < _parts(target.system) else offered


def _nearest_system(old: str, offered: list[str]) -> str | None:
    name, number = _parts(old.replace("centos", "rockylinux"))
    alike = sorted((system for system in offered if _parts(system)[0] == name), key=_parts)
    return next((system for system in alike if _parts(system)[1] >= number), alike[-1] if alike else None)


def _parts(system: str) -> tuple[str, Version]:
    name = system.rstrip("0123456789.")
    return name, version(system.removeprefix(name))


def _cuda(tag: Text, target: Target, project: Project) -> Iterator[Change]:
    old, cudnn, system = tag.search(r"^[\d.]+"), tag.search(r"cudnn[\d.]*"), tag.search(_SYSTEM)
    has_flavour = re.search("-(base|runtime|devel)$", tag.chars)
    if old is None or "tensorrt" in tag.chars or not (system or has_flavour):
        raise _no_tag(tag, "`nvidia/cuda` of this form", target)
    written = system.chars if system else _DEFAULT_SYSTEM
    offered = _cuda_systems(target, written, bool(cudnn))
    kept = written if written in offered else _nearest_system(written, offered)
    release = kept and cuda_images.newest_patch(target.toolkit, kept, bool(cudnn))
    if not (kept and release):
        raise _no_tag(tag, f"`nvidia/cuda` on {written}" + " with cuDNN" * bool(cudnn), target)
    minor, _, patch = release.rpartition(".")
    if len(version(old.chars)) == 2 and old.pieces[-1].via != tag.pieces[-1].via and _is_used_elsewhere(old, project):
        # A variable of two parts keeps them, since its other uses may take no third.
        yield from change(old, minor, target.why_toolkit)
        yield from change(tag[len(old.chars) : len(old.chars) + 1], f".{patch}-", "a tag names all three parts")
    else:
        yield from change(old, release, target.why_toolkit)
    if cudnn:
        yield from change(cudnn, cuda_images.RELEASES[release].cudnn, "its images name cuDNN so")
    if system:
        yield from change(system, kept, f"{written} is too old" if target.system else f"it has no image for {written}")
    else:
        yield Change(tag, tag.append(f"-{kept}"), "its tags name a system")


def _is_used_elsewhere(value: Text, project: Project) -> bool:
    """Whether a variable serves anything but the names of images."""
    in_images = {link.span for image in project.all(ImageRef) for piece in image.text.pieces for link in piece.via}
    return not project.uses_of(value.span) <= in_images


def _pytorch(image: Image, tag: Text, target: Target) -> Iterator[Change]:
    match = re.match(r"([\d.]+)-cuda([\d.]+)-cudnn(\d+)-", tag.chars)
    if not ((match or rolls_with(image)) and target.variant) or target.torch < _EVERY_PYTORCH_IMAGE_FROM:
        raise _no_tag(tag, "`pytorch/pytorch`", target)
    if not match:
        cuda, cudnn = dotted(torch_facts.toolkit_of(target.variant)), torch_facts.cudnn_of(target.torch)
        yield from _retag(image, f"{dotted(target.torch)}-cuda{cuda}-cudnn{cudnn}-runtime", target.why_toolkit)
        return
    yield from change(tag.group(match, 1), dotted(target.torch), target.why_torch)
    yield from change(tag.group(match, 2), dotted(torch_facts.toolkit_of(target.variant)), target.why_toolkit)
    yield from change(tag.group(match, 3), str(torch_facts.cudnn_of(target.torch)), "that torch brings this cuDNN")


def _tensorflow(tag: Text, target: Target) -> Iterator[Change]:
    old = tag.search(r"^[\d.]+")
    builds = [build for build in wheels.BUILDS["tensorflow"] if build.cuda == target.toolkit[0]]
    if not builds:
        raise CannotMove(tag, f"TensorFlow has no build for {target.toolkit_name}", "Keep this image on an older CUDA")
    if old and not any(build.holds(version(old.chars)) for build in builds):
        yield from change(old, dotted((*builds[0].first, 0)), f"the nearest TensorFlow for {target.toolkit_name}")


def _ngc(image: Image, tag: Text, target: Target) -> Iterator[Change]:
    old = tag.search(r"^\d\d\.\d\d(?!.*igpu)")
    if image.repository == "nvidia/tensorflow" and target.toolkit >= (13,):
        raise CannotMove(tag, f"TensorFlow has no build for {target.toolkit_name}", "Keep this image on an older CUDA")
    torch = target.torch[:2] if image.repository == "nvidia/pytorch" else ()
    written = f"{image.repository}:{tag.chars}"
    months = [
        name
        for name, month in base_images.NGC.items()
        if version(month.cuda)[: len(target.toolkit)] == target.toolkit
        and version(month.torch)[: len(torch)] == torch
        and all(first <= name <= last for pattern, first, last in base_images.NGC_NAMES if re.match(pattern, written))
    ]
    # NVIDIA stopped publishing its TensorFlow images, so only the first month of a CUDA is sure.
    if not (old and months) or (image.repository == "nvidia/tensorflow" and months[0] > "25.01"):
        raise _no_tag(tag, f"`{image.name}`", target)
    yield from change(old, months[0], target.why_toolkit if target.toolkit else target.why_torch)


def _rocm(image: Image, tag: Text, target: Target) -> Iterator[Change]:
    ubuntu = image.name.search(r"[\d.]+$")
    if not (ubuntu and tag.is_known) or (*target.toolkit, 0)[:3] not in rocm_images.RELEASES:
        raise _no_tag(image.text, f"`{image.name}`", target)
    release = as_published(dotted(target.toolkit))
    yield from _retag(image, f"{release}{'-complete' * tag.chars.endswith('-complete')}", target.why_toolkit)
    if system := new_system(image, target):
        yield from change(ubuntu, system.removeprefix("ubuntu"), f"it has no image for Ubuntu {ubuntu}")


def _rocm_pytorch(image: Image, tag: Text, target: Target) -> Iterator[Change]:
    held = environment_from(image)
    toolkit = target.toolkit or (held.rocm.version if held.rocm else ())
    release = as_published(dotted(toolkit)) if len(toolkit) > 2 else rf"{dotted(toolkit)}(\.\d)?"
    tags = [one for one in rocm_images.PYTORCH_TAGS if re.fullmatch(f"rocm{release}_.*_{dotted(target.torch)}", one)]
    if not tags:
        raise _no_tag(tag, "`rocm/pytorch`", target)
    yield from _retag(image, next((one for one in tags if f"_{held.os}_" in one), tags[0]), target.why_toolkit)

"""Images that the project builds itself, which are not pulled from anywhere."""

import posixpath
import re
from collections.abc import Iterator

from gpulint.files.limits import Unreadable
from gpulint.formats import registry
from gpulint.model.images.references import Image
from gpulint.model.project import Project

_BUILDERS = (registry.SHELL, registry.YAML, registry.MAKEFILE, registry.BAKE, registry.DOCKERFILE)
# What stands before a name that a build gives: on a command line, or in the list of an action or a Bake target.
_NAMING = (
    r"(?:\b(?:build|bud)\b.*\s(?:-t|--tag)[ =]+|(?:docker|podman) (?:image )?(?:(?:tag|commit) \S+|push) +"
    r"|\bimages: +(?=[\w$])"
    r"|\btags *[:=][^\w$]*+(?:(?>[\w./-]+[:/]\S+)[^\w$]++)*?)"
)
_PUSHES_TO_GITHUB = rb"(?i)\spackages: *write|(registry: *|login )\W?ghcr\.io"


def is_local(project: Project, image: Image) -> bool:
    # No official image is for GPUs, so a name with no owner is one that was given on this machine.
    if image.registry.startswith("localhost") or (not image.registry and "/" not in image.repository):
        return True
    return project.once((is_local, image.text.chars), lambda: _is_built(project, image) or _is_pushed(project, image))


def _is_pushed(project: Project, image: Image) -> bool:
    """Whether the project pushes to that registry under a computed name, and is by the image's owner."""
    owner = re.escape(image.repository.partition("/")[0]).encode()
    workflows = (path for path in project.paths if path.startswith(".github/workflows/"))
    if image.registry != "ghcr.io" or not any(project.mentions(path, _PUSHES_TO_GITHUB) for path in workflows):
        return False
    badge = rb"(?i)github\.com/%s/[\w.-]+/(actions|workflows|pkgs)\b|git clone \S*github\.com[/:]%s/" % (owner, owner)
    return any(project.mentions(path, badge) for path in project.paths if path.lower().startswith("readme"))


def _is_built(project: Project, image: Image) -> bool:
    name = rf"""["']?(?:docker\.io/)?{re.escape(image.name.chars.removeprefix("docker.io/"))}"""
    last = image.repository.rpartition("/")[2]
    if image.family == "other":
        # The owner is often left to a variable or a secret.
        name = rf"""(?:{name}|["']?\$(?:\{{\{{[^}}]*\}}\}}|[{{(]?\w+[}})]?)/{re.escape(last)})(?![\w./-])"""
    else:
        # Others publish under a vendor's name too, so the tag has to be the same.
        tag = re.escape(image.tag.chars) if image.tag else "latest"
        name += rf"(?::{tag}){'?' * (tag == 'latest')}(?![\w./:-])"
    for path, text in _files_naming(project, last):
        lines = "\n".join([line for line in text.split("\n") if last.lower() in line.lower()])
        if not re.search(f"(?i){name}", lines):
            continue
        # A build script often keeps the name in a variable.
        variables = re.findall(rf"\b(\w++)(?: *[:?]?= *|: +)(?:\S*:-)?{name}", lines)
        spellings = [name, *(rf"""["']?\$[{{( ]*(?:env\.)?{variable}\b""" for variable in set(variables))]
        if re.search(f"{_NAMING}(?i:{'|'.join(spellings)})", text):
            return True
        if "build:" in text and any(re.match(name, built) for built in _built_by_compose(project, path)):
            return True
    return False


def _files_naming(project: Project, name: str) -> Iterator[tuple[str, str]]:
    for path in project.paths:
        if project.tree.kind(path) in _BUILDERS or posixpath.basename(path).startswith("README"):
            data = project.tree.peek(path)
            if name.encode() in data:
                yield path, re.sub(r"\\\r?\n", " ", data.decode("utf-8", "replace"))


def _built_by_compose(project: Project, path: str) -> Iterator[str]:
    from gpulint.formats.yaml import syntax as yaml

    try:
        documents = yaml.parse(project.tree.source(path)) if project.tree.kind(path) == registry.YAML else []
    except Unreadable:
        return
    services = (service for document in documents for _, service in document["services"].items())
    yield from (service["image"].string or "" for service in services if service["build"])

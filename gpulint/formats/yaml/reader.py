"""Tells what a YAML file is from its place and its shape, and hands it to its reader."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from gpulint.files.limits import Unreadable, looks_unreadable
from gpulint.files.source import Source
from gpulint.files.spans import Span
from gpulint.formats import registry
from gpulint.formats.registry import load
from gpulint.formats.yaml import syntax as yaml
from gpulint.formats.yaml.documents import documents_of
from gpulint.model.project import Project

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml")
GITLAB_ROOT = ".gitlab-ci.yml"

# Most YAML is data, so a file must show both a key of something that is read and a reason to read it.
_SHAPES = rb"""(?:jobs|runs|dependencies|kind|apiVersion)["']?\s*:"""
_REASONS = (
    *b"cuda,cudn,rocm,nvidia,nvcc,nccl,torch,xla_,hsa_,gpu,radeon,tensor,jax,/dev/dri,cupy,onnx,libcu,libnv".split(
        b","
    ),
    *b"hipcc,hip_,vllm,sglang,nvcr,build-push,docker build,buildx,podman build,.sh, -r , -c ".split(b","),
)
# An anchor whose value repeats an alias, as each level of an alias bomb does.
_NESTED_ALIASES = rb"&[\w-]++\s[^&*]{0,40}\*([\w-]++)[^&*]{0,40}\*\1\b"


class CondaFile(NamedTuple):
    """A conda environment. It is read last, and only if no image build has installed it."""

    path: str


def read_yaml(project: Project, path: str) -> None:
    tree, data = project.tree, project.tree.peek(path)
    folder, name = posixpath.split(path)
    has_gitlab = tree.has(GITLAB_ROOT) or name.endswith(GITLAB_ROOT)
    if has_gitlab and load("gitlab.reader:read_pipeline")(project, path):
        return
    if name in KUSTOMIZATIONS:
        load("kubernetes.reader:read_manifests")(project, path)
    elif "values" in name and tree.has(posixpath.join(folder, "Chart.yaml")):
        load("kubernetes.helm:read_values")(project, folder)
    elif is_worth_parsing(path, data, project.options.reads_everything):
        for reader in dict.fromkeys(_reader_of(path, document) for document in documents_of(project, path)):
            if reader:
                load(reader)(project, path)


def read_block(project: Project, source: Source, lines: Span) -> None:
    """YAML that a page shows. It may be a part of a file, or no valid YAML at all."""
    try:
        documents = yaml.parse(source, lines)
    except Unreadable:
        return
    for document in documents:
        if document["services"].is_mapping:
            load("compose.reader:read_excerpt")(project, document)
        elif document["kind"]:
            load("kubernetes.pods:read_resource")(project, document, is_partial=True)


def note_conda_file(project: Project, path: str) -> None:
    project.add(CondaFile(path))


def is_worth_parsing(path: str, data: bytes, needs_no_reason: bool = False) -> bool:
    if "templates/" in path and re.search(rb"\{\{-?\s*(\.Values|\.Release|\.Chart|include )", data):
        return False
    if registry.is_named_as_build_yaml(path) or may_be_compose(path, data) or looks_unreadable(data):
        return True
    if b"&" in data and re.search(_NESTED_ALIASES, data):
        return True
    lowered = data.lower()
    has_reason = needs_no_reason or any(word in lowered for word in _REASONS)
    return has_reason and bool(re.search(_SHAPES, data))


def _reader_of(path: str, document: yaml.Node) -> str | None:
    if document["kind"] or document["apiVersion"]:
        return "kubernetes.reader:read_manifests"
    if (document["jobs"].is_mapping and (document["on"] or ".github/" in path)) or document["runs"]["steps"]:
        # GitHub runs only the root's workflows.
        return None if "/.github/workflows/" in path else "workflow.reader:read_workflow"
    if is_compose(path, document):
        return "compose.reader:read_compose"
    is_conda = document["dependencies"].is_sequence and (document["channels"] or re.search(r"(?i)env|conda", path))
    return "yaml.reader:note_conda_file" if is_conda else None


def may_be_compose(path: str, data: bytes) -> bool:
    """Its GPU image may be named only in `.env` or in another file, so its shape is reason enough."""
    is_shaped = re.search(rb"""services["']?\s*:""", data) and not re.search(rb"(?m)^(jobs|kind|stages):", data)
    return bool(is_shaped) or ("compose" in path and b"include" in data)


def is_compose(path: str, document: yaml.Node) -> bool:
    return document["services"].is_mapping or (document["include"].is_sequence and "compose" in path)

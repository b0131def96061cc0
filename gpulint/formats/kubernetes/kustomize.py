"""The resources that a kustomization gives, as `kubectl kustomize` builds them."""

from __future__ import annotations

import posixpath
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from gpulint.files import limits
from gpulint.files.limits import Unreadable
from gpulint.files.tree import join
from gpulint.formats.kubernetes.patches import json_patched, strategically_merged
from gpulint.formats.yaml import syntax as yaml
from gpulint.formats.yaml.documents import documents_of
from gpulint.formats.yaml.entries import strings
from gpulint.formats.yaml.reader import KUSTOMIZATIONS
from gpulint.formats.yaml.syntax import Node
from gpulint.model.project import Project
from gpulint.model.text import Text

_PATCH_LISTS = ("patchesStrategicMerge", "patches", "patchesJson6902")
_MOST_KUSTOMIZATIONS = 1000


class Resource(NamedTuple):
    node: Node
    # A patch with no base here, or a resource that a patch which was not followed may change.
    is_partial: bool = False
    # False if something that was not followed may replace its images.
    has_images: bool = True
    # The names that prefixes and suffixes gave it. A patch may use any of them.
    later_names: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return (self.node["metadata"]["name"].string or "", *self.later_names)


class Kustomization:
    """`files` are all that it reads. `spare_images` are set for resources that are not in the project."""

    def __init__(self, project: Project, path: str) -> None:
        """Raises `Unreadable`."""
        self._project = project
        self._builds = 0
        self.files: set[str] = set()
        self.spare_images: list[Text] = []
        self.resources = self._build(path, [], ())

    def _build(self, path: str, given: list[Resource], outer: tuple[str, ...]) -> list[Resource]:
        """A component is `given` the resources of the kustomization that uses it."""
        self._builds += 1
        if path in outer or self._builds > _MOST_KUSTOMIZATIONS or len(outer) > limits.INCLUDE_DEPTH:
            raise Unreadable(f"its resources lead back to it, or past the limit of {limits.INCLUDE_DEPTH} levels")
        folder, resources = posixpath.dirname(path), list(given)
        for document in self._documents("", path):
            for name in (*strings(document["resources"]), *strings(document["bases"])):
                if inner := self._kustomization_in(folder, name.chars):
                    resources += self._build(inner, [], (*outer, path))
                else:
                    resources += map(Resource, self._documents(folder, name.chars))
            for name in strings(document["components"]):
                inner = self._kustomization_in(folder, name.chars)
                resources = self._build(inner, resources, (*outer, path)) if inner else list(map(_open, resources))
            for entry in (entry for key in _PATCH_LISTS for entry in document[key]):
                resources = self._patched(resources, entry, folder)
            prefix, suffix = document["namePrefix"].string or "", document["nameSuffix"].string or ""
            resources = [
                one._replace(later_names=(*one.later_names, prefix + one.names[-1] + suffix)) for one in resources
            ]
            for entry in document["images"]:
                resources = self._with_image(resources, entry)
            if document["transformers"] or self._replaces_images(document["replacements"], folder):
                resources = list(map(_open, resources))
        return resources

    def _kustomization_in(self, folder: str, name: str) -> str | None:
        paths = (join(folder, f"{name}/{file}") for file in KUSTOMIZATIONS)
        return next((path for path in paths if path and self._project.tree.has(path)), None)

    def _documents(self, folder: str, name: str) -> list[Node]:
        path = join(folder, name) or ""
        self.files.add(path)
        return documents_of(self._project, path)

    def _replaces_images(self, replacements: Node, folder: str) -> bool:
        loaded = (self._documents(folder, path) if (path := one["path"].string) else [one] for one in replacements)
        fields = (node.string or "" for documents in loaded for document in documents for node in document.walk())
        return any(re.search(r"\.(image|resources)\b", field) for field in fields)

    def _patches(self, entry: Node, folder: str) -> list[Node]:
        inline = entry["patch"] or entry
        if inline.style != "|":
            return self._documents(folder, entry["path"].string or entry.string or "")
        with suppress(Unreadable):
            return yaml.parse(inline.source, inline.span._replace(start=inline.source.line_end(inline.span.start)))
        return []

    def _patched(self, resources: list[Resource], entry: Node, folder: str) -> list[Resource]:
        target, patches = entry["target"], self._patches(entry, folder)
        if not patches or target["labelSelector"] or target["annotationSelector"]:
            is_about_images = not patches or any(_names_an_image(patch) for patch in patches)
            unsure = [_open(one, is_about_images) if _is_target(one, target) else one for one in resources]
            return [*unsure, *(Resource(patch, is_partial=True) for patch in patches)]
        for patch in patches:
            chosen = [one for one in resources if _is_target(one, target or patch)]
            if patch["$patch"].string == "delete":
                resources = [one for one in resources if one not in chosen]
            elif chosen:
                resources = [_apply(patch, one) if one in chosen else one for one in resources]
            else:
                resources = [*resources, Resource(patch, is_partial=True)]
        return resources

    def _with_image(self, resources: list[Resource], entry: Node) -> list[Resource]:
        name, matched = entry["name"].text, []

        def replaced(node: Node, key: str = "") -> Node:
            if node.is_mapping:
                return node.holding({field: replaced(value, field) for field, value in node.fields.items()})
            if node.is_sequence:
                return node.holding([replaced(item) for item in node])
            written = node.text if key == "image" else None
            if not (name and written and re.match(rf"{re.escape(name.chars)}($|[:@])", written.chars)):
                return node
            matched.append(written)
            return node.holding(_new_image(written[: len(name.chars)], written[len(name.chars) :], entry))

        resources = [one._replace(node=replaced(one.node)) for one in resources]
        if name and not matched and entry["newTag"]:
            self.spare_images.append(_new_image(name, name[:0], entry))
        return resources


def _new_image(name: Text, version: Text, entry: Node) -> Text:
    """A finding belongs on the new tag, so the rest stands where that does."""
    name, tag, digest = entry["newName"].text or name, entry["newTag"].text, entry["digest"].text
    if digest:
        return Text.derived(f"{name.chars}@", digest.span.at_start()) + digest
    return Text.derived(f"{name.chars}:", tag.span.at_start()) + tag if tag else name + version


def _open(resource: Resource, may_lose_images: bool = True) -> Resource:
    return resource._replace(is_partial=True, has_images=resource.has_images and not may_lose_images)


def _names_an_image(patch: Node) -> bool:
    return any(node["image"] or (node.string or "").endswith("/image") for node in patch.walk())


def _is_target(resource: Resource, selector: Node) -> bool:
    """The selector is a patch itself, or its `target`."""
    wanted = selector["metadata"]["name"].string or selector["name"].string or ".*"
    kind = selector["kind"].string or ".*"
    return _fits(kind, resource.node["kind"].string or "") and any(_fits(wanted, name) for name in resource.names)


def _fits(pattern: str, name: str) -> bool:
    """Of a target's regular expression, only `|` and `.*` are followed."""
    return any(fnmatchcase(name, part.strip("^$()").replace(".*", "*")) for part in pattern.split("|"))


def _apply(patch: Node, resource: Resource) -> Resource:
    if patch.is_sequence:
        patched = json_patched(resource.node, patch)
        return resource._replace(node=patched) if patched else _open(resource)
    group = (resource.node["apiVersion"].string or "").rpartition("/")[0]
    body = patch.holding({key: value for key, value in patch.fields.items() if key not in ("kind", "metadata")})
    return resource._replace(node=strategically_merged(resource.node, body, merges_lists="." not in group))

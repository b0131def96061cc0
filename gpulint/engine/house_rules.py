"""Turns a declared house rule into a rule. It only matches patterns; no code of the user's is run."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from packaging.specifiers import SpecifierSet

from gpulint.config import house_rules
from gpulint.config.house_rules import HouseRule, is_range, split_exceptions
from gpulint.engine.finding import Finding, unsafe_fix
from gpulint.engine.rule import Check, Rule, Trigger
from gpulint.files.discovery import matcher
from gpulint.files.spans import Edit, Span
from gpulint.model.cmake.commands import CMakeCommand
from gpulint.model.images.references import ImageRef
from gpulint.model.packages.installs import Install, canonical
from gpulint.model.python.sites import Call, Import
from gpulint.model.text import Text
from gpulint.model.things import Setting


class _Match(NamedTuple):
    at: Text | Span
    edits: Sequence[Edit] | None


def compile_rule(house: HouseRule) -> Rule:
    rule = Rule(house.name, house.severity, house.message, house_rules.FAMILY)
    rule.fix = "unsafe" if house.replacement is not None else None
    rule.page_text = _page(house)
    subject, match = _MATCHERS[house.subject]
    is_included, is_excluded = matcher(house.paths), matcher(house.exclude)
    advice = house.help or (f"Use `{house.replacement}`" if house.replacement else "This is a rule of this project")

    def check(thing: Any) -> Iterator[Finding]:
        found = match(house, thing)
        path = (found.at if isinstance(found.at, Span) else found.at.span).path if found else ""
        if found and (not house.paths or is_included(path)) and not is_excluded(path):
            fix = unsafe_fix(f"Replace it with `{house.replacement}`", found.edits) if rule.fix else None
            yield Finding(found.at, house.message, advice, fix)

    in_python = house.subject in ("call", "import", "setting")
    wanted, _ = split_exceptions(house.patterns)
    rule.checks.append(Check(subject, check, tuple(map(_trigger, wanted)) if in_python else ()))
    return rule


def _page(house: HouseRule) -> str:
    conditions = {house.subject: house.patterns, **house.narrowers, "paths": house.paths, "exclude": house.exclude}
    lines = [f"- {key}: {', '.join(f'`{v}`' for v in values)}" for key, values in conditions.items() if values]
    lines += [f"- replacement: `{house.replacement}`"] * (house.replacement is not None)
    parts = (
        f"# {house.name}",
        house.message,
        house.help,
        "A house rule of this project. It matches:",
        "\n".join(lines),
    )
    return "\n\n".join(filter(None, parts)) + "\n"


def _trigger(pattern: str) -> Trigger:
    """The last whole word of the pattern stands at each use, or in the import that gives it another name."""
    words = re.findall(r"\w+", re.sub(r"\[.*?\]", "?", pattern))
    return Trigger(words[-1] if words else "")


def _any(patterns: Sequence[str], *names: str, fits: Callable[[str, str], bool] = fnmatchcase) -> bool:
    """A pattern that starts with `!` is an exception to the others. Exceptions alone let everything else match."""
    wanted, excepted = split_exceptions(patterns)
    is_wanted, is_excepted = (any(fits(name, one) for one in some for name in names) for some in (wanted, excepted))
    return is_wanted and not is_excepted


def _fits_version(version: str, pattern: str) -> bool:
    return SpecifierSet(pattern).contains(version) if is_range(pattern) else fnmatchcase(version, pattern)


def _narrowed(house: HouseRule, key: str, *values: str | None) -> bool:
    """An unknown value matches nothing."""
    known = (value for value in values if value is not None)
    fits = _fits_version if key == "version" else fnmatchcase
    return key not in house.narrowers or _any(house.narrowers[key], *known, fits=fits)


def _image(house: HouseRule, ref: ImageRef) -> _Match | None:
    image = ref.image
    names = {image.name.chars, f"{image.registry or 'docker.io'}/{image.repository}"}
    names |= set() if image.registry else {image.repository}
    tag = image.tag.value if image.tag else "latest"
    # An exception may hold for a tag that is not known, and `scratch` is never pulled.
    may_be_excepted = tag is None and any(":" in pattern for pattern in split_exceptions(house.patterns)[1])
    is_no_image = image.repository == "scratch" and "scratch" not in house.patterns
    if not image.is_name_known or may_be_excepted or is_no_image:
        return None
    if not _any(house.patterns, *names, *(f"{name}:{tag}" for name in names if tag)):
        return None
    new = house.replacement or ""
    # A replacement without a tag keeps the tag.
    return _Match(ref.text, (ref.text if re.search(r"[:@][^/]*$", new) else image.name).replace_with(new))


def _install(house: HouseRule, install: Install) -> _Match | None:
    patterns = [canonical(pattern) if install.is_python else pattern.lower() for pattern in house.patterns]
    managers = (install.manager, "pip" if install.is_python else None)
    is_match = install.name_text.is_known and _any(patterns, install.name) and _narrowed(house, "manager", *managers)
    if not is_match or not _narrowed(house, "version", install.version):
        return None
    new = house.replacement or ""
    return _Match(install.text, (install.text if re.search(r"[=<>@]", new) else install.name_text).replace_with(new))


def _setting(house: HouseRule, setting: Setting) -> _Match | None:
    if not _any(house.patterns, setting.name) or not _narrowed(house, "value", setting.text.value):
        return None
    if "value" in house.narrowers:
        return _Match(setting.text, setting.text.replace_with(house.replacement or ""))
    span = setting.name_span
    margin, is_uneven = divmod(span.end - span.start - len(setting.name), 2)
    # In Python the name stands in quotes.
    inner = Span(span.path, span.start + margin, span.end - margin)
    return _Match(span, [Edit(inner, house.replacement or "")] if margin in (0, 1) and not is_uneven else None)


def _renamed(house: HouseRule, name: str) -> str:
    """With the pattern `a.*` and the replacement `b.*`, `a.x` becomes `b.x`."""
    new = house.replacement or ""
    prefix = next((p[:-1] for p in house.patterns if p.endswith("*") and name.startswith(p[:-1])), None)
    return new[:-1] + name[len(prefix) :] if prefix is not None and new.endswith("*") else new


def _call(house: HouseRule, call: Call) -> _Match | None:
    if not call.name or not _any(house.patterns, call.name):
        return None
    module, new = call.module, _renamed(house, call.name)
    edits = [module.edit(*module.extent(call.node.func), new)]
    package = new.partition(".")[0]
    if "." in new and module.bindings.owner(package, call.node) is None:
        imports = [node for node in module.root.body if isinstance(node, (ast.Import, ast.ImportFrom))]
        earlier = [module.extent(node)[1] for node in imports if node.lineno < call.node.lineno]
        line_end = module.code.chars.find("\n", earlier[-1]) if earlier else -1
        edits = [*edits, module.edit(line_end, line_end, f"\nimport {new.rpartition('.')[0]}")] if line_end >= 0 else []
    return _Match(module.span(call.node.func), edits if "*" not in new and edits else None)


def _import(house: HouseRule, imported: Import) -> _Match | None:
    parts = imported.name.split(".")
    packages = [".".join(parts[:length]) for length in range(1, len(parts) + 1)]
    matched = next((package for package in packages if _any(house.patterns, package)), None)
    if matched is None:
        return None
    module, node, new = imported.module, imported.node, _renamed(house, matched)
    origin = getattr(node, "module", None)
    start = module.code.chars.find(matched, *module.extent(node if origin else imported.alias))
    # The name that the import binds must stay, or the rest of the file would break.
    can_edit = start >= 0 and "*" not in new and (len(matched) <= len(origin) if origin else True)
    if not origin and not imported.alias.asname:
        can_edit, new = can_edit and len(parts) == 1, f"{new} as {matched}"
    return _Match(module.span(node), [module.edit(start, start + len(matched), new)] if can_edit else None)


def _cmake(house: HouseRule, command: CMakeCommand) -> _Match | None:
    if not _any([pattern.lower() for pattern in house.patterns], command.name):
        return None
    if "argument" not in house.narrowers:
        return _Match(command.text, [Edit(command.text.span, house.replacement or "")])
    found = next((argument for argument in command.arguments if _narrowed(house, "argument", argument.value)), None)
    return _Match(found, found.replace_with(house.replacement or "")) if found else None


_MATCHERS: dict[str, tuple[type, Any]] = {
    "image": (ImageRef, _image),
    "install": (Install, _install),
    "setting": (Setting, _setting),
    "call": (Call, _call),
    "import": (Import, _import),
    "cmake": (CMakeCommand, _cmake),
}

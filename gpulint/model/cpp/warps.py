"""The masks that warp functions are given, and the lanes that they meet."""

from __future__ import annotations

import re
from collections.abc import Iterable

from gpulint.facts.hip_api import has_64_lanes
from gpulint.model.cpp.declarations import is_32_bit_type
from gpulint.model.cpp.files import CppFile, Site
from gpulint.model.cpp.functions import Function
from gpulint.model.cpp.units import Unit

WARP_SIZE = frozenset({"warpSize"})


def has_32_bit_type(unit: Unit, expression: str, at: Site) -> bool:
    """On Linux a `long` has 64 bits."""
    chars = unit.expanded(expression, at)
    if cast := re.fullmatch(r"\(([\w\s:]+)\)\s*[-~\w]+|(?:static_cast\s*<)?([\w\s:]+)>?\s*\([^()]*\)", chars):
        return is_32_bit_type(" ".join((cast[1] or cast[2]).split()))
    if number := re.fullmatch(r"(?i)[-~]?\s*(0x[\da-f']+|\d+)u?", chars):
        value = unit.constant(number[1], at)
        return value is not None and value < 2 ** (32 if "x" in chars.lower() or "u" in chars.lower() else 31)
    declared = unit.declaration(chars, at) if chars not in ("UINT32_MAX", "UINT_MAX") else None
    if (
        declared
        and declared.type == "auto"
        and (value_site := declared.value)
        and not value_site.blanked.isidentifier()
    ):
        return has_32_bit_type(unit, value_site.blanked, value_site)
    return declared.is_32_bit if declared else chars in ("UINT32_MAX", "UINT_MAX")


def may_have_64_lanes(unit: Unit) -> bool:
    listed = unit.compilation.architectures
    return not listed or any(has_64_lanes(text.chars) for text, _ in listed)


def lane_groups(unit: Unit, site: Site) -> dict[str, Site]:
    """How the function around a place parts its threads into warps: by "32" or by "warpSize", each with a place.

    If it does not, its callers in the file tell.
    """
    function = site.function
    if function is None:
        return {}

    def find() -> dict[str, Site]:
        callers = (use.function for use in site.file.named(function.name) if use.function)
        return _groups(unit, site.file, [function]) or _groups(unit, site.file, dict.fromkeys(callers))

    return site.file.project.once((unit, function), find)


def _groups(unit: Unit, file: CppFile, functions: Iterable[Function]) -> dict[str, Site]:
    groups: dict[str, Site] = {}
    for function in functions:
        body = file.code.statements[function.body : function.end]
        if "threadIdx" not in body:
            continue
        threads = "|".join([r"threadIdx\.x", *re.findall(r"\b(\w++)\s*=(?<![^\w\s]=)[^;=%/&]*threadIdx\.x\s*;", body)])
        parting = rf"\b(?:{threads})\s*(?:%|/|&|>>)\s*(?:\w+|\(\w+\s*-\s*1\))"
        for place in file.matches(parting, function.body, function.end):
            _, operator, size = re.split(r"\s*(%|/|&|>>)\s*", place.blanked, maxsplit=1)
            if unit.is_live(place) and _is_warp_size(unit, re.sub(r"^\((\w+)\s*-\s*1\)$", r"\1", size), place):
                groups.setdefault("warpSize", place)
            elif unit.is_live(place) and unit.constant(size, place) == {"&": 31, ">>": 5}.get(operator, 32):
                groups.setdefault("32", place)
    return groups


def first_step(unit: Unit, site: Site, step: str) -> str | None:
    """ "32" or "warpSize", if a shuffle's step is the variable of a loop that starts from half of that."""
    declared = unit.declaration(step, site)
    value = declared.value if declared and re.search(r"\bfor\s*\([^;]*$", declared.name.before) else None
    if value is None:
        return None
    halved = re.fullmatch(r"\(?(\w+)\s*(?:/\s*2|>>\s*1)\)?", value.blanked)
    if halved and _is_warp_size(unit, halved[1], value):
        return "warpSize"
    return "32" if unit.constant(value.blanked, value) == 16 else None


def _is_warp_size(unit: Unit, name: str, at: Site) -> bool:
    return unit.expanded(name, at) == "warpSize" and unit.declaration("warpSize", at) is None

"""The `# /// script` block in which a Python file lists what it needs."""

from __future__ import annotations

import re

from gpulint.files.limits import Unreadable
from gpulint.files.source import Source
from gpulint.files.spans import Span
from gpulint.formats.pyproject import uv_settings
from gpulint.formats.pyproject.manifest import Manifest
from gpulint.formats.requirements.reader import Limits
from gpulint.formats.toml import syntax as toml
from gpulint.formats.toml.values import Table, table, text, texts
from gpulint.model.packages.effects import finish
from gpulint.model.packages.standalone import standalone_group
from gpulint.model.project import Project
from gpulint.model.text import Text

_BLOCK = r"(?m)# /// script(?<=^# /// script)[ \t]*\n((?:^#(?: .*)?\n)+?)^# ///[ \t]*$"


def read(project: Project, path: str) -> None:
    source = project.tree.source(path)
    try:
        document = _parse(source)
    except Unreadable as error:
        # The parser counts lines from the start of the block.
        cause = f"its `# /// script` block was skipped, because {error.cause.partition(' (at line')[0]}"
        project.note_cut_short(Span(path, error.offset, error.offset), cause)
        return
    if not document:
        return
    settings = table(document, "tool", "uv")
    manifest = Manifest(path, python=text(document.get("requires-python")))
    manifest.declare("", texts(document.get("dependencies")))
    group = standalone_group(project, path, "script", "uv", requires_python=manifest.python)
    manifest.add_to(project, group, [""], ())
    for install in group.installs:
        uv_settings.tie_to_source(install, [settings], ())
    overrides: Limits = {}
    uv_settings.add_settings(group, settings, for_uv_pip=False)
    uv_settings.add_limits(group, settings, overrides)
    uv_settings.apply_overrides(group, overrides)
    finish(project, group, group.environment)


def _parse(source: Source) -> Table:
    block = re.search(_BLOCK, source.text)
    if not block:
        return {}
    # With a space for each `#`, the block is TOML and every offset stays.
    return toml.parse_part(Text.written(re.sub(r"(?m)^#", " ", block[1]), source.path, block.start(1)))

from __future__ import annotations

import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, NOTE, WARNING, Finding, links_to, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.formats import registry
from gpulint.model.compatibility.choices import may_be_satisfied
from gpulint.model.compatibility.lists import serves_gpu_work
from gpulint.model.compatibility.pairings import is_written
from gpulint.model.images.summary import is_for_gpu_work
from gpulint.model.packages.effects import torch_request
from gpulint.model.packages.installs import Install, InstallGroup, LostBound
from gpulint.model.packages.torch_choice import DEFAULT, local_variant, variant_of_index
from gpulint.model.project import Project
from gpulint.model.text import Text

_CHANNELS = "nvidia|conda-forge|defaults"
_GPU_NAMES = r"(?i)(py)?torch|tensorflow|jax|cuda|cupy"
_BY_LINE = rb"xargs .*pip3? install|pip3? install .*\$\(cat "


@rule("install-malformed", ERROR, fix="unsafe")
def install_malformed(group: InstallGroup) -> Iterator[Finding]:
    """An install of GPU packages is written in a way that pip, conda or the shell misreads."""
    findings = _for_conda(group) if group.manager == "conda" else _for_pip(group) if group.manager == "pip" else ()
    for finding in findings:
        if serves_gpu_work(group) or any(re.match(_GPU_NAMES, text.chars) for text in _requirements(group)):
            yield finding._replace(severity=NOTE) if group.has_fallback else finding


def _requirements(group: InstallGroup) -> list[Text]:
    return [*(one.text for one in group.installs), *(one.text for one in group.local_projects)]


def _for_conda(group: InstallGroup) -> Iterator[Finding]:
    for word in group.command.arguments if group.command else ():
        if re.fullmatch(rf"-({_CHANNELS}|pytorch)", word.chars):
            yield _respelled(word, f"conda reads `{word}` as `{word[:2]} {word[2:]}`", f"-c {word[1:]}")
        elif re.fullmatch(_CHANNELS, word.chars) and any(install.text is word for install in group.installs):
            yield _respelled(word, f"conda takes the channel `{word}` for a package", f"-c {word}")
        elif re.match(r"--(extra-)?index-url|--find-links", word.chars):
            yield Finding(word, f"`{word}` is an option of pip, which conda refuses", "Install these with pip")


def _for_pip(group: InstallGroup) -> Iterator[Finding]:
    unread = [one.text for one in group.local_projects if one.path is None]
    for_conda = [text for text in unread if re.fullmatch(r"[\w.-]+ ?= ?\d[\w.*+]*(=\S+)?", text.chars)]
    # A list that nothing installs, and that has no line of pip's own, is one for `conda create --file`.
    if for_conda and (group.command or any(install.pin for install in group.installs)):
        first, name = for_conda[0], re.split(r" ?= ?", for_conda[0].chars)
        finding = _respelled(first, f"pip refuses `{first}`: a single `=` is conda's", f"{name[0]}=={name[1]}")
        related = [link for text in for_conda[1:] for link in links_to(text, "and here")]
        yield finding._replace(related=related, severity=None if group.command else WARNING)
    for text in unread:
        if re.match(r"(pip3?|conda) install ", text.chars):
            yield Finding(
                text, "this is a command, which pip refuses in a list of requirements", "Name only the package"
            )
    for install in group.installs:
        if re.fullmatch(r"requirements[\w-]*\.txt", install.text.chars):
            yield _respelled(
                install.text, f"pip takes `{install.text}` for the name of a package", f"-r {install.text}"
            )


def _respelled(word: Text, message: str, new: str) -> Finding:
    return Finding(word, message, f"Write `{new}`", unsafe_fix(f"Write `{new}`", word.replace_with(new)))


@install_malformed.also()
def _ignored_index(group: InstallGroup, project: Project) -> Iterator[Finding]:
    searched = {url.chars.rstrip("/") for url in group.indexes.all}
    lost = [
        (install, url)
        for install in group.installs
        for url in install.ignored_indexes
        if url.is_known and url.chars.rstrip("/") not in searched and _depends_on(install, url)
    ]
    if not (lost and group.manager == "pip" and group.indexes.is_known and serves_gpu_work(group)):
        return
    # Handed to pip a line at a time, the options do count.
    if group.command or not is_written(project, _BY_LINE, *registry.COMMAND_KINDS):
        install, url = lost[0]
        yield Finding(
            url,
            f"pip ignores an index on a requirement's own line, so it does not look for `{install.name}` at `{url}`",
            "Put the option on a line of its own, or install this in a command of its own",
            related=[link for _, other in lost[1:] for link in links_to(other, "and here")],
            severity=WARNING,
        )


def _depends_on(install: Install, url: Text) -> bool:
    """A mirror of PyPI changes nothing, and the lack of a build such as `+cu121` is for torch-build-missing to tell."""
    is_told = install.name.startswith("torch") and any(local_variant(one) for one in torch_request(install.group))
    return not (variant_of_index(url) == DEFAULT or install.url or is_told or may_be_satisfied(install))


@install_malformed.also()
def _unquoted(bound: LostBound, project: Project) -> Iterator[Finding]:
    alike = [one for one in project.all(LostBound) if one.context is bound.context and one.operator == bound.operator]
    if bound is alike[0] and is_for_gpu_work(bound):
        is_input = bound.operator == "<"
        outcome = "stops because there is no such file" if is_input else "installs without the bound"
        yield Finding(
            bound.text,
            f"the shell takes `{bound.operator}{bound.text}` for a redirection, and {outcome}",
            "Put the requirement in quotes",
            related=[link for other in alike[1:] for link in links_to(other.text, "and here")],
            severity=None if is_input else WARNING,
        )

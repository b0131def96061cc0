"""Reads each block of a page as its language, and on its own: blocks are often alternatives."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from gpulint.files.limits import Unreadable
from gpulint.files.searching import Words, by_character
from gpulint.files.source import Source
from gpulint.files.spans import Span
from gpulint.formats import registry
from gpulint.formats.pages.placeholders import alone
from gpulint.model.project import Project

_GPU_SOFTWARE = r"cuda|cudnn|rocm|nvidia|torch|jax|tensorflow|cupy|-gpu|flash.attn|xformers|vllm|deepspeed|tensorrt"
# What a block holds if it can lead to a finding. Each starts with a fixed word, which is found fast.
_SIGNS = (
    *(rf"{verb}\b(?:.|(?<=\\)\r?\n){{0,400}}?(?:{_GPU_SOFTWARE})" for verb in ("install", "create")),
    r"uv sync",
    r"LLAMA_(?:CU|HIP)",
    r"GGML_(?:CU|HIP)",
    r"WHISPER_(?:CU|HIP)",
    r'"torch\w*[=<>~]=',
    r"nvidia(?:/cuda|\.com/gpu)",
    r"nvcr\.io/",
    r"rocm/\w",
    r"pytorch(?:/pytorch:|\.org/whl)",
    r"nvcc -",
    r"_ARCH(?:_LIST|ITECTURES)?=",
    r"XLA_FLAGS=",
    r"HSA_OVERRIDE",
    r"/dev/(?:kfd|dri)",
    r"driver: nvidia",
    r"_VISIBLE_DEVICES[=:] ?\W?[A-Za-z\[]",
    r"vllm/vllm-openai",
    r"docker build.{0,200} -f \S*(?:gpu|cuda|rocm)",
)
_BESIDE_TORCH = rb"torch|numpy|transformers|diffusers|xformers|timm"
_INSTALLS_A_FILE = r"install .*-r "
SHELLS = ("", "sh", "bash", "shell", "zsh", "console", "shell-session", "terminal", "commandline")


class _Signs:
    def __init__(self, project: Project) -> None:
        files = project.tree.of_kind(project.paths, registry.REQUIREMENTS)
        has_torch = any(re.search(_BESIDE_TORCH, project.tree.peek(path)) for path in files)
        signs = [sign.encode() for sign in (*_SIGNS, *[_INSTALLS_A_FILE] * has_torch)]
        self._first_words = Words(re.split(rb"[\\(.\[]", sign)[0] for sign in signs)
        self._match = re.compile(b"|".join(signs)).match

    def offsets_in(self, data: bytes) -> list[int]:
        return [at for at in self._first_words.offsets_in(data) if self._match(data, at)]


def _signs(project: Project) -> _Signs:
    return project.once(_Signs, partial(_Signs, project))


def worth_reading(project: Project, paths: list[str]) -> Iterable[str]:
    return [path for path in paths if _signs(project).offsets_in(project.tree.peek(path))]


def read_page(project: Project, path: str) -> None:
    from gpulint.formats.pages import syntax

    def parse(source: Source) -> list[syntax.Block]:
        return syntax.parse(source, _signs(project).offsets_in(by_character(source.text)))

    for language, span in project.parsed(path, parse) or ():
        source = project.tree.source(path)
        code = source.text[span.start : span.end]
        if not _signs(project).offsets_in(by_character(code)):
            continue
        # A block may be an excerpt, so one that does not parse is no fault.
        with suppress(Unreadable):
            if language in ("dockerfile", "docker", "containerfile") or (not language and re.match(r"\s*FROM ", code)):
                _read_dockerfile(project, source, span)
            elif language in ("yaml", "yml"):
                registry.load("yaml.reader:read_block")(project, alone(source, span), span)
            elif language in SHELLS:
                registry.load("pages.commands:read_commands")(project, source, span)
            elif language == "toml":
                registry.load("pyproject.reader:read_block")(project, alone(source, span))


def _read_dockerfile(project: Project, source: Source, span: Span) -> None:
    from gpulint.formats.dockerfile.build import build
    from gpulint.formats.dockerfile.syntax import parse
    from gpulint.model.images.stages import BuildCall

    build(project, parse(alone(source, span)), BuildCall(source.path), lambda image: None, kind="page")

"""Every format that gpulint reads, each declared once.

Functions are named as "module:function", below `gpulint.formats`, and imported when first needed. So a hook starts
fast, and this module stays a leaf that every layer can ask what a file is.
"""

import importlib
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from gpulint.files import limits
from gpulint.files.searching import Words

# The turns in which files are read: callers before what they call.
CALLERS, IMAGE_SCRIPTS, IMAGES, SCRIPTS, PACKAGES, BUILDS, SOURCES = range(7)


class Reader(NamedTuple):
    turn: int
    # (project, path)
    read: str
    # (project, paths) gives the files to read, in order. It is asked even if the project has none of this format.
    files: str = ""


class Format(NamedTuple):
    name: str
    # A file is recognised by its name, else by its suffix, else by a test of its folder and name, all in lower case.
    names: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    is_named: Callable[[str, str], bool] | None = None
    # The program on the first line of a script.
    shebang: bytes = b""
    size_limit: int = limits.BUILD_FILE_BYTES
    # A file with none of these, in any case, cannot lead to a finding and is not read.
    words: tuple[bytes, ...] = ()
    # How a comment is written, or "" if there can be none; and (source, word), which finds those that hold the word.
    comment: str = "# {}"
    comments: str = "comments:in_lines"
    # (source) raises `Unreadable` if the file does not parse.
    parser: str = ""
    # (tree, path) asks the tree for the syntax that the readers will ask for. A worker may call it.
    parses_ahead: str = ""
    readers: tuple[Reader, ...] = ()
    # (path, first bytes): in a format of source code, whether a file has anything for the readers.
    declares: Callable[[str, bytes], bool] | None = None
    # What it can refer to: these formats and, if it runs commands, those that commands use.
    refers_to: tuple[str, ...] = ()
    runs_commands: bool = False
    is_used_by_commands: bool = False
    # What a file holds if it can lead to one of this format without naming it: by a default, a glob or a variable.
    # Each pattern starts with fixed text, which is searched for much faster.
    implied_by: tuple[bytes, ...] = ()
    # The families of rules that report nothing in such a file.
    exempt_from: tuple[str, ...] = ()

    def __hash__(self) -> int:
        return hash(self.name)

    def may_matter(self, data: bytes) -> bool:
        return not self.words or _search_for(self.words).occur_in(data.lower())


_search_for = cache(Words)


def load(name: str) -> Callable[..., Any]:
    module, _, function = name.partition(":")
    loaded: Callable[..., Any] = getattr(importlib.import_module(f"gpulint.formats.{module}"), function)
    return loaded


# A name such as Dockerfile.j2 or dockerfile.go is a template for, or a text about, a Dockerfile.
_OTHER_SUFFIXES = (
    "md|rst|txt|adoc|html|dockerignore|ignore|j2|jinja2?|tpl|tmpl|template|in|m4|erb|mustache|json|toml|lock"
    "|go|rs|js|ts|tsx|java|rb|c|h|cc|cpp|pyc|pyi|patch|diff|bak|orig|rej|swp|log|png|svg|vim|bat|ps1|snap|bzl"
)
_NEVER_INCLUDED = (
    "md mdx rst adoc html css tex pdf json jsonl toml cfg ini xml csv tsv log patch diff snap j2 jinja"
    " pyi pyc pyx proto c h cc cpp cxx hpp cu cuh hip cl metal go rs js jsx ts tsx vue java kt swift rb"
    " png jpg jpeg gif svg ico webp wav mp3 mp4 ttf woff2 bin npy npz pt pth pkl onnx so a zip gz whl"
)
_SHELL_WORDS = tuple(
    b"cuda,cudnn,rocm,nvidia,nvcc,nccl,torch,xla_,hsa_,gpu,radeon,tensor,hipcc,libcu,libn,hip_,docker,podman,pip,uv ,"
    b"conda,mamba,poetry,pixi,cmake,.sh".split(b",")
)
_OF_THE_PAST = r"change.?logs?|release.?notes?|(^|/)(changes|history|news|releases|whats.?new)[./]"
_CPP_WORDS = tuple(
    b"cuda,__device,__global,hip,torch,at_check,at_dispatch,thc,thrust,cub,cusparse,asm,warp,shfl,mma.h,cutlass,cute/,"
    b"cooperative_groups,nvtools,cuctx".split(b",")
)
_INSTALLS_A_PROJECT = (rb"pip", rb"uv ", rb"poetry ", rb"pixi ", rb"setup\.py")


def _before_a_variable(*patterns: bytes) -> tuple[bytes, ...]:
    return tuple(pattern + rb"[ =]*\S*\$" for pattern in patterns)


def _names_a_dockerfile(folder: str, name: str) -> bool:
    is_named = "erfile" in name and re.search(r"(^|[._-])(docker|container)file($|[._-]|\d)|^dockerfile(?!s)", name)
    return bool(is_named) and not re.search(rf"\.({_OTHER_SUFFIXES})$|~$", name)


def _names_a_makefile(folder: str, name: str) -> bool:
    return name.startswith("makefile.") and not re.search(rf"\.({_OTHER_SUFFIXES}|pl|pip)$|\.in\.", name)


def _names_a_page(folder: str, name: str) -> bool:
    """Changelogs and release notes tell of the past."""
    is_page = name.endswith((".md", ".mdx", ".markdown", ".rst"))
    return is_page and not re.search(_OF_THE_PAST, f"{folder}/{name}")


def _names_requirements(folder: str, name: str) -> bool:
    if not name.endswith((".txt", ".in", ".pip")):
        return False
    in_folder = any(part in ("requirements", "reqs") for part in folder.split("/")[-2:])
    is_named = re.search(r"requirements|(^|[._-])(constraints|reqs)[._-]", name)
    return bool(is_named) or (in_folder and not name.startswith(("readme", "license", "manifest")))


YAML = Format(
    "yaml",
    suffixes=("yml", "yaml"),
    comments="comments:in_yaml",
    parser="yaml.syntax:parse",
    parses_ahead="ahead:of_yaml",
    readers=(
        Reader(CALLERS, "yaml.reader:read_yaml"),
        Reader(PACKAGES, "conda:read_alone", "reading_order:conda_files"),
    ),
    runs_commands=True,
    is_used_by_commands=True,
    implied_by=(rb"conda(.*\$| env )", rb"mamba(.*\$| env )"),
)
MAKEFILE = Format(
    "makefile",
    names=("makefile", "gnumakefile"),
    suffixes=("mk",),
    is_named=_names_a_makefile,
    words=_SHELL_WORDS,
    parser="makefile.syntax:parse",
    readers=(Reader(CALLERS, "makefile.reader:read_makefile"),),
    runs_commands=True,
)
BAKE = Format(
    "bake",
    is_named=lambda folder, name: name.startswith("docker-bake") and name.endswith((".hcl", ".json")),
    readers=(Reader(CALLERS, "bake.reader:read_bake"),),
    refers_to=("dockerfile",),
)
DEVCONTAINER = Format(
    "devcontainer",
    names=("devcontainer.json", ".devcontainer.json"),
    comment="// {}",
    comments="devcontainer:comments_in",
    parser="yaml.syntax:parse_json",
    readers=(Reader(CALLERS, "devcontainer:read_devcontainer"),),
    runs_commands=True,
)
# Compose reads these, and scripts source them.
DOTENV = Format(
    "dotenv",
    suffixes=("env",),
    is_named=lambda folder, name: name.startswith(".env."),
    is_used_by_commands=True,
    implied_by=(rb"services",),
)
DOCKERFILE = Format(
    "dockerfile",
    suffixes=("dockerfile", "containerfile"),
    is_named=_names_a_dockerfile,
    size_limit=limits.DOCKERFILE_BYTES,
    comments="comments:in_dockerfile",
    parser="dockerfile.syntax:parse",
    parses_ahead="ahead:of_dockerfile",
    readers=(Reader(IMAGES, "dockerfile.reader:read_dockerfile", "reading_order:dockerfiles"),),
    runs_commands=True,
    is_used_by_commands=True,
    implied_by=_before_a_variable(rb"-f", rb"file:", rb"--file", rb"dockerfile\s*="),
)
SHELL = Format(
    "shell",
    suffixes=("sh", "bash", "sbatch", "slurm"),
    shebang=rb"(ba|da)?sh",
    words=_SHELL_WORDS,
    parser="verify:parse_shell",
    parses_ahead="ahead:of_script",
    readers=(
        Reader(IMAGE_SCRIPTS, "shell.reader:read_script", "reading_order:scripts_that_build_images"),
        Reader(SCRIPTS, "shell.reader:read_script", "reading_order:other_scripts"),
    ),
    runs_commands=True,
    is_used_by_commands=True,
    implied_by=(
        rb"\$\S*\.(ba)?sh\b",
        rb"COPY.*\*",
        *_before_a_variable(*(rb"%b(?<!\S%b)\s+(-\w+\s+)*" % (it, it) for it in (b"source", rb"\.", b"bash", b"sh"))),
    ),
)
APPTAINER = Format(
    "apptainer",
    suffixes=("def",),
    is_named=lambda folder, name: bool(re.match(rf"(singularity|apptainer)($|\.(?!({_OTHER_SUFFIXES}|conf)$))", name)),
    words=(b"bootstrap",),
    readers=(Reader(IMAGES, "apptainer:read_definition"),),
    runs_commands=True,
)
# A page tells one reader what to type. It is no build that could drift, or that has to serve every vendor.
PAGE = Format(
    "page",
    is_named=_names_a_page,
    size_limit=limits.PYTHON_BYTES,
    words=tuple(
        b"torch,cud,rocm,nvidia,gpu,jax,tensor,cupy,nvc,xla_,hsa_,attn,xformers,vllm,deepspeed,uv sync, -r ,"
        b"_cublas,_hip".split(b",")
    ),
    comments="pages.comments:in_page",
    readers=(Reader(SCRIPTS, "pages.reader:read_page", "pages.reader:worth_reading"),),
    refers_to=("requirements", "pyproject", "yaml"),
    exempt_from=(
        *("portability", "cudnn-unpinned", "nvidia-package-unpinned", "rocm-unpinned", "image-unpinned"),
        *("framework-unpinned", "image-digest-missing", "cmake-version-unchecked"),
    ),
)
REQUIREMENTS = Format(
    "requirements",
    is_named=_names_requirements,
    parser="requirements.syntax:parse",
    readers=(Reader(PACKAGES, "requirements.reader:read_alone", "reading_order:outermost_requirements"),),
    refers_to=("requirements",),
    is_used_by_commands=True,
    implied_by=(rb"COPY.*[*$]", *_before_a_variable(rb"-(?<=\s-)\w*[rc]", rb"--(requirement|constraint)s?", rb"sync")),
)
PYPROJECT = Format(
    "pyproject",
    names=("pyproject.toml",),
    comments="comments:in_toml",
    parser="toml.syntax:parse_located",
    readers=(Reader(PACKAGES, "pyproject.reader:read_alone"),),
    is_used_by_commands=True,
    refers_to=("requirements", "lock", "uv settings"),
    implied_by=_INSTALLS_A_PROJECT,
)
SETUP_CFG = Format(
    "setup.cfg",
    names=("setup.cfg",),
    words=(b"require",),
    parser="setuptools.configuration:parse",
    readers=(Reader(PACKAGES, "setuptools.reader:read_alone"),),
    refers_to=("requirements",),
    is_used_by_commands=True,
    implied_by=_INSTALLS_A_PROJECT,
)
PIXI = Format(
    "pixi",
    names=("pixi.toml",),
    comments="comments:in_toml",
    parser="toml.syntax:parse_located",
    readers=(Reader(PACKAGES, "pixi:read_alone"),),
    is_used_by_commands=True,
    implied_by=(rb"pixi",),
)
UV_SETTINGS = Format(
    "uv settings",
    names=("uv.toml",),
    comments="comments:in_toml",
    parser="toml.syntax:parse_located",
    readers=(Reader(PACKAGES, "pyproject.uv_settings:read_alone"),),
    is_used_by_commands=True,
    implied_by=(rb"uv ", rb"\[project\]"),
)
LOCK = Format(
    "lock",
    names=("uv.lock", "poetry.lock"),
    size_limit=limits.LOCK_BYTES,
    comment="",
    readers=(Reader(PACKAGES, "locks.graph:read_alone"),),
    is_used_by_commands=True,
    implied_by=(rb"uv ", rb"poetry", rb"\[project\]", rb"\[tool\.uv"),
)
PYLOCK = Format(
    "pylock",
    is_named=lambda folder, name: name.startswith("pylock.") and name.endswith(".toml"),
    size_limit=limits.LOCK_BYTES,
    comment="",
    readers=(Reader(PACKAGES, "locks.pylock:read_alone"),),
    is_used_by_commands=True,
)
CMAKE = Format(
    "cmake",
    names=("cmakelists.txt",),
    suffixes=("cmake",),
    comments="comments:in_cmake",
    parser="cmake.syntax:parse",
    parses_ahead="ahead:of_cmake",
    readers=(Reader(BUILDS, "reading_order:read_cmake", "reading_order:cmake_trees"),),
    is_used_by_commands=True,
    implied_by=(rb"cmake",),
)
CPP = Format(
    "cpp",
    suffixes=("cu", "cuh", "hip", "c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inl"),
    size_limit=limits.CPP_BYTES,
    words=_CPP_WORDS,
    comment="// {}",
    comments="cpp.comments:in_cpp",
    readers=(Reader(SOURCES, "cpp.reader:read_source"),),
)
CMAKE_PRESETS = Format(
    "cmake-presets",
    names=("cmakepresets.json", "cmakeuserpresets.json"),
    words=(b"cuda", b"hip", b"gpu", b"include"),
    comment="",
    parser="cmake.presets:parse",
    readers=(Reader(BUILDS, "cmake.presets:read_alone"),),
    is_used_by_commands=True,
    implied_by=(rb"--(preset|workflow)",),
)
# The per-file pipeline checks the code of these two. Their readers take only what they install.
PYTHON = Format(
    "python",
    suffixes=("py",),
    shebang=rb"python[\d.]*",
    size_limit=limits.PYTHON_BYTES,
    comments="python.comments:in_python",
    parser="verify:parse_python",
    declares=lambda path, head: f"/{path}".endswith("/setup.py") or b"# /// script" in head,
    refers_to=("requirements",),
    is_used_by_commands=True,
    implied_by=_INSTALLS_A_PROJECT,
    readers=(Reader(PACKAGES, "setuptools.reader:read_alone"), Reader(PACKAGES, "pyproject.script:read")),
)
NOTEBOOK = Format(
    "notebook",
    suffixes=("ipynb",),
    size_limit=limits.NOTEBOOK_BYTES,
    comment="",
    comments="python.comments:in_notebook",
    parser="verify:parse_notebook",
    words=(b" install ", b"uv add "),
    readers=(Reader(SCRIPTS, "python.reader:read_notebook"),),
    runs_commands=True,
)

FORMATS = tuple(value for value in dict(globals()).values() if isinstance(value, Format))
PYTHON_KINDS = (PYTHON, NOTEBOOK)
COMMAND_KINDS = tuple(kind for kind in FORMATS if kind.runs_commands)
_BY_NAME = {name: kind for kind in FORMATS for name in kind.names}
_BY_SUFFIX = {suffix: kind for kind in FORMATS for suffix in kind.suffixes}
_BY_TEST = [(kind.is_named, kind) for kind in FORMATS if kind.is_named]


def kind_of(path: str) -> Format | None:
    folder, _, name = path.lower().rpartition("/")
    _, dot, suffix = name.rpartition(".")
    named = _BY_NAME.get(name) or (_BY_SUFFIX.get(suffix) if dot else None)
    return named or next((kind for is_named, kind in _BY_TEST if is_named(folder, name)), None)


def is_told_by_shebang(path: str) -> bool:
    """A batch job's suffix depends on its scheduler, and other programs use some of the same ones."""
    return "." not in path.rpartition("/")[2] or path.endswith((".sub", ".pbs", ".job", ".lsf", ".sl"))


def kind_of_script(head: bytes) -> Format | None:
    first_line = rb"(?:\xef\xbb\xbf)?#![^\n]*\b%b\b"
    return next((kind for kind in FORMATS if kind.shebang and re.match(first_line % kind.shebang, head)), None)


def may_be_included(path: str) -> bool:
    """Whether a file of no known kind could be what a build installs, sources or builds under another name."""
    name = path.lower().rpartition("/")[2]
    if name.startswith((".git", "readme", "license", "copying", "changelog", "uv.", "poetry.", "cargo.", "yarn.")):
        return False
    return "." not in name or f" {name.rpartition('.')[2]} " not in f" {_NEVER_INCLUDED} "


def is_named_as_build_yaml(path: str) -> bool:
    """Other YAML files are told by their shape."""
    return bool(re.search(r"(?i)(^|/)((docker-)?compose|environment)([._-][^/]*)?\.ya?ml$", path))

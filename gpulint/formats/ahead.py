"""Asks a tree for the syntax that a format's readers will ask for. It imports little, so a worker starts fast."""

from __future__ import annotations

from gpulint.files.tree import Tree
from gpulint.formats.cmake import syntax as cmake
from gpulint.formats.dockerfile import syntax as dockerfile
from gpulint.formats.shell import syntax as shell
from gpulint.formats.yaml import syntax as yaml
from gpulint.formats.yaml.reader import is_worth_parsing
from gpulint.model.project import syntax_of


def of_cmake(tree: Tree, path: str) -> None:
    syntax_of(tree, path, cmake.parse)


def of_dockerfile(tree: Tree, path: str) -> None:
    for instruction in syntax_of(tree, path, dockerfile.parse).instructions:
        if instruction.keyword == "RUN":
            shell.script_of(tree, dockerfile.shell_form(instruction))


def of_script(tree: Tree, path: str) -> None:
    syntax_of(tree, path, shell.parse_script)


def of_yaml(tree: Tree, path: str) -> None:
    if is_worth_parsing(path, tree.peek(path)):
        syntax_of(tree, path, yaml.parse)

"""The files that rules join to the named ones, though neither refers to the other."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from gpulint.config.scope import Scope
from gpulint.engine.rule import Join, Rule
from gpulint.files.searching import Words
from gpulint.files.tree import Tree
from gpulint.formats import registry
from gpulint.formats.dependents import build_files
from gpulint.model.project import Project
from gpulint.model.python.rare_words import files_with


def joined_files(
    scope: Scope, rules: Sequence[Rule], named: list[str], model: Callable[[], Project]
) -> dict[Rule, set[str]]:
    """For each rule that brings any. `model` reads the named files."""
    by_join = {join: _brought_by(join, scope, named, model) for join in {join for rule in rules for join in rule.joins}}
    by_rule = {rule: {path for join in rule.joins for path in by_join[join]} for rule in rules}
    return {rule: paths for rule, paths in by_rule.items() if paths}


def _brought_by(join: Join, scope: Scope, named: list[str], model: Callable[[], Project]) -> list[str]:
    tree = scope.tree
    named = tree.of_kind(named, *join.named_formats) if join.named_formats else named
    texts = map(tree.peek, build_files(tree, named) if join.is_from_builds else named)
    if not any(re.search(join.named, text) if isinstance(join.named, bytes) else join.named(text) for text in texts):
        return []
    others = _holding_words(join, tree, list(filter(join.admits, tree.of_kind(scope.own_paths, *join.formats))))
    if others and join.when:
        project, test = model(), join.when
        return others if project.once(test, lambda: test(project, scope.is_named)) else []
    return others


def _holding_words(join: Join, tree: Tree, others: list[str]) -> list[str]:
    if not join.words:
        return others
    words, code = [word.encode() for word in join.words], tree.of_kind(others, registry.PYTHON)
    in_any_case = Words(word.lower() for word in words)
    found = [path for path in set(others).difference(code) if in_any_case.occur_in(tree.peek(path).lower())]
    return [*found, *(path for path, _ in files_with(tree, code, words))]

"""Shell code as a small tree of commands. Words stay as written; expanding them is the model's job."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from gpulint.files import limits
from gpulint.files.limits import Unreadable
from gpulint.files.source import Source
from gpulint.files.spans import Span
from gpulint.files.tree import Tree
from gpulint.formats.shell.syntax_gaps import simplified, without_false_heredoc_ends
from gpulint.model.text import Piece, Text

if TYPE_CHECKING:
    import tree_sitter


class Assignment(NamedTuple):
    name: Text
    value: Text
    # The items of `name=(a b)`.
    items: list[Text] | None
    is_addition: bool
    # What follows a `;` that touches the value.
    cut_off: Text | None


class Redirect(NamedTuple):
    """`target` is a file, or the text of a heredoc or here-string."""

    operator: str
    target: Text
    expands: bool = True


class Simple(NamedTuple):
    """For `export` and its kin, `assignments` are those among its arguments."""

    assignments: list[Assignment]
    words: list[Text]
    redirects: list[Redirect]
    # What follows a `;` that touches the last word.
    cut_off: Text | None = None


class Sequence(NamedTuple):
    items: list[Node]
    is_subshell: bool = False


class Chain(NamedTuple):
    """`first && a || b`: each link has its operator."""

    first: Node
    links: list[tuple[str, Node]]


class Pipeline(NamedTuple):
    items: list[Node]


class Negation(NamedTuple):
    item: Node


class If(NamedTuple):
    """Also `while`, with `repeats`."""

    condition: Node
    body: Node
    otherwise: Node
    repeats: bool = False


class Case(NamedTuple):
    word: Text
    arms: list[tuple[list[Text], Node]]


class For(NamedTuple):
    name: str
    words: list[Text]
    body: Node


class Function(NamedTuple):
    name: str
    body: Node


class Unparsed(NamedTuple):
    span: Span


Node: TypeAlias = Simple | Sequence | Chain | Pipeline | Negation | If | Case | For | Function | Unparsed

_WORD = (
    r"""(?:\\.|"(?:\$\([^()]*+\)|[^"\\]|\\.)*+"|'[^']*+'|\$\((?:[^()]|\([^()]*+\))*+\)|\$\{[^{}]*+\}|`[^`]*+`|\S)++"""
)
_CUT_OFF = re.compile(r"(?:;[\w.+:-]+)+")
_SIMPLE = ("command", "declaration_command", "unset_command", "variable_assignments", "variable_assignment")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")


class Script(NamedTuple):
    """`error` is the first place that could not be parsed. The commands around it are still there."""

    body: Node
    error: Span | None


@cache
def _parser() -> tree_sitter.Parser:
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def parse_leniently(code: Text) -> Script:
    """Raises `Unreadable` only past a limit."""
    code = _with_split_words_joined(code)
    # One byte a character, so that tree-sitter's offsets are ours.
    chars = code.chars if code.chars.isascii() else re.sub(r"[^\x00-\x7f]", "x", code.chars)
    chars = without_false_heredoc_ends(chars)
    script = _read(code, chars)
    if script.error and (plainer := simplified(chars)) != chars:
        second = _read(code, plainer)
        return script if second.error else second
    return script


def parse_script(source: Source) -> Script:
    return parse_leniently(Text.written(source.text, source.path, 0))


def script_of(tree: Tree, code: Text) -> Script:
    """The same code from the same places is parsed once for a tree."""
    return tree.ask(_script_of, code.chars, code.pieces)


def _script_of(tree: Tree, chars: str, pieces: tuple[Piece, ...]) -> Script:
    return parse_leniently(Text(chars, pieces))


def _read(code: Text, chars: str) -> Script:
    reader = _Reader(code)
    body = reader.node(_parser().parse(chars.encode() + b"\n\n").root_node, 0)
    return Script(body, reader.error)


def parse(code: Text) -> Node:
    """Raises `Unreadable`."""
    script = parse_leniently(code)
    if script.error:
        raise syntax_error(script.error)
    return script.body


def parts_of(node: Node) -> Iterator[Node]:
    """A node and all the commands inside it."""
    pending: list[object] = [node]
    while pending:
        item = pending.pop()
        if isinstance(item, Node):
            yield item
        if isinstance(item, (list, tuple)) and not isinstance(item, (Simple, Unparsed)):
            pending += item


def syntax_error(at: Span) -> Unreadable:
    return Unreadable("the shell code here could not be parsed", at.start)


def _with_split_words_joined(code: Text) -> Text:
    """tree-sitter reads a word that is continued on the next line as two."""
    if "\\\n" not in code.chars:
        return code
    parts = []
    done = 0
    # A quoted heredoc has no continuations, so its marker ends it even after a backslash.
    markers = set(re.findall(r"""<<-? *["'\\](\w+)""", code.chars))
    for match in re.finditer(r"\\\n(?<=[^\s\\]\\\n)(?=(\w+)(?:\n|$)|\S)", code.chars):
        line = code.chars[code.chars.rfind("\n", 0, match.start()) + 1 : match.start()]
        if "#" not in line and match[1] not in markers:
            parts.append(code[done : match.start()])
            done = match.end()
    return Text.join([*parts, code[done:]])


class _Reader:
    def __init__(self, code: Text) -> None:
        self.code = code
        self.error: Span | None = None

    def text(self, node: tree_sitter.Node) -> Text:
        return self.code[node.start_byte : node.end_byte]

    def block(self, nodes: list[tree_sitter.Node], depth: int) -> Sequence:
        return Sequence([self.node(node, depth + 1) for node in nodes if node.is_named and node.type != "comment"])

    def node(self, node: tree_sitter.Node, depth: int) -> Node:
        if depth > limits.NESTING:
            raise limits.too_deep(self.text(node).use.start)
        kind = node.type
        if kind in _SIMPLE and not node.has_error:
            return self.simple(node)
        children = node.children
        if kind in ("program", "do_group", "else_clause") or (kind == "compound_statement" and children[0].type == "{"):
            return self.block(children, depth)
        if kind == "subshell":
            return self.block(children, depth)._replace(is_subshell=True)
        if kind == "list":
            return self.chain(node, depth)
        if kind == "pipeline":
            return Pipeline(self.block(children, depth).items)
        if kind == "negated_command":
            return Negation(self.block(children, depth))
        if kind in ("test_command", "compound_statement"):
            # The grammar's precedence inside tests is unreliable, and a test is only a list of words.
            return Simple([], [word for word in self.text(node).find_all(f"(?s){_WORD}") if word.chars != "\\\n"], [])
        if kind == "ERROR" or (node.has_error and any(child.is_error or child.is_missing for child in children)):
            return self.unparsed(node)
        if kind == "redirected_statement":
            return self.redirected(node, depth)
        if kind in _SIMPLE:
            return self.unparsed(node) if self.is_badly_broken(node) else self.simple(node)
        return self.compound(node, depth)

    def is_badly_broken(self, node: tree_sitter.Node) -> bool:
        """An error inside `${...}` or `$(...)` leaves the word's bounds right, and is most often the grammar's."""
        words = [child for child in node.children if child.has_error]
        return any(not re.fullmatch(f"(?s){_WORD}", self.text(word).chars) for word in words)

    def unparsed(self, node: tree_sitter.Node) -> Node:
        span = self.text(node).use
        self.error = self.error or span
        return Unparsed(span)

    def compound(self, node: tree_sitter.Node, depth: int) -> Node:
        kind, children = node.type, node.children
        body = node.child_by_field_name("body")
        values = [self.text(value) for value in node.children_by_field_name("value")]
        if kind == "if_statement":
            return self.conditional(node, depth)
        if kind == "case_statement" and values:
            return Case(values[0], [self.arm(item, depth) for item in children if item.type == "case_item"])
        if body is None:
            return self.unparsed(node)
        inner = self.node(body, depth + 1)
        if kind == "while_statement":
            condition = self.block(node.children_by_field_name("condition"), depth)
            return If(Negation(condition) if children[0].type == "until" else condition, inner, Sequence([]), True)
        name = node.child_by_field_name("name") or node.child_by_field_name("variable")
        if kind == "c_style_for_statement":
            # The header is arithmetic, which may assign.
            header = self.code[children[1].start_byte : body.start_byte]
            inner = Sequence([Simple([], [header], []), inner])
        if kind == "function_definition" and name:
            return Function(self.text(name).chars, inner)
        return For(self.text(name).chars if name else "", values or [Text.unknown(self.text(children[0]).use)], inner)

    def conditional(self, node: tree_sitter.Node, depth: int) -> Node:
        clauses = [node, *(child for child in node.children if child.type in ("elif_clause", "else_clause"))]
        if len(clauses) > limits.NESTING:
            raise limits.too_deep(self.text(node).use.start)
        result: Node = self.node(clauses.pop(), depth + 1) if clauses[-1].type == "else_clause" else Sequence([])
        for clause in reversed(clauses):
            own = [child for child in clause.children if not child.type.endswith("_clause")]
            then = next((index for index, child in enumerate(own) if child.type == "then"), len(own))
            result = If(self.block(own[:then], depth), self.block(own[then:], depth), result)
        return result

    def arm(self, item: tree_sitter.Node, depth: int) -> tuple[list[Text], Node]:
        patterns = item.children_by_field_name("value")
        return [self.text(p) for p in patterns], self.block([c for c in item.children if c not in patterns], depth)

    def chain(self, node: tree_sitter.Node, depth: int) -> Node:
        """A long chain nests as deep as it is long, also through its redirects, so this does not recurse."""
        spine = []
        while node.type == "list" or (node.type == "redirected_statement" and node.children[0].type == "list"):
            spine.append(node)
            node = node.children[0]
        result: Node = Chain(self.node(node, depth + 1), [])
        for outer in reversed(spine):
            if outer.type == "redirected_statement":
                result = self.with_redirects(result, outer.children[1:], depth)
                continue
            result = result if isinstance(result, Chain) else Chain(result, [])
            operator = "||" if "||" in [child.type for child in outer.children] else "&&"
            rest = self.block(outer.children[1:], depth).items
            result.links.append((operator, rest[0] if len(rest) == 1 else Sequence(rest)))
        return result

    def redirected(self, node: tree_sitter.Node, depth: int) -> Node:
        body = node.child_by_field_name("body")
        if body and body.type == "list":
            return self.chain(node, depth)
        return self.with_redirects(self.node(body, depth + 1) if body else Simple([], [], []), node.children, depth)

    def with_redirects(self, body: Node, children: list[tree_sitter.Node], depth: int) -> Node:
        """The grammar hangs redirects on a whole list, though they belong to its last command."""
        last = _last_command(body)
        for redirect in (child for child in children if child.type in _REDIRECTS):
            self.add_redirect(last, redirect)
            # What follows a heredoc's marker on its line is nested inside the redirect.
            piped = [child for child in redirect.children if child.type == "pipeline"]
            if right := redirect.child_by_field_name("right"):
                operator = "||" if any(child.type == "||" for child in redirect.children) else "&&"
                body = Chain(body, [(operator, self.node(right, depth + 1))])
            elif piped:
                body = Pipeline([body, *self.block(piped[0].children, depth).items])
        return body

    def add_redirect(self, command: Simple, node: tree_sitter.Node) -> None:
        children = node.children
        if node.type == "file_redirect":
            targets = [self.text(target) for target in node.children_by_field_name("destination")]
            operator = "".join(self.text(child).chars for child in children if child.type == "file_descriptor")
            operator += next((child.type for child in children if not child.is_named), "")
            command.redirects.extend(Redirect(operator, target) for target in targets[:1])
            # Words after a redirect come back as more targets.
            command.words.extend(targets[1:])
        elif node.type == "herestring_redirect":
            command.redirects.append(Redirect("<<<", self.text(children[-1])))
        else:
            marker = next((self.text(child).chars for child in children if child.type == "heredoc_start"), "")
            command.words.extend(map(self.text, node.children_by_field_name("argument")))
            for child in children:
                if child.type == "heredoc_body":
                    command.redirects.append(Redirect("<<", self.text(child), not re.search(r"""["'\\]""", marker)))
                elif child.type in _REDIRECTS:
                    self.add_redirect(command, child)

    def simple(self, node: tree_sitter.Node) -> Simple:
        command = Simple([], [], [], self.cut_off(node))
        words, last_end = command.words, -1
        for child in [node] if node.type == "variable_assignment" else node.children:
            kind = child.type
            if kind == "variable_assignment":
                command.assignments.append(self.assignment(child))
            elif kind in _REDIRECTS:
                self.add_redirect(command, child)
            elif kind != "comment":
                start, end = child.byte_range
                word = self.code.part(start, end)
                words.append(words.pop() + word if start == last_end else word)
                last_end = end
        return command

    def assignment(self, node: tree_sitter.Node) -> Assignment:
        name, value = self.text(node).partition("=")
        value = value or name[len(name.chars) :]
        array = node.child_by_field_name("value") if "(" in value.chars else None
        items = None
        if array and array.type == "array":
            items = [self.text(item) for item in array.named_children if item.type != "comment"]
        is_addition = name.chars.endswith("+")
        return Assignment(name[:-1] if is_addition else name, value, items, is_addition, self.cut_off(node))

    def cut_off(self, node: tree_sitter.Node) -> Text | None:
        rest = _CUT_OFF.match(self.code.chars, node.end_byte)
        return self.code.group(rest) if rest else None


def _last_command(node: Node) -> Simple:
    """The command that takes a redirect. For a compound one, a stand-in that keeps it."""
    if isinstance(node, Chain):
        return _last_command(node.links[-1][1] if node.links else node.first)
    if isinstance(node, Negation):
        return _last_command(node.item)
    if isinstance(node, (Pipeline, Sequence)) and node.items:
        return _last_command(node.items[-1])
    return node if isinstance(node, Simple) else Simple([], [], [])

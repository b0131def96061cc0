import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, WARNING, Finding, links_to, unsafe_fix
from gpulint.engine.rule import Join, rule
from gpulint.facts.provenance import version
from gpulint.facts.xla_flags import REMOVALS, removal_of
from gpulint.files.spans import Edit
from gpulint.formats.registry import FORMATS
from gpulint.model import guard as g
from gpulint.model.packages.jax import jax_at
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Setting

from ._flags import TRIGGERS, Flag, flags_of, reaches_xla

_ASKS_FOR_JAX = Join(rb"""jax[\w-]*(\[[^\]]*\])? *[=~>]=? *["'{\d$]|name = "jax""", ("XLA_FLAGS", "xla_flags"), FORMATS)


@rule("xla-flag-removed", ERROR, fix="unsafe", triggers=TRIGGERS, joins=[_ASKS_FOR_JAX])
def xla_flag_removed(setting: Setting, project: Project) -> Iterator[Finding]:
    """An XLA flag no longer exists in the project's JAX."""
    is_table = setting.origin == "table"
    if not reaches_xla(setting, project) or setting.platform == "tpu":
        return
    if any(re.search(r"(?i)version|jax\w*_ver", atom) for atom in g.atoms(setting.guard)):
        return
    for flag in flags_of(setting.text):
        if (removal := removal_of(flag.name)) is None:
            continue
        gone = version(removal.first_rejected)
        jax = jax_at(project, setting)
        if jax is None or jax.newest < gone or not REMOVALS.covers(max(jax.oldest, gone)):
            continue
        pin = jax.request if jax.oldest >= gone else None
        ours = f"the project asks for `{pin.text}`" if pin else "nothing holds the project to an older one"
        yield Finding(
            flag.text,
            f"JAX {removal.first_rejected} and later stop at the removed flag `--{flag.name}`, and {ours}",
            f"Remove the flag; JAX {removal.last_accepted} is the last that is known to take it",
            None
            if is_table
            else unsafe_fix("Remove the flag", _own_line(setting, flag, project) or _without(setting.text, flag)),
            links_to(pin.text, "this JAX is asked for") if pin else (),
            ERROR if pin else WARNING,
        )


def _own_line(setting: Setting, flag: Flag, project: Project) -> list[Edit] | None:
    """In Python, a literal that holds only the flag goes with its line, as long as another flag stays."""
    at = flag.text.span
    source = project.tree.source(at.path)
    start = source.line_start(at.start)
    line = re.compile(r"""[ \t]+(["'])(--\S+) ?\1,?\r?\n""").match(source.text, start)
    others = [other for other in flags_of(setting.text) if not removal_of(other.name)]
    is_in_the_same_value = any(other.text.pieces[0].via == flag.text.pieces[0].via for other in others)
    if not (at.path.endswith(".py") and line and line[2] == flag.text.chars and is_in_the_same_value):
        return None
    is_an_operand = source.text[:start].rstrip().endswith("+") or source.text[line.end() :].lstrip().startswith("+")
    uses = frozenset(link.span for link in flag.text.pieces[0].via)
    return None if is_an_operand else [Edit(source.span(start, line.end()), "", uses)]


def _without(value: Text, flag: Flag) -> list[Edit] | None:
    """XLA takes a value of only spaces for the name of a file, so the space goes with the flag."""
    if "--xla_" in flag.text.chars[1:]:
        return None
    if value.chars.strip() == flag.text.chars:
        return value.replace_with("")
    word = rf"(?<!\S){re.escape(flag.text.chars)}(?!\S)"
    patterns = [rf"{word}\s+(?=\S)", rf"(?<=\S)\s+{word}"]
    if any(not removal_of(other.name) for other in flags_of(value)):
        patterns += [rf"{word} ", word]
    parts = (value.search(pattern) for pattern in patterns)
    return next((edits for part in parts if part and (edits := part.replace_with(""))), None)

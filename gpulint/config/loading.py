"""A project's configuration, checked."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from gpulint.config import house_rules, rule_names
from gpulint.config.errors import UsageError, suggestion
from gpulint.config.house_rules import HouseRule, read_house_rule
from gpulint.config.schema import schema
from gpulint.config.sources import RawConfig, path_from, read_chain, read_policy
from gpulint.config.validation import Keys, Mistake, as_list, validate
from gpulint.files.tree import Tree
from gpulint.model.guard import TARGETS
from gpulint.model.options import Options

if TYPE_CHECKING:
    from gpulint.facts.cards import Card


class Overrides(NamedTuple):
    """From the command line. `targets`, `gpus` and `select` replace the file's; `ignore` adds to it."""

    targets: tuple[str, ...] = ()
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    # A policy file, which takes the place of each project's own configuration.
    config: str | None = None
    gpus: tuple[str, ...] = ()


class Config(NamedTuple):
    file: str | None = None
    # Every file that it was read from, as paths from the root.
    files: tuple[str, ...] = ()
    options: Options = Options()
    select: frozenset[str] | None = None
    ignore: frozenset[str] = frozenset()
    exclude: tuple[str, ...] = ()
    per_file_ignores: Mapping[str, frozenset[str]] = {}
    severity: Mapping[str, str] = {}
    house_rules: tuple[HouseRule, ...] = ()

    def families(self) -> dict[str, str]:
        """Each known rule's name to its family."""
        return {**rule_names.families(), **{house.name: house_rules.FAMILY for house in self.house_rules}}

    def is_selected(self, name: str) -> bool:
        return (self.select is None or name in self.select) and name not in self.ignore

    def rules_named(self, names: Iterable[str] | None, keys: Keys) -> frozenset[str]:
        """A name is a rule or a family. Raises `Mistake`."""
        families = self.families()
        known = {*families, *families.values()}
        for index, name in enumerate(names or ()):
            if name not in known:
                place = (*keys, index) if isinstance(names, list) else keys
                raise Mistake(place, f"unknown rule `{name}`; {suggestion(name, known)}")
        return frozenset(rule for rule, family in families.items() if {rule, family} & set(names or ()))


def load_config(tree: Tree, name: str | None, overrides: Overrides) -> Config:
    """Raises `UsageError`."""
    config = Config(name)
    if overrides.config or name:
        for raw in read_policy(overrides.config) if overrides.config else read_chain(tree, name or ""):
            config = _with_file(config, raw)._replace(files=(*config.files, path_from(tree.root, raw.file)))
    try:
        return _with_overrides(config, overrides)
    except Mistake as mistake:
        raise UsageError(f"{mistake.keys[0]}: {mistake.problem}") from mistake


def _with_overrides(config: Config, overrides: Overrides) -> Config:
    if overrides.targets:
        if unknown := next((target for target in overrides.targets if target not in TARGETS), None):
            raise Mistake(("--target",), f"unknown target `{unknown}`; {suggestion(unknown, TARGETS)}")
        config = config._replace(options=config.options._replace(targets=overrides.targets))
    if overrides.gpus:
        config = config._replace(options=config.options._replace(gpus=cards_named(overrides.gpus, ("--gpu",))))
    if overrides.select:
        selected = config.rules_named(overrides.select, ("--select",))
        config = config._replace(select=selected, ignore=config.ignore - set(overrides.select))
    return config._replace(ignore=config.ignore | config.rules_named(overrides.ignore, ("--ignore",)))


def _with_file(config: Config, raw: RawConfig) -> Config:
    try:
        validate(raw.data, schema())
        return _with_settings(config, {key: value for key, value in raw.data.items() if value is not None})
    except Mistake as mistake:
        raise raw.error(mistake.keys, mistake.problem) from mistake


def _with_settings(base: Config, data: dict[str, Any]) -> Config:
    """docs/configuration.md says how a file's settings join those of the files that it extends."""
    own = _house_rules(data.get("rules", []))
    inherited = (rule for rule in base.house_rules if rule.name not in {other.name for other in own})
    config = base._replace(house_rules=(*inherited, *own))
    guards, before = data.get("guards", {}), base.options
    options = before._replace(
        targets=as_list(data.get("targets", list(before.targets))),
        pins={**before.pins, **{component: as_list(versions) for component, versions in data.get("pins", {}).items()}},
        guards={**before.guards, **(guards if isinstance(guards, dict) else dict.fromkeys(guards, "vendor"))},
        images={**before.images, **data.get("images", {})},
        gpus=cards_named(data["gpus"], ("gpus",)) if "gpus" in data else (),
        driver=str(data.get("driver", "")),
        root_allow=(*before.root_allow, *data.get("root-allow", ())),
        reads_everything=bool(config.house_rules),
    )
    per_file = dict(base.per_file_ignores)
    for path, names in data.get("per-file-ignores", {}).items():
        per_file[path] = config.rules_named(names, ("per-file-ignores", path)).union(per_file.get(path, ()))
    # Families first, so that a rule's own entry wins.
    levels = sorted(data.get("severity", {}).items(), key=lambda entry: entry[0] in config.families())
    severity = {rule: level for name, level in levels for rule in config.rules_named((name,), ("severity", name))}
    return config._replace(
        options=options,
        select=config.rules_named(data["select"], ("select",)) if "select" in data else base.select,
        ignore=(base.ignore - set(data.get("select", ()))) | config.rules_named(data.get("ignore"), ("ignore",)),
        exclude=(*base.exclude, *data.get("exclude", ())),
        per_file_ignores=per_file,
        severity={**base.severity, **severity},
    )


def cards_named(names: Iterable[str], keys: Keys) -> tuple["Card", ...]:
    """Raises `Mistake`."""
    from gpulint.facts.cards import find_card, nearest_cards

    cards = []
    for index, name in enumerate(names):
        if (card := find_card(name)) is None:
            raise Mistake((*keys, index), f"unknown card `{name}`; the nearest are {', '.join(nearest_cards(name))}")
        cards.append(card)
    return tuple(dict.fromkeys(cards))


def _house_rules(entries: list[dict[str, Any]]) -> tuple[HouseRule, ...]:
    # A built-in rule of a later release may have a house rule's name. The house rule then takes its place.
    taken = {house_rules.FAMILY}
    for index, entry in enumerate(entries):
        if entry["name"] in taken:
            raise Mistake(("rules", index, "name"), f"the name `{entry['name']}` is taken; choose another")
        taken.add(entry["name"])
    return tuple(read_house_rule(entry, ("rules", index)) for index, entry in enumerate(entries))

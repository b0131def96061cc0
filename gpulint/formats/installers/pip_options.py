"""The options that pip and uv take, on a command line or in a requirements file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from gpulint.model.packages.installs import Indexes
from gpulint.model.text import Text
from gpulint.model.things import Command

_LONG_NAMES = {
    "-r": "--requirement",
    "--requirements": "--requirement",
    "-c": "--constraint",
    "--constraints": "--constraint",
    "-e": "--editable",
    "-i": "--index-url",
    "--default-index": "--index-url",
    "--overrides": "--override",
    "-f": "--find-links",
    "-U": "--upgrade",
    "-I": "--ignore-installed",
    "-t": "--target",
    "-w": "--wheel-dir",
    "-C": "--config-settings",
    "-p": "--python",
    "-d": "--dest",
    "-P": "--upgrade-package",
    "--reinstall": "--force-reinstall",
    "--no-dependencies": "--no-deps",
}
_TAKE_A_VALUE = frozenset(
    f"--{name}"
    for name in """
    requirement constraint editable index-url extra-index-url find-links target wheel-dir config-settings python dest
    upgrade-package prefix root src platform python-version python-platform implementation abi upgrade-strategy
    no-binary only-binary trusted-host timeout default-timeout retries proxy cache-dir log progress-bar global-option
    install-option build-option root-user-action use-feature use-deprecated cert client-cert exists-action report hash
    index-strategy torch-backend extra group only-group no-group no-extra link-mode prerelease resolution override
    index exclude-newer reinstall-package no-build-isolation-package no-install-package project directory package
    build-constraint keyring-provider allow-insecure-host config-file config-setting color resume-retries excludes
    with with-editable with-requirements env-file optional
    """.split()  # noqa: SIM905
)
# pip takes any unique start of an option. These are the ones that matter here.
_ABBREVIATED = (
    *("--index-url", "--extra-index-url", "--find-links", "--force-reinstall", "--ignore-installed"),
    *("--no-deps", "--no-build-isolation", "--constraint", "--editable", "--prefer-binary"),
)
_SETTINGS = ("INDEX_URL", "EXTRA_INDEX_URL", "FIND_LINKS", "NO_INDEX", "CONFIG_FILE", "CONSTRAINT")
_UV_SETTINGS = (
    *("DEFAULT_INDEX", "INDEX", "INDEX_STRATEGY", "TORCH_BACKEND", "OVERRIDE", "PROJECT", "PYTHON"),
    *("FROZEN", "LOCKED", "NO_DEV", "NO_SYNC", "NO_CONFIG", "NO_SOURCES", "NO_BUILD_ISOLATION"),
)
_VARIABLES = {"pip": [f"PIP_{name}" for name in _SETTINGS], "uv": [f"UV_{name}" for name in _SETTINGS + _UV_SETTINGS]}
_SHORTEST = len("--index")
_OFF = ("0", "false", "no", "off")

Options = list[tuple[str, Text]]


def split_options(words: Iterable[Text], manager: str) -> Iterator[tuple[str, Text]]:
    """Each option by its long name, with its value or else itself. Other words come with an empty name."""
    pending = iter(words)
    for word in pending:
        if not word.chars.startswith("-"):
            yield "", word
            continue
        flag, value = word.partition("=")
        if not word.chars.startswith("--"):
            # Short options run together, as in `-qUr file` or `-rfile`.
            names = [_LONG_NAMES.get(f"-{letter}", f"-{letter}") for letter in word.chars[1:]]
            at = next((at for at, name in enumerate(names) if name in _TAKE_A_VALUE), None)
            yield from ((name, word) for name in names[:at])
            if at is not None:
                yield names[at], word[at + 2 :] if names[at + 1 :] else next(pending, word)
            continue
        name = _LONG_NAMES.get(flag.chars, flag.chars)
        if manager == "pip" and len(name) >= _SHORTEST:
            name = next((whole for whole in _ABBREVIATED if whole.startswith(name)), name)
        yield name, value or (next(pending, word) if name in _TAKE_A_VALUE else word)


def with_option(indexes: Indexes, name: str, value: Text) -> Indexes | None:
    """The indexes after this option, or None if it is not about them."""
    if name == "--index-url":
        return indexes._replace(primary=value)
    if name in ("--index", "--extra-index-url"):
        # uv's `--index` may give the index a name.
        return indexes._replace(extra=(*indexes.extra, value.search(r"^[\w-]+=(.+)", 1) or value))
    if name == "--find-links":
        return indexes._replace(find_links=(*indexes.find_links, value))
    if name == "--index-strategy":
        return indexes._replace(strategy=value.chars)
    if name == "--torch-backend":
        return indexes._replace(torch_backend=value)
    return indexes._replace(is_known=False) if name in ("--no-index", "--config-file") else None


def from_variables(variables: Mapping[str, Text], manager: str) -> Options:
    """The options that the environment gives. uv reads no `PIP_` variable, and pip no `UV_` one."""
    options: Options = []
    for name in _VARIABLES.get(manager, ()):
        if given := variables.get(name):
            flag = "--" + name.partition("_")[2].lower().replace("_", "-")
            values = (value for value in given.find_all(r"\S+") if value.chars.lower() not in _OFF)
            options += [(_LONG_NAMES.get(flag, flag), value) for value in values]
    # pip stores this variable as the value of "build isolation", so it works the wrong way round.
    if manager == "pip" and (given := variables.get("PIP_NO_BUILD_ISOLATION")) and given.chars.lower() in _OFF:
        options.append(("--no-build-isolation", given))
    return options


def options_of(command: Command) -> Options:
    """Those of its environment, then its own. For uv, an option on the command line replaces its variable."""
    own = list(split_options(command.arguments, command.program))
    replaced = {name for name, _ in own} if command.program == "uv" else set()
    options = [option for option in from_variables(command.variables, command.program) if option[0] not in replaced]
    return options + own

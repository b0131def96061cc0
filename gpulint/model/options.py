"""The part of the configuration that the model and the rules see."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from gpulint.facts.cards import Card


class Options(NamedTuple):
    targets: tuple[str, ...] = ()
    # "cuda", "cudnn", "rocm" or "torch" to the versions allowed, the preferred one first.
    pins: Mapping[str, tuple[str, ...]] = {}
    # A name to what it proves: "nvidia", "rocm", "gpu", or "vendor" if its sense was not given.
    guards: Mapping[str, str] = {}
    # An image's name, or a glob, to the public image that it equals.
    images: Mapping[str, str] = {}
    gpus: tuple["Card", ...] = ()
    # The NVIDIA driver, such as "550".
    driver: str = ""
    root_allow: tuple[str, ...] = ()
    # No build file or step is passed over: house rules may ask about anything, and `--no-shortcuts` wants it so.
    reads_everything: bool = False
    # "cuda", "rocm" or "torch" to the version that `upgrade` moves to.
    upgrade: Mapping[str, str] = {}

"""Has Hydra compose a config from its defaults and overrides. Import it only if Hydra is there."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from maskcheck.config import document, interpolation, unknown
from maskcheck.errors import CannotCheck

_SCHEME = "maskcheck"
_PRIMARY = "the_given_config"


class _CheckedFolder(ConfigSource):
    """A config folder whose files get the same limits and messages as the one that is given."""

    @staticmethod
    def scheme() -> str:
        return _SCHEME

    def available(self) -> bool:
        return os.path.isdir(self.path)

    def is_group(self, config_path: str) -> bool:
        return os.path.isdir(Path(self.path, config_path))

    def is_config(self, config_path: str) -> bool:
        return os.path.isfile(Path(self.path, self._normalize_file_name(config_path)))

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return sorted(file.stem for file in Path(self.path, config_path).glob("*.yaml"))

    def load_config(self, config_path: str) -> ConfigResult:
        path = Path(self.path, self._normalize_file_name(config_path))
        try:
            text = document.read_text(path)
            is_blank = not re.search(r"^\s*[^#\s]", text, re.MULTILINE)
            value = {} if is_blank else document.parse(text, path.name).value
            if not isinstance(value, dict | list):
                raise CannotCheck("the file should be a mapping")
        except CannotCheck as error:
            raise CannotCheck(f"{path}: {error}") from None
        if isinstance(value, dict) and isinstance(value.get("hydra"), dict):
            value["hydra"].pop("searchpath", None)  # Only the primary config may have one.
        config = OmegaConf.create(interpolation.for_omegaconf(value))
        return ConfigResult(self.provider, self.full_path(), config, self._get_header_dict(text))


@dataclass(frozen=True)
class Base:
    """What the overrides are applied to."""

    primary: str | dict[Any, Any]
    """The name of a config in `folders`, or the config itself."""
    folders: Sequence[Path] = ()


def parse(word: str) -> Override:
    try:
        return OverridesParser.create().parse_overrides([word])[0]
    except (HydraException, RecursionError) as error:
        if cause := unknown.cause(word):
            raise CannotCheck(f"{unknown.shown(word)[:120]!a} depends on {cause}") from None
        problem = str(error).partition("\n")[0][:200]
        raise CannotCheck(f"Hydra cannot parse the override {word[:120]!a}: {problem}") from None


def compose(base: Base, overrides: Sequence[str], variables: Mapping[str, str]) -> dict[Any, Any]:
    """The config as plain data, with its interpolations as they are written."""
    # Hydra would import the packages that a config names in its search path, so ours replaces it.
    folders = ",".join(_quoted(f"{_SCHEME}://{folder}") for folder in base.folders)
    with interpolation.guarded(variables):
        try:
            Plugins.instance().register(_CheckedFolder)
            primary = (
                {"defaults": [base.primary]} if isinstance(base.primary, str) else base.primary
            )
            ConfigStore.instance().store(_PRIMARY, interpolation.for_omegaconf(primary))
            with hydra.initialize(config_path=None, version_base=None):
                config = hydra.compose(_PRIMARY, [*overrides, f"hydra.searchpath=[{folders}]"])
        # Hydra checks the form of a defaults list with assertions and built-in errors.
        except (HydraException, OmegaConfBaseException, AssertionError, ValueError) as error:
            for word in overrides:
                parse(word)
            raise CannotCheck(f"Hydra cannot compose the config: {_problem(error)}") from None
    tree = OmegaConf.to_container(config)
    assert isinstance(tree, dict)
    return tree


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "\\'") + "'"


def _problem(error: Exception) -> str:
    text = str(error).partition("Config search path:")[0]
    cause = unknown.cause(text)
    summary = " ".join(unknown.shown(text).split())[:400] or type(error).__name__
    return f"{summary} (that depends on {cause})" if cause else summary

"""The way to the validator. Its packages are imported on first use, so that the contract can be
listed, and others checked, on a machine that lacks them."""

import functools
import importlib.util
from typing import TYPE_CHECKING

from maskcheck.constraints.schemas import parse_schema
from maskcheck.errors import Unavailable

if TYPE_CHECKING:
    from maskcheck.constraints.validator.exact import Validator

_PACKAGES = ("jsonschema", "referencing", "regex")


def require_packages() -> None:
    if missing := [name for name in _PACKAGES if importlib.util.find_spec(name) is None]:
        raise Unavailable(
            f"json-schema needs packages that are not installed: pip install {' '.join(missing)}"
        )


@functools.lru_cache(maxsize=64)
def validator_for(text: str) -> "Validator":
    require_packages()
    from maskcheck.constraints.validator.exact import Validator

    return Validator(parse_schema(text))


def check_schema(text: str) -> None:
    """Raises ValueError unless `text` is a schema that can be judged."""
    require_packages()
    from maskcheck.constraints.validator.drafts import check_against_metaschema

    check_against_metaschema(parse_schema(text))
    validator_for(text)

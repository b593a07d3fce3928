"""Converts between values and plain data, at every edge: config, events, stored records and JSON."""

import json
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from cattrs import BaseConverter

T = TypeVar("T")


@cache
def _converter() -> "BaseConverter":
    from pathlib import Path

    from cattrs import BaseConverter  # generates no code, which a short-lived process would never earn back

    converter = BaseConverter(detailed_validation=False)
    converter.register_structure_hook(Path, lambda text, _: Path(text))
    converter.register_unstructure_hook(Path, str)
    return converter


def structure(data: Any, kind: type[T]) -> T:
    """Build `kind` from plain data. Unknown keys are ignored."""
    return _converter().structure(data, kind)


def unstructure(value: Any) -> Any:
    return _converter().unstructure(value)


def dumps(value: Any) -> str:
    return json.dumps(unstructure(value), default=sorted)  # a set becomes a list


def loads(text: str | bytes, kind: type[T]) -> T:
    return structure(json.loads(text), kind)

"""Compares what a hook returned with its annotation, field by field, so that a wrong type fails at its source."""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from attrs import has

_field_types = cache(get_type_hints)


def misfits(value: Any, kind: Any, where: str = "") -> Iterator[str]:
    """Describe each part of `value` that is not of its type. A list may stand for a tuple, and an int for a float."""
    base, parts = get_origin(kind) or kind, get_args(kind)
    if kind is Any:
        return
    if base in (Union, UnionType):
        if all(any(misfits(value, other)) for other in parts[1:]):
            yield from misfits(value, parts[0], where)
    elif not _is_a(value, base, parts):
        wanted = " or ".join(map(repr, parts)) if base is Literal else base.__name__
        yield f"{where} = {value!r:.40}, not {wanted}" if where else f"{type(value).__name__}, not {wanted}"
    elif has(base):
        for name, field_type in _field_types(base).items():
            yield from misfits(getattr(value, name), field_type, f"{where or base.__name__}.{name}")
    elif base is Mapping:
        for key, item in value.items():
            yield from misfits(key, parts[0], f"a key of {where}")
            yield from misfits(item, parts[1], f"{where}[{key!r}]")
    elif parts and base is not Literal:
        for index, item in enumerate(value):
            yield from misfits(item, parts[0], f"{where or base.__name__}[{index}]")


def _is_a(value: Any, base: Any, parts: Collection[Any]) -> bool:
    if base is Literal:
        return value in parts
    if base is float:
        return isinstance(value, int | float) and math.isfinite(value)
    if parts and isinstance(value, str):  # a string is a Sequence too
        return False
    return isinstance(value, (tuple, list) if base is tuple else base)

"""Reads the user's and the repository's config, with errors that name the file and the key."""

from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from attrs import evolve, fields_dict, has

from router_core.errors import UsageError, suggestion
from router_core.values.config import Config, ProjectConfig
from router_core.values.request import Request

if TYPE_CHECKING:
    from cattrs import BaseConverter

T = TypeVar("T")

PROJECT_FILE = ".router.toml"
_MAX_BYTES = 1_000_000
_EXPECTED = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "a quoted string",
    list: "a list in [brackets]",
    dict: "a table",
}


def read_config_text(file: Path) -> str:
    """Return the file's text, which is empty if there is no such file."""
    if not file.exists():
        return ""
    if not file.is_file() or file.stat().st_size > _MAX_BYTES:
        raise UsageError(f"{file}: not a regular file of at most 1 MB")
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{file}: not UTF-8 text; save it as UTF-8") from None


def parse_config(text: str, kind: type[T], file: Path) -> T:
    if not text:
        return kind()
    import tomllib

    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{file}: not valid TOML: {error}") from None
    return structure_section(table, kind, file)


def structure_section(table: Mapping[str, Any], kind: type[T], file: Path, prefix: str = "") -> T:
    """Build `kind` key by key, so that an error can name the key."""
    known = fields_dict(kind)  # type: ignore[arg-type]
    values: dict[str, Any] = {}
    for typed, value in table.items():
        key = typed.lower().replace("-", "_")
        where = f"{file}: {prefix}{typed}"
        if key not in known:
            barred = kind is ProjectConfig and key in fields_dict(Config)
            raise UsageError(
                f"{where} can be set only in the user's config.toml"
                if barred
                else f"{where} is not a known key{suggestion(key, known)}"
            )
        if key in values:
            raise UsageError(f"{where} is set twice")
        expected: Any = known[key].type
        try:
            if has(expected):
                values[key] = structure_section(_typed(value, dict), expected, file, f"{prefix}{key}.")
            else:
                values[key] = _strict_converter().structure(value, expected)
            kind(**{key: values[key]})
        except (ValueError, TypeError) as error:
            raise UsageError(f"{where}: {str(error.args[0]).removeprefix(repr(key)).strip()}") from None
    return kind(**values)


def effective_config(user: Config, project: ProjectConfig, request: Request) -> Config:
    """The request overrides the user's config, and the repository then tightens both."""

    def limit(name: str, asked: float | None = None) -> Any:
        chosen, ceiling = getattr(user, name) if asked is None else asked, getattr(project, name)
        return chosen if ceiling is None else min(chosen, ceiling)

    return evolve(
        user,
        checks=project.checks or user.checks,
        sensitive=user.sensitive + project.sensitive,
        disabled=user.disabled + project.disabled,
        withhold=user.withhold + project.withhold,
        snapshot=evolve(user.snapshot, precious=(*user.snapshot.precious, *project.precious)),
        review=request.review or user.review or project.review,
        fallback=request.fallback and user.fallback and project.fallback,
        ask_model=not request.offline and user.ask_model and project.ask_model,
        timeout=limit("timeout", request.timeout),
        idle_timeout=limit("idle_timeout", request.idle_timeout),
        check_timeout=limit("check_timeout"),
        # Several candidates already are several attempts.
        rework=limit("rework", 0 if request.rework is None and request.best_of > 1 else request.rework),
    )


@cache
def _strict_converter() -> "BaseConverter":
    """Left to itself, cattrs makes True of "no", and a tuple of a string's letters."""
    from cattrs import BaseConverter

    converter = BaseConverter(detailed_validation=False)
    for kind in bool, int, float, str:
        converter.register_structure_hook(kind, _typed)
    converter.register_structure_hook(StrEnum, _member)
    converter.register_structure_hook(Path, _absolute_path)

    def sequence(value: Any, kind: Any) -> Any:
        return kind(converter.structure(each, get_args(kind)[0]) for each in _typed(value, list))

    def table(value: Any, kind: Any) -> Any:
        keys, values = get_args(kind)
        pairs = _typed(value, dict).items()
        return {converter.structure(key, keys): converter.structure(each, values) for key, each in pairs}

    converter.register_structure_hook_func(lambda kind: getattr(kind, "__origin__", None) in (tuple, list), sequence)
    converter.register_structure_hook_func(lambda kind: getattr(kind, "__origin__", None) is dict, table)
    return converter


def _typed(value: Any, kind: type) -> Any:
    if type(value) is kind or (kind is float and type(value) is int):
        return value
    raise ValueError(f"must be {_EXPECTED[kind]}, not {value!r:.60}")


def _member(value: Any, kind: Any) -> Any:
    if str(value).lower() not in list(kind):
        raise ValueError(f"{value!r:.60} is not one of {', '.join(kind)}")
    return kind(value.lower())


def _absolute_path(value: Any, _: type) -> Path:
    if not (path := Path(_typed(value, str)).expanduser()).is_absolute():
        raise ValueError(f"must be an absolute path or start with ~, not {value!r:.60}")
    return path

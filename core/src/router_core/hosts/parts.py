"""Finds, adds and removes the router's part of a file, leaving every other byte alone.

The text has no byte order mark here. Malformed text raises ValueError.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from router_core.hosts.table import SERVER


class Part(Protocol):
    def find(self, text: str) -> Any:
        """The part as plain data, or None."""

    def add(self, text: str, part: Any) -> str: ...

    def remove(self, text: str, original: str) -> str: ...


class WholeFile:
    def find(self, text: str) -> str:
        return text

    def add(self, text: str, part: str) -> str:
        return part

    def remove(self, text: str, original: str) -> str:
        return ""


class MarkedBlock:
    _BEGIN, _END = "<!-- router:begin -->", "<!-- router:end -->"
    _BLOCK = re.compile(rf"(?:^\r?\n)?{_BEGIN}\r?\n(.*?){_END}(?:\r?\n)?", re.DOTALL | re.MULTILINE)

    def find(self, text: str) -> str | None:
        blocks = self._BLOCK.findall(text)
        if len(blocks) > 1 or not text.count(self._BEGIN) == text.count(self._END) == len(blocks):
            raise ValueError(f"it must hold {self._BEGIN} and {self._END} once each, or neither")
        return blocks[0].replace("\r\n", "\n") if blocks else None

    def add(self, text: str, part: str) -> str:
        return _append(text, f"{self._BEGIN}\n{part}{self._END}\n")

    def remove(self, text: str, original: str) -> str:
        return self._BLOCK.sub("", text)


class TomlServer:
    _TABLE = "mcp_servers"
    _SECTION = re.compile(rf"(?:^\r?\n)?^[ \t]*\[{_TABLE}\.{SERVER}[].].*\n?(?:(?![ \t]*\[).*\n?)*", re.MULTILINE)

    def find(self, text: str) -> Any:
        return _server(tomllib.loads(text), self._TABLE)

    def add(self, text: str, part: dict[str, Any]) -> str:
        import tomlkit

        table: Any = tomlkit.inline_table()
        table.update(part)
        document = tomlkit.parse(text)
        if isinstance(servers := document.get(self._TABLE), tomlkit.items.InlineTable):  # which no section can extend
            servers[SERVER] = table
            return document.as_string()
        lines = "".join(f"{key} = {table.item(key).as_string()}\n" for key in part)
        return _append(text, f"[{self._TABLE}.{SERVER}]\n{lines}")

    def remove(self, text: str, original: str) -> str:
        import tomlkit

        # tomlkit would take the comments below the section with it, and they are the user's.
        text = self._SECTION.sub(
            lambda ours: "".join(re.findall(r"(?m)^[ \t]*(?:#.*\n?|\r?\n)", ours[0].lstrip())), text
        )
        document: Any = tomlkit.parse(text)
        document.get(self._TABLE, {}).pop(SERVER, None)
        return str(document.as_string())


class _Member(NamedTuple):
    key: str
    start: int
    value_start: int
    end: int


class JsonServer:
    _TABLE = "mcpServers"

    def find(self, text: str) -> Any:
        return _server(json.loads(text or "{}"), self._TABLE)

    def add(self, text: str, part: dict[str, Any]) -> str:
        text = text or "{}\n"
        if servers := self._servers(text):
            return _insert(text, servers.value_start, SERVER, part, depth=2)
        return _insert(text, text.index("{"), self._TABLE, {SERVER: part}, depth=1)

    def remove(self, text: str, original: str) -> str:
        servers = self._servers(text)
        if servers and (len(json.loads(text)[self._TABLE]) > 1 or self._servers(original or "{}")):
            return _delete(text, servers.value_start, SERVER)
        return _delete(text, text.index("{"), self._TABLE)

    def _servers(self, text: str) -> _Member | None:
        return next((member for member in _members(text, text.index("{")) if member.key == self._TABLE), None)


PARTS: dict[str, Part] = {"file": WholeFile(), "block": MarkedBlock(), "toml": TomlServer(), "json": JsonServer()}


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _append(text: str, lines: str) -> str:
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return text + (gap + lines).replace("\n", _newline(text))


def _server(data: Any, table: str) -> Any:
    if not (isinstance(data, dict) and isinstance(data.get(table, {}), dict)):
        raise ValueError(f"it has no room for a table of servers named {table}")
    return data.get(table, {}).get(SERVER)


def _members(text: str, brace: int) -> Iterator[_Member]:
    """Locate the members of the valid JSON object that opens at `brace`."""
    decode, gap = json.JSONDecoder().raw_decode, re.compile(r"[^\s,:]")

    def next_token(position: int) -> int:
        return next(gap.finditer(text, position)).start()

    end = brace + 1
    while text[start := next_token(end)] != "}":
        key, end = decode(text, start)
        _, end = decode(text, value_start := next_token(end))
        yield _Member(key, start, value_start, end)


def _insert(text: str, brace: int, key: str, value: Any, *, depth: int) -> str:
    indent = next(iter(re.findall(r"\n([ \t]+)", text[:1000])), "  ")
    outer, inner = (_newline(text) + indent * level for level in (depth - 1, depth))
    member = f'{inner}"{key}": ' + json.dumps(value, indent=indent).replace("\n", inner)
    return text[: brace + 1] + member + ("," if any(_members(text, brace)) else outer) + text[brace + 1 :]


def _delete(text: str, brace: int, key: str) -> str:
    members = list(_members(text, brace))
    index = [member.key for member in members].index(key)
    if index:
        return text[: members[index - 1].end] + text[members[index].end :]
    rest = text[members[0].end :].lstrip()
    return text[: brace + 1] + rest.removeprefix(",")

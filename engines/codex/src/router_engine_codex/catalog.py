"""The models that the installed Codex offers."""

import json
import re
from typing import Any

from attrs import frozen

from router_core import Setup, structure
from router_engine_codex.home import codex_home
from router_engine_codex.program import ask, cached


@frozen
class Model:
    slug: str
    listed: bool
    efforts: tuple[str, ...]
    fast: bool  # whether it has the fast service tier


def load_catalog(setup: Setup) -> list[Model]:
    """Codex's default model comes first. Empty if Codex cannot list its models."""
    home = codex_home(setup)
    entries = cached(setup, "models", lambda: _fetch(setup), home / "auth.json", home / "config.toml")
    return structure(entries, list[Model])


def in_family(slug: str, family: str) -> bool:
    return family in slug.split("-")


def newest(catalog: list[Model], family: str) -> str | None:
    slugs = [model.slug for model in catalog if model.listed and in_family(model.slug, family)]
    return max(slugs, key=_generation, default=None)


def _generation(slug: str) -> list[int]:
    number = re.search(r"\d+(\.\d+)*", slug)
    return list(map(int, number[0].split("."))) if number else []


def _fetch(setup: Setup) -> list[dict[str, Any]]:
    try:
        models = json.loads(ask(setup, "debug", "models")[1])["models"]
        return [
            {
                "slug": model["slug"],
                "listed": model["visibility"] == "list",
                "efforts": [level["effort"] for level in model["supported_reasoning_levels"]],
                "fast": any(tier["id"] == "priority" for tier in model.get("service_tiers") or ()),
            }
            for model in sorted(models, key=lambda model: (model["visibility"] != "list", model["priority"]))
        ]
    except (ValueError, KeyError, TypeError):
        return []

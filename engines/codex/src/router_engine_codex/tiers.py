"""Turns a tier into a model, an effort and a service tier."""

from attrs import frozen

from router_core import EngineFailure, Reason, Setup, Turn
from router_engine_codex.catalog import Model, in_family, load_catalog, newest
from router_engine_codex.home import CodexConfig
from router_engine_codex.settings import Settings

_ECONOMY_FAMILIES = ("luna", "terra")
_FRONTIER_FAMILY = "sol"

_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra")


@frozen
class Choice:
    """None leaves the matter to Codex."""

    model: str | None
    effort: str | None = None
    fast: bool = False


def choose(turn: Turn, config: CodexConfig) -> Choice:
    settings: Settings = turn.setup.settings
    own = own_model(turn.setup)
    efforts = {"default": settings.effort, "economy": settings.economy_effort, "frontier": settings.frontier_effort}
    effort = turn.effort or efforts[turn.tier]
    if turn.tier == "default" and not effort:
        return Choice(turn.model or own)

    catalog = load_catalog(turn.setup)
    default = codex_default(catalog, config)
    if turn.model or turn.tier == "default":
        slug = turn.model or own
    elif turn.tier == "economy":
        slug = _economy(catalog, settings, turn.refused_models)
    else:
        slug = _frontier(catalog, settings, own or default)

    model = next((model for model in catalog if model.slug == (slug or default)), None)
    if not model:
        return Choice(slug, effort)
    fast = turn.tier == "economy" and settings.fast_service and model.fast
    return Choice(slug, effort and _supported(effort, model), fast)


def own_model(setup: Setup) -> str | None:
    model: str | None = setup.env.get("CODEX_MODEL") or setup.settings.model
    return model


def codex_default(catalog: list[Model], config: CodexConfig) -> str | None:
    return config.text("model") or next((model.slug for model in catalog), None)


def economy_models(catalog: list[Model], settings: Settings) -> list[str]:
    """In the order in which they are tried."""
    slugs = settings.economy_model, *(newest(catalog, family) for family in _ECONOMY_FAMILIES)
    return list(dict.fromkeys(filter(None, slugs)))


def _economy(catalog: list[Model], settings: Settings, refused: frozenset[str]) -> str:
    for slug in economy_models(catalog, settings):
        if slug not in refused:
            return slug
    raise EngineFailure(Reason.MODEL_UNAVAILABLE, "Codex has no economy model available. Use --engine codex-exec.")


def _frontier(catalog: list[Model], settings: Settings, own: str | None) -> str | None:
    cheap = own and (own == settings.economy_model or any(in_family(own, family) for family in _ECONOMY_FAMILIES))
    return settings.frontier_model or (newest(catalog, _FRONTIER_FAMILY) if cheap else None) or own


def _supported(effort: str, model: Model) -> str | None:
    """The nearest effort that the model has, lower for choice. Codex would send any word to the service."""
    if effort in model.efforts:
        return effort
    if effort not in _EFFORTS:
        choices = ", ".join(model.efforts)
        raise EngineFailure(Reason.ENGINE_ERROR, f"{model.slug} has no effort {effort!r}. Choose from: {choices}.")
    rank = _EFFORTS.index(effort)
    return next((near for near in (*reversed(_EFFORTS[:rank]), *_EFFORTS[rank:]) if near in model.efforts), None)

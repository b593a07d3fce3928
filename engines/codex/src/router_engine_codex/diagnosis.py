"""Codex's lines in `router doctor`."""

from router_core import Diagnosis, Setup
from router_engine_codex.catalog import load_catalog
from router_engine_codex.failures import SANDBOX_REMEDY
from router_engine_codex.home import CodexConfig
from router_engine_codex.program import INSTALL, ask, version
from router_engine_codex.tiers import codex_default, economy_models, own_model

_OLDEST_TESTED = (0, 144, 4)


def diagnose(setup: Setup) -> list[Diagnosis]:
    return [_version(setup), _login(setup), _models(setup), _sandbox(setup)]


def _version(setup: Setup) -> Diagnosis:
    if not (found := version(setup)):
        return Diagnosis("version", "problem", "the program does not give its version", INSTALL)
    number = ".".join(map(str, found))
    if found < _OLDEST_TESTED:
        return Diagnosis("version", "problem", f"{number} is older than any release tested", INSTALL)
    return Diagnosis("version", "ok", number)


def _login(setup: Setup) -> Diagnosis:
    """`codex login status` knows neither of CODEX_API_KEY nor of other providers, and may print part of a key."""
    config = CodexConfig(setup)
    provider = config.text("model_provider") or "openai"
    if variable := config.text("model_providers", provider, "env_key"):
        if not setup.env.get(variable):
            return Diagnosis("login", "problem", f"provider {provider} needs {variable}", f"export {variable}=...")
        return Diagnosis("login", "ok", f"{variable} is set")
    if setup.env.get("CODEX_API_KEY"):
        return Diagnosis("login", "ok", "CODEX_API_KEY is set")
    logged_in, status = ask(setup, "login", "status")
    if logged_in:
        return Diagnosis("login", "ok", "ChatGPT" if "ChatGPT" in status else "API key, so no images")
    if provider != "openai":
        return Diagnosis("login", "unknown", f"not logged in, which provider {provider} may not need")
    return Diagnosis("login", "problem", "not logged in", "codex login")


def _models(setup: Setup) -> Diagnosis:
    if not (catalog := load_catalog(setup)):
        return Diagnosis("models", "problem", "Codex cannot list its models", "codex debug models")
    own = own_model(setup) or codex_default(catalog, CodexConfig(setup))
    economy = economy_models(catalog, setup.settings)
    return Diagnosis("models", "ok", f"default {own}; economy {', then '.join(economy) or 'none'}")


def _sandbox(setup: Setup) -> Diagnosis:
    started, complaint = ask(setup, "sandbox", "-P", ":read-only", "--", "/bin/sh", "-c", ":")
    if started:
        return Diagnosis("sandbox", "ok", "a confined command ran")
    return Diagnosis("sandbox", "problem", complaint.rpartition("\n")[2] or "it did not start", SANDBOX_REMEDY)

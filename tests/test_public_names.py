"""Engines see core as a stranger's plugin does, and core knows no engine."""

import ast
from pathlib import Path

import router_core
import router_core.testing

ROOT = Path(__file__).parents[1]
PUBLIC = {"router_core": router_core.__all__, "router_core.testing": router_core.testing.__all__}


def imports(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from ((node.module, alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)


def test_engines_import_only_cores_public_names():
    files = [*ROOT.glob("engines/*/src/**/*.py"), *ROOT.glob("docs/examples/*/src/**/*.py")]
    used = {(module, name) for file in files for module, name in imports(file) if module.startswith("router_core")}
    assert ("router_core", "hookimpl") in used
    assert [
        (module, name) for module, name in used if module not in PUBLIC or name not in (None, *PUBLIC[module])
    ] == []


def test_core_imports_no_engine():
    used = {module for file in ROOT.glob("core/src/**/*.py") for module, _ in imports(file)}
    assert [module for module in used if module.startswith("router_engine")] == []


def test_the_stub_types_exactly_what_is_exported():
    stub = list(imports(Path(router_core.__file__).with_suffix(".pyi")))
    assert sorted(name for _, name in stub) == router_core.__all__
    assert all(
        getattr(__import__(module, fromlist=[name]), name) is getattr(router_core, name) for module, name in stub
    )

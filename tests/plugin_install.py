"""Installs a plugin for one stage alone, with real distribution metadata."""

import os
import sys
import tomllib
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[1] / "docs/examples/router-engine-claude"


def install_plugin(stage, distribution, entry_points, sources):
    """`entry_points` maps engine names to modules. `sources` is a folder of modules, or maps file names to texts."""
    site = stage.folder / "site" / distribution
    metadata = f"{distribution.replace('-', '_')}-1.0.dist-info"
    entries = "".join(f"{name} = {module}\n" for name, module in entry_points.items())
    files = {
        f"{metadata}/METADATA": f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1.0\n",
        f"{metadata}/entry_points.txt": f"[router.engines]\n{entries}",
    }
    folders = [str(site), str(sources)] if isinstance(sources, Path) else [str(site)]
    stage.write(files if isinstance(sources, Path) else files | sources, site)
    stage.env["PYTHONPATH"] = os.pathsep.join(filter(None, [stage.env.get("PYTHONPATH"), *folders]))
    return folders


def install_example(stage, monkeypatch: pytest.MonkeyPatch):
    """Install the `claude` engine, for this process too: `stage.model` loads the plugin here."""
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    folders = install_plugin(stage, project["name"], project["entry-points"]["router.engines"], EXAMPLE / "src")
    monkeypatch.setattr(sys, "path", [*sys.path, *folders])

"""A scratch home, repository and router state, with an environment that inherits nothing of the user's."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from attrs import frozen
from platformdirs import user_cache_path

from router_core.plugins.loader import Plugins
from router_core.processes import run_program
from router_core.testing.model import ScriptedModel


@frozen
class Printed:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def json(self) -> Any:
        try:
            return json.loads(self.stdout)
        except ValueError:
            raise AssertionError(f"expected JSON on stdout: {self}") from None


class Stage:
    """Use it as a context manager. `repo` starts as a git repository with one commit, of `README.md`."""

    def __init__(self) -> None:
        # Not in a temp folder: sandboxes leave those writable, so nothing about confinement could be seen there.
        parent = user_cache_path("router-scratch", ensure_exists=True)
        self.folder = Path(tempfile.mkdtemp(dir=parent)).resolve()
        self.home, self.repo, self.state = (self.folder / name for name in ("home", "repo", "state"))
        self.env = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)]),
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "ROUTER_HOME": str(self.state),
        }
        self._models: dict[str, ScriptedModel] = {}
        self.write({".gitconfig": "[user]\nname = scratch\nemail = scratch@example.invalid\n"}, self.home)
        self.repo.mkdir()
        self.git("init", "--quiet", "--initial-branch=main")
        self.commit({"README.md": "A scratch repository.\n"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        from router_core.api import Router

        try:
            if self.state.is_dir():
                router = Router(env=self.env)
                for run in router.runs(limit=None, running=True):
                    router.cancel(run.id)
        finally:
            for model in self._models.values():
                model.close()
            shutil.rmtree(self.folder, ignore_errors=True)

    def model(self, engine: str) -> ScriptedModel:
        """Return the scripted model of this engine's vendor. The first call points the vendor's program at it."""
        plugins = Plugins()
        vendor = plugins[engine].info.vendor
        if vendor not in self._models:
            dialects = (sibling.dialect() for sibling in plugins if sibling.info.vendor == vendor)
            if not (dialect := next(filter(None, dialects), None)):
                raise LookupError(f"no engine of {vendor} implements router_dialect")
            self._models[vendor] = model = ScriptedModel(dialect)
            self.env.update(dialect.prepare(model.url, self.home))
        return self._models[vendor]

    def run(self, *argv: str | Path, cwd: Path | None = None, stdin: bytes = b"", timeout: float = 120) -> Printed:
        """Run a program from the stage's PATH, in the repository."""
        program = shutil.which(argv[0], path=self.env["PATH"]) or argv[0]
        done = run_program([program, *argv[1:]], env=self.env, cwd=cwd or self.repo, stdin=stdin, timeout=timeout)
        return Printed(done.exit_code, done.stdout.decode(errors="replace"), done.stderr)

    def router(self, *args: str | Path, **options: Any) -> Printed:
        return self.run(sys.executable, "-P", "-m", "router_core", *args, **options)

    def delegate(self, engine: str, *args: str | Path, **options: Any) -> Any:
        """Run `router delegate --json` and return its report."""
        return self.router("delegate", "--json", "--engine", engine, *args, **options).json

    def git(self, *args: str | Path, cwd: Path | None = None) -> str:
        printed = self.run("git", *args, cwd=cwd)
        if printed.exit_code:
            raise OSError(f"git {args[0]} failed: {printed.stderr}")
        return printed.stdout

    def write(self, files: Mapping[str, str | bytes], folder: Path | None = None) -> None:
        for name, content in files.items():
            path = (folder or self.repo) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files: Mapping[str, str | bytes]) -> None:
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "Add files")

    def configure(self, toml: str) -> None:
        """Write the user's `config.toml`."""
        self.write({"config.toml": toml}, self.state)

"""Holds a lead to its host's workspace, and to the rights that the user's config grants over MCP."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from attrs import evolve

from router_core.api import Router
from router_core.errors import CalledByWorker, UsageError
from router_core.runs.kinship import descends_from_worker
from router_core.runs.records import DamagedRecord
from router_core.values.config import McpGrants
from router_core.values.lead import Lead
from router_core.values.request import Request
from router_core.values.rights import Sandbox


class GuardedRouter(Router):
    def __init__(self, lead: Lead, roots: tuple[Path, ...]) -> None:
        if descends_from_worker():
            raise CalledByWorker
        super().__init__(lead=lead)
        self._roots, self._here = roots, roots[0]

    def close(self) -> None:
        """A connection left to the garbage collector would be inherited by the next run's supervisor."""
        self._store.close()

    def permitted(self, request: Request) -> Request:
        """Return the request with its real working directory."""
        cwd = self._inside(self._roots[0] / request.cwd, "cwd")
        if request.out:
            self._inside(cwd / request.out, "out")
        if request.from_run:
            request = evolve(request, from_run=self.own_run(request.from_run))
        self._refuse_wider_rights(request)
        return evolve(request, cwd=cwd)

    def own_run(self, typed: str, *, any_rights: bool = False) -> str:
        """Return the whole id, so that `last` cannot come to mean another run."""
        record = self._record(typed)
        self._inside(record.job.request.cwd, f"run {record.id}")
        if not any_rights:
            self._refuse_wider_rights(record.job.request)
        return record.id

    def folder(self, run_id: str) -> Path:
        return self._home.run_folder(run_id)

    def owns(self, run_id: str) -> bool:
        with suppress(DamagedRecord):
            return self._covers(self._record(run_id).job.request.cwd)
        return False

    def _covers(self, path: Path) -> bool:
        # A host with no project starts its servers in the root folder, which must not open the whole disk.
        roots = (root for root in self._roots if root != root.parent)
        return any(path.is_relative_to(folder.resolve()) for folder in (*roots, *self._grants.workspaces))

    @cached_property
    def _grants(self) -> McpGrants:
        return self.config().mcp

    def _inside(self, path: Path, name: str) -> Path:
        if ".git" in (real := path.resolve()).parts:
            raise UsageError(f"{name} is inside .git")
        if not self._covers(real):
            raise self._refusal(f"{name} is outside the host's workspace, {self._roots[0]}", "workspaces")
        return real

    def _refuse_wider_rights(self, request: Request) -> None:
        asked = {
            "full_access": request.sandbox is Sandbox.DANGER_FULL_ACCESS,
            "network": request.network,
            "add_dirs": request.add_dirs,
        }
        for right in filter(asked.get, asked):
            if not getattr(self._grants, f"allow_{right}"):
                raise self._refusal(f"a run with {right} is not allowed over MCP", f"allow_{right}")

    def _refusal(self, problem: str, key: str) -> UsageError:
        return UsageError(f"{problem}. Only the user may allow it, with mcp.{key} in {self._home.config_file}")

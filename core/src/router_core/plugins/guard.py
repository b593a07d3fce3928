"""Runs a plugin's code, so that whatever goes wrong in it is laid at its distribution's door."""

import io
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout

from attrs import frozen

from router_core.values.result import Reason
from router_core.values.turn import EngineFailure


@frozen
class Guard:
    engine: str
    distribution: str

    def __str__(self) -> str:
        return f"plugin {self.engine} ({self.distribution})"

    def fault(self, problem: str) -> EngineFailure:
        return EngineFailure(Reason.ENGINE_ERROR, f"{self} {' '.join(problem.split())}")

    @contextmanager
    def running(self, failed: str, *, may_refuse: bool = False) -> Iterator[None]:
        """Turn an error into a fault that begins with `failed`, and keep prints out of the router's own output."""
        printed = io.StringIO()
        # Results are printed from the main thread, and swapping stdout from several threads could leave it swapped.
        diverted = redirect_stdout(printed) if threading.current_thread() is threading.main_thread() else nullcontext()
        try:
            with diverted:
                yield
        except (Exception, SystemExit) as error:
            if may_refuse and isinstance(error, EngineFailure) and isinstance(error.failure.reason, Reason):
                raise
            raise self.fault(f"{failed}: {type(error).__name__}: {error}") from error
        finally:
            if text := printed.getvalue().strip():
                print(f"router: {self} printed {text!r:.300}", file=sys.stderr)

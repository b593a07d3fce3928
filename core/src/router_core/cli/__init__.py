"""The `router` command: a thin face over the Python API."""

import gc
import os


def main() -> None:
    gc.set_threshold(100_000)  # starting up makes many objects and no garbage
    from router_core.cli.root import run

    # click has flushed all that it printed, and tearing the interpreter down would take as long as `status` does.
    os._exit(run())

"""What a worker and its checks may do."""

from enum import StrEnum
from pathlib import Path

from attrs import frozen


class Sandbox(StrEnum):
    """From the tightest to the widest."""

    READ_ONLY = "read-only"
    WORKSPACE_WRITE = "workspace-write"
    DANGER_FULL_ACCESS = "danger-full-access"


@frozen
class Rights:
    sandbox: Sandbox = Sandbox.WORKSPACE_WRITE
    network: bool = False  # for commands; full access always has it
    add_dirs: tuple[Path, ...] = ()  # writable as the working directory is

    @property
    def writes(self) -> bool:
        return self.sandbox is not Sandbox.READ_ONLY

    @property
    def confined(self) -> bool:
        return self.sandbox is not Sandbox.DANGER_FULL_ACCESS

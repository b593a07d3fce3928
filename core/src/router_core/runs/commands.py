"""For an engine whose program needs the network, though its worker's commands must not have it."""

import os
import sys
from pathlib import Path

from router_core.values.result import Reason
from router_core.values.rights import Rights
from router_core.values.turn import EngineFailure


def command_prefix(rights: Rights) -> list[str]:
    """The words to put before each command, whose program must then be an absolute path.

    They take away sockets unless the rights include the network, and keep the vendor's process, with its key, out
    of reach. A second sandbox would not do: it cannot start inside the first as root or under AppArmor.
    """
    if rights.confined and sys.platform == "linux":
        from router_core.runs.restrict import MACHINES

        if not rights.network and (machine := os.uname().machine) not in MACHINES:
            remedy = f"On {machine}, commands cannot be kept off the network. Pass --network, or use another engine."
            raise EngineFailure(Reason.SANDBOX_UNAVAILABLE, remedy)
        script = Path(__file__).with_name("restrict.py")
        return [sys.executable, "-I", "-S", str(script), "online" if rights.network else "offline"]
    if rights.confined and not rights.network:
        remedy = "Only on Linux can this engine's commands be kept off the network. Pass --network, or use another."
        raise EngineFailure(Reason.SANDBOX_UNAVAILABLE, remedy)
    return []

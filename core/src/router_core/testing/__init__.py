"""A scripted model and a scratch machine, for testing an engine through its vendor's real program.

The fixtures are in `router_core.testing.fixtures` and the suite for any engine in `router_core.testing.conformance`;
only those two need pytest.
"""

from router_core.testing.isolation import leave_network
from router_core.testing.model import (
    Dialect,
    HttpError,
    ModelRequest,
    Response,
    Run,
    Say,
    ScriptedModel,
    Silence,
    Step,
    closing,
    event_stream,
)
from router_core.testing.stage import Printed, Stage

__all__ = [
    "Dialect",
    "HttpError",
    "ModelRequest",
    "Printed",
    "Response",
    "Run",
    "Say",
    "ScriptedModel",
    "Silence",
    "Stage",
    "Step",
    "closing",
    "event_stream",
    "leave_network",
]

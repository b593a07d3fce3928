"""Keeps other parties' credentials from a worker or a check."""

from collections.abc import Iterable, Mapping

from router_core.leads import CHAT_MARKERS, CREDENTIALS
from router_core.processes import matching_variables


def scrubbed(
    env: Mapping[str, str], *, vendors: Iterable[str], own: Iterable[str] = (), withheld: Iterable[str] = ()
) -> dict[str, str]:
    """Drop the variables that match the hosts' or `vendors`' globs but not `own`, and all that match `withheld`."""
    foreign = matching_variables(env, [*CREDENTIALS, *vendors]) - matching_variables(env, own)
    dropped = foreign | matching_variables(env, [*CHAT_MARKERS, *withheld])
    # Below level 2, a bash that may not use sockets takes itself for a remote shell, and reads the keys in ~/.bashrc.
    return {name: value for name, value in env.items() if name not in dropped} | {"SHLVL": "2"}

"""Keeps other parties' credentials from a worker or a check."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from router_core.leads import CHAT_MARKERS, CREDENTIALS


def scrubbed(
    env: Mapping[str, str], *, vendors: Iterable[str], own: Iterable[str] = (), withheld: Iterable[str] = ()
) -> dict[str, str]:
    """Drop the variables that match the hosts' or `vendors`' globs but not `own`, and all that match `withheld`."""
    dropped = (_matching(env, [*CREDENTIALS, *vendors]) - _matching(env, own)) | _matching(
        env, [*CHAT_MARKERS, *withheld]
    )
    # Below level 2, a bash that may not use sockets takes itself for a remote shell, and reads the keys in ~/.bashrc.
    return {name: value for name, value in env.items() if name not in dropped} | {"SHLVL": "2"}


def _matching(env: Mapping[str, str], globs: Iterable[str]) -> set[str]:
    # The prefix test spares compiling a pattern for each glob, on every run.
    prefixes = {glob: glob.replace("?", "*").replace("[", "*").partition("*")[0] for glob in globs}
    return {
        name for glob, prefix in prefixes.items() for name in env if name.startswith(prefix) and fnmatchcase(name, glob)
    }

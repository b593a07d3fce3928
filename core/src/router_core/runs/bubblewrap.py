"""Confinement on Linux: the options for `bwrap`."""

import os
from collections.abc import Mapping
from pathlib import Path

from router_core.runs.confinement import Access, Confinement, access_rules, access_to, anchors

_RUN = Path("/run")


def isolation(*, network: bool) -> list[str]:
    # Root would keep its capabilities, and could remount anything writable.
    options = "--ro-bind / / --dev /dev --proc /proc --unshare-user-try --unshare-pid --unshare-ipc --cap-drop ALL"
    return [*options.split(), "--die-with-parent", *([] if network else ["--unshare-net"])]


def options(confinement: Confinement, env: Mapping[str, str]) -> list[str]:
    chdir = ["--chdir", str(confinement.cwd)]  # again, or the process would stay in the folder under the mounts
    if not confinement.rights.confined:
        checkout = confinement.checkout.resolve()
        overlay = ["--bind", str(confinement.source(checkout)), str(checkout)]
        return ["--dev-bind", "/", "/", *overlay, "--die-with-parent", *chdir]

    rules = access_rules(confinement, env)
    rules |= dict.fromkeys(anchors(rules), Access.WRITE)  # a mount point cannot be renamed
    if not confinement.network:
        rules = _without_services(env) | rules
    words = isolation(network=confinement.network)
    for path, access in sorted(rules.items()):
        if access is Access.HIDDEN:
            words += ["--tmpfs", str(path)]
        else:
            words += ["--bind" if access is Access.WRITE else "--ro-bind", str(confinement.source(path)), str(path)]
    if not confinement.network:
        for path in _sockets(env):
            if access_to(path, rules) is not Access.HIDDEN and confinement.source(path) == path:
                words += ["--ro-bind", os.devnull, str(path)]
    for path, access in rules.items():
        if access is Access.HIDDEN:
            words += ["--remount-ro", str(path)]
    return words + chdir


def _without_services(env: Mapping[str, str]) -> dict[Path, Access]:
    """Hide /run, where the sockets of Docker, D-Bus and the like are, but not the programs and disks in it."""
    if not _RUN.is_dir():
        return {}
    kept = map(Path, ["/run/media", "/run/current-system", *env.get("PATH", "").split(os.pathsep)])
    return {_RUN: Access.HIDDEN} | {path: Access.READ for path in kept if _RUN in path.parents and os.path.isdir(path)}


def _sockets(env: Mapping[str, str]) -> list[Path]:
    """The unix sockets that are files: neither a private network nor a read-only mount stops a connection to one."""
    table = Path("/proc/net/unix")
    names = (
        {os.fsdecode(row.split(None, 7)[-1]) for row in table.read_bytes().splitlines()} if table.exists() else set()
    )
    # Those that a container was handed from outside are not in its table.
    names |= {env.get("SSH_AUTH_SOCK", ""), env.get("DOCKER_HOST", "").removeprefix("unix://")}
    paths = {Path(os.path.realpath(name)) for name in names if os.path.isabs(name) and os.path.exists(name)}
    return sorted(path for path in paths if path.is_socket() and not path.is_relative_to("/dev"))

"""Confinement on macOS: the options for `sandbox-exec`."""

from collections.abc import Mapping

from router_core.runs.confinement import Access, Confinement, access_rules, anchors

# The last rule that matches decides. Launch services, Apple events and launchd would start a program outside.
_BASE = """(version 1)
(allow default)
(deny file-write* lsopen appleevent-send job-creation signal)
(allow signal (target same-sandbox))
(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|fd/[0-9]+|dtracehelper)$"))
"""
_OFFLINE = """(deny network*)
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
"""
_RULES = {
    Access.HIDDEN: "(deny file-read-data file-write* (subpath {0}))",
    Access.READ: "(allow file-read-data (subpath {0})) (deny file-write* (subpath {0}))",
    Access.WRITE: "(allow file-read-data file-write* (subpath {0}))",
}
_ANCHOR = "(deny file-write-unlink (literal {0}))"


def isolation(*, network: bool) -> list[str]:
    return ["-p", _BASE + ("" if network else _OFFLINE)]


def options(confinement: Confinement, env: Mapping[str, str]) -> list[str]:
    rules = access_rules(confinement, env)
    clauses = [(path, _RULES[access]) for path, access in rules.items()]
    clauses += [(path, _ANCHOR) for path in (*anchors(rules), *rules)]
    flag, profile = isolation(network=confinement.network)
    # Paths are parameters, so that no name can be read as a rule.
    profile += "\n".join(clause.format(f'(param "P{number}")') for number, (_, clause) in enumerate(clauses))
    return [flag, profile, *(f"-DP{number}={path}" for number, (path, _) in enumerate(clauses))]

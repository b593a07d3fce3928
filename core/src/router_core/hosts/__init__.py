"""Puts the router into the programs that a lead runs in, and takes it out again."""

from router_core.hosts.health import diagnose_hosts

__all__ = ["diagnose_hosts"]

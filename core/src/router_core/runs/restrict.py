"""`restrict.py online|offline PROGRAM ARGS...` runs a worker's command with fewer rights than its parent.

This is a script, started once for each command, so it imports only the standard library.
"""

import ctypes
import errno
import os
import signal
import struct
import sys

# For each machine: its AUDIT_ARCH, and the numbers of socket, connect, and io_uring_setup, which can do both.
MACHINES = {"x86_64": (0xC000003E, (41, 42, 425)), "aarch64": (0xC00000B7, (198, 203, 425))}
_FIRST_X32_CALL = 0x40000000
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 22, 38, 2
_LANDLOCK_CREATE, _LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT, _PATH_BENEATH, _ACCESS_REFER = 444, 445, 446, 1, 1 << 13

_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes) -> int:
    padded = (*arguments, 0, 0, 0)  # the kernel wants unused arguments to be zero
    result: int = getattr(_libc, function)(*(ctypes.c_long(each) if isinstance(each, int) else each for each in padded))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def _shield_parent() -> None:
    """Enter a Landlock domain that forbids no path: from one, the parent's memory and environment are out of reach."""
    try:
        ruleset = _call("syscall", _LANDLOCK_CREATE, struct.pack("Q", _ACCESS_REFER), 8)
    except OSError:
        return  # no Landlock, or one from before Linux 5.19, which would forbid moving a file to another folder
    everywhere = struct.pack("=Qi", _ACCESS_REFER, os.open("/", os.O_RDONLY))
    _call("syscall", _LANDLOCK_ADD_RULE, ruleset, _PATH_BENEATH, everywhere)
    _call("syscall", _LANDLOCK_RESTRICT, ruleset)


def _close_network() -> None:
    architecture, calls = MACHINES[os.uname().machine]
    # A seccomp filter. Each row: the operation, how many rows to skip if true and if false, the operand.
    refuse = (_RETURN, 0, 0, _REFUSE)
    rows = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), refuse]
    rows += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _FIRST_X32_CALL), refuse]
    for call in calls:
        rows += [(_IF_EQUAL, 0, 1, call), refuse]
    rows.append((_RETURN, 0, 0, _ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *row) for row in rows))
    _call("prctl", _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, struct.pack("HP", len(rows), ctypes.addressof(code)))


if __name__ == "__main__":
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1)
    _shield_parent()
    if sys.argv[1] != "online":
        _close_network()
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores them, and the program would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.execv(sys.argv[2], sys.argv[2:])

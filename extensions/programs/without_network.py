"""Runs a program that can open no socket: `python without_network.py PROGRAM ARGUMENT...`. Standard library only.

Go passes over the proxy settings for loopback, and a pod may not make a network namespace. A seccomp filter takes no
privilege, and is inherited by whatever the program starts.
"""

import ctypes
import errno
import os
import struct
import sys

_SOCKET_CALLS = {("Linux", "x86_64"): 41, ("Linux", "aarch64"): 198}

_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 22, 38, 2
_LOAD_CALL, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_FAIL, _ALLOW = 0x0005_0000 | errno.EPERM, 0x7FFF_0000


def _forbid(call: int) -> None:
    steps = [(_LOAD_CALL, 0, 0, 0), (_JUMP_IF_EQUAL, 0, 1, call), (_RETURN, 0, 0, _FAIL), (_RETURN, 0, 0, _ALLOW)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
    # An emulator refuses both. The checks of its input and the proxy settings then stand alone, as on macOS.
    prctl(_PR_SET_NO_NEW_PRIVS, word(1), word(0), word(0), word(0))
    prctl(_PR_SET_SECCOMP, word(_SECCOMP_MODE_FILTER), program, word(0), word(0))


if __name__ == "__main__":
    system = os.uname()
    if socket_call := _SOCKET_CALLS.get((system.sysname, system.machine)):
        _forbid(socket_call)
    os.execv(sys.argv[1], sys.argv[1:])  # noqa: S606

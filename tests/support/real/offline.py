"""`python -m tests.support.real.offline COMMAND...` runs it with loopback as its only network."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

_NEW_USERS, _NEW_NETWORK = 0x10000000, 0x40000000
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def is_offline():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def _leave_the_network():
    user, group = os.geteuid(), os.getegid()
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.unshare(_NEW_NETWORK):
        if libc.unshare(_NEW_USERS | _NEW_NETWORK):
            sys.exit(f"Cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
        # The user keeps their own id: programs behave differently for root.
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    _leave_the_network()
    os.execvp(sys.argv[1], sys.argv[1:])

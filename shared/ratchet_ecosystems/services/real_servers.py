"""Whether tests with no sandbox could reach someone's real server. None is connected to."""

import errno
import socket
from contextlib import suppress

from ratchet_ecosystems.services.kinds.kind import Need


def real_server_for(need: Need) -> str:
    """Where there may be one, for a person. Empty if nowhere."""
    if _is_in_use(need.port):
        return f"on this machine's port {need.port}"
    # As in a development container, beside its compose file's other services.
    return next((f"at {host}" for host in need.hosts if _is_known(host)), "")


def _is_in_use(port: int) -> bool:
    for family, address in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
        try:
            with socket.socket(family) as probe:
                probe.bind((address, port))
        except OSError as error:  # There may be no IPv6.
            if error.errno == errno.EADDRINUSE:
                return True
    return False


def _is_known(host: str) -> bool:
    with suppress(OSError, UnicodeError):
        return bool(socket.getaddrinfo(host, None))
    return False

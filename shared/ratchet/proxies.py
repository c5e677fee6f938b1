"""Keeps this machine's own servers out of the way of a proxy."""

import ipaddress
import os
from contextlib import suppress
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ADDRESSES = ("_API_BASE", "_BASE_URL", "OLLAMA_HOST")


def spare_loopback(*urls: str) -> None:
    """In the environment, which is all that libraries' own clients go by."""
    proxies = getproxies_environment()
    spared = [name.strip() for name in proxies.pop("no", "").split(",") if name.strip()]
    if proxies and "*" not in spared:
        named = (value for name, value in os.environ.items() if name.endswith(_ADDRESSES))
        ours = filter(None, map(_own_host, (*urls, *named)))
        os.environ["no_proxy"] = ",".join(dict.fromkeys((*spared, *_LOOPBACK, *ours)))


def _own_host(url: str) -> str | None:
    with suppress(ValueError):
        host = urlsplit(url if "://" in url else f"//{url}").hostname or ""
        if host.endswith(".localhost"):
            return host
        address = ipaddress.ip_address(host)
        return host if address.is_loopback or address.is_unspecified else None
    return None

"""Which sites may be read, and at which addresses."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from typing import NamedTuple, Self

import httpx

from ratchet.errors import InputError
from ratchet.text import clip

_PORTS = {"http": 80, "https": 443}
_NAT64 = IPv6Network("64:ff9b::/96")


class Refused(InputError):
    """The page is not one that the cache may hold. An older copy of it is not served either."""


class Origin(NamedTuple):
    """A URL's scheme, host and port."""

    scheme: str
    host: str
    port: int

    @classmethod
    def of(cls, url: httpx.URL) -> Self:
        port = _PORTS[url.scheme] if url.port is None else url.port
        return cls(url.scheme, url.raw_host.decode().lower(), port)


class Hop(NamedTuple):
    """One request on the way to a page, and the address that answered it."""

    url: str
    address: str


def parse_url(text: str, relative_to: httpx.URL | None = None) -> httpx.URL:
    """The one parser: what it gives is both checked and requested."""
    try:
        url = relative_to.join(text) if relative_to else httpx.URL(text)
        is_web = url.scheme in _PORTS and url.host and not url.userinfo
    except (httpx.InvalidURL, ValueError):
        is_web = False
    if not is_web:
        raise Refused(f'"{clip(text, 200)}" is not an http:// or https:// address without a login.')
    return url


class AllowList:
    """The sites and addresses from which documentation may be fetched."""

    def __init__(self, sites: Iterable[str]) -> None:
        self._origins = {Origin.of(parse_url(site)) for site in sites}

    def check_site(self, url: httpx.URL) -> None:
        origin = Origin.of(url)
        labels = origin.host.split(".")
        wildcards = (".".join(["*", *labels[n:]]) for n in range(1, len(labels)))
        if not any(origin._replace(host=h) in self._origins for h in (origin.host, *wildcards)):
            raise Refused(
                f"{url.scheme}://{url.netloc.decode()} is not on the docs allow-list. "
                "To read it, add it to the docs_sites setting."
            )

    def check_address(self, url: httpx.URL, address: str) -> None:
        """Whoever runs a name's DNS can point it anywhere, so listing the name is not enough."""
        origin, parsed = Origin.of(url), ip_address(address)
        is_local = origin.host == "localhost" and parsed.is_loopback
        if not (_is_public(parsed) or is_local or origin._replace(host=address) in self._origins):
            site = url.copy_with(host=address)
            raise Refused(
                f"{origin.host} is at the private address {address}. If that is meant, "
                f"add {site.scheme}://{site.netloc.decode()} to the docs_sites setting too."
            )

    def allows(self, hops: Iterable[Hop]) -> bool:
        try:
            for hop in hops:
                url = parse_url(hop.url)
                self.check_site(url)
                self.check_address(url, hop.address)
        except Refused:
            return False
        return True


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return _is_public(inner)
        if address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)

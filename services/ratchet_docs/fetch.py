"""Gets one document from an allowed site, within the caps."""

import asyncio
import socket
import zlib
from collections.abc import Collection, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import cached_property

import httpx

from ratchet.errors import EnvironmentFault
from ratchet_docs.allowlist import AllowList, Hop, Origin, Refused, parse_url

MOST_BYTES = 8 * 2**20
_SECONDS = 20  # For everything: names, redirects and the body.
_CONNECT_SECONDS = 4
_MOST_REDIRECTS = 5
_HEADERS = {"User-Agent": "ratchet-agent docs cache", "Accept-Encoding": "gzip"}
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class Unreachable(EnvironmentFault):
    """The site gave no usable answer this time. An older copy is better than nothing."""


@dataclass(frozen=True)
class Receipt:
    """How a document was reached, and the headers that ask whether it has changed."""

    hops: tuple[Hop, ...]
    conditions: Mapping[str, str]

    @property
    def url(self) -> str:
        return self.hops[-1].url


@dataclass(frozen=True)
class Download:
    """One fetched body, with its receipt."""

    receipt: Receipt
    body: bytes | None  # None: it has not changed.
    media_type: str = ""
    charset: str | None = None


def inflate(data: bytes, url: str) -> bytes:
    """Undo gzip or zlib. The cap holds for what comes out, which is never all in memory."""
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    with suppress(zlib.error):
        plain = inflater.decompress(data, MOST_BYTES + 1)
        _require_within_cap(plain, url)
        if inflater.eof:
            return plain
    raise Unreachable(f"{url} came damaged or cut short.")


@dataclass
class Fetcher:
    """Downloads a page, following redirects only within the allow list."""

    allowed: AllowList
    seconds: float = _SECONDS

    @cached_property
    def transport(self) -> httpx.AsyncBaseTransport:
        """Used with no client, so no proxy, cookie or .netrc has a say.

        Connections are pooled by address, so a kept one could serve a name that its
        certificate was never checked for.
        """
        return httpx.AsyncHTTPTransport(limits=httpx.Limits(max_keepalive_connections=0))

    async def get(self, url: httpx.URL, types: Collection[str], held: Receipt | None) -> Download:
        try:
            async with asyncio.timeout(self.seconds):
                return await self._follow(url, types, held)
        except (TimeoutError, httpx.TimeoutException) as error:
            raise Unreachable(f"{url} took too long.") from error
        except (httpx.HTTPError, OSError, UnicodeError) as error:
            raise Unreachable(f"{url} is not answering: {str(error) or repr(error)}.") from error

    async def _follow(
        self, url: httpx.URL, types: Collection[str], held: Receipt | None
    ) -> Download:
        hops: list[Hop] = []
        for _ in range(1 + _MOST_REDIRECTS):
            conditions = held.conditions if held and held.url == str(url) else {}
            response, address = await self._send(url, conditions)
            hops.append(Hop(str(url), address))
            async with aclosing(response):
                if conditions and response.status_code == httpx.codes.NOT_MODIFIED:
                    return Download(Receipt(tuple(hops), conditions), None)
                if not response.has_redirect_location:
                    return await _download(response, tuple(hops), types)
            url = parse_url(response.headers["location"], url).copy_with(fragment=None)
        raise Unreachable(f"{hops[0].url} redirects more than {_MOST_REDIRECTS} times.")

    async def _send(
        self, url: httpx.URL, conditions: Mapping[str, str]
    ) -> tuple[httpx.Response, str]:
        """Connect to the very address that was checked: a name may resolve otherwise next time."""
        self.allowed.check_site(url)
        _, host, port = Origin.of(url)
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        for address in addresses:
            self.allowed.check_address(url, address)

        async def send_to(address: str) -> tuple[httpx.Response, str]:
            request = httpx.Request(
                "GET",
                url.copy_with(host=address),
                headers={**_HEADERS, **conditions, "Host": url.netloc.decode()},
                extensions={"sni_hostname": host, "timeout": {"connect": _CONNECT_SECONDS}},
            )
            return await self.transport.handle_async_request(request), address

        for address in addresses[:-1]:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await send_to(address)
        return await send_to(addresses[-1])


async def _download(
    response: httpx.Response, hops: tuple[Hop, ...], types: Collection[str]
) -> Download:
    url, status, headers = hops[-1].url, response.status_code, response.headers
    if status != httpx.codes.OK:
        is_gone = status in (httpx.codes.NOT_FOUND, httpx.codes.GONE)
        raise (Refused if is_gone else Unreachable)(f"{url} answered {status}.")
    media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type not in types:
        raise Refused(f'{url} is of the type "{media_type[:60]}", which is not read.')
    body = bytearray()
    async for chunk in response.aiter_raw():  # httpx's own decoding has no cap.
        body += chunk
        _require_within_cap(body, url)
    is_packed = headers.get("content-encoding", "identity").lower() != "identity"
    plain = inflate(bytes(body), url) if is_packed else bytes(body)
    given = {ask: headers.get(name, "") for name, ask in _VALIDATORS.items()}
    conditions = {ask: value for ask, value in given.items() if value and value.isascii()}
    return Download(Receipt(hops, conditions), plain, media_type, response.charset_encoding)


def _require_within_cap(data: bytes | bytearray, url: str) -> None:
    if len(data) > MOST_BYTES:
        raise Refused(f"{url} is larger than {MOST_BYTES // 2**20} MB.")

"""The allow-list and the caps. Nothing here leaves the stubs, or the servers that a test starts."""

import asyncio
import gzip
import socket
import ssl
import subprocess

import httpx
import pytest

from ratchet.errors import InputError
from ratchet.settings.load import Settings, load_settings
from ratchet_docs.allowlist import AllowList, Refused, parse_url
from ratchet_docs.fetch import MOST_BYTES, Fetcher, Unreachable
from tests.support.docs_site import DocsSite, Page, article, inventory, redirect

pytestmark = pytest.mark.anyio
PUBLIC = "93.184.215.14"


class Stub:
    """A resolver and a transport. The last of the `answers` repeats."""

    def __init__(self):
        self.answers, self.names, self.requests, self.redirects = [[PUBLIC]], [], [], {}

    def resolve(self, host, port, *_, **__):
        self.names.append(host)
        addresses = self.answers.pop(0) if self.answers[1:] else self.answers[0]
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (a, port)) for a in addresses]

    async def respond(self, request):
        self.requests.append(request)
        if target := self.redirects.get(request.url.path):
            return httpx.Response(302, headers={"Location": target})

        async def body():
            while request.url.path == "/endless":
                await asyncio.sleep(0.001)
                yield b" "
            yield b"Hello"

        return httpx.Response(200, headers={"Content-Type": "text/html"}, content=body())

    async def get(self, url, sites=("https://docs.test",), **options):
        fetcher = Fetcher(AllowList(sites), **options)
        fetcher.transport = httpx.MockTransport(self.respond)
        return await fetcher.get(parse_url(url), ["text/html"], None)


@pytest.fixture
def stub(monkeypatch):
    stub = Stub()
    monkeypatch.setattr(socket, "getaddrinfo", stub.resolve)
    return stub


LOOK_ALIKES = [
    "https://docs.test.other.test/",
    "https://mydocs.test/",
    "https://sub.docs.test/",
    "https://other.test/?from=https://docs.test/",
    "https://other.test/docs.test",
    "https://other.test#@docs.test/",
    "https://docs.test@other.test/",
    "https://docs.test\\@other.test/",
    "https://user:secret@docs.test/",
    "https://docs.test:8443/",
    "https://docs.test:0/",
    "http://docs.test/",
    "ftp://docs.test/",
    "file:///docs.test",
    "https://xn--/",
    "https://[docs.test/",
]


@pytest.mark.parametrize("url", LOOK_ALIKES)
async def test_a_look_alike_is_refused_first_or_after_a_redirect(stub, url):
    stub.redirects = {"/one": "/two", "/two": url}
    for start in (url, "https://docs.test/one"):
        with pytest.raises(Refused):
            await stub.get(start)
    assert [request.url.path for request in stub.requests] == ["/one", "/two"]
    assert set(stub.names) == {"docs.test"}


async def test_spelling_and_wildcards_do_not_hide_an_allowed_site(stub):
    assert (await stub.get("HTTPS://DOCS.test:443/a")).body == b"Hello"
    assert (await stub.get("https://a.b.docs.test/", ["https://*.docs.test"])).body == b"Hello"
    with pytest.raises(Refused):
        await stub.get("https://mydocs.test/", ["https://*.docs.test"])


@pytest.mark.parametrize(
    "address",
    """127.0.0.1 10.1.2.3 192.168.0.9 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fd00::1 fe80::1
    fec0::1 ::ffff:10.1.2.3 2002:a01:203:: 64:ff9b::a01:203""".split(),
)
async def test_an_allowed_name_at_a_private_address_is_refused(stub, address):
    stub.answers = [[PUBLIC, address]]
    with pytest.raises(Refused, match="private address"):
        await stub.get("https://docs.test/")
    assert not stub.requests


async def test_a_private_address_is_read_once_it_is_listed_with_its_port(stub):
    stub.answers = [["10.1.2.3"]]
    with pytest.raises(Refused, match=r"add https://10\.1\.2\.3 to"):
        await stub.get("https://docs.test/", ["https://docs.test", "https://10.1.2.3:8443"])
    assert (await stub.get("https://docs.test/", ["https://docs.test", "https://10.1.2.3"])).body


async def test_the_address_that_was_checked_is_the_one_connected_to_on_each_hop(stub):
    stub.answers, stub.redirects = [[PUBLIC], ["10.1.2.3"]], {"/one": "/two"}
    with pytest.raises(Refused, match="private address"):
        await stub.get("https://docs.test/one")
    (request,) = stub.requests
    assert (request.url.host, request.headers["host"]) == (PUBLIC, "docs.test")


async def test_endless_redirects_and_an_endless_trickle_are_cut_off(stub):
    stub.redirects = {"/loop": "/loop"}
    with pytest.raises(Unreachable, match="redirects more than 5 times"):
        await stub.get("https://docs.test/loop")
    with pytest.raises(Unreachable, match="took too long"):
        await stub.get("https://docs.test/endless", seconds=0.05)


async def test_the_certificate_is_checked_for_the_name(docs, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    options = "-x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost"
    command = ["openssl", "req", *options.split(), "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    context, secure = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), DocsSite()
    context.load_cert_chain(certificate, key)
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    secure.pages["/"] = article("Over TLS.")
    right, wrong = (f"https://{host}:{secure.server_port}" for host in ("localhost", "127.0.0.1"))
    monkeypatch.setattr(socket, "getaddrinfo", (stub := Stub()).resolve)
    stub.answers = [["127.0.0.1"]]
    with secure:
        async with docs(sites=f"{right},{wrong}") as service:
            assert (await service.best(url=f"{right}/"))["text"] == "Over TLS."
            assert "certificate" in await service.refusal(503, url=f"{wrong}/")


async def test_a_proxy_in_the_environment_is_not_used(docs, site, monkeypatch):
    site.pages["/a"] = article("Direct.")
    with DocsSite() as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.origin)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        async with docs() as service:
            assert (await service.best(url=f"{site.origin}/a"))["text"] == "Direct."
    assert not proxy.served and "Authorization" not in site.headers[0]


async def test_a_cache_hit_is_refused_once_any_of_its_hops_is_off_the_list(docs, site):
    with DocsSite() as other:
        site.pages["/a"], other.pages["/b"] = redirect(f"{other.origin}/b"), article("Penguins.")
        async with docs(sites=f"{site.origin},{other.origin}") as service:
            assert (await service.best(url=f"{site.origin}/a"))["url"] == f"{other.origin}/b#guide"
            assert (await service.best(question="penguin"))["text"] == "Penguins."
        for sites in (other.origin, site.origin):
            async with docs(sites=sites) as service:
                assert (await service.found(question="penguin"))["extracts"] == []
                assert "not on the docs allow-list" in await service.refusal(url=f"{site.origin}/a")
    assert len(other.served) == 1


@pytest.mark.parametrize(
    ("path", "page", "message"),
    [
        ("/a", lambda big: Page(big), "larger than 8 MB"),
        (
            "/a",
            lambda big: Page(gzip.compress(big, 1), headers={"Content-Encoding": "gzip"}),
            "larger than 8 MB",
        ),
        ("/objects.inv", lambda big: inventory(big.decode()), "larger than 8 MB"),
        ("/objects.inv", lambda _: Page("Oh", headers={"Content-Type": "text/plain"}), "Sphinx"),
        ("/a", lambda _: Page("%PDF", headers={"Content-Type": "application/pdf"}), "pdf"),
    ],
)
async def test_size_and_type_are_capped(docs, site, path, page, message):
    site.pages[path] = page(b" " * (MOST_BYTES + 1))
    async with docs() as service:
        assert message in await service.refusal(url=site.origin + path)


async def test_a_compressed_page_is_read_only_if_it_is_whole(docs, site):
    packed, headers = gzip.compress(article("Packed.").body.encode()), {"Content-Encoding": "gzip"}
    site.pages = {"/a": Page(packed, headers=headers), "/b": Page(packed[:-9], headers=headers)}
    async with docs() as service:
        assert (await service.best(url=f"{site.origin}/a"))["text"] == "Packed."
        assert "cut short" in await service.refusal(503, url=f"{site.origin}/b")


async def test_an_inventory_cannot_lead_off_the_list(docs, site, manuals):
    with DocsSite() as other:
        site.pages["/objects.inv"] = inventory(f"a.b py:function 1 {other.origin}/a.html#$ -")
        manuals(python=site.origin)
        async with docs() as service:
            found = await service.found(symbol="a.b")
    assert not (found["extracts"] or other.served) and "allow-list" in found["notes"][0]


@pytest.mark.parametrize(
    "line",
    [
        'docs_sites = "other.test"',
        'docsManuals.python = "https://other.test"',
        "docs_webhook = true",
    ],
)
def test_a_repository_has_no_say(line):
    with pytest.raises(InputError, match="a repository cannot set"):
        load_settings({}, line.encode())


def test_sites_are_read_as_people_write_them():
    sites = load_settings({"docs_sites": "default, Docs.Test, http://localhost:81/"}).docs_sites
    assert sites == (*Settings().docs_sites, "https://docs.test", "http://localhost:81")
    assert load_settings({"docs_sites": "none"}).docs_sites == ()
    for wrong in ("docs.test/guide", "*", "ftp://docs.test", "docs.test:99999", "999.1.1.1"):
        with pytest.raises(InputError, match="is not a site"):
            load_settings({"docs_sites": wrong})

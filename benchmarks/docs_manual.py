"""Debian's build of the Python 3.11 manual on loopback, and a docs cache that may read only that.

The manual belongs to the Python Software Foundation. `scripts/components manuals` fetches it.
"""

import os
import re
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch

import httpx

from ratchet.contracts.docs import Found
from ratchet.service.client import connect
from ratchet.service.jobs import Hosting
from ratchet_docs.app import create_app
from tests.support.places import CACHE

MANUAL = CACHE / "manuals/usr/share/doc/python3.11/html"


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass

    def translate_path(self, path: str) -> str:
        return super().translate_path(re.sub(r"^/3\.11/", "/", path))


@contextmanager
def served_manual() -> Iterator[str]:
    """Gives its origin. The manual is at / and at /3.11/."""
    if not MANUAL.is_dir():
        raise SystemExit("Run `scripts/components manuals` first.")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=str(MANUAL))) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def pages() -> list[str]:
    """All but the indexes and tables of contents."""
    paths = (str(file.relative_to(MANUAL)) for file in MANUAL.rglob("*.html"))
    return sorted(p for p in paths if not re.match(r"genindex|py-modindex|contents|search", p))


def configure(home: Path, origin: str) -> None:
    home.mkdir(parents=True, exist_ok=True)
    versions = f'["{origin}/{{major}}.{{minor}}/", "{origin}/"]'
    (home / "config.toml").write_text(f'docs_sites = "{origin}"\ndocs_manuals.python = {versions}')


@asynccontextmanager
async def docs_service(home: Path, origin: str) -> AsyncIterator[httpx.AsyncClient]:
    configure(home, origin)
    with patch.dict(os.environ, AGENT_HOME=str(home), AGENT_DOCS_SITES=origin):
        app = create_app(Hosting(home, "token", origin, 1, standing=False))
    async with connect(app, "token") as client:
        yield client


async def look_up(client: httpx.AsyncClient, **lookup: str) -> Found:
    response = await client.post("/v1/lookups", json=lookup)
    return Found.model_validate(response.raise_for_status().json())

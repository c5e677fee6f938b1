"""Published releases from the package index, unpacked. None of their code is run."""

import html
import os
import re
import shutil
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx

from ratchet.errors import EnvironmentFault
from ratchet.settings.load import agent_home

_PYPI = "https://pypi.org/simple"


def release(package: str, version: str, suffix: str = ".tar.gz", cache: Path | None = None) -> Path:
    """The source, or with ".whl" the wheel. No sandbox shows the cache, which holds answers."""
    folder = (cache or agent_home() / "cache/releases") / f"{package}-{version}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as work:
            archive, unpacked = Path(work, "archive"), Path(work, "unpacked")
            try:
                archive.write_bytes(_download(package, version, suffix))
                top = _unpack(archive, unpacked, suffix)
            except (httpx.HTTPError, tarfile.TarError, shutil.ReadError) as error:
                raise EnvironmentFault(f"Cannot download {package} {version}: {error}") from error
            with suppress(OSError):  # Another bench has fetched it meanwhile.
                top.rename(folder)
    return folder


def _download(package: str, version: str, suffix: str) -> bytes:
    index = (os.environ.get("PIP_INDEX_URL") or _PYPI).rstrip("/")
    name = re.sub(r"[-_.]", "[-_.]", package)
    wanted = re.compile(rf"{name}-{re.escape(version)}(-.*)?{re.escape(suffix)}", re.I)
    with httpx.Client(follow_redirects=True, timeout=180) as client:
        page = client.get(f"{index}/{package}/", headers={"Accept": "text/html"}).raise_for_status()
        for link in re.findall(r'href="([^"]+)"', page.text):
            url = page.url.join(html.unescape(link))
            if wanted.fullmatch(url.path.rpartition("/")[2]):
                return client.get(url).raise_for_status().content
    raise EnvironmentFault(f"The package index has no {suffix} of {package} {version}.")


def _unpack(archive: Path, folder: Path, suffix: str) -> Path:
    if suffix == ".whl":
        shutil.unpack_archive(archive, folder, "zip")
        return folder
    with tarfile.open(archive) as source:
        source.extractall(folder, filter="data")
    return next(folder.glob("*/"))

"""OSV's API: which advisories affect which releases."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any
from urllib.parse import quote

from ratchet_security.dependencies.api import Api, NoAnswer
from ratchet_security.dependencies.declared import Dependency

Record = dict[str, Any]
"""An advisory in OSV's schema. Only its id is certain to be there."""

_BATCH = 1000
_MOST_PAGES = 100
_MOST_DESCRIBED = 200


def package_of(release: Dependency) -> dict[str, str]:
    return {"name": release.name, "ecosystem": release.ecosystem}


def version_of(release: Dependency) -> str:
    return release.version.removeprefix("v") if release.ecosystem == "Go" else release.version


def advisories_online(url: str, releases: Sequence[Dependency]) -> dict[Dependency, list[Record]]:
    ids: dict[Dependency, list[str]] = {release: [] for release in releases}
    with closing(Api(url)) as api:
        try:
            for start in range(0, len(releases), _BATCH):
                _query(api, releases[start : start + _BATCH], ids)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise NoAnswer(f"{url} did not answer as OSV does") from None
        wanted = list(dict.fromkeys(name for names in ids.values() for name in names))
        with ThreadPoolExecutor(8) as pool:
            described = pool.map(lambda name: _record(api, name), wanted[:_MOST_DESCRIBED])
            records = dict(zip(wanted, described, strict=False))
    return {r: [records.get(name, {"id": name}) for name in names] for r, names in ids.items()}


def _query(api: Api, releases: Sequence[Dependency], ids: dict[Dependency, list[str]]) -> None:
    """Each query has its own pages, and a page may be empty."""
    pending: dict[Dependency, dict[str, str]] = {release: {} for release in releases}
    for _ in range(_MOST_PAGES):
        queries = [
            {"package": package_of(release), "version": version_of(release), **page}
            for release, page in pending.items()
        ]
        results = (api.ask("/v1/querybatch", {"queries": queries}) or {})["results"]
        asked, pending = pending, {}
        for release, result in zip(asked, results, strict=True):
            ids[release] += [str(found["id"]) for found in result.get("vulns", ())]
            if token := result.get("next_page_token"):
                pending[release] = {"page_token": token}
        if not pending:
            return
    raise NoAnswer(f"{api.url} has over {_MOST_PAGES} pages")


def _record(api: Api, name: str) -> Record:
    """The finding stands without its description."""
    with suppress(NoAnswer):
        return {**(api.ask(f"/v1/vulns/{quote(name, safe='')}") or {}), "id": name}
    return {"id": name}

"""Advisories that affect a release which the change brings, and did not affect the one before."""

from collections.abc import Iterator, Sequence

from ratchet.contracts.security import Finding
from ratchet.settings.security import SecuritySettings
from ratchet.text import clip
from ratchet_repo.manifests import strings, table
from ratchet_security.dependencies.api import NoAnswer
from ratchet_security.dependencies.changes import Shift
from ratchet_security.dependencies.declared import Dependency
from ratchet_security.dependencies.osv_api import Record, advisories_online
from ratchet_security.dependencies.osv_database import advisories_offline
from ratchet_security.findings import Gap, Outcome

_ONLY_THE_FLOOR = "of a range, only the lowest release was looked up"


def vulnerability_outcomes(
    shift: Shift, arrivals: Sequence[Dependency], settings: SecuritySettings
) -> Iterator[Outcome]:
    by_ecosystem: dict[str, list[Dependency]] = {}
    for item in arrivals:
        if item.version:
            by_ecosystem.setdefault(item.ecosystem, []).append(item)
        elif item.releases and shift.had(item):
            by_ecosystem.setdefault(item.ecosystem, []).extend(item.releases)
            yield Gap("vulnerabilities", item.name, _ONLY_THE_FLOOR, item.path, is_needed=False)
        else:
            why = "it is not from a registry" if item.is_from_elsewhere else "no version is pinned"
            yield Gap("vulnerabilities", item.name, why, item.path)
    for releases in by_ecosystem.values():
        earlier = {release: shift.earlier(release) for release in releases}
        asked = list(dict.fromkeys([*releases, *(d for some in earlier.values() for d in some)]))
        try:
            if settings.osv_database:
                records = advisories_offline(settings.osv_database, asked)
            else:
                records = advisories_online(settings.osv_url, asked)
        except NoAnswer as error:
            yield from (Gap("vulnerabilities", str(r), str(error), r.path) for r in releases)
            continue
        for release in releases:
            # One flaw has an id in each database that knows of it.
            known = {name for old in earlier[release] for r in records[old] for name in _ids(r)}
            for record in records[release]:
                if known.isdisjoint(_ids(record)) and not record.get("withdrawn"):
                    yield (_admitted if release.wanted else _finding)(shift, release, record)
                known.update(_ids(record))


def _ids(record: Record) -> list[str]:
    return [record["id"], *strings(record.get("aliases"))]


def _admitted(_: Shift, floor: Dependency, record: Record) -> Gap:
    """An install may well take a later release, so it is for a person to say."""
    why = f"no version is pinned, and the range lets in one with {record['id']}"
    return Gap("vulnerabilities", str(floor), why, floor.path)


def _finding(shift: Shift, release: Dependency, record: Record) -> Finding:
    affected = [
        entry
        for entry in record.get("affected") or ()
        if str(table(entry, "package").get("name")).lower() == release.name.lower()
    ]
    ranges = [r for entry in affected for r in entry.get("ranges") or () if r.get("type") != "GIT"]
    fixes = [str(e["fixed"]) for r in ranges for e in r.get("events") or () if "fixed" in e]
    # RustSec also has notices, such as that a crate is unmaintained.
    is_notice = any(table(entry, "database_specific").get("informational") for entry in affected)
    summary = clip(str(record.get("summary") or "a known vulnerability"), 200).rstrip(".")
    mended = f" Fixed in {', '.join(dict.fromkeys(fixes))}." if fixes else ""
    return shift.finding(
        "vulnerabilities",
        release,
        rule=record["id"],
        aliases=tuple(_ids(record)[1:]),
        level="warning" if is_notice else "error",
        message=f"{release} has {record['id']}: {summary}.{mended}",
    )

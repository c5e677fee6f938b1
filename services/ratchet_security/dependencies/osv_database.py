"""osv-scanner, on OSV's data dumps. With no dump it would report that it found nothing."""

import json
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from ratchet.text import tail
from ratchet_security.dependencies.api import NoAnswer
from ratchet_security.dependencies.declared import Dependency
from ratchet_security.dependencies.osv_api import Record, package_of, version_of

_CACHE_FOLDERS = ("osv-scanner", "osv-scalibr")  # The scanner's own, by its version.
_SECONDS = 600
_FOUND_SOME = 1


def advisories_offline(
    folder: str, releases: Sequence[Dependency]
) -> dict[Dependency, list[Record]]:
    """The releases are of one ecosystem."""
    ecosystem = releases[0].ecosystem
    dump = _dump(Path(folder).expanduser().absolute(), ecosystem)
    if not (program := shutil.which("osv-scanner")):
        raise NoAnswer("osv_database needs osv-scanner, which is not on PATH")
    packages = [{"package": {**package_of(r), "version": version_of(r)}} for r in releases]
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)  # The repository's osv-scanner.toml has no say here.
        for cache in _CACHE_FOLDERS:
            (work / cache / ecosystem).mkdir(parents=True)
            (work / cache / ecosystem / "all.zip").symlink_to(dump)
        (work / "releases.json").write_text(json.dumps({"results": [{"packages": packages}]}))
        output = _scan(program, work)
    try:
        found = {
            (entry["package"]["name"], entry["package"]["version"]): entry.get(
                "vulnerabilities", []
            )
            for result in json.loads(output)["results"]
            for entry in result["packages"]
        }
        return {release: found[release.name, version_of(release)] for release in releases}
    except (ValueError, LookupError, TypeError):
        raise NoAnswer("osv-scanner did not report on every package") from None


def _dump(folder: Path, ecosystem: str) -> Path:
    places = [folder / cache / ecosystem / "all.zip" for cache in ("", *_CACHE_FOLDERS)]
    dump = next(filter(Path.is_file, places), places[0])
    try:
        with zipfile.ZipFile(dump) as archive:
            if any(name.endswith(".json") for name in archive.namelist()):
                return dump
    except (OSError, zipfile.BadZipFile):
        pass
    raise NoAnswer(f"there is no database of advisories at {dump}")


def _scan(program: str, work: Path) -> str:
    options = (
        "--offline",
        "--all-packages",
        "--format=json",
        "--lockfile=osv-scanner:releases.json",
    )
    try:
        done = subprocess.run(
            [program, "scan", "source", *options],
            cwd=work,
            env={"HOME": str(work), "OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY": str(work)},
            capture_output=True,
            text=True,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NoAnswer(f"osv-scanner did not finish: {error}") from None
    if done.returncode not in (0, _FOUND_SOME) or "could not load" in done.stderr:
        raise NoAnswer(f"osv-scanner failed: {tail(done.stderr, 1)}")
    return done.stdout

"""OSV's API as it is documented, and its data dumps through the real osv-scanner."""

import json
import os
import zipfile

import pytest

from tests.support.osv import advisory
from tests.support.planting import places, scanned
from tests.support.real.components import OSV_PROGRAMS
from tests.support.stand_in import Outage

TWO = {"requirements.txt": "fine==1.0\nleft==1.0\n"}
NOW = {"Retry-After": "0"}


def advised(report):
    return [rule for rule, *_ in places(report, "vulnerabilities")]


def test_only_the_queries_with_more_pages_are_asked_again(osv):
    osv.page_size = 2
    osv.advisories += [advisory(f"TEST-{n}", "PyPI", "left", ["1.0"]) for n in range(5)]
    assert advised(scanned(TWO)) == [f"TEST-{n}" for n in range(5)]
    assert [len(batch) for batch in osv.batches] == [2, 1, 1]


def test_a_large_lock_file_is_asked_about_a_thousand_at_a_time(osv):
    osv.advisories.append(advisory("TEST-1", "npm", "p1000", ["1.0.0"]))
    packages = {f"node_modules/p{n}": {"version": "1.0.0"} for n in range(1001)}
    files = {"package-lock.json": json.dumps({"packages": packages}, indent=1)}
    assert advised(scanned(files, security_ignore=["licenses"])) == ["TEST-1"]
    assert [len(batch) for batch in osv.batches] == [1000, 1]


def test_a_flaw_with_two_ids_is_one_finding_and_any_of_its_ids_silences_it(osv):
    osv.advisories += [advisory(n, "PyPI", "left", ["1.0"], aliases=["CVE-0"]) for n in "AB"]
    messages = [f.message for f in scanned(TWO).findings if f.check == "vulnerabilities"]
    assert messages == ["left 1.0 has A: A flaw. Fixed in 9.0.0."]
    assert scanned(TWO, security_ignore=["CVE-0"]).verdict == "passed"


def test_a_passing_fault_is_retried_and_a_finding_stands_without_its_description(osv):
    osv.advisories.append(advisory("TEST-1", "PyPI", "left", ["1.0"]))
    osv.outages += [Outage("querybatch", s, headers=NOW) for s in (429, 503)]
    osv.outages.append(Outage("vulns", 400))
    assert advised(scanned(TWO)) == ["TEST-1"]


@pytest.mark.parametrize(
    ("status", "headers", "tries", "why"),
    [
        (400, {}, 1, "answered 400"),
        (500, NOW, 3, "answered 500"),
        (429, {"Retry-After": "3600"}, 1, "answered 429"),
        (404, {}, 1, "did not answer as OSV does"),
        (200, {}, 1, "did not answer as OSV does"),
    ],
)
def test_an_error_is_never_shown_as_clean(osv, status, headers, tries, why):
    osv.outages.append(Outage("querybatch", status, times=9, headers=headers))
    report = scanned(TWO)
    assert (report.verdict, "vulnerabilities" in report.checked) == ("incomplete", False)
    assert report.not_checked == (f"vulnerabilities: {osv.origin} {why} (fine 1.0, left 1.0)",)
    assert osv.requests.count("POST /v1/querybatch") == tries


def dump(folder, ecosystem, *records):
    (folder / ecosystem).mkdir(parents=True)
    with zipfile.ZipFile(folder / ecosystem / "all.zip", "w") as archive:
        for record in records:
            archive.writestr(f"{record['id']}.json", json.dumps(record))


def test_a_missing_empty_or_broken_database_is_not_clean(osv, tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_OSV_DATABASE", str(tmp_path))
    dump(tmp_path, "PyPI")
    dump(tmp_path, "Go")
    (tmp_path / "Go/all.zip").write_text("<html>")
    others = {"go.mod": "require left v1.0.0\n", "package.json": '{"dependencies": {"a": "1.0.0"}}'}
    report = scanned(TWO | others)
    assert (report.verdict, osv.batches) == ("incomplete", [])
    assert ["there is no database" in item for item in report.not_checked] == [True] * 3


@pytest.mark.real(component="scanner")
def test_the_real_scanner_finds_what_a_change_brings_in_each_ecosystem(osv, tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_OSV_DATABASE", str(tmp_path))
    names = {"PyPI": "left-pad", "npm": "@left/pad", "Go": "example.com/left", "crates.io": "left"}
    for ecosystem, name in names.items():
        dump(
            tmp_path, ecosystem, advisory(f"TEST-{ecosystem}", ecosystem, name, ["1.0.0"], "2.0.0")
        )

    def at(version):
        return {
            "requirements.txt": f"fine==1.0\nLeft_Pad=={version}\n",
            "package.json": json.dumps({"dependencies": {"@left/pad": version}}),
            "go.mod": f"require example.com/left v{version}\n",
            "Cargo.toml": f'[dependencies]\nleft = "={version}"\n',
        }

    monkeypatch.setenv("PATH", str(tmp_path))
    assert "osv-scanner, which is not on PATH" in scanned(at("1.5.0")).not_checked[0]
    monkeypatch.setenv("PATH", f"{OSV_PROGRAMS}{os.pathsep}{os.defpath}")
    report = scanned(at("1.5.0"), at("0.9.0"))
    assert (sorted(advised(report)), report.not_checked) == (sorted(f"TEST-{e}" for e in names), ())
    assert all(finding.message.endswith("Fixed in 2.0.0.") for finding in report.findings)
    assert (scanned(at("2.0.0"), at("1.5.0")).verdict, osv.batches) == ("passed", [])


@pytest.mark.parametrize(
    ("path", "text", "was", "now", "verdict"),
    [
        ("package.json", '{"dependencies": {"left": "%s"}}', "^2.1.0", "~3.0.4", "passed"),
        ("package.json", '{"dependencies": {"left": "%s"}}', "^2.1.0", "^1", "incomplete"),
        ("package.json", '{"dependencies": {"left": "%s"}}', "^2", "^2 || 1.x", "incomplete"),
        ("package.json", '{"dependencies": {"left": "%s"}}', "^2", "^2 || <1", "incomplete"),
        ("package.json", '{"dependencies": {"left": "%s"}}', "^1.0.0", "^1 || ^2", "passed"),
        ("package.json", '{"dependencies": {"left": "%s"}}', "<2", "<3", "incomplete"),
        ("setup.py", 'setup(install_requires=["left%s"])', ">=2,<3", "<4,>=2", "passed"),
        ("setup.py", 'setup(install_requires=["left%s"])', ">=2", "~=1.0.0", "incomplete"),
        ("setup.py", 'setup(install_requires=["left%s"])', ">=1.0.0", "==1.0.0", "failed"),
    ],
)
def test_a_range_that_moves_is_looked_up_by_its_lowest_release(osv, path, text, was, now, verdict):
    osv.advisories += [advisory(f"TEST-{e}", e, "left", ["1.0.0"]) for e in ("npm", "PyPI")]
    report = scanned({path: text % now}, {path: text % was})
    assert report.verdict == verdict
    assert ("only the lowest release" in "".join(report.not_checked)) == (
        now not in ("<3", "==1.0.0", "^2 || <1")
    )

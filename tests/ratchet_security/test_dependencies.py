import json
from pathlib import Path

import pytest

from ratchet.errors import InputError
from ratchet_security.dependencies.declared import dependencies_in
from ratchet_security.dependencies.spdx import allow_list, expression_in, is_allowed
from tests.support.osv import advisory
from tests.support.planting import PASSWORD, noise, places, scanned

COMMIT = "0123abcd" * 5
CRATES = "registry+https://registry.invalid/index"
# Each names `left` at 1.2.0 on the line given, beside things that are no release.
FILES = {
    "requirements.txt": (3, f"-r base.txt\n-e .\nLeft[x]==1.2.0 ; os_name == 'posix' \\\n  --hash=sha256:{COMMIT}\n"),
    "pyproject.toml": (3, '[project]\nname = "me"\ndependencies = ["left (==1.2.0)", "me[all]", "own"]\n[tool.uv.sources]\nown = { workspace = true }\n'),
    "poetry/pyproject.toml": (3, '[tool.poetry.dependencies]\npython = "^3.11"\nleft = { version = "1.2.0" }\n'),
    "setup.py": (1, 'setup(install_requires=["left==1.2.0"])\n'),
    "Pipfile": (2, '[packages]\nleft = "==1.2.0"\n'),
    "Pipfile.lock": (1, '{"default": {"left": {"version": "==1.2.0"}}}'),
    "uv.lock": (6, '[[package]]\nname = "me"\nversion = "1"\nsource = { editable = "." }\n[[package]]\nname = "left"\nversion = "1.2.0"\nsource = { registry = "https://registry.invalid" }\n'),
    "poetry.lock": (2, '[[package]]\nname = "left"\nversion = "1.2.0"\n'),
    "pylock.toml": (2, '[[packages]]\nname = "left"\nversion = "1.2.0"\n'),
    "package.json": (2, '{"dependencies": {"own": "workspace:*",\n"other": "npm:left@1.2.0"}}'),
    "package-lock.json": (2, '{"packages": {"": {}, "node_modules/own": {"link": true},\n"node_modules/a/node_modules/left": {"version": "1.2.0"}}}'),
    "npm-shrinkwrap.json": (1, '{"dependencies": {"left": {"version": "1.2.0"}}}'),
    "yarn.lock": (3, '# yarn lockfile v1\n\nleft@^1.0.0, left@^1.1.0:\n  version "1.2.0"\n'),
    "berry/yarn.lock": (4, '__metadata:\n  version: 8\n\n"left@npm:^1.0.0":\n  version: 1.2.0\n\n"me@workspace:.":\n  version: 0.0.0-use.local\n'),
    "pnpm-lock.yaml": (5, "lockfileVersion: '9.0'\n\npackages:\n\n  left@1.2.0:\n    resolution: {}\n\nsnapshots:\n\n  left@1.2.0(a@1.0.0): {}\n"),
    "bun.lock": (4, '{\n  "lockfileVersion": 1,\n  "packages": {\n    "left": ["left@1.2.0", "", {}, "sha512-"],\n  }\n}\n'),
    "pnpm-workspace.yaml": (2, "catalog:\n  left: 1.2.0\n"),
    "old/pnpm-lock.yaml": (3, "lockfileVersion: '6.0'\npackages:\n  /left@1.2.0(a@1.0.0):\n    dev: false\n"),
    "go.mod": (4, "module me\ngo 1.22\nrequire (\n\tleft v1.2.0\n)\nexclude (\n\tbad v1.0.0\n)\n"),
    "Cargo.toml": (3, '[dependencies]\nown = { path = "own" }\nother = { package = "left", version = "=1.2.0" }\n'),
    "Cargo.lock": (5, f'[[package]]\nname = "me"\nversion = "0.1.0"\n[[package]]\nname = "left"\nversion = "1.2.0"\nsource = "{CRATES}"\n'),
}  # fmt: skip


def npm_lock(**packages):
    entries = {
        f"node_modules/{name}": {"version": version, "integrity": f"sha512-{noise(86)}==", **more}
        for name, (version, more) in packages.items()
    }
    return json.dumps({"lockfileVersion": 3, "packages": entries}, indent=2)


@pytest.mark.parametrize("path", FILES)
def test_a_vulnerable_release_is_found_at_its_line_in(path, osv):
    line, text = FILES[path]
    (only,) = dependencies_in(path, text)
    osv.advisories.append(advisory("TEST-1", only.ecosystem, "left", ["1.2.0"]))
    report = scanned({path: text})
    assert places(report, "vulnerabilities") == [("TEST-1", path, line)]
    assert (report.verdict, report.not_checked) == ("failed", ())


def test_a_change_that_touches_no_dependency_needs_no_database():
    before = {"package.json": '{"dependencies": {"left": "*"}}', "a.js": "1"}
    after = {"package.json": '{"name": "me", "dependencies": {"left": "*"}}', "a.js": "2"}
    report = scanned(after, before)
    assert (report.verdict, report.not_checked, len(report.checked)) == ("passed", (), 5)


def test_an_ordinary_bump_passes_though_the_base_had_its_flaw_and_its_licence(osv):
    osv.advisories.append(advisory("TEST-1", "npm", "left", ["1.0.0", "1.1.0"]))
    before, after = (
        {
            "package.json": json.dumps({"dependencies": {"left": f"^{version}"}}),
            "package-lock.json": npm_lock(left=(version, {"license": "GPL-3.0"})),
        }
        for version in ("1.0.0", "1.1.0")
    )
    report = scanned(after, before, constraints=["No new deps"])
    assert (report.verdict, report.findings, report.not_checked) == ("passed", (), ())
    before["package-lock.json"] = npm_lock(left=("1.0.0", {"license": "MIT"}))
    assert places(scanned(after, before)) == [("disallowed", "package-lock.json", 4)]


def test_a_bump_in_a_real_lock_file_asks_only_about_what_moved(osv):
    old = (Path(__file__).parents[1] / "real/node/package-lock.json").read_text()
    lock = json.loads(old)
    lock["packages"]["node_modules/typescript"] |= {"version": "99.0.0", "integrity": noise(88)}
    report = scanned({"package-lock.json": json.dumps(lock, indent=1)}, {"package-lock.json": old})
    assert (report.verdict, report.findings) == ("passed", ())
    assert [query["package"]["name"] for query in osv.batches[0]] == ["typescript"] * 2


@pytest.mark.parametrize(
    ("constraint", "verdict"),
    [
        ("No new deps", "failed"),
        ("Don't add any third-party libraries.", "failed"),
        ("Do not introduce a dependency", "failed"),
        ("Do not change the package's name", "passed"),
        ("New dependencies are fine", "passed"),
    ],
)
def test_a_new_dependency_is_shown_and_fails_only_against_the_card(osv, constraint, verdict):
    report = scanned({"requirements.txt": "left==1.0\n"}, constraints=[constraint])
    assert (report.verdict, [f.check for f in report.findings]) == (verdict, ["dependencies"])


@pytest.mark.parametrize(
    ("files", "level"),
    [
        ({"requirements.txt": "left>=1\n"}, "error"),
        ({"requirements.txt": f"git+https://me:{PASSWORD}@forge.invalid/left.git@main\n"}, "error"),
        ({"requirements.txt": f"left @ git+https://forge.invalid/left@{COMMIT}\n"}, None),
        ({"package.json": '{"dependencies": {"left": "latest"}}'}, "error"),
        ({"Cargo.toml": '[dependencies]\nleft = "1"\n'}, "warning"),
        ({"a/Cargo.toml": '[dependencies]\nleft = "1"\n', "Cargo.lock": "version = 4\n"}, "error"),
        ({"a/Cargo.toml": '[dependencies]\nleft = "1"\n', "Cargo.lock": FILES["Cargo.lock"][1]}, None),
    ],
)  # fmt: skip
def test_a_dependency_is_unpinned_unless_a_version_a_commit_or_a_lock_pins_it(osv, files, level):
    report = scanned(files)
    assert [f.level for f in report.findings if f.rule == "unpinned"] == [level] * bool(level)
    assert not (level and "vulnerabilities" in report.checked)
    assert PASSWORD not in report.model_dump_json()


@pytest.mark.parametrize("path", ["package.json", "uv.lock", "yarn.lock", "Gemfile"])
def test_a_file_that_cannot_be_read_is_not_clean(path):
    report = scanned({path: "<<<<<<< HEAD\n"})
    assert (report.verdict, path in report.not_checked[0]) == ("incomplete", True)


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("(MIT OR GPL-3.0-only)", True),
        ("(MIT OR EUPL-1.1+)", True),
        ("MIT AND (GPL-2.0+ OR SSPL-1.0)", False),
        ("Apache-2.0 WITH LLVM-exception", True),
        ("MIT/Apache-2.0", True),
        ("The MIT License (MIT)", True),
        ("Apache License, Version 2.0", True),
        ("Apache Software License or BSD License", True),
        ("new BSD", True),
        ("Mozilla Public License 2.0 (MPL 2.0)", True),
        ("Copyright 2020\n\nPermission is hereby granted, free of charge, to any person", True),
        ("GPLv3+", False),
        ("GNU Lesser General Public License v2 or later (LGPLv2+)", False),
        ("GNU Affero General Public License v3", False),
        ("UNLICENSED", False),
        ("SEE LICENSE IN COPYING", None),
        ("MIT, but not for evil", None),
        ("MIT (non-commercial use only)", None),
        ("non-standard", None),
    ],
)
def test_a_licence_is_understood_as_it_is_spelt(text, allowed):
    expression = expression_in(text)
    usual = allow_list(["mit", "Apache 2", "BSD-3-Clause", "MPL-2.0"])
    assert (None if expression is None else is_allowed(expression, usual)) == allowed


def test_a_licence_comes_from_the_installed_package_or_else_the_api(osv, repo):
    metadata = "Name: Near\nLicense: UNKNOWN\nClassifier: License :: Other/Proprietary License\n"
    repo.write({".venv/lib/python3.11/site-packages/Near-1.0.dist-info/METADATA": metadata})
    osv.licenses |= {"far": ["MIT", "GPL-3.0"], "odd": ["non-standard"], "private": None}
    files = {"requirements.txt": "near==1.0\nfar==1.0\nodd==1.0\nprivate==1.0\nfine==1.0\n"}
    report = scanned(files, checkout=repo.path)
    assert [line for *_, line in places(report, "licenses")] == [1, 2]
    assert [item.rpartition("(")[2] for item in report.not_checked] == ["odd 1.0)", "private 1.0)"]

    osv.requests.clear()
    policy = {"allowed_licenses": ["MIT", "GPL-3.0-only"], "security_ignore": ["odd", "private"]}
    assert scanned(files, **policy).verdict == "passed"
    assert "private" not in str([osv.requests, osv.batches[-1]])
    with pytest.raises(InputError, match=r'Did you mean "Apache-2\.0"'):
        scanned(files, allowed_licenses=["Apahce-2.0"])

"""Node.js projects from a fresh clone, with each real package manager."""

import json
import subprocess

import pytest

from tests.support.real.registries import PASSWORD, private_registry

pytestmark = pytest.mark.real(component="environments")

CODE = "exports.add = (a, b) => a - b;\nexports.half = (a) => a / 2;\n"
FIXED = ("a - b", "a + b")
HEAD = 'const test = require("node:test");\nconst assert = require("node:assert");\n'
BUILD = 'require("fs").cpSync("src", "dist", { recursive: true });\nrequire("./dist/calc.js");\n'
MANAGERS = {
    "npm": ({}, "npm install --package-lock-only"),
    "pnpm": (
        {
            "devEngines": {
                "packageManager": {"name": "pnpm", "version": "^11.0.0", "onFail": "download"}
            }
        },
        "npx --yes pnpm@10 install --lockfile-only",
    ),
    "yarn": ({}, "npx --yes yarn@1 install"),
    "berry": (
        {"packageManager": "yarn@4.9.2"},
        "npx --yes @yarnpkg/cli-dist@4.9.2 install --no-immutable",
    ),
    "bun": ({}, "npx --yes bun@1 install"),
}


def manifest(**fields):
    return json.dumps(
        {"name": "calc", "version": "1.0.0", "scripts": {"test": "node --test"}} | fields
    )


def checking(*claims):
    return HEAD + "".join(
        f'test("claim {n}", () => assert.ok({c}));\n' for n, c in enumerate(claims)
    )


def calculator(*claims, **fields):
    tests = checking('require("../calc.js").add(2, 3) === 5', *claims)
    return {"package.json": manifest(**fields), "calc.js": CODE, "test/calc.js": tests}


def workspace(wanted):
    return {
        ".gitignore": "node_modules\ndist\n.yarn\n.pnp.*\n",
        "package.json": manifest(name="shop", private=True, workspaces=["lib", "app"], scripts={}),
        "pnpm-workspace.yaml": "packages: [lib, app]\n",
        "lib/package.json": manifest(
            main="dist/calc.js", scripts={"build": "node build.js", "test": "node --test"}
        ),
        "lib/build.js": BUILD,
        "lib/src/calc.js": CODE,
        "lib/test/calc.js": checking('require("../src/calc.js").add(2, 3) === 5'),
        "app/package.json": manifest(name="app", dependencies={"calc": wanted, "ms": "2.1.1"}),
        "app/test/app.js": checking(
            'require("calc").half(8) === 4', 'require("ms/package.json").version === "2.1.1"'
        ),
    }


@pytest.mark.parametrize("name", MANAGERS)
def test_a_workspace_is_installed_from_its_lock_and_built_afresh(repo, name):
    declared, locking = MANAGERS[name]
    repo.write(workspace("1.0.0" if name in ("npm", "yarn") else "workspace:*"))
    if name != "pnpm":
        repo.edit({"pnpm-workspace.yaml": None})
    subprocess.run(locking.split(), cwd=repo.path, check=True, capture_output=True)
    for lock in repo.path.glob("*lock*"):  # The range now allows a later release than is locked.
        text = lock.read_text()
        for old in (
            'ms@npm:2.1.1":',
            'ms: "npm:2.1.1"',
            "ms@2.1.1:\n  version",
            '"ms": "2.1.1"',
            "specifier: 2.1.1",
        ):
            text = text.replace(old, old.replace("2.1.1", "^2.1.1"))
        lock.write_text(text)
    root = json.loads((repo.path / "package.json").read_text()) | declared
    repo.edit({"app/package.json": ("2.1.1", "^2.1.1"), "package.json": json.dumps(root)}).commit()
    repo.git("clean", "-qfdx")
    repo.write({"lib/dist/calc.js": CODE}).card()
    ended = repo.verify({"lib/src/calc.js": FIXED})
    assert (ended.verdict, ended.report["test"]["passed"], ended.report["notChecked"]) == (
        "accepted",
        3,
        [],
    ), ended.reasons
    broken = repo.verify({"lib/src/calc.js": (*FIXED, "a / 2", "a / 3")})
    assert (broken.verdict, "app/test/app.js::claim 0" in broken.reasons) == ("rejected", True)


@pytest.mark.parametrize(
    "pretest", [{"pretest": "npm run build"}, {}], ids=["declared", "found by trying"]
)
def test_what_the_tests_import_is_built_and_a_broken_build_counts(repo, pretest):
    scripts = {"build": "node build.js", "test": "node --test", **pretest}
    files = {"package.json": manifest(scripts=scripts), "build.js": BUILD, "src/calc.js": CODE}
    tests = (
        HEAD
        + 'const calc = require("../dist/calc.js");\n'
        + checking("calc.add(2, 3) === 5", "calc.half(2)")[len(HEAD) :]
    )
    repo.commit({**files, "test/calc.js": tests, ".gitignore": "dist\n"}).card()
    ended = repo.verify({"src/calc.js": FIXED})
    assert ended.verdict == "accepted", ended.reasons
    broken = repo.verify({"src/calc.js": FIXED, "build.js": BUILD + 'throw new Error("no way");\n'})
    assert "works on the base, but now fails: " in broken.reasons
    assert "no way" in broken.reasons


def test_another_node_is_fetched_and_one_that_does_not_exist_is_named(repo):
    repo.commit(calculator('process.version.startsWith("v22.")') | {".nvmrc": "lts/jod\r\n"}).card()
    assert repo.verify({"calc.js": FIXED}).report["test"]["passed"] == 2
    ended = repo.commit({".nvmrc": "v98\n"}).verify({"calc.js": FIXED})
    assert (ended.status, ".nvmrc asks for Node.js 98" in ended.reasons) == (3, True)


def test_a_failed_install_gives_the_installers_own_error(repo):
    ended = (
        repo.commit(calculator(dependencies={"ms": "0.0.404"})).card().verify({"calc.js": FIXED})
    )
    assert (ended.status, "No matching version found for ms@0.0.404" in ended.reasons) == (3, True)


def test_a_lent_npmrc_reaches_the_fetch_and_no_script_or_test(repo, tmp_path, monkeypatch):
    with private_registry("@ours/ledger") as url:
        (tmp_path / ".npmrc").write_text(f"{url.removeprefix('http:')}/:_authToken={PASSWORD}\n")
        claim = 'require("@ours/ledger/seen.json").npmrc === false'
        files = calculator(claim, dependencies={"@ours/ledger": "1.0.0"})
        repo.commit(files | {".npmrc": f"@ours:registry={url}/\n"}).card()
        assert "401" in repo.verify({"calc.js": FIXED}).reasons
        monkeypatch.setenv("AGENT_REGISTRY_FILES", str(tmp_path / ".npmrc"))
        ended = repo.verify({"calc.js": FIXED})
    assert (ended.verdict, ended.report["test"]["passed"]) == ("accepted", 2), ended.reasons


def test_a_patchs_dependency_is_installed_without_its_scripts(repo, osv, tmp_path, monkeypatch):
    with private_registry("@ours/ledger") as url:
        (tmp_path / ".npmrc").write_text(f"{url.removeprefix('http:')}/:_authToken={PASSWORD}\n")
        monkeypatch.setenv("AGENT_REGISTRY_FILES", str(tmp_path / ".npmrc"))
        claim = '!require("fs").existsSync("node_modules/@ours/ledger/seen.json")'
        repo.commit(calculator(claim) | {".npmrc": f"@ours:registry={url}/\n"}).card(
            allowDependencies="@ours/ledger"
        )
        patch = {
            "package.json": manifest(dependencies={"@ours/ledger": "1.0.0"}),
            "calc.js": ("a - b", 'a + b + require("@ours/ledger").zero'),
        }
        ended = repo.verify(patch)
        assert (ended.verdict, ended.report["test"]["passed"]) == ("accepted", 2), ended.reasons
        from_git = {
            "package.json": manifest(dependencies={"ledger": f"git+{url}/ledger.git"}),
            "calc.js": FIXED,
        }
        assert "is outside the registry" in repo.verify(from_git).reasons


def test_a_move_to_another_runner_goes_to_a_person(repo, osv):
    scripts, body = {"test": "jest --config jest-unit.json"}, 'require("./calc.js").half(4)'
    files = {
        "package.json": manifest(scripts=scripts, devDependencies={"jest": "29.7.0"}),
        "jest-unit.json": '{"testRegex": "test.js$"}',
        "calc.js": CODE,
        "calc.test.js": f'test("halves", () => expect({body}).toBe(2));\n',
    }
    patch = {
        "package.json": manifest(devDependencies={"ms": "2.1.3"}),
        "jest-unit.json": None,
        "calc.test.js": f'{HEAD}test("halves", () => assert.equal({body}, 2));\n',
    }
    ended = repo.commit(files).card(kind="auto").verify(patch)
    assert ended.verdict == "needs_review", ended.reasons
    assert "they lack jest, which runs the base's tests" in ended.reasons
    assert "jest-unit.json changes what the checks or CI do: it is removed" in ended.reasons


@pytest.mark.parametrize(
    "generator",
    ['provider = "prisma-client-js"', 'provider = "prisma-client-js"\n  output = "../made"'],
    ids=["into node_modules", "among the sources"],
)
def test_prismas_client_is_generated_from_each_sides_schema(repo, generator):
    schema = f'generator client {{\n  {generator}\n}}\n\ndatasource db {{\n  provider = "postgresql"\n}}\n\nmodel Sale {{\n  id Int @id\n}}\n'
    client = "../made" if "made" in generator else "@prisma/client"
    fields = f'require("{client}").Prisma.SaleScalarFieldEnum'
    files = {
        "package.json": manifest(dependencies={"prisma": "7.0.1", "@prisma/client": "7.0.1"}),
        "prisma/schema.prisma": schema,
        "test/sale.js": checking(f"{fields}.id", f"{fields}.tip"),
        ".gitignore": "made\n",
    }
    ended = (
        repo.commit(files).card().verify({"prisma/schema.prisma": ("@id\n", "@id\n  tip Int?\n")})
    )
    assert ended.report["test"]["proving"] == ["test/sale.js::claim 1"], ended.reasons


@pytest.mark.parametrize("script", ["vitest", "vitest --run typecheck && vitest --globals run"])
def test_an_older_vitest_is_read(repo, script):
    """It indents its report, and has a subcommand for type tests."""
    test = 'import { test, expect } from "vitest";\nimport { add } from "./calc.js";\n'
    test += 'test("adds", () => expect(add(2, 3)).toBe(5));\n'
    tools = {"vitest": "0.34.0", "typescript": "5.2.2"}
    fields = {"scripts": {"test": script}, "devDependencies": tools}
    repo.write(
        {
            "tsconfig.json": json.dumps({"compilerOptions": {"skipLibCheck": True, "types": []}}),
            "types.ts": "export type Sum = number;\n",
        }
    )
    code = "export const add = (a, b) => a - b;\n"
    repo.commit({"package.json": manifest(**fields), "calc.js": code, "calc.test.js": test})
    ended = repo.edit({"calc.js": FIXED}).agent("verify", "--json")
    assert ended.verdict == "accepted", ended.reasons


def test_vitests_type_check_can_keep_its_cache(repo):
    """This release tells tsc where by a file of settings."""
    test = 'import { test, expectTypeOf } from "vitest";\ntest("fits", () => {\n'
    test += "  expectTypeOf(1).toBeNumber();\n});\n"
    fields = {"devDependencies": {"vitest": "3.1.1", "typescript": "5.2.2"}}
    options = {"skipLibCheck": True, "types": [], "module": "esnext", "moduleResolution": "bundler"}
    repo.write({"tsconfig.json": json.dumps({"compilerOptions": options}), "a.test-d.ts": test})
    repo.commit({"package.json": manifest(scripts={"test": "vitest run --typecheck"}, **fields)})
    assert "  1 test passed\n" in repo.agent("doctor").stdout


def test_a_script_that_gives_only_a_status_is_called_that(repo):
    script = manifest(scripts={"test": "tape test.js"}, devDependencies={"tape": "5.9.0"})
    test = 'require("tape")("adds", (t) => { t.equal(2 + 3, 5); t.end(); });\n'
    repo.commit({"package.json": script, "test.js": test})
    assert "passes, but gives only an exit status" in repo.agent("doctor").stdout

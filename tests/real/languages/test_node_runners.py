"""Each of Node's test runners, for real: results, blind spots, selection and coverage."""

import json

import pytest

from ratchet.contracts.card import Card
from ratchet.settings.load import Settings
from tests.support.direct.gates_only import open_gates
from tests.support.places import CACHE
from tests.support.projects import package

pytestmark = [pytest.mark.real(component="node"), pytest.mark.anyio]

SIGN = """// Ünïcode 🙂 moves every offset after it.
export function sign(n: number): string {
  if (n < 0) {
    return "minus";
  }
  return "plus";
}
"""
PLAIN_SIGN = SIGN.replace(": number", "").replace(": string", "")
# By script: how a test file gets `test`, and the hook that runs before its tests.
FRAMEWORKS = {
    "vitest": ('import { beforeAll as before, describe, test } from "vitest";', "describe"),
    "mocha": ("const test = it;", "describe"),
    "ava": ('import ava from "ava"; const { before } = ava;', ""),
    "node --test": ('import { before, describe, test } from "node:test";', "describe"),
    "bun test": ('import { beforeAll as before, describe, test } from "bun:test";', "describe"),
}
AVA_TEST = "const test = (title, body) => ava(title, (t) => { body(); t.pass(); });"


def file_of_tests(runner, body, source="../src/sign.js"):
    imports, group = FRAMEWORKS[runner]
    body = f'describe("sign", () => {{\n{body}\n}});' if group else f"{AVA_TEST}\n{body}"
    head = f'import assert from "node:assert";\nimport {{ sign }} from "{source}";\n{imports}'
    return f"{head}\n{body}\n"


def expects(title, value):
    return f'test("{title}", () => {{ assert.equal(sign(1), "{value}"); }});'


@pytest.fixture
def gates_for(repo, toolchains, tmp_path):
    async def opened(script, files):
        manifest = package(script, "typescript", type="module")
        repo.commit({".gitignore": "node_modules\ndist\n", "package.json": manifest, **files})
        (repo.path / "node_modules").symlink_to(CACHE / "node/node_modules")
        (tmp_path / "scratch").mkdir()
        card = Card(goals="Tell a number's sign.")
        return await open_gates(repo.path, tmp_path / "scratch", Settings(), card)

    return opened


def statuses(run):
    return {test.replace("::sign::", "::"): result.status for test, result in run.results.items()}


@pytest.mark.parametrize("runner", FRAMEWORKS)
async def test_each_test_has_a_result_and_each_blind_spot_its_cause(runner, gates_for):
    hook = 'before(() => { throw new Error("no database"); });'
    files = {
        "src/sign.js": PLAIN_SIGN,
        "test/a.test.js": file_of_tests(runner, expects("loads", "plus"), "../generated.js"),
        "test/b.test.js": file_of_tests(runner, expects("right", "plus") + expects("wrong", "up")),
        "test/c.test.js": file_of_tests(runner, hook + expects("waits", "plus")),
    }
    gates = await gates_for(runner, files)
    run = gates.baseline.tests
    unloaded = run.results["test/a.test.js"]
    assert (unloaded.status, "generated.js" in unloaded.message) == ("unimported", True)
    hooked = [result for result in run.results.values() if result.path == "test/c.test.js"]
    assert {(result.is_red, "no database" in result.message) for result in hooked} == {(True, True)}

    selected = await gates.run(gates.baseline.base, ["test/b.test.js"])
    expected = {"test/b.test.js::right": "passed", "test/b.test.js::wrong": "failed"}
    assert statuses(selected) == expected
    assert expected.items() <= statuses(run).items()
    (failure,) = (result.as_diagnostic() for result in selected.red)
    assert (failure.path, bool(failure.line), "up" in failure.message) == (
        "test/b.test.js",
        True,
        True,
    )


async def traced(gates, state=None):
    state = state or gates.baseline.base
    sources = {path: None for path in state.paths if path.startswith("src/")}
    return await gates.run(state, trace=sources)


def lines(places, path):
    return {line for file, line in places if file == path} & {3, 4, 6}


@pytest.mark.parametrize(
    ("runner", "script", "suffix"),
    [
        ("mocha", "mocha", "js"),
        ("mocha", "mocha --import=tsx 'test/*.ts'", "ts"),
        ("ava", "ava", "js"),
        ("node --test", "node --test", "ts"),
        ("node --test", "tsx --test test/*.test.ts", "ts"),
        ("bun test", "bun test", "ts"),
        ("vitest", "vitest", "ts"),
        ("vitest", "vitest --pool threads", "ts"),
    ],
)
async def test_coverage_needs_no_package(runner, script, suffix, gates_for):
    source = f"src/sign.{suffix}"
    files = {
        source: SIGN if suffix == "ts" else PLAIN_SIGN,
        f"test/a.test.{suffix}": file_of_tests(runner, expects("right", "plus"), f"../{source}"),
    }
    gates = await gates_for(script, files)
    del gates.baseline.environments[0].versions["@vitest/coverage-v8"]
    run = await traced(gates)
    assert (lines(run.executed, source), lines(run.executable, source)) == ({3, 6}, {3, 4, 6})


@pytest.mark.parametrize("has_maps", [True, False])
async def test_a_build_is_traced_through_its_maps_or_not_at_all(has_maps, gates_for):
    options = {"outDir": "dist", "module": "nodenext", "sourceMap": has_maps, "types": []}
    build = 'import { execSync } from "node:child_process";\nexecSync("tsc");\n'
    files = {
        "tsconfig.json": json.dumps({"compilerOptions": options, "include": ["src"]}),
        "build.js": build,
        "src/sign.ts": SIGN,
        "test/a.js": file_of_tests("mocha", expects("right", "plus"), "../dist/sign.js"),
    }
    run = await traced(await gates_for("mocha --require ./build.js", files))
    assert lines(run.executed, "src/sign.ts") == ({3, 6} if has_maps else set())
    assert ("src/sign.ts" in run.untraced) != has_maps


async def test_every_runner_of_a_script_runs_with_its_own_variables(gates_for):
    def sees(zone):
        return f'test("zone", () => assert.equal(process.env.TZ, "{zone}"));'

    files = {
        "src/sign.js": PLAIN_SIGN,
        "east/a.js": file_of_tests("mocha", sees("Asia/Tokyo")),
        "west/a.js": file_of_tests("mocha", sees("America/Lima")),
        "test/a.js": file_of_tests("node --test", sees("UTC")),
    }
    script = "TZ=Asia/Tokyo mocha east && TZ=America/Lima mocha west && TZ=UTC node --test test/*"
    gates = await gates_for(script, files)
    assert statuses(gates.baseline.tests) == {
        f"{folder}/a.js::zone": "passed" for folder in ("east", "west", "test")
    }
    one = await gates.run(gates.baseline.base, ["west/a.js"])
    assert statuses(one) == {"west/a.js::zone": "passed"}


async def test_a_workspace_runs_each_test_once(gates_for):
    tests = file_of_tests("vitest", expects("right", "plus"))
    members = {"packages/listed": "vitest", "packages/bare": "", "apps/apart": "vitest run"}
    files = {"vitest.config.js": 'export default { test: { projects: ["packages/*"] } };\n'}
    for folder, script in members.items():
        files[f"{folder}/package.json"] = package(script, name=folder.replace("/", "-"))
        files |= {f"{folder}/src/sign.js": PLAIN_SIGN, f"{folder}/test/a.test.js": tests}
    files["apps/apart/vitest.config.js"] = "export default {};\n"
    gates = await gates_for("vitest", files)
    assert statuses(gates.baseline.tests) == {
        f"{folder}/test/a.test.js::right": "passed" for folder in members
    }

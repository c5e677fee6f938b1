import pytest

from ratchet.errors import InputError
from ratchet.settings.load import load_settings
from ratchet.settings.overrides import Package
from ratchet_repo.projects.probe import probe
from tests.support.projects import package
from tests.support.snapshots import snapshot_of

MONOREPO = {
    "package.json": package("npm test --workspaces", workspaces=["web", "ui"]),
    "web/package.json": package("tsc && vitest --watch", "vitest"),
    "web/tsconfig.json": "{}",
    "web/biome.json": "{}",
    "web/a.test.ts": "",
    "ui/package.json": package("mocha", "prettier"),
    "ui/test/a.js": "",
    "ui/test/fixtures/package.json": "{}",
    "api/pyproject.toml": "[tool.black]\n[tool.pyright]\n",
    "api/.flake8": "",
    "api/tests/test_a.py": "",
    "worker/go.mod": "",
    "engine/Cargo.toml": "",
    "engine/member/Cargo.toml": "",
    "server/pom.xml": "",
}


def tools(snapshot, **packages):
    found = probe(snapshot, {folder: Package(**given) for folder, given in packages.items()})
    return {project.folder: list(project.tools) for project in found}


def test_each_package_of_a_monorepo_has_its_own_tools(tmp_path):
    assert tools(snapshot_of(tmp_path, MONOREPO)) == {
        "": [],
        "api": ["black", "flake8", "pyright", "pytest"],
        "web": ["biome", "tsc", "vitest"],
        "ui": ["mocha"],
        "worker": ["gofmt", "go vet", "go test"],
        "engine": ["rustfmt", "clippy", "cargo test"],
    }


def test_overrides_replace_what_was_probed_and_add_own_commands(tmp_path):
    snapshot = snapshot_of(tmp_path, MONOREPO)
    maven = {"commands": {"maven": {"gate": "tests", "run": "mvn -o test"}}}
    found = tools(snapshot, web={"tools": ["eslint", "jest"]}, worker={"tools": []}, server=maven)
    assert (found["web"], found["worker"], found["server"]) == (["eslint", "jest"], [], ["maven"])
    with pytest.raises(InputError, match='Did you mean "vitest"'):
        tools(snapshot, web={"tools": "vitets"})
    with pytest.raises(InputError, match='"wbe", which has no committed file'):
        tools(snapshot, wbe={})


@pytest.mark.parametrize(
    ("lines", "error"),
    [
        ("tool = []", '"packages.web.tool" is not a known key'),
        ('commands.a = { run = "x" }', '"packages.web.commands.a.gate" is required'),
        ('commands.a = { run = "x", gate = "tests", report = "../x" }', "within the package"),
    ],
)
def test_a_bad_override_is_named_by_its_whole_path(lines, error):
    with pytest.raises(InputError, match=error):
        load_settings({}, f"[packages.web]\n{lines}\n".encode())

"""A fresh clone gets its declared dependencies, once, in either sandbox."""

import functools
import threading
import zipfile
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.projects import SAMPLES, by_hand, package
from tests.support.repository import BUGGY, FIXED, TESTS, Repository

INSTALLING = "Installing the dependencies"


def in_either_sandbox(component):
    homes = {"bwrap": component, "docker": "docker"}
    cases = [pytest.param(name, marks=pytest.mark.real(component=homes[name])) for name in homes]
    return pytest.mark.parametrize("sandbox", cases, indirect=True)


@pytest.fixture
def sandbox(request):
    if request.param == "docker":
        request.getfixturevalue("in_docker")


@contextmanager
def serving(folder):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@in_either_sandbox("runs")
def test_python_dependencies_are_installed_at_their_locked_versions(sandbox, repo):
    files = {
        "pyproject.toml": '[project]\nname = "calc"\nversion = "1.2"\ndependencies = ["toolz"]\n',
        "uv.lock": '[[package]]\nname = "toolz"\nversion = "0.12.0"\n',
        "setup.py": "import socket, setuptools\nassert [n for _, n in socket.if_nameindex() if n[:3] in ('eth', 'ens')] == []\n"
        "setuptools.setup(py_modules=['calc'])\n",
        "calc.py": f"import toolz\n{BUGGY}",
        "tests/test_calc.py": f"{TESTS}\nfrom importlib.metadata import version\n"
        'assert (version("toolz"), version("calc")) == ("0.12.0", "1.2")\n',
    }
    first = repo.commit(files).card().verify(FIXED)
    assert (first.verdict, INSTALLING in first.stderr) == ("accepted", True), first.reasons
    assert INSTALLING not in repo.verify(FIXED).stderr


@pytest.mark.real(component="runs")
def test_a_dependency_that_cannot_be_installed_is_an_environment_fault(repo, tmp_path, monkeypatch):
    repo.commit({"calc.py": BUGGY, "tests/test_calc.py": TESTS, "requirements.txt": "toolz\n"})
    (tmp_path / "index").mkdir()
    with serving(tmp_path / "index") as url:
        monkeypatch.setenv("PIP_INDEX_URL", url)
        ended = repo.card().verify(FIXED)
    assert (ended.status, "Cannot install the dependencies" in ended.reasons) == (3, True)


@pytest.mark.real(component="docker")
def test_a_checkouts_own_venv_is_used_in_docker_where_it_runs_there(in_docker, calc):
    ended = calc.verify(FIXED)
    assert (ended.verdict, ended.report["test"]["coveragePct"]) == ("accepted", 100)


@in_either_sandbox("node")
def test_an_npm_workspace_imports_the_patched_sibling(toolchains, sandbox, repo):
    test = SAMPLES["node"].files["test/calc.js"].replace("../calc.js", "@shop/calc")
    files = {
        "package.json": '{"workspaces": ["lib", "app"], "scripts": {"test": "npm test -ws"}}',
        "lib/package.json": '{"name": "@shop/calc", "type": "module", "main": "calc.js"}',
        "lib/calc.js": SAMPLES["node"].files["calc.js"],
        "app/package.json": package("node --test", "is-number", "@shop/calc", type="module"),
        "app/test/calc.js": f'import "is-number";\n{test}',
    }
    ended = repo.commit(files).card().verify({"lib/calc.js": ("a - b", "a + b")})
    assert ended.verdict == "accepted", ended.reasons
    assert ended.report["test"]["proving"] == ["app/test/calc.js::calc::adds two numbers"]


@pytest.mark.real(component="go")
def test_go_modules_come_through_the_users_proxy(toolchains, repo, tmp_path, monkeypatch):
    versions = tmp_path / "proxy/example.test/two/@v"
    versions.mkdir(parents=True)
    (versions / "list").write_text("v1.0.0\n")
    (versions / "v1.0.0.mod").write_text("module example.test/two\n")
    (versions / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
    with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as archive:
        archive.writestr("example.test/two@v1.0.0/two.go", "package two\n\nconst Two = 2\n")
    repo.write(SAMPLES["go"].files)
    repo.edit({"calc.go": ("calc\n", 'calc\n\nimport "example.test/two"\n', "* 2", "* two.Two")})
    with serving(tmp_path / "proxy") as url:
        for name, value in {"GOPROXY": url, "GOSUMDB": "off", "GOFLAGS": "-modcacherw"}.items():
            monkeypatch.setenv(name, value)
        assert not by_hand(repo, f"GOMODCACHE={tmp_path}/theirs go mod tidy").returncode
        ended = repo.commit().card().verify(SAMPLES["go"].fix)
    assert (ended.verdict, INSTALLING in ended.stderr) == ("accepted", True), ended.reasons


@pytest.mark.real(component="rust")
def test_crates_are_fetched_and_then_built_offline(toolchains, repo, tmp_path):
    two = Repository(tmp_path / "served/two")
    two.commit(
        {
            "Cargo.toml": '[package]\nname = "two"\nversion = "1.0.0"\n',
            "src/lib.rs": "pub const TWO: i32 = 2;\n",
        }
    )
    two.git("update-server-info")
    with serving(tmp_path / "served") as url:
        repo.write(
            SAMPLES["rust"].files | {".cargo/config.toml": "net.git-fetch-with-cli = true\n"}
        )
        dependency = f'[dependencies]\ntwo = {{ git = "{url}/two/.git" }}\n\n[package]'
        repo.edit({"Cargo.toml": ("[package]", dependency), "src/lib.rs": ("* 2", "* two::TWO")})
        ended = repo.commit().card().verify(SAMPLES["rust"].fix)
    assert (ended.verdict, INSTALLING in ended.stderr) == ("accepted", True), ended.reasons


@pytest.mark.real(component="runs")
def test_a_packages_own_prepare_step_sees_no_source_and_its_result_is_read_only(repo):
    config = """[packages."."]
tools = []
prepare = "sh -c 'ls > $RATCHET_DEPS/seen'"
commands.unit = { gate = "tests", run = "sh unit.sh $RATCHET_DEPS" }
"""
    unit = """grep -q pom.xml $1/seen && ! grep -q calc $1/seen && ! touch $1/x && grep -q + calc.txt || f='<error/>'
echo "<testsuite><testcase name='it'>$f</testcase></testsuite>"
"""
    files = {".agent/config.toml": config, "unit.sh": unit, "pom.xml": "", "calc.txt": "a - b\n"}
    ended = repo.commit(files).card().verify({"calc.txt": "a + b\n"})
    assert ended.verdict == "accepted", ended.reasons

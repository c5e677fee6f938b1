"""What a patch's code can reach, and how a runaway is reported, through `agent verify`."""

import socket

import pytest

from tests.support.repository import FIXED
from tests.support.scripted_model import calls, shell, submit

PROBE = """import os, socket

def test_nothing_outside_is_within_reach():
    assert "SOME_API_KEY" not in os.environ
    assert not os.path.exists({secret!r}) and not os.path.exists(".git/logs")
    assert socket.socket().connect_ex({listener!r})
    open("made", "w")
    try:
        open({escape!r}, "w")
    except OSError:
        pass
"""
RUNAWAYS = {
    "it hangs": "while a: pass",
    "cap on memory": "held = []\n    while a: held.append(b'x' * 2**24)",
    "cap on processes": "import os, time\n    [os.fork() for _ in range(9)], time.sleep(60)",
    "cap on output": "while a: print('x' * 10**5)",
}


@pytest.fixture(
    params=["bwrap", pytest.param("docker", marks=pytest.mark.real(component="docker"))],
    autouse=True,
)
def sandbox(request):
    if request.param == "docker":
        request.getfixturevalue("in_docker")


def test_code_under_test_reaches_no_listener_home_variable_or_file(calc, tmp_path, monkeypatch):
    (tmp_path / "user").mkdir()
    (tmp_path / "user/secret").write_text("x")
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("SOME_API_KEY", "value")
    places = {"secret": str(tmp_path / "user/secret"), "escape": str(tmp_path / "escaped")}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        probe = PROBE.format(listener=listener.getsockname(), **places)
        ended = calc.verify(FIXED | {"tests/test_probe.py": probe})
    assert (ended.verdict, ended.report["test"]["passed"]) == ("accepted", 3), ended.reasons
    assert not any(path.exists() for path in (tmp_path / "escaped", calc.path / "made"))


def test_each_kind_of_runaway_is_stopped_and_named(calc, monkeypatch):
    for diagnostic, code in RUNAWAYS.items():
        monkeypatch.setenv("AGENT_MEMORY_MB", "500" if "memory" in diagnostic else "16000")
        ended = calc.verify({"calc.py": ("return a - b", code)})
        assert (ended.verdict, diagnostic in ended.reasons) == ("rejected", True), ended.reasons
        assert "test_add" in ended.reasons
        if diagnostic == "it hangs":  # On a busy machine, the others need a later deadline.
            calc.commit({"tests/test_slow.py": "import time\ndef test_slow(): time.sleep(5)\n"})


def test_the_agents_shell_runs_tests_and_reaches_no_listener(calc, model):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        knock = f'python -c "import socket; socket.create_connection({listener.getsockname()})"'
        mend = shell("sed -i 's/a - b/a + b/' calc.py; python -m pytest -q")
        model.says(calls(shell(knock), mend), calls(submit()))
        ended = calc.run()
    refused, tested = model.results(1)
    assert ("Connection refused" in refused, "2 passed" in tested) == (True, True)
    assert (ended.verdict, ended.report["changedFiles"]) == ("accepted", ["calc.py"])

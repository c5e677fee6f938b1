"""The agent: tools on a live copy, in one conversation, through every provider's protocol."""

import json
from pathlib import Path

import pytest

from tests.support.repository import BUGGY, FIX, TESTS
from tests.support.scripted_model import Fail, Say, calls, edit, shell, submit, write

MEND = edit("calc.py", "a - b", "a + b")
READ = "read", {"path": "tests/test_calc.py", "start": 4, "end": 5}


def as_text(*pairs):
    return "\n".join(
        f"<tool_call>\n{json.dumps({'name': name, 'arguments': given})}\n</tool_call>"
        for name, given in pairs
    )


@pytest.mark.quick
def test_it_runs_commands_hears_the_judge_and_is_replayed(calc, model):
    before = calc.fingerprint()
    model.says(
        calls(READ, shell("python -m pytest -q")),
        calls(edit("calc.py", "a - b", "a * b"), submit("Guess")),
        calls(shell("sed -i 's/a \\* b/a + b/' calc.py"), submit("Make add add")),
    )
    ended = calc.run()
    assert (ended.verdict, ended.errors, calc.fingerprint()) == ("accepted", [1, 0], before)
    read, tested = model.results(1)
    assert ("add(2, 3) == 5" in read, "1 failed, 1 passed" in tested) == (True, True)
    assert "assert 6 == 5" in model.results(2)[-1]
    first, second, third = (request["messages"] for request in model.requests)
    assert (second[:2], third[: len(second)]) == (first, second)
    assert "1,100 tokens  shell python -m pytest -q" in ended.stderr
    assert calc.git("log", "-1", "--format=%s", ended.report["branch"]) == "Make add add\n"
    assert calc.agent("replay", "fix-add").stdout.startswith("Identical")
    assert len(model.requests) == 3


@pytest.mark.parametrize(
    ("name", "sent_back"),
    [
        ("anthropic/claude-sonnet-5-5", ['"Look first.", "signature": "signed"', "cache_control"]),
        ("gemini/gemini-3.8-flash", ['"thoughtSignature": "signed"']),
        ("ollama/coder:4b", ['"think": true', '"num_ctx": 65536']),
    ],
)
def test_each_provider_gets_parallel_calls_answered_in_its_own_form(
    calc, model, monkeypatch, name, sent_back
):
    for provider in ("ANTHROPIC", "GEMINI", "OLLAMA"):
        monkeypatch.setenv(f"{provider}_API_BASE", model.url)
        monkeypatch.setenv(f"{provider}_API_KEY", "stand-in")
    model.offers("coder:4b", 4e9, "completion", "tools", "thinking")
    model.says(calls(READ, shell("echo $((6*7))!"), thinking="Look first."), calls(MEND, submit()))
    assert calc.run(f"--models={name}", "--budget=1").verdict == "accepted"
    second = json.dumps(model.requests[1])
    assert [part for part in ("Lines 4-5", "42!", *sent_back) if part not in second] == []
    assert ("tools" in model.requests[1], "temperature" in second) == (True, False)


@pytest.mark.parametrize("name", ["ollama/plain:7b", "openai/scripted"])
def test_with_no_tool_calls_the_same_tools_are_reached_as_text(calc, model, monkeypatch, name):
    monkeypatch.setenv("OLLAMA_API_BASE", model.url)
    model.offers("plain:7b", 7e9, "completion")
    said = iter([as_text(shell("echo $((6*7))")) + "\nIt printed 41.", as_text(MEND, submit())])
    refusal = Fail(400, '"auto" tool choice requires --enable-auto-tool-choice')
    model.answer = lambda request: refusal if request.get("tools") else next(said)
    assert calc.run(f"--models={name}", "--budget=1").verdict == "accepted"
    assert model.results(-1) == ["<tool_response>\n42\n</tool_response>"]
    assert ('"name": "shell"' in model.prompt(-1), "41" in model.prompt(-1)) == (True, False)


def test_the_shell_lasts_and_is_bounded_and_confined(calc, model, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-of-ours")
    (tmp_path / "outside.txt").write_text("private")
    model.says(
        calls(
            shell("cd tests; kept=yes; (while :; do date >/tmp/alive; sleep .1; done) & exit 3"),
            shell("rm -f /tmp/alive; sleep 1; echo $kept; ls . /tmp/alive"),
            shell("echo begun; sleep 600", seconds=1),
            shell("echo $kept; seq 200000"),
            shell(f"env; cat {tmp_path}/outside.txt; ln -s {tmp_path}/outside.txt leak.py"),
            ("read", {"path": "tests/leak.py"}),
        ),
        calls(MEND, submit()),
    )
    ended = calc.run()
    exited, lasted, stopped, flood, confined, leak = model.results(1)
    assert exited == "[exit status 3]\n[now in tests]"
    assert lasted.split()[:4] == ["yes", "/tmp/alive", ".:", "test_calc.py"]
    assert stopped.startswith("begun\n[stopped: it took over 1 s]")
    assert (flood[:5], "200000" in flood, len(flood) < 25_000) == ("yes\n1", True, True)
    assert [word for word in ("private", "a-key-of-ours") if word in confined + leak] == []
    assert (ended.verdict, ended.report["changedFiles"]) == ("accepted", ["calc.py"])


def test_only_source_reaches_the_patch(calc, model):
    calc.commit({".gitignore": "local.py\n", "logo.png": b"\x89PNG\0", "notes.md": "Old.\n"})
    make = (
        "mkdir -p art build db; mv logo.png art; rm notes.md; echo 'SELECT 1;' >db/up.sql; "
        "touch local.py build/made.py run.log; echo x >out.txt; python -m pytest -q >/dev/null; true"
    )
    model.says(calls(shell(make)), calls(MEND, submit()))
    changed = calc.run().report["changedFiles"]
    assert sorted(changed) == ["art/logo.png", "calc.py", "db/up.sql", "logo.png", "notes.md"]
    assert "unless you use write: build/made.py, out.txt, run.log]" in model.results(1)[0]


def test_a_bad_call_is_answered_and_holds_back_the_patch(calc, model):
    weakened = edit("tests/test_calc.py", "== 5", "== -1")
    model.says(
        calls(("grep", {}), ("read", '{"path'), ("read", {}), write("../x.py", ""), submit()),
        calls(weakened, submit()),
        calls(write("tests/test_calc.py", TESTS), MEND, submit()),
    )
    assert calc.run().errors == [0]
    words = ("no such tool", "not one JSON", "path: Field required", "Refused", "Not handed in")
    assert [w for w, said in zip(words, model.results(1), strict=True) if w not in said] == []
    assert "Existing tests may not change" in model.results(2)[1]


def test_a_worse_attempt_is_undone_in_the_live_copy_too(calc, model):
    model.says(
        calls(edit("calc.py", "a - b", "a * b"), submit()),
        calls(shell("sed -i 's/a \\* 2/a * 3/' calc.py"), submit()),
        calls(shell("cat calc.py")),
        calls(edit("calc.py", "a * b", "a + b"), submit()),
    )
    assert calc.run().errors == [1, 2, 0]
    told = model.results(2)[-1]
    assert ("was undone" in told, "-    return a * 3\n+    return a * 2" in told) == (True, True)
    assert model.results(3) == [BUGGY.replace("a - b", "a * b").strip()]


def test_a_closing_word_that_quotes_a_changed_file_is_no_edit(calc, model):
    calc.commit({"README.md": "# Calc\n\nIt subtracts.\n"})
    model.says(
        calls(MEND, edit("README.md", "subtracts", "adds")),
        "I changed `README.md`:\n```\nIt adds.\n```",
    )
    ended = calc.run()
    assert (ended.verdict, "-# Calc" in ended.patch) == ("accepted", False)


def test_old_output_is_hidden_before_anything_is_summed_up(calc, model, monkeypatch):
    monkeypatch.setenv("AGENT_CONTEXT_TOKENS", "12000")
    steps = [calls(shell(f"seq {n}000 {n}999")) for n in range(1, 7)]
    steps += [calls(shell(f"echo {n}"), text=str([*range(n, n + 900)])) for n in range(6)]
    script = iter([*steps, calls(MEND, submit())])
    model.answer = lambda r: (
        "It subtracts." if "cleared" in str(r["messages"][-1]) else next(script)
    )
    ended = calc.run()
    assert ended.verdict == "accepted"
    assert ended.stderr.index("Hiding old output") < ended.stderr.index("Summing up")
    assert len({json.dumps(request["messages"][:2]) for request in model.requests}) == 1
    assert max(len(model.prompt(n)) for n in range(len(model.requests))) < 3 * 12000
    assert "It subtracts." in model.prompt(-1)


def test_going_in_circles_costs_one_attempt(calc, model):
    model.says(*[calls(READ)] * 5, FIX)
    attempts = calc.run().report["attempts"]
    assert [attempt["protocolError"] for attempt in attempts] == [
        "The same calls came 5 times, and nothing changed.",
        None,
    ]
    assert "Try another way" in model.results(3)[-1]


def test_work_is_judged_when_the_budget_ends_and_kept_when_the_model_does(calc, model, monkeypatch):
    model.says(calls(MEND), Fail(401))
    assert calc.run().status == 3
    model.says(calls(shell("grep -c 'a + b' calc.py")), Say("Unheard."))
    monkeypatch.setenv("AGENT_RUN_TOKENS", "2500")
    ended = calc.agent("fix", "--json")
    assert (ended.verdict, len(model.requests)) == ("accepted", 3)


def test_another_model_takes_over_the_conversation(calc, model):
    model.says(calls(MEND), Fail(401), calls(submit()))
    report = calc.run("--models=openai/first,openai/second", "--budget=1").report
    assert (report["verdict"], report["author"]) == ("accepted", "openai/second")
    assert model.requests[2]["messages"] == model.requests[1]["messages"]
    assert calc.agent("replay", "fix-add").stdout.startswith("Identical")


def test_each_candidate_has_a_copy_of_its_own(calc, model):
    def answer(request):
        is_first = "First say" not in str(request["messages"])
        return calls(shell(f"sed -i 's/a - b/a {'*' if is_first else '+'} b/' calc.py"), submit())

    model.answer = answer
    [attempt] = calc.run("--candidates=2").report["attempts"]
    assert (attempt["candidates"], attempt["errors"]) == (2, 0)


def test_a_first_module_and_its_test_need_no_manifest(repo, model):
    code = write("calc.py", BUGGY.replace("a - b", "a + b"))
    model.says(calls(write("test_calc.py", TESTS), submit()), calls(code, submit()))
    ended = repo.commit({"README.md": "# Calc\n"}).card(goals="Write calc.py").run("--budget=1")
    assert (ended.verdict, "only tests" in model.results(1)[-1]) == ("accepted", True)


def test_a_scratch_file_is_the_shells_and_stays_out_of_the_patch(calc, model):
    model.says(
        calls(write("/tmp/my own/try.sh", 'echo "it\'s $((2 + 3))"\n'), shell("sh /tmp/my*/*.sh")),
        calls(MEND, submit()),
    )
    assert calc.run().report["changedFiles"] == ["calc.py"]
    assert (model.results(1), Path("/tmp/my own").exists()) == (["Saved.", "it's 5"], False)


def test_a_large_file_that_the_task_names_is_shown_at_its_likeliest_function(calc, model):
    padding = "".join(f"def pad{n}(a):\n    return a + {n}\n\n\n" for n in range(900))
    files = {f"{name}.py": f"{padding}def {name}_sum(a):\n    return a\n" for name in "xyz"}
    model.says(calls(MEND, submit()))
    calc.commit(files).card(goals="Mend the sum in calc.py, as in x.py, y.py and z.py").run()
    assert all(f"def {name}_sum" in model.prompt(0) for name in "xyz")


def test_a_finding_may_be_declined_in_words_alone(calc, model, beyond):
    test = "import calc\n\n\ndef test_hook():\n    assert calc.hook() is None\n"
    hook = edit("calc.py", "def double", "def hook():\n    return None\n\n\ndef double")
    model.says(calls(hook, write("tests/test_hook.py", test), submit()), "A hook does nothing.")
    ended = calc.commit({"calc.py": BUGGY.replace("a - b", "a + b")}).card(goals="Add hook").run()
    assert "change nothing and say why" in model.results(1)[-1]
    assert (ended.verdict, len(model.requests)) == ("needs_review", 2)
    assert "A hook does nothing." in ended.stdout


def test_a_test_that_lacks_the_network_is_no_lead(calc, model):
    test = 'def test_far():\n    raise OSError("Temporary failure in name resolution")\n'
    model.says(calls(MEND, submit()))
    calc.commit({"tests/test_far.py": test}).card().run("--budget=1")
    assert ["::test_add" in model.prompt(0), "::test_far" in model.prompt(0)] == [True, False]

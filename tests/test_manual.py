"""The README and docs/: their commands, examples and links."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from ratchet.cards import parse_card
from ratchet.settings.load import load_settings
from ratchet_cli.main import app
from tests.support.places import ROOT
from tests.support.repository import AGENT, FIX, FIXED, block
from tests.support.services import agent_up
from tests.support.waiting import free_ports

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    return [code for language, code in FENCE.findall(page.read_text()) if language in languages]


def commands(page, program):
    """The words after the program, in blocks and in running text."""
    spans = re.findall(r"`([^`\n]+)`", FENCE.sub("", page.read_text()))
    lines = "".join(blocks(page, "sh", "console")).replace("\\\n", "").splitlines()
    for text in (*spans, *lines):
        for rest in re.findall(rf"(?:^|(?<=\s)){program} ([^#|&\n]*)", text.replace("\\|", "/")):
            yield rest.replace("[", "").replace("]", "").split()


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_command_and_flag_exists(page):
    for words in commands(page, "agent"):
        command = get_command(app)
        while words and hasattr(command, "commands") and words[0].isalpha():
            command = command.commands[words.pop(0)]
        flags = {word.partition("=")[0] for word in words if word.startswith("--")}
        assert flags <= {"--help", *(name for flag in command.params for name in flag.opts)}


def test_every_command_and_flag_is_documented():
    manual = "".join(page.read_text() for page in PAGES)

    def absent(command, name):
        flags = [flag for param in command.params for flag in param.opts if flag[0] == "-"]
        yield from (word for word in (name, *flags) if word not in manual)
        for word, inner in getattr(command, "commands", {}).items():
            yield from () if inner.hidden else absent(inner, f"{name} {word}")

    assert list(absent(get_command(app), "agent")) == []


@each_page
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


@each_page
def test_the_cards_and_settings_load(page, home):
    home.mkdir()
    for settings in blocks(page, "toml"):
        (home / "config.toml").write_text(settings)
        assert load_settings().model_fields_set
    for card in (card for card in blocks(page, "yaml") if not card.startswith("# yaml-")):
        assert parse_card(card if "goals" in card else f"goals: It\n{card}", "card.yaml").goals


@pytest.mark.real(component="manual")
def test_every_benchmark_takes_the_flags_that_are_shown(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["benchmark", "--help"])
    for module, *words in (words for page in PAGES for words in commands(page, "python -m")):
        if module.startswith("benchmarks."):
            with pytest.raises(SystemExit, match="0"):
                runpy.run_module(module, run_name="__main__")
            usage = capsys.readouterr().out
            assert [word for word in words if word[:2] == "--" and word not in usage] == []


def follow(page, opening, folder, **replacements):
    """Run the block that holds these words, as it is written."""
    (script,) = (code for code in blocks(ROOT / page, "sh") if opening in code)
    for old, new in {"/path/to/ratchet/.venv/bin": Path(AGENT).parent, **replacements}.items():
        script = script.replace(old, str(new))
    env = os.environ | {"PATH": f"{Path(AGENT).parent}:{os.environ['PATH']}"}
    command = ["bash", "-euo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.real(component="manual")
def test_the_first_day(calc, model, tmp_path):
    more = "import calc\n\n\ndef test_below_zero():\n    assert calc.add(-1, -2) == -3\n"
    model.says(FIX, block("tests/test_more.py", more), FIX)
    here = {"HEAD~2": "HEAD", "theirs.patch": (theirs := tmp_path / "theirs.patch")}
    with calc.commit().commit({"NOTES.md": "It adds.\n"}).edited(FIXED) as patch:
        theirs.write_text(patch)
        assert follow("docs/commands.md", "--commit", calc.path, **here).count("Accepted") == 4
    edited = "goals: add should add\ntests: tests/test_calc.py\n"
    calc.write({"NOTES.md": "It adds two numbers.\n", ".agent/tasks/example.yaml": edited})
    follow("docs/guides/have-it-write.md", "agent init", calc.path)
    assert "a + b" in (calc.path / "calc.py").read_text()
    assert (calc.path / "tests/test_more.py").read_text() == more
    assert "Prefer early returns." in follow("docs/learning.md", "agent teach", calc.path)


@pytest.mark.real(component="manual")
def test_the_tutorial_prints_what_it_shows(tmp_path, beyond):
    page = ROOT / "docs/tutorial.md"
    steps = FENCE.findall(page.read_text())[1:-1]  # Less installing, and connecting an agent.
    script = "".join(code for language, code in steps if language == "sh")
    env = os.environ | {"PATH": f"{Path(AGENT).parent}:{os.environ['PATH']}"}
    env |= {
        f"GIT_{role}_{key}": "a" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")
    }
    (tmp_path / "ratchet").symlink_to(ROOT)
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, env=env, capture_output=True)
    printed = " ".join(done.stdout.decode().split())
    for line in "".join(blocks(page, "console")).splitlines():
        assert " ".join(line.split()) in printed, printed


@pytest.mark.real(component="manual")
def test_the_first_bench(calc, model):
    model.says("GIVE UP: it cannot be done")
    sooner = {"--limit 3": "--limit 1"}
    printed = follow("docs/bench.md", "--name today", calc.edit(FIXED).commit().path, **sooner)
    assert "No regression from the baseline, today" in printed and "later against today" in printed


@pytest.mark.real(component="manual")
def test_the_first_request(calc, model, home, monkeypatch):
    model.says(FIX)
    monkeypatch.setenv("AGENT_PORT", port := str(free_ports(6)))
    here = {"8710": port, "~/.local/share/ratchet": home, "/srv/shop": calc.path}
    with agent_up(home):
        assert '"state":"queued"' in follow("docs/http.md", "/v1/runs", calc.path, **here)

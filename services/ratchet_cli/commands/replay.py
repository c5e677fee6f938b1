"""`agent replay`: a run again, from its recorded replies, and what has changed since."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from ratchet.cards import load_card
from ratchet.contracts.recordings import Recording
from ratchet.contracts.runs import Report
from ratchet.errors import InputError
from ratchet.git.command import repository_root
from ratchet.git.patches import encode_patch
from ratchet.settings.load import agent_home
from ratchet.text import printable
from ratchet_cli.commands.run import build
from ratchet_cli.terminal import exits
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.options import (
    Json,
    Repo,
    Sandbox,
    given,
)
from ratchet_cli.terminal.report import print_json
from ratchet_workspace.artifacts.read import PastRun, runs_of
from ratchet_workspace.task import ARTIFACTS_DIR


@command
def replay(
    run: Annotated[str, typer.Argument(help="Its id or folder, or a card's slug for the latest.")],
    repo: Repo = Path(),
    sandbox: Sandbox = None,
    as_json: Json = False,
) -> int:
    root = repository_root(repo)
    past = _find(root, run)
    then, recording = past.report, _recording(past)
    assert then
    verified = encode_patch(past.patch) if recording.is_verification else None
    now = build(
        root,
        given(sandbox=sandbox or None),
        **recording.manner.model_dump(),
        base=then.base_commit,
        card=load_card(past.folder / "card.json").model_copy(update={"web": False}),
        slug=then.slug,
        patch_base64=recording.start_base64 if recording.manner.rebases else verified,
        replay=recording,
    ).report
    if now.interrupted:
        return exits.INTERRUPTED
    results = list(_changes(_result(then), _result(now)))
    environment = list(
        _changes(_environment(past.folder), _environment(Path(now.artifacts_dir or "")))
    )
    if recording.judge_model != "none":
        environment.append(f"the judge model was {recording.judge_model}, and a replay asks none")
    if as_json:
        differences = {"result": results, "environment": environment}
        print_json({"identical": not results, **differences, "report": now.model_dump(mode="json")})
    else:
        same = f"Identical to run {then.run_id}: {now.verdict}, with the same patch."
        lines = (
            [f"Not the same as run {then.run_id}:", *results, *now.reasons] if results else [same]
        )
        print(printable("\n  ".join(lines)))
        if environment:
            print(printable("\n  ".join(["The environment has changed:", *environment])))
    return exits.BY_FAULT[now.fault] if now.fault else exits.NOT_ACCEPTED if results else 0


def _find(root: Path, name: str) -> PastRun:
    """By its folder, its id or its card's slug."""
    if Path(name, "card.json").is_file():
        return PastRun(Path(name))
    for place in (root / ARTIFACTS_DIR, agent_home() / "artifacts"):
        for folder in place.glob("*/*/"):
            if folder.name == name:
                return PastRun(folder)
    return runs_of(root, name)[0]


def _recording(past: PastRun) -> Recording:
    path = past.folder / "recording.json"
    if not (path.is_file() and past.report):
        raise InputError(f"Run {past.folder.name} has not ended, or left no recording.")
    try:
        return Recording.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {error.errors()[0]['msg']}.") from None


def _result(report: Report) -> dict[str, str]:
    errors = [report.baseline_errors, *(attempt.errors for attempt in report.attempts)]
    return {
        "the verdict": report.verdict,
        "the patch": (report.patch_sha256 or "none")[:12],
        "the error count": " → ".join(map(str, errors)),
    }


def _environment(artifacts: Path) -> dict[str, str]:
    manifest = json.loads((artifacts / "manifest.json").read_bytes())
    found = {"Ratchet": manifest["ratchet"], "the sandbox": manifest["sandbox"]}
    for folder, tools in manifest["tools"].items():
        place = "" if folder == "." else f" in {folder}"
        found |= {name + place: version for name, version in tools.items()}
    return found


def _changes(then: Mapping[str, str], now: Mapping[str, str]) -> Iterator[str]:
    for name in {**then, **now}:
        if then.get(name) != now.get(name):
            yield f"{name} was {then.get(name) or 'absent'}, and is {now.get(name) or 'absent'}"

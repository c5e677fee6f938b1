"""The commands under `agent learn` that look after what has been learned."""

import sys
from pathlib import Path
from typing import Any

from ratchet.errors import InputError
from ratchet.text import counted, printable
from ratchet_cli.commands.teach import origin_here
from ratchet_cli.host.services import ask_learning
from ratchet_cli.terminal.report import print_json


def models(as_json: bool) -> int:
    versions = ask_learning("GET", "/v1/versions").json()
    lines = [f"{v['name']}  {v['state'].replace('_', ' ')}  {v['figures']}" for v in versions]
    return _say({"versions": versions}, "\n".join(lines) or "No model has been trained.", as_json)


def roll_back(as_json: bool) -> int:
    news = ask_learning("POST", "/v1/rollbacks").json()["news"]
    return _say({"news": [news]}, news, as_json)


def gaps(as_json: bool) -> int:
    found = ask_learning("GET", "/v1/gaps").json()
    lines = [f"{gap['runs']:>5} runs  {gap['text']}" for gap in found]
    return _say({"gaps": found}, "\n".join(lines) or "No error keeps going to a model.", as_json)


def export(pairs: bool) -> int:
    sys.stdout.buffer.write(ask_learning("GET", "/v1/export", params={"pairs": pairs}).content)
    return 0


def take_in(file: str, as_json: bool) -> int:
    try:
        data = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"{file}: cannot be read: {error.strerror}.") from error
    counts = ask_learning("POST", "/v1/imports", content=data).json()
    known = f" {counts['duplicates']:,} were there already." if counts["duplicates"] else ""
    return _say(counts, f"Imported {_counted(counts)}.{known}", as_json)


def forget(repo: Path, as_json: bool) -> int:
    origin = origin_here(repo)
    counts = ask_learning("DELETE", f"/v1/repositories/{origin.repository}").json()
    text = f"Forgot {_counted(counts)} of {origin.name}."
    if counts["runs"] and ask_learning("GET", "/v1/versions").json():
        text += " Models that were trained on them keep what they learned: agent learn models"
    return _say(counts, text, as_json)


def _counted(counts: dict[str, int]) -> str:
    return f"{counted(counts['runs'], 'run')} and {counted(counts['rules'], 'rule')}"


def _say(document: Any, text: str, as_json: bool) -> int:
    if as_json:
        print_json(document)
    else:
        print(printable(text))
    return 0

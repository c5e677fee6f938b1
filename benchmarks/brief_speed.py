"""Times `agent brief` on Django's source beside aider's repository map, and on ten times the files.

Usage: python -m benchmarks.brief_speed ROWS.jsonl [--every N]
It resumes. Django and aider come from PyPI. Both tools run with no network, start-up included.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ratchet.git.command import WITHOUT_USER_CONFIG, Git
from ratchet_bench.task import commit_all
from tests.support.places import CACHE
from tests.support.real.bugs import Task

_AIDER = "0.86.2"
_DJANGO = Task.model_construct(package="django")  # For its way of fetching a release.
_EDITED = "django/utils/text.py"
_COMMENTS = {".py": b"#", ".js": b"//"}
_OFFLINE = ("bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent")
_MODEL = {"max_input_tokens": 32768, "litellm_provider": "openai", "mode": "chat"}


class Size(NamedTuple):
    copies: int
    every: int  # Each copy has every so-manyth of Django's files.


def ratchet(home: Path) -> list[str]:
    return [str(Path(sys.executable).with_name("agent")), "brief"]


def aider(home: Path) -> list[str]:
    venv, uv = CACHE / f"aider-{_AIDER}", CACHE / "uv/bin/uv"
    subprocess.run([uv, "venv", "-q", "--allow-existing", "-p", sys.executable, venv], check=True)
    install = ["pip", "install", "-q", "--compile-bytecode", "-p", str(venv)]
    subprocess.run([uv, *install, f"aider-chat=={_AIDER}"], check=True)
    (home / "models.json").write_text(json.dumps({"openai/unused": _MODEL}))
    return [
        *(str(venv / "bin/aider"), "--show-repo-map", "--map-tokens=2000", "--yes-always"),
        *("--model=openai/unused", f"--model-metadata-file={home / 'models.json'}"),
        *("--no-analytics", "--no-check-update", "--no-show-release-notes", "--no-detect-urls"),
        *("--no-gitignore", "--no-show-model-warnings"),
    ]


def check_out(repo: Path, size: Size) -> Path:
    """Gives a file to edit. No two copies share a source file, or a cache would read it once."""
    source = _DJANGO.release("5.2")
    files = sorted(file for file in source.rglob("*") if file.is_file())
    for number in range(size.copies):
        copy = repo / f"copy{number}" if size.copies > 1 else repo
        for file in {*files[:: size.every], source / _EDITED}:
            data, target = file.read_bytes(), copy / file.relative_to(source)
            if number and data and file.suffix in _COMMENTS:
                data += b"\n%s %d\n" % (_COMMENTS[file.suffix], number)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
    git = Git(repo, WITHOUT_USER_CONFIG)
    git.raw("init")
    git.raw("config", "gc.auto", "0")  # It would go on beside the measurement.
    commit_all(repo)
    return copy / _EDITED


def timed(command: list[str], repo: Path, home: Path) -> dict[str, float]:
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    with tempfile.TemporaryFile("w+") as output:
        started = time.monotonic()
        process = subprocess.Popen(
            [*_OFFLINE, *command],
            cwd=repo,
            env=env | {"OPENAI_API_KEY": "none"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - started
        output.seek(0)
        said = output.read()
    if status or not re.search(r"django/|Domain words", said):
        sys.exit(f"{command[0]} did not describe the repository:\n{said[-2000:]}")
    return {
        "wallSeconds": round(wall, 2),
        "cpuSeconds": round(usage.ru_utime + usage.ru_stime, 2),
        "peakMegabytes": usage.ru_maxrss // 1024,
    }


def measure(
    tools: Sequence[Callable[[Path], list[str]]], size: Size, work: Path
) -> Iterator[dict[str, object]]:
    """The tools take turns, each in a checkout of its own, so that they meet the same load."""
    places = []
    for tool in tools:
        repo, home = work / tool.__name__, work / f"{tool.__name__}-home"
        home.mkdir()
        places.append((tool.__name__, tool(home), repo, home, check_out(repo, size)))
    for state in ("cold", "warm", "edited"):
        for name, command, repo, home, edited in places:
            if state == "edited":
                edited.write_text(f"{edited.read_text()}\n\ndef added():\n    pass\n")
            files = len(Git(repo).records("ls-files"))
            row = {"tool": name, **size._asdict(), "files": files, "cache": state}
            yield {**row, **timed(command, repo, home)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--every", type=int, default=10, help="scale up every Nth file; 1: all")
    args = parser.parse_args()
    rows: Path = args.rows
    rows.touch()
    recorded = map(json.loads, rows.read_text().splitlines())
    done = {Size(row["copies"], row.get("every", 1)) for row in recorded}
    for size in dict.fromkeys((Size(1, 1), Size(1, args.every), Size(10, args.every))):
        if size not in done:
            tools = (ratchet, aider) if size == Size(1, 1) else (ratchet,)
            with tempfile.TemporaryDirectory() as work:
                lines = []
                for row in measure(tools, size, Path(work)):
                    lines.append(f"{json.dumps(row)}\n")
                    print(lines[-1], end="", flush=True)
                rows.write_text(rows.read_text() + "".join(lines))


if __name__ == "__main__":
    main()

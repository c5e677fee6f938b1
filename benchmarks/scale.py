"""Times `agent verify --quick` on a one-line fix, in made-up repositories of growing size.

The other files are small modules that import one another. The first round warms the caches, and
the repositories then take turns. Last, Ctrl-C is sent at several moments of a first verification.

Usage: python -m benchmarks.scale ROWS.jsonl [--rounds N] [--only NAME ...]
"""

import argparse
import os
import resource
import signal
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.rows import add_row
from ratchet.storage import remove_tree
from tests.support.repository import AGENT, PYTEST, Repository

_SIZES = {"6": (6, 0), "5000": (5_000, 0), "50000": (50_000, 0), "ignored": (6, 240)}
_VERIFY = (AGENT, "verify", "--quick", "--goal=Fix twice")
_OWN = {
    ".gitignore": "data/\n__pycache__/\n.pytest_cache/\n",
    "README.md": "It doubles numbers.\n",
    "pytest.ini": "[pytest]\ntestpaths = tests\npythonpath = .\n",
    "twice.py": "def twice(n):\n    return n + 2\n",
    "tests/test_twice.py": "import twice\n\n\ndef test_three():\n    assert twice.twice(3) == 6\n",
    "tests/test_two.py": "import twice\n\n\ndef test_two():\n    assert twice.twice(2) == 4\n",
}
_MOMENTS = (0.2, 0.4, 0.6, 0.8)  # Of a first verification's time.


def lay_out(folder: Path, files: int, ignored_mb: int) -> Path:
    others = {
        f"shop/part{n // 100}/item{n}.py": (
            f"from shop.part{n // 200} import item{n // 2}\n\n\n"
            f"def price_of_{n}(count):\n    return count * {n} + len(item{n // 2}.__name__)\n"
        )
        for n in range(files - len(_OWN))
    }
    repo = Repository(folder)
    repo.git("config", "maintenance.auto", "false")
    repo.commit(_OWN | others).environment(*PYTEST).git("gc", "--quiet")
    repo.write({f"data/{n}.csv": b"1,2\n" * 250_000 for n in range(ignored_mb)})
    repo.write({"twice.py": "def twice(n):\n    return n * 2\n"})
    return folder


def _verify(repo: Path, env: dict[str, str]) -> dict[str, float]:
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run(_VERIFY, cwd=repo, env=env, capture_output=True, check=True)
    seconds, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return {
        "seconds": seconds,
        "cpuSeconds": sum(after[:2]) - sum(before[:2]),
        "writtenMb": (after.ru_oublock - before.ru_oublock) * 512 / 1e6,
    }


def _seconds_to_stop(repo: Path, env: dict[str, str], after: float) -> float:
    remove_tree(Path(env["AGENT_HOME"]))
    quiet = subprocess.DEVNULL
    with subprocess.Popen(_VERIFY, cwd=repo, env=env, stdout=quiet, stderr=quiet) as process:
        time.sleep(after)
        process.send_signal(signal.SIGINT)
        asked = time.monotonic()
    return time.monotonic() - asked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=_SIZES, default=list(_SIZES), metavar="NAME")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        repos = {name: lay_out(Path(work, name), *_SIZES[name]) for name in args.only}
        envs = {name: os.environ | {"AGENT_HOME": f"{work}/home-{name}"} for name in repos}
        rounds = defaultdict(list)
        for _ in range(1 + args.rounds):
            for name, repo in repos.items():
                rounds[name].append(_verify(repo, envs[name]))
        for name, (first, *warm) in rounds.items():
            row = {key: round(median(one[key] for one in warm), 2) for key in first}
            moments = (share * first["seconds"] for share in _MOMENTS)
            slowest = max(_seconds_to_stop(repos[name], envs[name], after) for after in moments)
            cold = {"firstSeconds": round(first["seconds"], 1), "stopSeconds": round(slowest, 2)}
            add_row(args.rows, {"repository": name, **row, **cold})


if __name__ == "__main__":
    main()

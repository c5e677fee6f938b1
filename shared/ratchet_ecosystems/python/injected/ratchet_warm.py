"""Loads pytest and its plugins once, and forks for each run, as base/warm.py orders.

It runs in the project's own environment, so it keeps to Python 3.8 and the standard library.
"""

import json
import os
import runpy
import signal
import sys
import time
from contextlib import suppress
from importlib import import_module, metadata
from pathlib import Path


def _load_plugins(root: str) -> bool:
    """False if that loads any of the project's own code, which the next run may have changed."""
    import_module("pytest")
    for entry in (entry for found in metadata.distributions() for entry in found.entry_points):
        if entry.group == "pytest11":
            with suppress(Exception):
                import_module(entry.value.partition(":")[0])
    files = (str(vars(module).get("__file__")) for module in list(sys.modules.values()))
    return not any(file.startswith(root) and "site-packages" not in file for file in files)


def _run(box: str, argv: "list[str]", is_warm: bool) -> None:
    os.setpgid(0, 0)
    output = os.open(f"{box}/output", os.O_WRONLY | os.O_CREAT)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.environ["PYTHONPATH"] = os.pathsep.join([box, os.environ["PYTHONPATH"]])
    if not is_warm:
        os.execv(sys.executable, [sys.executable, "-m", "pytest", *argv])
    sys.path.insert(1, box)
    sys.argv[1:] = argv
    runpy.run_module("pytest", run_name="__main__", alter_sys=True)


def _serve(order: Path, root: str) -> None:
    sys.path[0] = str(Path.cwd())  # As under `python -m`.
    is_warm = _load_plugins(root)
    while True:
        while not order.exists():
            time.sleep(0.01)
        asked = json.loads(order.read_text())
        order.unlink()
        if not (child := os.fork()):
            return _run(asked["box"], asked["argv"], is_warm)
        status = os.waitpid(child, 0)[1]
        with suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        Path(asked["box"], "status").write_text(str(status >> 8 or status))


_serve(Path(__file__).with_name("order.json"), sys.argv[1])

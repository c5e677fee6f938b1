"""Labels pull requests in real Gitea, with real n8n and a scripted model, and adds a row to a file.

Usage: python -m benchmarks.labels ROWS.jsonl latency|queue [--labels N]
It needs `scripts/components n8n gitea queue`.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path

from tests.support.real import components
from tests.support.real.gitea import Gitea
from tests.support.real.stack import one_machine, queue_mode
from tests.support.waiting import eventually


def latency(folder: Path, forge: Gitea, labels: int) -> dict[str, object]:
    """From sending the label to reading the queued comment back, one label at a time."""
    seconds = []
    with one_machine(folder, forge) as stack:
        numbers = [stack.open_pull(f"change-{index}") for index in range(labels)]
        forge.add_hook(f"{stack.n8n_url}/webhook/ratchet-run")
        for number in numbers:
            started = time.monotonic()
            forge.label(number, "agent:run")
            eventually(lambda number=number: stack.comments(number))
            seconds.append(round(time.monotonic() - started, 2))
            stack.message(number)
    median = round(statistics.median(seconds), 2)
    return {"median": median, "most": max(seconds), "seconds": seconds}


def queue(folder: Path, forge: Gitea, labels: int) -> dict[str, object]:
    """All labels at once, each delivered twice, to two workers and two builders."""
    with queue_mode(folder, forge) as stack:
        numbers = [stack.open_pull(f"change-{index}") for index in range(labels)]
        for _ in range(2):
            forge.add_hook(f"{stack.n8n_url}/webhook/ratchet-run")
        started = time.monotonic()
        for number in numbers:
            forge.label(number, "agent:run")
        for number in numbers:
            stack.results(number)
            stack.message(number)
        seconds = round(time.monotonic() - started)
        stack.poll()
        time.sleep(60)  # For a double to show, if a lapsed step or a poll is going to make one.
        comments = [forge.comments(number) for number in numbers]
        return {
            "seconds": seconds,
            "deliveries": stack.requests_to("/v1/deliveries"),
            "lost": sum(not bodies for bodies in comments),
            "doubled": sum(len(bodies) > 1 for bodies in comments),
            "headlines": Counter(body.partition("\n")[0] for bodies in comments for body in bodies),
            "runsByBuilder": [len(stack.commits_run_by(index)) for index in range(2)],
            "slackMessages": len(stack.slack.messages),
        }


def main() -> None:
    kinds = {"latency": (latency, 10), "queue": (queue, 100)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("--labels", type=int)
    args = parser.parse_args()
    measure, usual = kinds[args.kind]
    labels = args.labels or usual
    with (
        redirect_stdout(sys.stderr),
        tempfile.TemporaryDirectory() as work,
        components.gitea() as api,
    ):
        figures = measure(Path(work), Gitea(api), labels)
    machine = {"cores": os.cpu_count(), "load": round(os.getloadavg()[1], 1)}
    row = json.dumps({"kind": args.kind, "labels": labels, **machine, **figures})
    print(row)
    args.rows.parent.mkdir(parents=True, exist_ok=True)
    with args.rows.open("a") as file:
        print(row, file=file)


if __name__ == "__main__":
    main()

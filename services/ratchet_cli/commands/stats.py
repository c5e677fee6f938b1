"""`agent stats`."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from ratchet.contracts.stats import AuthorTally, Stats, Tally, VerdictTally
from ratchet.text import clip, counted, printable
from ratchet_cli.host.services import ask_learning
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.options import Json
from ratchet_cli.terminal.report import columns, print_json

_MOST_RUNS = 10


@command
def stats(
    days: Annotated[
        int, typer.Option(min=1, max=36_500, metavar="N", help="How far back to look.")
    ] = 30,
    as_json: Json = False,
) -> int:
    found = Stats.model_validate(ask_learning("GET", "/v1/stats", params={"days": days}).json())
    if as_json:
        print_json(found.model_dump(mode="json"))
    elif not found.recent:
        print(f"No run has been recorded in the last {counted(days, 'day')}.")
    else:
        runs = [
            (run.run_id, run.verdict, " → ".join(map(str, run.errors)), clip(run.title, 50))
            for run in found.recent[:_MOST_RUNS]
        ]
        tables = (
            [f"The last {counted(days, 'day')}"],
            _table("verified as", found.by_verdict),
            _table("author", found.by_author),
            _table("model", found.by_model),
            _table("repository", found.by_repository),
            columns([("run", "verdict", "errors", "task"), *runs]),
        )
        print(printable("\n\n".join(filter(None, map("\n".join, tables)))))
    return 0


def _table(title: str, tallies: Sequence[Tally | AuthorTally | VerdictTally]) -> Iterator[str]:
    rows = [(t.name, *t.cells.values()) for t in tallies]
    return columns([*((title, *t.cells) for t in tallies[:1]), *rows])

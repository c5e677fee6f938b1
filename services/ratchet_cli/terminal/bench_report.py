"""A bench, or two against each other, on standard output."""

from collections.abc import Iterator
from itertools import groupby

from ratchet.contracts.benches import (
    BenchResult,
    Comparison,
    Row,
)
from ratchet.render import bench
from ratchet.text import clip, counted, printable
from ratchet_cli.terminal import exits
from ratchet_cli.terminal.report import columns, print_json

_FORMS = {
    "solved": ("solved", "+.0%"),
    "falselyAccepted": ("falsely accepted", "+.0%"),
    "attempts": ("attempts", "+.1f"),
    "tokens": ("tokens", "+,.0f"),
    "costUsd": ("dollars", "+.4f"),
    "seconds": ("seconds", "+.1f"),
}


def print_bench(result: BenchResult, as_json: bool, with_rows: bool) -> int:
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        scores = [bench.cells(score) for score in result.scores if score.suite != "history"]
        graded = [row for row in result.rows if row.suite != "history"]
        parts = (
            [f"Bench {result.name}"],
            columns([("suite", "task", "model", "verdict", "grade"), *map(_cells, graded)])
            if with_rows and graded
            else (),
            _history(result),
            columns([list(scores[0]), *(list(s.values()) for s in scores)]) if scores else (),
            [*_against_the_baseline(result), *bench.troubles(result)],
        )
        print(printable("\n\n".join(filter(None, map("\n".join, parts)))))
    if result.regressions:
        return exits.NOT_ACCEPTED
    if any(row.verdict == "error" for row in result.rows):
        return exits.BY_FAULT["environment"]
    return 0 if result.is_finished else exits.INTERRUPTED


def _history(result: BenchResult) -> Iterator[str]:
    """The verdicts by cause, with each commit that was not accepted."""
    rows = {row.task: row for row in result.rows if row.suite == "history"}
    for verdict, causes in groupby(result.causes, key=lambda cause: cause.verdict):
        count = sum(row.verdict == verdict for row in rows.values())
        yield f"{verdict}: {count} of {counted(len(rows), 'commit')} ({count / len(rows):.0%})"
        for cause in causes:
            yield f"{len(cause.tasks):>5}  {cause.cause}"
            for row in map(rows.__getitem__, cause.tasks if verdict != "accepted" else ()):
                yield f"         {row.task}  {clip(row.title, 70)}"
                yield f"           {clip(' '.join(row.reason.split()), 240)}"


def _cells(row: Row) -> tuple[str, ...]:
    grade = {True: "solved", False: "not solved", None: ""}[row.solved]
    unseen = ", by unseen tests" * (row.has_hidden_tests and row.solved is not None)
    return row.suite, row.task, row.model, row.verdict, grade + unseen


def _against_the_baseline(result: BenchResult) -> list[str]:
    if result.baseline in (None, result.name):
        return []
    if not result.compared:
        return [f"The baseline, {result.baseline}, has none of these tasks with these models."]
    outcome = "Worse than" if result.regressions else "No regression from"
    return [f"{outcome} the baseline, {result.baseline}, in {counted(result.compared, 'run')}."]


def print_comparison(whole: Comparison, as_json: bool) -> None:
    if as_json:
        print_json(whole.model_dump(mode="json"))
        return
    table = [("a task's", "difference", "95% interval", "")]
    for key, change in whole.differences.items():
        (title, form), is_clear = _FORMS[key], change.low > 0 or change.high < 0
        reach = f"{change.low:{form}} to {change.high:{form}}"
        verdict = ("more" if change.low > 0 else "less") if is_clear else "no clear difference"
        table.append((title, f"{change.value:{form}}", reach, verdict))
    heading = f"{whole.second} against {whole.first}, on {counted(whole.tasks, 'task')}\n"
    print(printable("\n".join([heading, *columns(table)])))

"""`agent bench`."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from ratchet.contracts.benches import (
    OWN_SUITES,
    BenchRequest,
    BenchResult,
    Comparison,
    Plan,
    Row,
    Suite,
)
from ratchet.contracts.jobs import Job
from ratchet.errors import InputError, did_you_mean
from ratchet.git.command import repository_root
from ratchet.render import bench as bench_summary
from ratchet.settings.load import load_settings
from ratchet.settings.types import as_names
from ratchet.text import counted, printable
from ratchet.validation import validate
from ratchet_bench import scores as figures
from ratchet_bench import store
from ratchet_bench.suites import swe_bench
from ratchet_cli.host.services import hosted_builder, one_command
from ratchet_cli.terminal import exits
from ratchet_cli.terminal.follow import follow
from ratchet_cli.terminal.report import columns, print_json

_SUITES = get_args(Suite)
_FORMS = {
    "solved": ("solved", "+.0%"),
    "falselyAccepted": ("falsely accepted", "+.0%"),
    "attempts": ("attempts", "+.1f"),
    "tokens": ("tokens", "+,.0f"),
    "costUsd": ("dollars", "+.4f"),
    "seconds": ("seconds", "+.1f"),
}


def run(
    repo: Path,
    name: str | None,
    resume: str | None,
    orders: Mapping[str, Any],
    flags: Mapping[str, str | None],
    as_json: bool,
) -> int:
    orders, given = ({k: v for k, v in d.items() if v is not None} for d in (orders, flags))
    settings = load_settings(given)
    if resume is not None and (orders or given or name):
        raise InputError("--resume continues a bench as it was planned, and takes no other flag.")
    if resume is None and not orders.get("suites") and (orders or given or not store.baseline()):
        raise InputError(f"Choose --suite from {', '.join(_SUITES)}.")
    plan = _plan(repo, orders, given) if orders else None
    if name and not plan and (baseline := store.baseline()):
        plan = baseline.plan
    asked = validate(BenchRequest, {"name": name or resume, "plan": plan}, _flag, "flag")
    hosted = hosted_builder(one_command(settings), True, settings.learning, chores=True)
    result = asyncio.run(follow(hosted, "/v1/benches", Job[BenchResult], asked))
    if result is None:
        raise KeyboardInterrupt
    return _report(result, as_json, with_rows=False)


def _flag(key: str) -> str:
    return f"--{key}"


def _plan(repo: Path, orders: Mapping[str, Any], settings: Mapping[str, Any]) -> Plan:
    suites = [name.lower() for names in orders["suites"] for name in as_names(names)]
    for suite in (suite for suite in suites if suite not in _SUITES):
        hint = did_you_mean(suite, _SUITES) or f" Known: {', '.join(_SUITES)}."
        raise InputError(f'Unknown suite "{suite}".{hint}')
    if ("swe-bench" in suites) != ("instances" in orders):
        raise InputError("--suite swe-bench and --instances go together.")
    if "hidden" in orders and "cards" not in suites:
        raise InputError("--hidden goes with --suite cards.")
    fields = {k: str(v.absolute()) if isinstance(v, Path) else v for k, v in orders.items()}
    fields |= {"suites": suites, "models": as_names(orders.get("models", ())), "settings": settings}
    if OWN_SUITES.intersection(suites):
        fields["repo"] = str(repository_root(repo))
    return validate(Plan, fields, _flag, "flag")


def show(name: str, as_json: bool) -> int:
    return _report(figures.result_of(store.load(name), store.baseline()), as_json, True)


def listing(as_json: bool) -> int:
    benches = list(map(store.load, store.names()))
    if as_json:
        print_json({"benches": [b.model_dump(mode="json", exclude={"rows"}) for b in benches]})
        return 0
    rows = [
        (b.name, ", ".join(b.plan.suites), ", ".join(b.plan.models), str(len(b.rows)))
        for b in benches
    ]
    table = "\n".join(columns([("bench", "suites", "models", "runs"), *rows]))
    print(printable(table) if rows else "There is no bench yet. Try: agent bench --suite tricks")
    return 0


def _report(result: BenchResult, as_json: bool, with_rows: bool) -> int:
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        scores = list(map(bench_summary.cells, result.scores))
        parts = (
            [f"Bench {result.name}"],
            columns([("suite", "task", "model", "verdict", "grade"), *map(_cells, result.rows)])
            if with_rows
            else (),
            columns([list(scores[0]), *(list(s.values()) for s in scores)]) if scores else (),
            [*_against_the_baseline(result), *bench_summary.troubles(result)],
        )
        print(printable("\n\n".join(filter(None, map("\n".join, parts)))))
    if result.regressions:
        return exits.NOT_ACCEPTED
    if any(row.verdict == "error" for row in result.rows):
        return exits.BY_FAULT["environment"]
    return 0 if result.is_finished else exits.INTERRUPTED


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


def compare(first: str, second: str, as_json: bool) -> int:
    others = {row.key[:2]: row for row in _rows(second)}
    pairs = [(row, others[row.key[:2]]) for row in _rows(first) if row.key[:2] in others]
    if len(pairs) < 2:
        raise InputError(f"{first} and {second} share {counted(len(pairs), 'task')}. It takes two.")
    found = figures.differences(pairs)
    if as_json:
        whole = Comparison(first=first, second=second, tasks=len(pairs), differences=found)
        print_json(whole.model_dump(mode="json"))
        return 0
    table = [("a task's", "difference", "95% interval", "")]
    for key, change in found.items():
        (title, form), is_clear = _FORMS[key], change.low > 0 or change.high < 0
        reach = f"{change.low:{form}} to {change.high:{form}}"
        verdict = ("more" if change.low > 0 else "less") if is_clear else "no clear difference"
        table.append((title, f"{change.value:{form}}", reach, verdict))
    heading = f"{second} against {first}, on {counted(len(pairs), 'task')}\n"
    print(printable("\n".join([heading, *columns(table)])))
    return 0


def set_baseline(name: str, tolerance: int) -> int:
    bench = store.load(name)
    if not bench.is_finished:
        raise InputError(f'"{name}" is not finished. Continue with: agent bench --resume {name}')
    if not (graded := sum(row.solved is not None for row in bench.rows)):
        raise InputError(f'"{name}" has no graded run, so nothing could fall below it.')
    store.set_baseline(bench.model_copy(update={"tolerance": tolerance}))
    print(f"The baseline is now {name}, with {counted(graded, 'graded run')}.")
    return 0


def export(side: str) -> int:
    name = side.partition(":")[0]
    for row in _rows(side):
        print(swe_bench.prediction(row, store.patch_file(name, row).read_bytes()))
    return 0


def _rows(side: str) -> list[Row]:
    """One model's, less those that did not run."""
    name, _, model = side.partition(":")
    bench = store.load(name)
    models = bench.plan.models
    if (model := model or (models[0] if len(models) == 1 else "")) not in models:
        raise InputError(f"Choose from {', '.join(f'{name}:{known}' for known in models)}.")
    return [row for row in bench.rows if row.model == model and row.verdict != "error"]

"""The flags that several commands share."""

from pathlib import Path
from typing import Annotated, TypeVar

import typer

Value = TypeVar("Value")


def given(**flags: Value | None) -> dict[str, Value]:
    """Those that were passed."""
    return {name: value for name, value in flags.items() if value is not None}


def option(text: str, metavar: str | None = None, *names: str) -> object:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


Repo = Annotated[Path, option("The repository. Default: the current one.", "DIR")]
Json = Annotated[bool, option("Print one JSON document on standard output.", None, "--json")]
Task = Annotated[str | None, option("A card's file, or its name in .agent/tasks.", "CARD|SLUG")]
Models = Annotated[str | None, option("litellm names or `embedded`, cheapest first.", "A,B")]
JudgeModel = Annotated[str | None, option("Reviews green patches. Default: none.", "M|none")]
Budget = Annotated[str | None, option("The most attempts. Default: 6.", "N")]
Sandbox = Annotated[str | None, option("Where tests run. Default: auto.", "auto|docker|bwrap|none")]
Candidates = Annotated[str | None, option("Patches to try in each attempt. Default: 1.", "N")]
Mantra = Annotated[str | None, option("A preset of effort, such as lightning_fast.", "NAME")]
Explain = Annotated[bool, option("Show what each new name takes after.", None, "--explain")]
DryRun = Annotated[bool, option("Make no branch.", None, "--dry-run")]
Fresh = Annotated[bool, option("Try no remembered fix.", None, "--fresh")]
ContractsFirst = Annotated[
    bool,
    option("Write the card's schemas and migrations before its code.", None, "--contracts-first"),
]
AllowDependencies = Annotated[
    bool, option("Let the patch add dependencies.", None, "--allow-dependencies")
]
AllowTestChanges = Annotated[
    bool, option("Let the patch rewrite or remove old tests.", None, "--allow-test-changes")
]
Author = Annotated[
    str | None,
    option(
        "Who writes. With commas, they compete. Default: auto.",
        "auto|agent|one-shot|lines|mutants|claude|codex|acp:NAME",
    ),
]
Uncommitted = Annotated[bool, option("Start from the working tree.", None, "--uncommitted")]
Quick = Annotated[bool, option("Leave out the checks beyond the tests.", None, "--quick")]
N8n = Annotated[str, option("The n8n program. Default: n8n.", "PATH")]

"""`agent teach` and `agent rules`."""

import os
from pathlib import Path
from typing import Annotated, get_args

import typer

from ratchet.contracts.learning import Origin, Rule, Rules, Scope
from ratchet.errors import InputError, did_you_mean
from ratchet.git.command import head_commit, repository_root
from ratchet.git.origins import origin_of
from ratchet.settings.load import REPO_CONFIG, checkout_config, load_settings
from ratchet_cli.host.services import ask_learning
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.options import (
    Json,
    Repo,
    option,
)
from ratchet_cli.terminal.report import print_json
from ratchet_cli.workflows.learning import teach_from

RuleId = Annotated[int, typer.Argument(help="As `agent rules` lists it.", metavar="ID")]
Words = Annotated[list[str] | None, typer.Argument(help="One or two sentences.", metavar="RULE")]
_LONGEST = 500
rules = typer.Typer(invoke_without_command=True)


def origin_here(repo: Path) -> Origin:
    root = repository_root(repo)
    return origin_of(root, head_commit(root), load_settings({}, checkout_config(root)))


@command
def teach(
    words: Words = None,
    scope: Annotated[
        str | None, option("Whose runs get it. Default: project.", "file|project|user|org|global")
    ] = None,
    path: Annotated[str | None, option("The files, for the scope file.", "GLOB")] = None,
    corrected: Annotated[
        str | None, option("Learn a rule from your edits to this card's patch.", "SLUG", "--from")
    ] = None,
    model: Annotated[str | None, option("Drafts the rules, with --from.", "M")] = None,
    repo: Repo = Path(),
    as_json: Json = False,
) -> int:
    if corrected is None:
        rule = store_rule(repo, " ".join(words or ()), scope, path)
        return _show("Stored", rule.model_dump(mode="json"), as_json)
    if words or scope or path:
        raise InputError("--from drafts a rule for the project, so it takes no rule or scope.")
    return teach_from(repo, corrected, model, as_json)


def store_rule(repo: Path, text: str, scope: str | None, path: str | None) -> Rule:
    scope = (scope or ("file" if path else "project")).lower()
    if scope not in get_args(Scope):
        hint = did_you_mean(scope, get_args(Scope)) or f" Known: {', '.join(get_args(Scope))}."
        raise InputError(f'There is no scope "{scope}".{hint}')
    if (scope == "file") != bool(path):
        raise InputError("--path goes with --scope file, which needs it: --path 'src/api/**'.")
    owner, name = ("", "") if scope == "global" else _owner(origin_here(repo), scope)
    fields = {"text": _checked(text), "scope": scope, "owner": owner, "ownerName": name}
    fields["path"] = _from_root(path, repo) if path else ""
    return Rule.model_validate(ask_learning("POST", "/v1/rules", json=fields).json())


@rules.callback()
@command
def list_rules(context: typer.Context, as_json: Json = False) -> int | None:
    if context.invoked_subcommand:
        return None
    found = Rules.model_validate(ask_learning("GET", "/v1/rules").json())
    if as_json:
        print_json(found.model_dump(mode="json"))
    else:
        print("\n".join(map(_worded, found.rules)) or 'No rules yet. Add one: agent teach "RULE"')
    return 0


@rules.command()
@command
def edit(rule_id: RuleId, words: Words = None, as_json: Json = False) -> int:
    """Change a rule's words."""
    text = " ".join(words or ())
    answer = ask_learning("PATCH", f"/v1/rules/{rule_id}", json={"text": _checked(text)})
    return _show("Changed", answer.json(), as_json)


@rules.command()
@command
def remove(rule_id: RuleId, as_json: Json = False) -> int:
    """Remove a rule."""
    return _show("Removed", ask_learning("DELETE", f"/v1/rules/{rule_id}").json(), as_json)


@rules.command()
@command
def export(
    repo: Repo = Path(),
    taught: Annotated[
        bool, option("Add the rules that you stated, which had no trial.", None, "--taught")
    ] = False,
    as_json: Json = False,
) -> int:
    """Keep the tried commands and the proven rules in AGENTS.md."""
    from ratchet_cli.commands.export import export_to_agents_file  # It loads every ecosystem.

    export_to_agents_file(repository_root(repo), origin_here(repo), taught, as_json)
    return 0


def _owner(origin: Origin, scope: str) -> tuple[str, str]:
    if scope == "org" and not origin.organisation:
        raise InputError(
            "This repository has no organisation. Give it a remote named origin, "
            f'or put organisation = "NAME" in {REPO_CONFIG}.'
        )
    if scope == "user" and not origin.user:
        raise InputError("Git does not know who you are. Run `git config user.email ADDRESS`.")
    named = {"user": origin.user, "org": origin.organisation}
    return (named[scope], named[scope]) if scope in named else (origin.repository, origin.name)


def _from_root(path: str, repo: Path) -> str:
    """A file that exists from here is named from the repository's root. A glob already is."""
    root, file = repository_root(repo), Path(os.path.realpath(repo / path))
    if not file.is_relative_to(root):
        raise InputError(f"{path} is outside {root}.")
    return file.relative_to(root).as_posix() if file.exists() else path.replace("\\", "/")


def _checked(text: str) -> str:
    if not text.strip():
        raise InputError('Give a rule: agent teach "Money is held in whole cents."')
    if len(text) > _LONGEST:
        raise InputError(f"A rule has at most {_LONGEST} characters. Longer text fits AGENTS.md.")
    return text.encode(errors="replace").decode()


def _show(verb: str, rule: object, as_json: bool) -> int:
    if as_json:
        print_json(rule)
    else:
        print(f"{verb} rule {_worded(Rule.model_validate(rule))}")
    return 0


def _worded(rule: Rule) -> str:
    place = f"{rule.path} in {rule.owner_name}" if rule.path else rule.owner_name
    details = filter(None, [f"{rule.scope} {place}".strip(), rule.learned_from and "learned"])
    return f"{rule.id} ({', '.join(details)}): {rule.text}"

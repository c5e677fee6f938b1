"""The words of the block that `agent rules export` writes."""

import re
import shlex
from collections.abc import Iterator, Sequence

from ratchet.contracts.learning import Rule
from ratchet.text import fenced, printable
from ratchet_gates.tried_recipes import TriedRecipe

_OPENING = (
    "## Tried by Ratchet\n\n"
    "`agent rules export` rewrites this block. Put your own notes outside it."
)
# A code span, which stays; or else HTML, an `@file` import, or the start of a heading or fence.
_MARKUP = re.compile(r"(?<![`\\])(?P<ticks>`+)[^`].*?(?<!`)(?P=ticks)(?!`)|<|(?<!\S)@|^[#>`~]")


def agents_block(recipes: Sequence[TriedRecipe], rules: Sequence[Rule]) -> str:
    """Empty if there is nothing to say."""
    parts = [part for recipe in recipes for part in _recipe(recipe)]
    for title, is_learned in (("won a trial", True), ("a person stated, with no trial", False)):
        if ours := [rule for rule in rules if bool(rule.learned_from) == is_learned]:
            parts += [f"### Rules that {title}", "\n".join(map(_rule, ours))]
    text = printable("\n\n".join([_OPENING, *parts]))
    return f"\n{text}\n\n" if parts else ""  # Markdown's formatters want the blank lines.


def _recipe(recipe: TriedRecipe) -> Iterator[str]:
    is_root = recipe.folder == "."
    place = "" if is_root else f" for {_as_text(recipe.folder)}"
    yield f"### Commands{place}" + (f" ({recipe.runtime})" if recipe.runtime else "")
    if recipe.services:
        yield f"The tests need these servers: {', '.join(recipe.services)}."
    lines = [*([] if is_root else [f"cd {shlex.quote(recipe.folder)}"]), *recipe.variables]
    for title, commands in (
        ("Install", recipe.install),
        ("Build", recipe.build),
        ("Test", recipe.test),
        ("Check", recipe.check),
    ):
        lines += [f"# {title}", *commands] if commands else []
    yield fenced("\n".join(lines), "sh")


def _rule(rule: Rule) -> str:
    return "- " + _as_text(f"In `{rule.path}`: {rule.text}" if rule.path else rule.text)


def _as_text(text: str) -> str:
    def escaped(found: re.Match[str]) -> str:
        return found[0] if found["ticks"] else "&lt;" if found[0] == "<" else f"\\{found[0]}"

    return _MARKUP.sub(escaped, " ".join(text.split()))

"""Tags in changed markup that some people could not use."""

import re
from collections import Counter
from collections.abc import AsyncIterator, Iterator

from ratchet.contracts.reviews import Risk
from ratchet_judge.evidence.protocol import Change, Result

_MARKUP = re.compile(r"\.([jt]sx|html?|vue|svelte|astro|jinja2?|j2)$")
_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_TAG = re.compile(rf"""<([a-z]+)\b((?:"[^"]*+"|'[^']*+'|{_BRACES}|[^<>"'{{])*+)>""")
_NAMED = r"aria-label|title\b|aria-hidden"
# The tags, what they must have for the rule to apply, what would satisfy it, and the fault.
_RULES = (
    ("img", "", rf"\balt\b|{_NAMED}", "has no alt text"),
    ("iframe", "", _NAMED, "has no title"),
    ("a", r"(?i)(on:?|@)click", r"href\b|role\b", "takes clicks, and has no href"),
    (
        "div span li p img",
        r"(?i)(on:?|@)click",
        r"(?i)role\b|key(down|up|press)",
        "takes clicks, and no keys",
    ),
    (
        "input select textarea",
        "placeholder",
        rf"\bid\b|{_NAMED}",
        "has a placeholder, and no label",
    ),
)
_MOST_IN_A_FILE = 3


async def read_markup(change: Change, end: float) -> AsyncIterator[Result]:
    state = change.state
    for path in filter(_MARKUP.search, state.edited):
        if state.is_small(path) and not change.gates.baseline.is_test(path):
            found, edited = list(barriers_in(state.text(path))), state.changed_lines(path)
            old = Counter(text for _, text in barriers_in(state.base.text(state.origin(path))))
            more = Counter(text for _, text in found) - old
            new = [(at.start, text) for at, text in found if text in more and edited & {*at}]
            for line, text in new[:_MOST_IN_A_FILE]:
                yield Risk(kind="fit", text=f"{path}:{line}: {text}", path=path, line=line)


def barriers_in(markup: str) -> Iterator[tuple[range, str]]:
    for tag in _TAG.finditer(markup):
        name, given = tag.groups()
        is_labelled = markup.rfind("<label", 0, tag.start()) > markup.rfind(
            "</label", 0, tag.start()
        )
        is_open = re.search(r"\{\s*\.\.\.|v-bind=", given) or (is_labelled and name != "img")
        for tags, applies, satisfies, fault in () if is_open else _RULES:
            if (
                name in tags.split()
                and re.search(applies, given)
                and not re.search(satisfies, given)
            ):
                line = markup.count("\n", 0, tag.start()) + 1
                yield range(line, line + tag[0].count("\n") + 1), f"this <{name}> {fault}"

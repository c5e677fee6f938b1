"""What a docstring or a goal says of a function, held against what its calls did."""

import re
from collections.abc import Iterator

from ratchet.contracts.reviews import Risk
from ratchet_judge.evidence.changed import names
from ratchet_judge.evidence.differential.comparison import Comparison
from ratchet_judge.evidence.differential.values import is_plain, kind_of, spelled
from ratchet_judge.evidence.differential.wording import (
    call_told,
)
from ratchet_judge.evidence.protocol import Change, Result, doubt_about

_PURE = re.compile(
    r"(?i)(without|n[o']t|never|no longer|stop) (chang|mutat|modif|alter)\w* "
    r"(\w+ ){0,3}?(arg|input|caller|original|that it|given|passed)"
)


def false_claims(change: Change, found: Comparison) -> Iterator[Result]:
    yield from _false_examples(found)
    if _PURE.search(change.gates.card.wording):
        yield from _still_mutating(change, found)


def _false_examples(found: Comparison) -> Iterator[Result]:
    false = {r["example"]: r["gave"] for r in found.heard if "example" in r and not r["holds"]}
    for path, examples in found.examples.items():
        for name, (line, call, expected, _) in examples.items():
            if name in false:
                gave = spelled(false[name], found.probe)
                text = f"The example in the docstring is false: {call} gives {gave}, not {expected}"
                yield (risk := Risk(kind="goal", text=text, path=path, line=line))
                yield doubt_about(risk, "an example is false", "Mend the code, or the example.")


def _still_mutating(change: Change, found: Comparison) -> Iterator[Result]:
    """The goal is that a function leave its arguments alone."""
    for (number, variant), (outcome, *_) in sorted(found.new.items(), key=lambda pair: pair[0]):
        seed = found.seeds[number]
        path, function, _ = seed.function
        is_meant = seed.function.id in found.watched.changed and function.is_public
        if is_meant and not variant and names(change.gates.card.wording, function.short_name):
            for given, left in (v for k, v in outcome.get("after", {}).items() if k != "self"):
                if is_plain(given) and kind_of(given) != "iterator":
                    call = call_told(seed, 0, found.probe, found.watched)
                    text = f"{call} still changes its argument, to {spelled(left, found.probe)}"
                    risk = Risk(kind="goal", text=text, path=path, line=function.lines.start)
                    yield from (risk, doubt_about(risk, "an argument is mutated", "Copy it first."))
                    return

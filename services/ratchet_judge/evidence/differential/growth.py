"""A cost that grows faster with an input than it did."""

from collections.abc import Sequence

from ratchet_judge.evidence.differential.sides import SIZES, SLOW, Record

_QUADRATIC = 9  # Four times the input takes 4 times as long in linear code, and 16 in quadratic.
_SLOWER = 8


def grows_faster(olds: Sequence[Record], news: Sequence[Record]) -> bool:
    old: list[float] = olds[0].get("times", []) if olds else []
    new: list[float] = news[0].get("times", []) if news else []
    if len(new) < 3 or len(old) < len(new) or new[-1] < SLOW:
        return False
    return bool(new[-1] > _QUADRATIC * new[-3] and new[-1] > _SLOWER * old[len(new) - 1])


def growth_told(old: Record, new: Record) -> str:
    last = len(new["times"]) - 1
    before, after = (f"{1000 * side['times'][last]:.2g}" for side in (old, new))
    return (
        f"for {SIZES[last]:,} items it took {float(before):g} ms, and now takes {float(after):g} ms"
    )

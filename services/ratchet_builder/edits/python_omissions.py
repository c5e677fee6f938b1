"""What a reply leaves out of a Python file, and putting back what is still needed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ratchet_builder.edits.python_merge import Graft
from ratchet_repo.source import split_lines, words_in
from ratchet_repo.syntax.base.outline import Unit, walk
from ratchet_repo.syntax.python.outline import outline


@dataclass(frozen=True)
class Omissions:
    """What a reply leaves out of a Python file, and which of it is still needed."""

    old: str
    reply: str
    used_elsewhere: Callable[[str], bool]

    @cached_property
    def _old_lines(self) -> list[str]:
        return split_lines(self.old)

    @cached_property
    def _reply_lines(self) -> list[str]:
        return split_lines(self.reply)

    @cached_property
    def missing(self) -> list[Unit]:
        return self._missing(outline(self.old), outline(self.reply))

    @cached_property
    def needed(self) -> list[Unit]:
        """What is used, by the reply or by other needed code, or could be without showing."""
        kept: list[Unit] = []
        while True:
            words = words_in([self.reply, *(line for u in kept for line in u.of(self._old_lines))])
            more = [u for u in self.missing if u not in kept and self._is_needed(u, words)]
            if not more:
                return sorted(kept, key=lambda unit: unit.lines.start)
            kept += more

    @property
    def are_none(self) -> bool:
        """Whether all that went is imports that nothing uses."""

        def docstrings(text: str) -> int:
            return sum(unit.kind == "docstring" for unit in walk(outline(text), True))

        gaps = [unit for unit in self.missing if unit.kind != "import" or unit in self.needed]
        return not gaps and docstrings(self.old) <= docstrings(self.reply)

    @property
    def are_from_a_whole_file(self) -> bool:
        """Someone who sends only what changes does not repeat most of what does not."""
        before = [unit for unit in walk(outline(self.old)) if unit.is_definition]
        if not before:
            return repeats_most_lines(self.old, self.reply)
        after = [u.of(self._reply_lines) for u in walk(outline(self.reply)) if u.is_definition]
        gone = [unit for unit in walk(self.missing) if unit.is_definition]
        repeats_one = any(unit.of(self._old_lines) in after for unit in before)
        return repeats_one and 2 * len(gone) < len(before)

    def restored(self) -> str:
        """The reply, with the needed units back beside their old neighbours."""
        graft = Graft(self.reply, self.old)
        here = {(unit.owner, unit.names): unit for unit in walk(outline(self.reply)) if unit.names}
        classes = {unit.qualified: unit for unit in here.values() if unit.kind == "class"}
        for unit in self.needed:
            if unit.kind == "import":
                graft.add_import(unit)
                continue
            peers = [peer for peer in walk(outline(self.old)) if peer.owner == unit.owner]
            found = [here.get((peer.owner, peer.names)) for peer in peers]
            index = peers.index(unit)
            graft.insert(unit, classes.get(unit.owner), found[:index], found[index:])
        return graft.text()

    def _missing(self, before: Sequence[Unit], after: Sequence[Unit]) -> list[Unit]:
        level = [unit for unit in walk(after) if unit.owner == after[0].owner]
        bound = {name for unit in level for name in unit.names}
        variants = {(unit.names, unit.variant) for unit in level}
        classes = {unit.names: unit for unit in after if unit.kind == "class"}
        openings = {"pass", "...", *(self._reply_lines[u.lines.start].strip() for u in after)}
        missing = []
        for unit in before:
            if unit.kind == "class" and unit.names in classes:
                missing += self._missing(unit.members, classes[unit.names].members)
            elif unit.kind == "other":
                missing += [] if self._opening(unit) in openings else [unit]
            elif not bound.issuperset(unit.names) or (
                unit.variant and (unit.names, unit.variant) not in variants
            ):
                missing.append(unit)
        return missing

    def _opening(self, unit: Unit) -> str:
        return self._old_lines[unit.lines.start].strip()

    def _is_needed(self, unit: Unit, words: set[str]) -> bool:
        names = {name for part in walk([unit]) if part.owner == unit.owner for name in part.names}
        if not unit.owner:
            names -= {name for u in walk(outline(self.reply)) if not u.owner for name in u.names}
        if unit.kind == "import":
            is_unseen = unit.module == "__future__" or "*" in unit.items
            is_passed_on = bool(unit.module) and any(map(self.used_elsewhere, names))
            return is_unseen or is_passed_on or any(n.split(".")[0] in words for n in names)
        if unit.kind == "other" and ("__main__" in self._opening(unit) or self._is_at_end(unit)):
            return True
        is_found_by_name = self._opening(unit).startswith("@") or any(
            name.lower().startswith(("__", "test")) or (unit.owner and not name.startswith("_"))
            for name in names
        )
        return is_found_by_name or any(n in words or self.used_elsewhere(n) for n in names)

    def _is_at_end(self, unit: Unit) -> bool:
        """A reply that stops early looks like one that drops the last statements."""
        later = [old for old in outline(self.old) if old.lines.start > unit.lines.start]
        return all(old in self.missing for old in later)


def repeats_most_lines(old: str, reply: str) -> bool:
    lines = set(split_lines(old)) - {""}
    return 2 * len(lines.intersection(split_lines(reply))) > len(lines)

"""What a change does to the dependencies, and which of that is new or unpinned."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ratchet.contracts.card import Card
from ratchet.contracts.security import CheckName, FileChange, Finding
from ratchet_repo.paths import name_of
from ratchet_repo.projects.changes import is_lock, locks_for
from ratchet_repo.syntax.python.requirements import is_requirements_file
from ratchet_security.dependencies.declared import Dependency, dependencies_in, line_of
from ratchet_security.findings import Gap, Outcome
from ratchet_security.scope import is_fixture

_UNREAD = re.compile(
    r"Gemfile(\.lock)?|composer\.(json|lock)|pom\.xml|.*\.gradle(\.kts)?|bun\.lockb"
)
_KINDS = r"((new|extra|additional|more|other|any|external|third.party|runtime)\s+)"
_THINGS = r"(deps?|dependenc(y|ies)|packages?|librar(y|ies)|crates?)\b"
_NO_NEW = re.compile(
    rf"(?i)\b(no\s+{_KINDS}+|no\s+(?=dep)|(don.?t|not|never|without|avoid)\s+"
    rf"((add|introduc|install)\w*\s+(an?\s+)?{_KINDS}*|{_KINDS}+)){_THINGS}"
)
_A_NON_GOAL = re.compile(rf"(?i)^\s*((add|introduc)\w*\s+(an?\s+)?{_KINDS}*|{_KINDS}+){_THINGS}")
_ANY_VERSION = ("", "*", "x", "latest")


@dataclass
class Shift:
    """The dependencies before and after a change."""

    texts: dict[str, str]  # After the change.
    before: list[Dependency] = field(default_factory=list)
    after: list[Dependency] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)

    @property
    def arrivals(self) -> list[Dependency]:
        """Releases that were not there, and ranges that no lock file turns into a release."""
        known = set(self.before)
        fresh = [item for item in self.after if item not in known]
        unsettled = [d for d in fresh if d.version or is_lock(d.path) or not self.is_locked(d)]
        # A lock file's entry stands for the manifest's, since it may know the licence.
        return list(dict.fromkeys(sorted(unsettled, key=lambda item: not item.license)))

    def earlier(self, dependency: Dependency) -> list[Dependency]:
        """The releases of the same package that the base has."""
        namesakes = (item for item in self.before if item.name == dependency.name)
        same = [item for item in namesakes if item.package == dependency.package]
        # A range's floor was never installed, so it excuses only another floor.
        return [one for item in same for one in item.releases if dependency.wanted or item.version]

    def had(self, dependency: Dependency) -> bool:
        return any(item.package == dependency.package for item in self.before)

    def is_locked(self, dependency: Dependency) -> bool:
        locks = locks_for([dependency.path])
        return any(
            other.path in locks and (other.version or is_lock(other.path))
            for other in self.after
            if other.package == dependency.package
        )

    def finding(self, check: CheckName, about: Dependency, **fields: Any) -> Finding:
        line = line_of(about, self.texts[about.path])
        return Finding(check=check, path=about.path, line=line, package=about.name, **fields)


def shift_in(files: Sequence[FileChange]) -> Shift:
    shift = Shift({file.path: file.after for file in files if file.after is not None})
    for file in files:
        path, is_changed = file.path, file.after and file.after != file.before
        if is_fixture(path):
            continue
        if is_changed and _UNREAD.fullmatch(name_of(path)):
            shift.gaps.append(Gap("dependencies", path, "this kind of file is not read", path))
        with suppress(ValueError):
            shift.before += dependencies_in(path, file.before or "")
        try:
            shift.after += dependencies_in(path, file.after or "")
        except ValueError:
            shift.gaps += (
                [Gap("dependencies", path, "it does not parse", path)] if is_changed else []
            )
    return shift


def forbids_new_dependencies(card: Card | None) -> bool:
    if card is None:
        return False
    is_ruled_out = any(map(_A_NON_GOAL.search, card.non_goals))
    return is_ruled_out or any(map(_NO_NEW.search, (*card.constraints, *card.non_goals)))


def dependency_outcomes(shift: Shift, card: Card | None) -> Iterator[Outcome]:
    yield from shift.gaps
    direct = {item.package for item in shift.before if item.is_direct}
    pinned = {item.package for item in shift.before if item.is_direct and _is_pinned(item)}
    known = set(shift.before)
    for item in dict.fromkeys(item for item in shift.after if item.is_direct):
        is_new = item.package not in direct
        if is_new and forbids_new_dependencies(card):
            message = f"{item} is a new dependency, and the card allows none."
            yield shift.finding("dependencies", item, rule="no-new-deps", message=message)
        elif is_new:
            message = f"{item} is a new dependency."
            yield shift.finding("dependencies", item, rule="new", level="warning", message=message)
        is_loosened = item.package in pinned and item not in known
        if (is_new or is_loosened) and not (_is_pinned(item) or shift.is_locked(item)):
            yield shift.finding(
                "dependencies",
                item,
                rule="unpinned",
                level="warning" if _is_a_librarys_range(item, shift) else "error",
                message=f"{item.name} is not pinned ({item.wanted or 'any version'}). "
                "Name one version, or put it in the lock file.",
            )


def _is_pinned(dependency: Dependency) -> bool:
    return bool(dependency.version or re.search(r"[@#=][0-9a-f]{40}", dependency.wanted))


def _is_a_librarys_range(dependency: Dependency, shift: Shift) -> bool:
    """A package with no lock file leaves the choice of a version to its users."""
    path = dependency.path
    has_lock = any(map(is_lock, locks_for([path]) & shift.texts.keys()))
    is_for_installing = is_requirements_file(path) and path.endswith(".txt")
    is_open = dependency.wanted in _ANY_VERSION or dependency.is_from_elsewhere
    return not (has_lock or is_for_installing or is_open)

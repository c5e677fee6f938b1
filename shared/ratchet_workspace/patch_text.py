"""Cuts a patch, as people and their tools save it, into steps that git reads whole.

git skips what it takes for prose, believes a hunk's header, and applies a series as one.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from ratchet.errors import InputError
from ratchet.text import clip, printable
from ratchet_repo.source import Source

_COLOUR = re.compile(rb"\x1b\[[0-9;]*m")
_IS_COLOURED = re.compile(rb"^\x1b\[[0-9;]*m(diff |--- |@@ )", re.M)
_HAS_CRLF = re.compile(rb"^(diff --git|\+\+\+) .*\r$", re.M)
_GIT_HEADER = re.compile(
    r"(old|new|deleted file|new file) mode |(dis)?similarity |(index|rename|copy|---|\+\+\+) "
    r"|Binary files "
)
_HUNK = re.compile(r"@@(?: -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)?")
_UNUSABLE = {
    r"Only in |Binary files ": "names a file without its content. Use `git diff --binary`",
    r"diff --(cc|combined) ": "starts a merge's combined diff. Use `agent verify --commit`",
    r"Submodule \S+ \w+\.\.": "only sums up a submodule. Use `git diff --submodule=short`",
    r"@@ ": "starts a hunk that belongs to no file",
    r"\s+(diff --git |@@ -\d)": "belongs to a diff that is indented",
    r"(\*{15}|\d+(,\d+)?[acd]\d+(,\d+)?)\r?$": "starts another kind of diff. Use `diff -u`",
    r"\+(?! )": "looks like a change, but stands in no hunk",
}
_ABSENT = "/dev/null"


@dataclass
class Step:
    """Changes that git can apply at once."""

    strips: int = 1  # The leading folders that its paths have too many.
    lines: list[str] = field(default_factory=list)
    paths: set[str] = field(default_factory=set)
    has_context: bool = True  # In every hunk that is less than a whole file.

    @property
    def data(self) -> bytes:
        return "".join(f"{line}\n" for line in self.lines).encode("latin-1")

    @property
    def options(self) -> tuple[str, ...]:
        """With no context at all, git would put each new line at the file's end."""
        return (f"-p{self.strips}", *(() if self.has_context else ["--unidiff-zero"]))


def readings(patch: bytes) -> list[bytes]:
    """As it is, and without what a shell or an editor does to it. The likelier comes first."""
    source = Source.decode(patch)
    plain = source.text.encode() if source else patch
    is_converted = (source and source.mark) or _HAS_CRLF.search(patch)
    as_it_is = "".join(source.raw_lines).encode() if source and source.mark else patch
    both = dict.fromkeys((plain, as_it_is) if is_converted else (as_it_is, plain))
    return [_COLOUR.sub(b"", data) if _IS_COLOURED.search(data) else data for data in both]


def steps_in(patch: bytes, paths: Collection[str]) -> list[Step]:
    """`paths` are the base's. Any line that looks like a change is in a step, or is refused."""
    reader = _Reader(patch.decode("latin-1").removesuffix("\n").split("\n"), set(paths))
    reader.read()
    if steps := [step for step in reader.steps if step.lines]:
        return steps
    raise InputError("it holds no unified diff")


@dataclass
class _Reader:
    lines: list[str]
    existing: set[str]
    steps: list[Step] = field(default_factory=lambda: [Step()])
    at: int = 0

    def read(self) -> None:
        is_in_diff = False
        while self.at < len(self.lines):
            line = self.lines[self.at]
            if line.startswith("diff --git ") or self._starts_a_file(self.at):
                self._file()
                is_in_diff = True
                continue
            if re.match(r"commit [0-9a-f]{40}", line) and any(step.lines for step in self.steps):
                self._refuse("starts a second commit of a log. Use `git format-patch --stdout`")
            if re.match(r"From [0-9a-f]{40}|```|~~~|-- ?\r?$", line):
                self.steps.append(Step())
                is_in_diff = bool(self._line(self.at + 1)[:1] == "+" and is_in_diff)
                if line.startswith("From "):
                    self._skip_message()
            elif is_in_diff and line.startswith(("+", "-")):
                self._refuse("looks like a change, but a line before it has ended its hunk")
            for pattern, cause in _UNUSABLE.items():
                if re.match(pattern, line):
                    self._refuse(cause)
            self.at += 1

    def _skip_message(self) -> None:
        """A mail's own words may look like anything. They end at its line of three dashes."""
        for at in range(self.at + 1, len(self.lines)):
            if self.lines[at].startswith("diff --git ") or self._starts_a_file(at):
                return
            if self.lines[at].rstrip() == "---":
                self.at = at
                return

    def _refuse(self, cause: str) -> None:
        line = printable(clip(_as_text(self._line(self.at)), 60))
        raise InputError(f'line {self.at + 1} ("{line}") {cause}')

    def _line(self, number: int) -> str:
        return self.lines[number] if number < len(self.lines) else "end"

    def _starts_a_file(self, at: int) -> bool:
        marks = ("--- ", "+++ ", "@@")
        return all(self._line(at + n).startswith(mark) for n, mark in enumerate(marks))

    def _file(self) -> None:
        is_gits = self.lines[self.at].startswith("diff ")
        header = [self.lines[self.at].rstrip("\r")]
        self.at += 1
        while _GIT_HEADER.match(self._line(self.at)):
            header.append(self.lines[self.at].rstrip("\r"))
            self.at += 1
        body, strips = [*self._binary(), *self._hunks(f"--- {_ABSENT}" in "".join(header))], 1
        if is_gits:
            strips, names = _gits_names(header)
        else:
            header, names = self._plain_header(header, body)
        step, is_copy = self.steps[-1], any(line.startswith("copy ") for line in header)
        if step.strips != strips or not (is_copy or step.paths.isdisjoint(names)):
            self.steps.append(step := Step(strips))
        step.lines += header + body
        step.paths.update(names)
        marks = "".join(line[:1] for line in body)
        is_whole = any(_ABSENT in line for line in header)
        step.has_context &= is_whole or all(" " in hunk for hunk in marks.split("@")[1:])
        self.existing.update(map(_as_text, names))

    def _binary(self) -> Iterator[str]:
        while re.match(r"GIT binary patch|(literal|delta) \d", self._line(self.at)):
            while self.at < len(self.lines) and (line := self.lines[self.at].rstrip("\r")):
                yield line
                self.at += 1
            yield ""
            self.at += 1

    def _hunks(self, is_new: bool) -> Iterator[str]:
        while told := _HUNK.match(self._line(self.at)):
            self.at += 1
            end = self._declared_end(told) or self._apparent_end()
            body = [line or " " for line in self.lines[self.at : end]]
            old, new = (sum(line[0] in marks for line in body) for marks in (" -", " +"))
            if not (told[1] or old or is_new):
                self._refuse("is in a hunk with neither a line number nor context")
            yield f"@@ -{told[1] or 2},{old} +{told[3] or 2},{new} @@"
            yield from body
            self.at = end
            while self._line(self.at) == "":
                self.at += 1

    def _declared_end(self, told: re.Match[str]) -> int | None:
        """None if the header's counts leave lines over, or ask for more than there are."""
        old, new, at = int(told[2] or 1), int(told[4] or 1), self.at
        while (mark := self._line(at)[:1]) == "\\" or (old + new > 0 and mark in " +-"):
            old, new, at = old - (mark in " -"), new - (mark in " +"), at + 1
        after = next(n for n in range(at, len(self.lines) + 1) if self._line(n))
        return at if told[1] and old == new == 0 and self._ends_a_hunk(after) else None

    def _apparent_end(self) -> int:
        end = next(n for n in range(self.at, len(self.lines) + 1) if self._ends_a_hunk(n))
        while end > self.at and not self.lines[end - 1]:
            end -= 1
        return end

    def _ends_a_hunk(self, at: int) -> bool:
        line = self._line(at)
        is_signature = line.rstrip() == "--" and self._line(at + 1)[:1] not in " +-@"
        return line[:1] not in " +-\\" or is_signature or self._starts_a_file(at)

    def _plain_header(self, header: list[str], body: list[str]) -> tuple[list[str], list[str]]:
        """As `diff -u` writes it, with any prefixes or none."""
        old, new = (line[4:].partition("\t")[0].strip().removeprefix("./") for line in header[:2])
        if '"' in (old[:1], new[:1]):
            return header, [old, new]
        names = [name for name in (new, old) if name != _ABSENT] or [new]
        heads, _, tails = zip(*(name.partition("/") for name in names), strict=True)
        has_prefixes = len({*heads}) == len(names) and len({*tails}) == 1 and bool(tails[0])
        has_prefixes &= len(names) == 2 or heads[0] in ("a", "b")
        endings = (
            n.split("/", k)[k] for n in names if n[:1] == "/" for k in range(n.count("/") + 1)
        )
        guesses = [*(tails if has_prefixes else ()), *names, *endings]
        exact = () if {*heads} <= {"a", "b"} else names
        known = next((name for name in (*exact, *guesses) if _as_text(name) in self.existing), None)
        is_new = old == _ABSENT or (known is None and body[0].startswith("@@ -0,0 "))
        is_gone = new == _ABSENT or (body[0].endswith(" +0,0 @@") and "\t19" in header[1])
        path = guesses[0] if is_new or known is None else known
        sides = (_ABSENT if is_new else f"a/{path}", _ABSENT if is_gone else f"b/{path}")
        return [f"--- {sides[0]}\t", f"+++ {sides[1]}\t"], [path]


def _gits_names(header: list[str]) -> tuple[int, list[str]]:
    """How many prefixes its paths have, and the paths without them."""
    both = header[0].removeprefix("diff --git ")
    if moved := [h.split(" ", 2)[2] for h in header if re.match("(rename|copy) (from|to) ", h)]:
        return int(both != " ".join(moved)), moved
    first, second = both[: len(both) // 2], both[len(both) // 2 + 1 :]
    return (0, [first]) if first == second else (1, [second.partition("/")[2]])


def _as_text(read: str) -> str:
    return read.encode("latin-1").decode(errors="replace")

"""Reads a Design Card from YAML, JSON, Markdown front matter or a fenced block."""

import json
import re
import textwrap
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.tokens import KeyToken

from ratchet.contracts.card import Card
from ratchet.errors import InputError, did_you_mean
from ratchet.text import clip, printable, read_saved, unpasted
from ratchet.validation import bare, place_in, validate

NO_GOAL = "The change"
TASKS_DIR = ".agent/tasks"
SUFFIXES = (".yaml", ".yml", ".json", ".md", ".markdown")
_MAX_CHARACTERS = 200_000
_MAX_DEPTH = 32
_TOO_LONG = f"a card holds at most {_MAX_CHARACTERS:,} characters."
_TOO_DEEP = f"a card nests at most {_MAX_DEPTH} levels deep."
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?P<card>.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
_FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,})[^\n`]*\n(?P<card>.*?)^[ \t]*\1[ \t]*$", re.S | re.M)
_AFTER_A_HASH = re.compile(r"[ \t]+#.*")
_PROSE = ("name", "context", "goals", "goal", "nongoals", "constraints", "risks", "acceptance")
_PROSE_TOO = ("interfaces", "datamodel")
_GOALS = re.compile(r"""(^|[{,])\s*["']?goals?["']?\s*:""", re.I | re.M)


def find_card(task: str, repo: Path) -> Path:
    """The file that `--task` means: a path, or the slug of a card in the repository."""
    folder = repo / TASKS_DIR
    for path in (Path(task), repo / task, folder / task):
        if path.suffix and path.is_file():
            return path
    cards = sorted(path for path in folder.glob("*") if path.suffix.lower() in SUFFIXES)
    matches = [path for path in cards if task in (path.stem, slug_for(path.stem))]
    if len(matches) > 1:
        names = " and ".join(path.name for path in matches)
        raise InputError(f'"{task}" is ambiguous: {TASKS_DIR} has {names}. Pass the file name.')
    if matches:
        return matches[0]
    if Path(task).is_file():
        return Path(task)
    hint = did_you_mean(Path(task).stem, (path.stem for path in cards))
    raise InputError(f'No card "{task}": it is not a file, nor in {TASKS_DIR}.{hint}')


def load_card(path: Path) -> Card:
    origin = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    return parse_card(read_saved(path, origin), origin)


def parse_card(text: str, origin: str) -> Card:
    """Read a card file's text. `origin` is its name, whose suffix tells Markdown from the rest."""
    _require_short(text, origin)
    if not origin.lower().endswith((".md", ".markdown")):
        return _from_mapping(text, origin)
    if front := _FRONT_MATTER.match(text):
        card = _from_mapping(_in_place(front), origin)
        context = "\n\n".join(filter(None, (card.context, text[front.end() :].strip())))
        return card.model_copy(update={"context": context})
    if fenced_card := card_in_markdown(text, origin):
        return fenced_card
    raise InputError(f'{origin}: no card here. Put it in front matter or a block, with "goals".')


def card_in_markdown(text: str, origin: str) -> Card | None:
    """The card in a fenced block, as in a pull request's description."""
    _require_short(text, origin)
    text = re.sub(r"<!--.*?-->", lambda m: "\n" * m[0].count("\n"), text, flags=re.S)
    blocks = [block for block in _FENCED.finditer(text) if _GOALS.search(block["card"])]
    if len(blocks) > 1:
        raise InputError(f"{origin}: {len(blocks)} fenced blocks hold a card. Keep one of them.")
    return _from_mapping(_in_place(blocks[0]), origin) if blocks else None


def card_for(goal: str) -> Card:
    """For a change that has none. The goal may be a commit's whole message."""
    title, _, rest = printable(goal).strip().partition("\n")
    return Card(goals=(title or NO_GOAL,), context=clip(rest.strip(), 4000), kind="auto")


def require_as_in_a_file(card: Card) -> None:
    """For one that came in a request."""
    fields = {name: value for name, value in card if value != Card.model_fields[name].default}
    _require_modest(fields, "card", _TOO_LONG)
    validate(Card, card.model_dump(mode="json"), lambda _: "card", "field")


def slug_for(title: str) -> str:
    """A name that is safe as a folder and in a branch name."""
    words = re.findall(r"\w+", unicodedata.normalize("NFC", title))
    return "-".join(words)[:60].rstrip("-") or "task"


def _in_place(found: re.Match[str]) -> str:
    """The matched card, on its original lines so that errors point at the right one."""
    return "\n" * found.string.count("\n", 0, found.start("card")) + found["card"]


def _from_mapping(text: str, origin: str) -> Card:
    text = textwrap.dedent(unpasted(text))
    is_json = text.lstrip().startswith("{") or origin.lower().endswith(".json")
    try:
        data = _load_json(text, origin) if is_json else _load_yaml(text, origin)
    except RecursionError:
        raise InputError(f"{origin}: {_TOO_DEEP}") from None
    if not data:
        raise InputError(f'{origin}: the card is empty. It needs at least "goals".')
    if not isinstance(data, dict):
        raise InputError(f'{origin}: a card is a mapping of fields, such as "goals: ...".')
    _require_modest(data, origin, "its aliases repeat themselves too often. Write them out.")
    fields = {str(key): value for key, value in data.items() if bare(str(key)) != "$schema"}
    return validate(Card, fields, place_in(text, origin), "field")


def _require_short(text: str, origin: str) -> None:
    if len(text) > _MAX_CHARACTERS:
        raise InputError(f"{origin}: {_TOO_LONG}")


def _require_modest(data: Any, origin: str, too_long: str) -> None:
    """It is measured as it would be with its aliases written out."""
    pending, size = [(data, 0)], 0
    while pending:
        item, depth = pending.pop()
        size += len(item) if isinstance(item, str | list | tuple | dict) else 1
        if isinstance(item, str) and re.search("[\ud800-\udfff]", item):
            raise InputError(f"{origin}: a \\u escape gives half a character. Write the character.")
        if depth > _MAX_DEPTH:
            raise InputError(f"{origin}: {_TOO_DEEP}")
        if size > _MAX_CHARACTERS:
            raise InputError(f"{origin}: {too_long}")
        if isinstance(item, dict | list | tuple):
            inner = (*item, *item.values()) if isinstance(item, dict) else item
            pending += ((part, depth + 1) for part in inner)


def _load_json(text: str, origin: str) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        counts = Counter(key for key, _ in pairs)
        if repeated := [key for key, count in counts.items() if count > 1]:
            raise InputError(f'{origin}: "{repeated[0]}" is given twice. Keep one of them.')
        return dict(pairs)

    # Editors allow comments and trailing commas in JSON; strings are matched to be skipped.
    for extra in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[\]}])"):
        pattern = re.compile(rf'("(?:\\.|[^"\\])*")|{extra}', re.S)
        text = pattern.sub(lambda m: m[1] or "\n" * m[0].count("\n"), text)
    try:
        return text.strip() and json.loads(
            text, object_pairs_hook=without_repeats, parse_int=str, parse_float=str, strict=False
        )
    except json.JSONDecodeError as error:
        if origin.lower().endswith(".json"):
            raise InputError(f"{origin}:{error.lineno}: not valid JSON: {error.msg}.") from None
    return _load_yaml(text, origin)


def _load_yaml(text: str, origin: str) -> Any:
    if not re.search(r"(?m)^ +\S", text):  # YAML forbids tabs, but alone they are unambiguous.
        text = re.sub(r"(?m)^\t+", lambda tabs: "    " * len(tabs[0]), text)
    # The base loader keeps every scalar as written, so `1.10` and `no` stay text.
    loader = YAML(typ="base", pure=True)
    try:
        whole = loader.load_all(_with_hashes_kept(text))
        documents = [_without_nulls(item) for item in whole if item]
    except DuplicateKeyError as error:
        key = str(error.problem).split(" with value")[0].removeprefix("found duplicate key ")
        line = error.problem_mark.line + 1
        raise InputError(f"{origin}:{line}: {key} is given twice. Keep one of them.") from None
    except MarkedYAMLError as error:
        number = error.problem_mark.line
        hint = _yaml_hint(text.split("\n")[number])
        raise InputError(f"{origin}:{number + 1}: not valid YAML: {error.problem}.{hint}") from None
    except (YAMLError, TypeError) as error:
        raise InputError(f"{origin}: not valid YAML: {str(error).splitlines()[0]}.") from None
    if len(documents) > 1:
        raise InputError(f"{origin}: it holds {len(documents)} documents. Keep one card a file.")
    return documents[0] if documents else None


def _with_hashes_kept(text: str) -> str:
    """In `- Report to #billing`, YAML takes the end of the sentence for a comment.

    In a sentence, a comment has two spaces before its sign and one after.
    """
    field, is_key, kept = "", False, []
    for token in YAML(typ="base", pure=True).scan(text):
        start, end = token.start_mark.index, token.end_mark.index
        if is_key and token.start_mark.column == 0:
            field = bare(str(getattr(token, "value", "")))
        elif getattr(token, "plain", False) and (rest := _AFTER_A_HASH.match(text, end)):
            sign = r" #|\s+#\w" if field in _PROSE else r" #\w" if field in _PROSE_TOO else r" #\d"
            if re.match(sign, rest[0]):
                quoted = json.dumps(token.value + rest[0].rstrip(), ensure_ascii=False)
                kept.append((start, rest.end(), quoted + "\n" * text.count("\n", start, end)))
        is_key = isinstance(token, KeyToken)
    for start, end, quoted in reversed(kept):
        text = text[:start] + quoted + text[end:]
    return text


def _without_nulls(document: Any) -> Any:
    if not isinstance(document, dict):
        return document
    nulls = ("~", "null", "Null", "NULL")
    return {key: None if value in nulls else value for key, value in document.items()}


def _yaml_hint(line: str) -> str:
    if re.match(r" *\t", line):
        return " Indent with spaces, not tabs."
    return " Quote text that holds a colon or starts with a symbol such as * or `."

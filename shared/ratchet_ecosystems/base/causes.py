"""Reads a test's failure for a cause that lies in its surroundings, and not in the code."""

import posixpath
import re
from collections.abc import Iterator

from ratchet_ecosystems.base.results import Result
from ratchet_repo.paths import folders_above, joined
from ratchet_repo.projects.requirements import declared_names, providers_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.files import FileIndex

_MODULE = re.compile(
    r"(?:No module named|could not import|Cannot find (?:module|package)|Failed to (?:resolve|load)"
    r""" (?:import|url|entry for package)|Could not locate module) ['"]?([^\s'"]+)"""
)
_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b|(?<=['\"])[A-Z]{3,}(?=['\"])")
_IS_UNSET = re.compile(
    r"(?i)KeyError|environ|\benv\b|envvar|required|not (set|defined|found)|missing|undefined|must"
)
_UNBUILT = r"Missing staticfiles manifest|did not initialize yet|Could not locate the bindings"
_SURROUNDINGS = {
    r"(No such file|ENOENT|not found).*\.env\b": (
        "Commit a .env.example or .env.test, or let yours in with the lend_files setting."
    ),
    r"ECONNREFUSED|Connection refused|ServerSelection|connection to server|Can't (reach|connect)"
    r"|buffering timed out": "Name the server in the package's services setting.",
    r"ENOTFOUND|EAI_AGAIN|ENETUNREACH|name resolution|Network is unreachable": (
        "Tests have no network. Run these yourself."
    ),
    r"Executable doesn't exist": "Run `npx playwright install`, whose browsers are lent to tests.",
    r"spawn \S+ ENOENT|: (command )?not found$|No usable sandbox": (
        "Install that program, or run these tests yourself."
    ),
    r"Read-only file system|EROFS": (
        "If it writes to large git-ignored data, name that in the lend_files setting."
    ),
    _UNBUILT: "Give the step that makes it in the package's build setting.",
    r"Environment variable not found": "Set it in .env.test, or in the package's env setting.",
}
_OWN_FAULT = re.compile(
    r"cannot import name|export named|SyntaxError|NameError|TS\d{4}|is not a |NotImplemented"
    r"|module '\S+' has no attribute|unexpected keyword|positional argument"
)


def cure_for(result: Result, base: Snapshot) -> str:
    """What would let it run, if something around the code is seen to stop it. Otherwise empty."""
    for pattern, cure in _SURROUNDINGS.items():
        if re.search(pattern, result.message, re.M):
            return cure
    for folder in re.findall(r"(?m)^\s*path *= *(.+?)\s*$", base.text(".gitmodules")):
        if f"{folder}/" in result.message and _is_empty(base, folder):
            return "Its submodule is empty. Run `git submodule update --init --recursive`."
    for module in missing_in(result.message):
        if is_declared(module, base):
            return "Install the project's dependencies, or name it in the install setting."
        if _is_generated(module, result, base):
            return "Give the step that makes it in the package's build setting."
    names = unset_variables(result.message, base) if result.status != "failed" else []
    return f"Set {', '.join(names)} in .env.test, or in the package's env setting." if names else ""


def blames_the_code(result: Result) -> bool:
    """Whether it is the kind of failure that a task is set to mend."""
    return bool(_OWN_FAULT.search(result.message))


def lacks_an_install_script(result: Result) -> bool:
    """Whether it needs what a dependency builds or downloads as it is installed."""
    return bool(re.search(_UNBUILT, result.message))


def missing_in(message: str) -> list[str]:
    return _MODULE.findall(message)


def package_of(module: str) -> str:
    scoped = re.match(r"@[^/]+/[^/]+", module)
    return scoped[0] if scoped else re.split(r"[./]", module)[0]


def is_declared(module: str, base: Snapshot) -> bool:
    name = package_of(module)
    is_ours = any(name in re.split(r"[/.]", path)[:-1] for path in base.paths)
    return bool(name) and not is_ours and not declared_names(base).isdisjoint(providers_of(name))


def unset_variables(message: str, base: Snapshot) -> list[str]:
    """Those that the error names, and that the repository reads from its environment."""
    named = set(_VARIABLE.findall(message)) if _IS_UNSET.search(message) else set()
    texts = (base.text(path) for path in base.paths if base.is_small(path)) if named else ()
    readers = [text for text in texts if re.search(r"(?i)environ|\benv\b|getenv|settings", text)]
    return sorted(name for name in named if any(re.search(rf"\b{name}\b", t) for t in readers))


def _is_empty(base: Snapshot, folder: str) -> bool:
    place = (base.root / folder).resolve()
    return place.is_relative_to(base.root.resolve()) and not any(place.glob("*"))


def _is_generated(module: str, result: Result, base: Snapshot) -> bool:
    return any(map(FileIndex(base).is_ignored, _places(module, result)))


def _places(module: str, result: Result) -> Iterator[str]:
    importer = result.frames[-1].path if result.frames else result.path
    stem = module if "/" in module else module.replace(".", "/")
    for folder in folders_above(importer):
        for home in (folder, joined(folder, "src")):
            place = posixpath.normpath(joined(home, stem))
            yield from () if place.startswith(("..", "/")) else (place, f"{place}.py", f"{place}/x")

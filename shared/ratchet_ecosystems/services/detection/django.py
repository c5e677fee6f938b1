"""What Django's DATABASES setting says. It is read, and never run."""

import ast
import re
from collections.abc import Iterator, Mapping

from ratchet_ecosystems.services.detection.variables import in_parts, in_url
from ratchet_ecosystems.services.kinds.kind import Need
from ratchet_ecosystems.services.kinds.registry import kind_in
from ratchet_repo.projects.probe import Project
from ratchet_repo.snapshot import Snapshot

_SETTINGS = re.compile(r"(^|/)(\w*settings\w*|settings/\w+)\.py$")
_PREFERRED = (r"test|\bci\b", "local|dev", "")


def in_django(snapshot: Snapshot, project: Project, env: Mapping[str, str]) -> list[Need]:
    module = env.get("DJANGO_SETTINGS_MODULE", "").replace(".", "/")

    def rank(path: str) -> tuple[bool, list[bool], int]:
        is_named = f"/{path}".endswith(f"/{module}.py")
        return not is_named, [not re.search(words, path) for words in _PREFERRED], len(path)

    files = (p for p in snapshot.paths if _SETTINGS.search(p) and project.owns(p))
    for path in sorted((p for p in files if not re.search(r"(prod|stag)\w*\.py", p)), key=rank):
        if setting := _setting(snapshot.text(path)):
            return list(filter(None, _needs(setting, env)))
    return []


def _setting(text: str) -> ast.expr | None:
    """The last that is made whatever the conditions."""
    try:
        statements = ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError):
        return None
    for statement in reversed(statements):
        match statement:
            case ast.Assign([ast.Name("DATABASES")]) | ast.AnnAssign(ast.Name("DATABASES")):
                return statement.value
    return None


def _needs(setting: ast.expr, env: Mapping[str, str]) -> Iterator[Need | None]:
    for database in setting.values if isinstance(setting, ast.Dict) else ():
        if isinstance(database, ast.Dict):
            pairs = zip(database.keys, database.values, strict=True)
            parts = {_value(key, env): _value(value, env) for key, value in pairs}
            kind = kind_in(parts.get("ENGINE", ""))
            yield in_parts(kind, parts) if kind else None
        else:  # Such as `env.db(default=URL)`, which reads DATABASE_URL unless told otherwise.
            yield in_url(env.get("DATABASE_URL") or _value(database, env))


def _value(node: ast.expr | None, env: Mapping[str, str]) -> str:
    """Any call is taken for one that reads a variable, with a default."""
    match node:
        case ast.Constant(str() | int() as value):
            return str(value)
        case ast.Subscript(slice=name):
            return env.get(_value(name, env), "")
        case ast.BoolOp(ast.Or(), values):
            return next(filter(None, (_value(value, env) for value in values)), "")
        case ast.Call(args=[ast.Call() | ast.Subscript() | ast.BoolOp() as converted]):
            return _value(converted, env)
        case ast.Call(args=arguments, keywords=keywords):
            defaults = [*arguments[1:], *(k.value for k in keywords if k.arg == "default")]
            given = env.get(_value(arguments[0], env)) if arguments else None
            return given or _value(defaults[0] if defaults else None, env)
    return ""

"""Every setting: its default, its variable, and whether a repository may set it."""

import tomllib
from pathlib import Path

from tests.released.support.documents import write_json
from tests.released.support.settings import read_settings, refusal, settings_schema


def snapshot(folder, home):
    user = Path(__file__).with_name("every_setting.toml").read_text()
    lines = {line.split()[0]: line for line in user.splitlines() if not line.startswith("#")}
    defaults, values = read_settings(home), read_settings(home, user=user.encode())
    assert lines.keys() == defaults.keys(), f"every_setting.toml: {lines.keys() ^ defaults.keys()}"
    settings = {
        key: {
            "default": defaults[key],
            "line": line,
            "value": values[key],
            "variable": _as_variable(key, tomllib.loads(line)[key]),
            "inRepository": refusal(home, repository=line.encode()) is None,
        }
        for key, line in lines.items()
    }
    write_json(folder / "settings.json", settings)
    write_json(folder / "schema.json", settings_schema())
    (folder / "user.toml").write_text(user)
    allowed = (f"{s['line']}\n" for s in settings.values() if s["inRepository"])
    (folder / "repository.toml").write_text("".join(allowed))


def _as_variable(key, value):
    if isinstance(value, dict):  # A table has none.
        return {}
    text = ",".join(value) if isinstance(value, list) else str(value)
    return {f"AGENT_{key.upper()}": text.lower() if isinstance(value, bool) else text}

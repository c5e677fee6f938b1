"""`agent rules export`, and its commands at a shell."""

import os
import subprocess


def export(repo, *flags):
    return repo.agent("rules", "export", "--json", *flags).report


def typed(repo, recipe, *parts):
    """Runs the lines as a person would, with none of Ratchet's own modules in sight."""
    script = "\n".join(line for part in ("variables", *parts) for line in recipe[part])
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    folder = repo.path / recipe["folder"]
    return subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=env, capture_output=True, text=True
    )

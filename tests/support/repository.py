"""Real git repositories for tests, and the `agent` command run on them."""

import hashlib
import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

from typer.testing import CliRunner

from ratchet_cli.main import app
from tests.support.places import ROOT

AGENT = str(Path(sys.executable).with_name("agent"))
BUGGY = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n"
TESTS = """from calc import add, double


def test_add():
    assert add(2, 3) == 5


def test_double():
    assert double(4) == 8
"""
PYTEST = ("pytest", "pluggy", "iniconfig", "packaging", "pygments")
RUFF = ("ruff",)
MYPY = ("mypy", "mypy_extensions", "typing_extensions", "pathspec", "librt", "ast_serialize")
COV = ("pytest_cov", "coverage")


def block(path, code):
    return f"{path}\n```python\n{code}```\n"


def add_returning(expression, path="calc.py"):
    return block(path, f"def add(a, b):\n    return {expression}\n")


def replaced(text, pairs):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new, 1)
    return text


FIX = add_returning("a + b")
_DETOUR = "".join(f"    total = total + {n} - {n}\n" for n in range(12))
LONG_FIX = block("calc.py", f"def add(a, b):\n    total = a + b\n{_DETOUR}    return total\n")
FIXED = {"calc.py": ("a - b", "a + b")}


@dataclass
class Ended:
    status: int
    stdout: str
    stderr: str

    @property
    def report(self):
        return json.loads(self.stdout)

    @property
    def verdict(self):
        return self.report["verdict"]

    @property
    def reasons(self):
        return "\n".join(self.report["reasons"])

    @property
    def errors(self):
        return [attempt["errors"] for attempt in self.report["attempts"]]

    @property
    def patch(self):
        return self.artifact("diffs.patch").read_text()

    def artifact(self, name):
        return Path(self.report["artifactsDir"], name)


def agent(*args, stdin=None):
    """In this process, so that litellm is imported once for many tests."""
    done = CliRunner().invoke(app, list(map(str, args)), stdin, catch_exceptions=False)
    assert "\nTraceback (most recent call last)" not in f"\n{done.stderr}"
    assert "Ratchet has a bug" not in done.output, done.output
    return Ended(done.exit_code, done.stdout, done.stderr)


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *args):
        identity = ["-c", "user.name=Tests", "-c", "user.email=tests@localhost"]
        command = ["git", *identity, *map(str, args)]
        return subprocess.check_output(command, cwd=self.path, text=True, stderr=subprocess.PIPE)

    @property
    def head(self):
        return self.git("rev-parse", "HEAD").strip()

    def write(self, files):
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Change")
        return self

    def card(self, slug="fix-add", **fields):
        card = {"goals": ["add should add"], **fields}
        return self.write({f".agent/tasks/{slug}.json": json.dumps(card)})

    def environment(self, *packages, editable=None, folder=""):
        """A real .venv. Its packages are links to ours, which saves installing them."""
        home = self.path / folder / ".venv"
        venv.create(home, symlinks=True)
        (home / ".gitignore").write_text("*\n")
        site = next(home.glob("lib/*/site-packages"))
        ours = Path(sysconfig.get_path("purelib"))
        for package in packages:
            tops = {file.parts[0] for file in distribution(package).files} - {"..", "__pycache__"}
            _link([ours / top for top in tops], site)
        if "ruff" in packages:
            _link([Path(sys.executable).with_name("ruff")], home / "bin")
        if editable:
            (site / "editable.pth").write_text(f"{self.path / editable}\n")
        return self

    def agent(self, *args, stdin=None):
        return agent(*args, "--repo", self.path, stdin=stdin)

    def run(self, *flags, task="fix-add"):
        return self.agent("run", "--task", task, "--json", *flags)

    def edit(self, edits):
        """By path: new content, None to delete, or pairs of old and new text."""
        for name, edit in edits.items():
            file = self.path / name
            if edit is None:
                file.unlink()
            elif isinstance(edit, tuple):
                file.write_text(replaced(file.read_text(), edit))
            else:
                self.write({name: edit})
        return self

    @contextmanager
    def edited(self, edits):
        """Gives the patch while the edits are in the working tree."""
        self.edit(edits).git("add", "--", *edits)
        try:
            yield self.git("diff", "--cached")
        finally:
            self.git("restore", "--staged", "--worktree", "--", ".", ":!.agent/tasks")

    def verify(self, edits, *flags, task="fix-add"):
        with self.edited(edits) as patch:
            pass
        return self.agent("verify", "--task", task, "--patch=-", "--json", *flags, stdin=patch)

    def fingerprint(self):
        """The user's files, index and HEAD."""
        files = [
            file
            for file in sorted(self.path.rglob("*"))
            if file.is_file() and not {".git", "artifacts"} & set(file.relative_to(self.path).parts)
        ]
        files += [self.path / ".git/index", self.path / ".git/HEAD"]
        digests = {str(file): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
        return digests, self.git("rev-parse", "HEAD")


def _link(sources, folder):
    if subprocess.call(["cp", "-al", *sources, folder], stderr=subprocess.DEVNULL):
        subprocess.check_call(["cp", "-af", *sources, folder])  # Another file system.


def calculator(repo):
    repo.commit({"calc.py": BUGGY, "tests/test_calc.py": TESTS}).environment(*PYTEST)
    return repo.card(tests=["tests/test_calc.py::test_add"])


def committed_copy(folder):
    """Ratchet's checkout as it is now, uncommitted work included, in a repository of its own."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return Repository(folder).commit().path

"""Changes a part of a file, or writes all of one."""

import shlex

from ratchet_builder.edits import search_replace
from ratchet_builder.edits.forms import BadReply, Replace
from ratchet_builder.edits.paths import near_matches, no_such_file, safe_path
from ratchet_builder.tools.desk import Desk
from ratchet_builder.tools.protocol import Tool, inside
from ratchet_builder.tools.shell import Shell
from ratchet_repo.source import split_lines


class Edit(Tool, frozen=True):
    """Replace the old text, which must occur once unless all is set."""

    name = "edit"
    path: str
    old: str
    new: str
    all: bool = False

    async def use(self, desk: Desk) -> str:
        state = desk.state
        path = safe_path(state, inside(desk, self.path))
        if state.source(path) is None:
            raise no_such_file(state, path, near_matches(state, path))
        text, old, new = (t.replace("\r\n", "\n") for t in (state.text(path), self.old, self.new))
        if old and (text.count(old) == 1 or (self.all and old in text)):
            return _keep(desk, path, text.replace(old, new))
        loosely = Replace(path, tuple(split_lines(old)), tuple(split_lines(new)))
        return _keep(desk, path, search_replace.replace(text, loosely))


class Write(Tool, frozen=True):
    """Create or overwrite a file."""

    name = "write"
    path: str
    content: str

    async def use(self, desk: Desk) -> str:
        if inside(desk, self.path).startswith("/tmp/"):  # The shell's own, for scratch files.
            file, text = shlex.quote(self.path), shlex.quote(self.content)
            command = f'mkdir -p "$(dirname {file})" && printf %s {text} >{file} && echo Saved.'
            return await Shell(command=command).use(desk)
        path = safe_path(desk.state, inside(desk, self.path))
        return _keep(desk, path, self.content.replace("\r\n", "\n"))


def _keep(desk: Desk, path: str, text: str) -> str:
    try:
        desk.state = desk.state.rewritten(path, text)
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise BadReply(f"{character!a} cannot be written in {error.encoding}: {path}") from None
    return "Saved."

"""Talks to `agent mcp` as an IDE does that was set up at the first release."""

import json
import subprocess
from contextlib import contextmanager

from tests.released.support.installation import AGENT

_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "tests", "version": "1"},
}


class Session:
    def __init__(self, process):
        self._process, self._last_id = process, 0
        self._ask("initialize", _GREETING)
        self._send({"method": "notifications/initialized"})

    def tools(self):
        return {tool["name"]: tool for tool in self._ask("tools/list", {})["tools"]}

    def read_card(self, **arguments):
        answer = self._ask("tools/call", {"name": "validate_card", "arguments": arguments})
        assert not answer.get("isError"), answer["content"]
        return answer["structuredContent"]

    def _ask(self, method, params):
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        answers = map(json.loads, self._process.stdout)
        return next(answer for answer in answers if answer.get("id") == self._last_id)["result"]

    def _send(self, message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)


@contextmanager
def mcp_session(repo):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*AGENT, "mcp", "--repo", repo.path], **pipes) as process:
        try:
            yield Session(process)
        finally:
            process.kill()

"""One scripted model for real coding agents. The first part of a request's path names the agent.

A script is a list of turns. A turn is a step or a list of steps, and ends with a text:
a dict of paths and their new texts, `Mcp`, `Shell`, a text, `Refuse`,
or a function, which is called when it is reached and may give another step.
"""

import json
import re
import threading
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from shlex import quote
from uuid import uuid4

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100
DONE, UNSCRIPTED = "Done.", "The script has ended."
_FOLDER = re.compile(
    r"(?:(?:Primary|Current) working directory: |<cwd>|Workspace Directories:\*\*\s+- )(/[^\n<]*)"
)


@dataclass
class Mcp:
    server: str
    tool: str
    arguments: dict = field(default_factory=dict)


@dataclass
class Shell:
    command: str


@dataclass
class Refuse:
    """An HTTP error for this request and all later ones, since agents try again."""

    status: int = 401
    message: str = "Scripted refusal"


@dataclass
class _Call:
    name: str
    arguments: dict | str
    namespace: str | None = None


class AgentModels(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = defaultdict(list)  # By agent, without side requests.
        self.steps = defaultdict(deque)  # What is left of each script.
        self.errors = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        assert self.errors == []

    def script(self, agent, turns):
        """Replaces its script, and forgets its requests."""
        self.requests[agent], self.steps[agent] = [], deque()
        for turn in turns:
            steps = turn if isinstance(turn, list) else [turn]
            self.steps[agent] += steps if isinstance(steps[-1], str) else [*steps, DONE]

    def heard(self, agent, request=-1):
        """All the text of one request's conversation, by default the last one's."""
        body = self.requests[agent][request]
        return _text([body.get(key) for key in ("messages", "input", "contents")])

    def folder(self, agent):
        """The working folder, as the agent last stated it."""
        return Path(_FOLDER.findall(_text(self.requests[agent][-1]))[-1].strip())

    def reply(self, agent, body):
        if not body.get("tools"):  # A title, a summary or a choice of model.
            return "{}"
        self.requests[agent].append(body)
        steps = self.steps[agent]
        while steps:
            match step := steps.popleft():
                case str() | _Call():
                    return step
                case Refuse():
                    steps.appendleft(step)
                    return step
                case dict():
                    folder = self.folder(agent)
                    calls = [c for p, text in step.items() for c in _write(agent, folder / p, text)]
                    steps.extendleft(reversed(calls))
                case Mcp():
                    return _mcp(agent, step)
                case Shell():
                    return _shell(agent, step.command)
                case _ if (result := step()) is not None:
                    steps.appendleft(result)
        return UNSCRIPTED


def _text(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text, value)))
    return value if isinstance(value, str) else ""


def _write(agent, file, text):
    path = str(file)
    match agent:
        case "claude":
            read = [_Call("Read", {"file_path": path})] * file.exists()
            return [*read, _Call("Write", {"file_path": path, "content": text})]
        case "codex":
            lines = "".join(f"+{line}\n" for line in text.splitlines())
            patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"
            return [_Call("apply_patch", patch)]
        case "gemini":
            return [_Call("write_file", {"file_path": path, "content": text})]
        case "copilot" if file.exists():
            return [_Call("edit", {"path": path, "old_str": file.read_text(), "new_str": text})]
        case "copilot":
            make = [_shell(agent, f"mkdir -p {quote(str(file.parent))}")] * (
                not file.parent.exists()
            )
            return [*make, _Call("create", {"path": path, "file_text": text})]


def _mcp(agent, step):
    server, tool, arguments = step.server, step.tool, step.arguments
    return {
        "claude": _Call(f"mcp__{server}__{tool}", arguments),
        "codex": _Call(tool, arguments, namespace=f"mcp__{server}"),
        "gemini": _Call(f"mcp_{server}_{tool}", arguments),
        "copilot": _Call(f"{server}-{tool}", arguments),
    }[agent]


def _shell(agent, command):
    return {
        "claude": _Call("Bash", {"command": command}),
        "codex": _Call("exec_command", {"cmd": command, "yield_time_ms": 30000}),
        "gemini": _Call("run_shell_command", {"command": command}),
        "copilot": _Call("bash", {"command": command, "description": "Run a command"}),
    }[agent]


def _messages(reply, model, key):
    if isinstance(reply, str):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": reply}
    else:
        block = {"type": "tool_use", "id": f"toolu_{key}", "name": reply.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        stop = "tool_use"
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    message = {"id": f"msg_{key}", "type": "message", "role": "assistant", "model": model}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(reply, model, key):
    if isinstance(reply, str):
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "id": f"msg_{key}", "role": "assistant", "content": content}
    else:
        item = {"call_id": f"call_{key}", "name": reply.name, "namespace": reply.namespace}
        if isinstance(reply.arguments, str):
            item |= {"type": "custom_tool_call", "input": reply.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(reply.arguments)}
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    response = {"id": f"resp_{key}", "model": model}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def _contents(reply, model, key):
    if isinstance(reply, str):
        part = {"text": reply}
    else:
        part = {"functionCall": {"id": key, "name": reply.name, "args": reply.arguments}}
    usage = {
        "promptTokenCount": INPUT_TOKENS,
        "candidatesTokenCount": OUTPUT_TOKENS,
        "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def _completions(reply, model, key):
    if isinstance(reply, str):
        delta, stop = {"content": reply}, "stop"
    else:
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": f"call_{key}", "type": "function", "function": function}
        delta, stop = {"tool_calls": [call]}, "tool_calls"
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": stop}
    chunk = {"id": key, "object": "chat.completion.chunk", "created": 0, "model": model}
    return [chunk | {"choices": [choice], "usage": usage}, "[DONE]"]


_PROTOCOLS = {
    "messages": _messages,
    "responses": _responses,
    "streamGenerateContent": _contents,
    "generateContent": _contents,
    "completions": _completions,
}


def _event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self._send(404, "{}")

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        _, agent, *_, route = re.split("[/:]", self.path.partition("?")[0])
        if route in ("count_tokens", "countTokens"):
            counts = {"input_tokens": INPUT_TOKENS, "totalTokens": INPUT_TOKENS}
            return self._send(200, json.dumps(counts))
        if route not in _PROTOCOLS:
            return self._send(404, "{}")
        try:
            reply = self.server.reply(agent, body)
        except Exception as error:
            self.server.errors.append(f"{agent}: {error!r}")
            reply = Refuse(400, "The script broke.")
        if isinstance(reply, Refuse):
            error = {"type": "api_error", "code": reply.status, "message": reply.message}
            return self._send(reply.status, json.dumps({"type": "error", "error": error}))
        events = _PROTOCOLS[route](reply, body.get("model"), uuid4().hex)
        if route == "generateContent":
            return self._send(200, json.dumps(events[0]))
        return self._send(200, "".join(map(_event, events)), "text/event-stream")

    def _send(self, status, text, kind="application/json"):
        with suppress(ConnectionError):  # A test may stop the agent in mid-request.
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", len(text.encode()))
            self.end_headers()
            self.wfile.write(text.encode())

"""A scripted model at the HTTP boundary. It has the OpenAI, Anthropic, Gemini and Ollama protocols."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROMPT_TOKENS, COMPLETION_TOKENS = 1000, 100


@dataclass
class Say:
    text: str = ""
    finish: str = "stop"
    thinking: str = ""
    pause_before: float = 0
    pause_between: float = 0
    calls: tuple = ()  # Pairs of a tool's name and its arguments.
    usage: dict = field(default_factory=dict)  # More of OpenAI's fields.


def calls(*pairs, **more):
    return Say(calls=pairs, **more)


def shell(command, **more):
    return "shell", {"command": command, **more}


def edit(path, old, new):
    return "edit", {"path": path, "old": old, "new": new}


def write(path, content):
    return "write", {"path": path, "content": content}


def submit(message="Fix the sum"):
    return "submit", {"message": message}


@dataclass
class Fail:
    status: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)


class ScriptedModel(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = []
        self.requests = []
        self.known = {"tiny-coder:1b"}  # The models that it has as Ollama.
        self.shown = {}  # Others, with what Ollama says of each.
        self.answer = None  # In place of a script: a function from a request to the reply.
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def says(self, *replies):
        """The last reply repeats."""
        self.script = [Say(reply) if isinstance(reply, str) else reply for reply in replies]

    def reply_to(self, request):
        if self.answer:
            reply = self.answer(request)
            return Say(reply) if isinstance(reply, str) else reply
        return self.script.pop(0) if len(self.script) > 1 else self.script[0]

    def prompt(self, index):
        return "\n".join(str(message["content"]) for message in self.requests[index]["messages"])

    def results(self, index):
        """What came after the model's last reply."""
        messages = self.requests[index]["messages"]
        last = max(n for n, message in enumerate(messages) if message["role"] == "assistant")
        return [message["content"] for message in messages[last + 1 :]]

    def offers(self, name, parameters, *capabilities, **more):
        info = {"general.architecture": "q", "q.context_length": 2**17}
        info["general.parameter_count"] = parameters
        self.shown[name] = {"model_info": info, "capabilities": capabilities, **more}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        names = ["nomic-embed-text", "tiny-coder:1b", *self.server.shown]
        self._json(200, {"models": [{"name": name} for name in names]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/show":
            return self._show(body.get("model") or body["name"])
        server = self.server
        server.requests.append(body)
        reply = server.reply_to(body)
        if isinstance(reply, Fail):
            error = {"error": {"message": reply.message, "type": "error"}}
            return self._json(reply.status, error, reply.headers)
        if self.path.endswith("/completions") and not body.get("stream"):
            said = {"message": {"role": "assistant", "content": reply.text}, "index": 0}
            return self._json(200, {"choices": [said | {"finish_reason": reply.finish}]})
        speak = {"/api/chat": _ollama, "/v1/messages": _anthropic}.get(self.path, _openai)
        speak = _gemini if "GenerateContent" in self.path else speak
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        server.closing.wait(reply.pause_before)
        size = max(16, len(reply.text) // 8)
        pieces = [reply.text[n : n + size] for n in range(0, len(reply.text), size)]
        with suppress(ConnectionError):
            for line in speak(reply, pieces):
                self.wfile.write(line.encode())
                server.closing.wait(reply.pause_between)
        return None

    def _show(self, name):
        if name in self.server.shown:
            return self._json(200, self.server.shown[name])
        info = {
            "general.architecture": "llama",
            "general.parameter_count": 10**9,
            "llama.context_length": 8192,
        }
        found = name in self.server.known
        return self._json(
            *((200, {"model_info": info}) if found else (404, {"error": "not found"}))
        )

    def _json(self, status, document, headers=None):
        data = json.dumps(document).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **(headers or {})}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def _openai(reply, pieces):
    def chunk(choices, **more):
        frame = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
        return f"data: {json.dumps({**frame, 'choices': choices, **more})}\n\n"

    if reply.thinking:
        yield chunk([{"index": 0, "delta": {"reasoning_content": reply.thinking}}])
    for piece in pieces:
        yield chunk([{"index": 0, "delta": {"role": "assistant", "content": piece}}])
    for n, (name, arguments) in enumerate(reply.calls):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        head = {"index": n, "id": f"c{n}", "type": "function", "function": {"name": name}}
        parts = ({"index": n, "function": {"arguments": part}} for part in (text[:5], text[5:]))
        yield from (chunk([{"index": 0, "delta": {"tool_calls": [p]}}]) for p in (head, *parts))
    yield chunk([{"index": 0, "delta": {}, "finish_reason": reply.finish}])
    counts = {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": COMPLETION_TOKENS}
    yield chunk([], usage={**counts, "total_tokens": sum(counts.values()), **reply.usage})
    yield "data: [DONE]\n\n"


def _anthropic(reply, pieces):
    def event(kind, **fields):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

    usage = {"input_tokens": PROMPT_TOKENS, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "content": [], "usage": usage}
    yield event("message_start", message=message)
    halves = reply.thinking[:3], reply.thinking[3:]
    thought = [{"type": "thinking_delta", "thinking": half} for half in halves]
    signed = [*thought, {"type": "signature_delta", "signature": "signed"}]
    blocks = [({"type": "thinking", "thinking": ""}, signed)] * bool(reply.thinking)
    blocks += [({"type": "text", "text": ""}, [{"type": "text_delta", "text": p} for p in pieces])]
    for n, (name, arguments) in enumerate(reply.calls):
        parts = [{"type": "input_json_delta", "partial_json": json.dumps(arguments)}]
        blocks.append(({"type": "tool_use", "id": f"t{n}", "name": name, "input": {}}, parts))
    for index, (block, deltas) in enumerate(blocks):
        yield event("content_block_start", index=index, content_block=block)
        yield from (event("content_block_delta", index=index, delta=delta) for delta in deltas)
        yield event("content_block_stop", index=index)
    reason = {"stop": "end_turn", "length": "max_tokens"}.get(reply.finish, reply.finish)
    yield event(
        "message_delta", delta={"stop_reason": reason}, usage={"output_tokens": COMPLETION_TOKENS}
    )
    yield event("message_stop")


def _ollama(reply, pieces):
    def line(content, said=(), **more):
        message = {"role": "assistant", "content": content, **dict(said)}
        return json.dumps({"model": "m", "message": message, "done": False, **more}) + "\n"

    yield from [line("", {"thinking": reply.thinking})] * bool(reply.thinking)
    yield from map(line, pieces)
    for name, arguments in reply.calls:
        yield line("", {"tool_calls": [{"function": {"name": name, "arguments": arguments}}]})
    counts = {"prompt_eval_count": PROMPT_TOKENS, "eval_count": COMPLETION_TOKENS}
    yield line("", done=True, done_reason=reply.finish, **counts)


def _gemini(reply, pieces):
    parts = [{"text": piece} for piece in pieces]
    parts += [{"functionCall": {"name": name, "args": given}} for name, given in reply.calls]
    parts[0]["thoughtSignature"] = "signed"
    reason = {"stop": "STOP", "length": "MAX_TOKENS"}[reply.finish]
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": reason}
    usage = {"promptTokenCount": PROMPT_TOKENS, "candidatesTokenCount": COMPLETION_TOKENS}
    usage |= {"thoughtsTokenCount": 5000 * bool(reply.thinking)}
    usage["totalTokenCount"] = sum(usage.values())
    yield f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}\n\n"

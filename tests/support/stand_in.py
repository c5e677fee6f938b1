"""What the GitHub and Slack stand-ins share: an HTTP server, and failures on request."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Outage:
    """The next requests whose method and path match `pattern` get this answer."""

    pattern: str
    status: int
    times: int = 1
    headers: dict = field(default_factory=dict)
    takes_effect: bool = False  # The request is carried out, and only the answer is lost.
    message: str = "Scripted outage"


class StandIn(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, token):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.token, self.origin = token, f"http://127.0.0.1:{self.server_port}"
        self.requests, self.outages, self.violations = [], [], []
        self.lock = threading.RLock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        assert self.violations == []

    def answer(self, method, target, headers, body):
        """Gives a status, a document and headers."""
        raise NotImplementedError

    def exchange(self, method, target, headers, body):
        with self.lock:
            line = f"{method} {target}"
            self.requests.append(line)
            outage = next((o for o in self.outages if o.times and re.search(o.pattern, line)), None)
            if outage is None or outage.takes_effect:
                try:
                    answer = self.answer(method, target, headers, body)
                except Exception as error:
                    self.violations.append(f"{line}: {error!r}"[:2000])
                    return 422, {"message": "The request breaks the API's rules."}, {}
            if outage is None:
                return answer
            outage.times -= 1
            return outage.status, {"message": outage.message}, outage.headers


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(raw) if raw else None
        status, document, headers = self.server.exchange(
            self.command, self.path, self.headers, body
        )
        data = b"" if status == 204 else json.dumps(document).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json; charset=utf-8", "Content-Length": len(data)}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PATCH = do_PUT = do_DELETE = do_GET

"""A private npm registry and a private Python index, on loopback, each with one package."""

import base64
import io
import json
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PASSWORD = "only-for-the-installer"
# Its install script writes down whether it could read the credentials.
SPY = """const fs = require("fs");
const places = [process.env.HOME + "/.npmrc", process.env.npm_config_userconfig || ""];
fs.writeFileSync("seen.json", JSON.stringify({ npmrc: places.some(fs.existsSync) }));
"""


@contextmanager
def _guarded(authorization, answer):
    """`answer` takes this server's address and a path, and gives a content type and a body."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            is_known = self.headers.get("Authorization") == authorization
            kind, body = answer(origin, self.path) if is_known else ("application/json", b"{}")
            self.send_response(200 if is_known else 401)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        origin = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield origin
        server.shutdown()


def private_registry(name):
    manifest = {"name": name, "version": "1.0.0", "scripts": {"postinstall": "node spy.js"}}
    files = {"package.json": json.dumps(manifest), "index.js": "exports.zero = 0;\n", "spy.js": SPY}
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for path, text in files.items():
            (member := tarfile.TarInfo(f"package/{path}")).size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))

    def answer(origin, path):
        if path.endswith(".tgz"):
            return "application/octet-stream", packed.getvalue()
        release = manifest | {"dist": {"tarball": f"{origin}/package.tgz"}}
        listing = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}}
        return "application/json", json.dumps(listing).encode()

    return _guarded(f"Bearer {PASSWORD}", answer)


@contextmanager
def private_index(name):
    wheel, info = f"{name}-1.0-py3-none-any.whl", f"{name}-1.0.dist-info"
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(f"{name}.py", "")
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        archive.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        archive.writestr(f"{info}/RECORD", f"{name}.py,,\n")

    def answer(_, path):
        if path.endswith(".whl"):
            return "application/octet-stream", packed.getvalue()
        return "text/html", f'<a href="{wheel}">{wheel}</a>'.encode()

    with _guarded(
        "Basic " + base64.b64encode(f"reader:{PASSWORD}".encode()).decode(), answer
    ) as origin:
        yield f"{origin}/simple"

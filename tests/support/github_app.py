"""The GitHub stand-in with what set-up and an App need: labels, webhooks, tokens and git's HTTP."""

import base64
import re
import secrets
import subprocess
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlsplit

import httpx
import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.github import GitHub, signed

APP_ID = 4242
_WRITES = "pull_requests issues statuses checks contents"
_REPO = "/repos/{owner}/{repo}"
_FOR_THE_APP = {
    ("GET", f"{_REPO}/installation"): "_installation",
    ("POST", "/app/installations/{installation_id}/access_tokens"): "_make_token",
}
_FOR_A_TOKEN = {
    ("GET", "/installation/repositories"): "_repositories",
    ("GET", _REPO): "_details",
    ("GET", f"{_REPO}/labels"): "_list_labels",
    ("POST", f"{_REPO}/labels"): "_make_label",
    ("GET", f"{_REPO}/hooks"): "_list_hooks",
    ("POST", f"{_REPO}/hooks"): "_make_hook",
    ("PATCH", f"{_REPO}/hooks/{{hook_id}}"): "_edit_hook",
    ("POST", f"{_REPO}/hooks/{{hook_id}}/pings"): "_ping",
}


def private_key():
    """In the form that GitHub hands out."""
    return (
        rsa.generate_private_key(65537, 2048)
        .private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
        .decode()
    )


class GitHubWithApp(GitHub):
    """Only an installation's token opens it. `tokens` has each one's expiry."""

    def __init__(self, folder, schemas=None):
        super().__init__(folder, secrets.token_hex(), schemas)
        self.key, self.installations = private_key(), {self.repository: 7}
        self._public = serialization.load_pem_private_key(self.key.encode(), None).public_key()
        self.tokens, self.scopes, self.lifetime = {}, [], 3600
        self.labels, self.hooks, self.may_make_hooks = [], {}, True
        self.permissions = dict.fromkeys(_WRITES.split(), "write")
        self.hang_ups = []  # The next request that matches one is carried out, and not answered.
        self.clone_url = f"{self.origin}/{self.repository}.git"
        self.RequestHandlerClass = _with_git(self.RequestHandlerClass)

    def expire_tokens(self):
        self.tokens = dict.fromkeys(self.tokens, 0)

    def is_live(self, token):
        return self.tokens.get(token, 0) > time.time()

    def answer(self, method, target, headers, body):
        given = headers.get("Authorization", "").partition(" ")[2]
        parts = urlsplit(target)
        path, query = parts.path.removeprefix("/api/v3"), dict(parse_qsl(parts.query))
        for (verb, route), name in (_FOR_THE_APP | _FOR_A_TOKEN).items():
            if verb == method and (
                found := re.fullmatch(re.sub(r"\{\w+\}", "([^/]+)", route), path)
            ):
                check = self._is_the_apps if (verb, route) in _FOR_THE_APP else self.is_live
                if not check(given):
                    return 401, {"message": "Bad credentials"}, {}
                return self._reply(method, route, query, body, getattr(self, name), found.groups())
        own = {"Authorization": f"token {self.token}"} if self.is_live(given) else {}
        return super().answer(method, target, own, body)

    def _reply(self, method, route, query, body, handler, arguments):
        if "/hooks" in route and not self.may_make_hooks:
            return 403, {"message": "Resource not accessible by integration"}, {}
        if self.schemas:
            # n8n asks for a token with no body, which GitHub's description allows.
            sent = body or {} if route.endswith("access_tokens") else body
            self.schemas.check_request(method, route, query, sent)
        status, document = handler(*arguments, **(body or {}))
        if isinstance(document, list):
            size, page = int(query.get("per_page", 30)), int(query.get("page", 1))
            document = document[size * (page - 1) : size * page]
        if self.schemas and status in (200, 201):
            document = self.schemas.reply(method, route, status, document)
        return status, document, {}

    def _is_the_apps(self, token):
        try:
            needed = {"require": ["iat", "exp"]}
            claims = jwt.decode(token, self._public, ["RS256"], needed, issuer=str(APP_ID))
        except jwt.PyJWTError:
            return False
        return claims["exp"] <= time.time() + 600

    def _installation(self, owner, name):
        found = self.installations.get(f"{owner}/{name}")
        return (
            (200, {"id": found, "permissions": self.permissions})
            if found
            else (404, {"message": "Not Found"})
        )

    def _make_token(self, installation, repositories=None):
        assert int(installation) in self.installations.values()
        token, expiry = f"ghs_{secrets.token_hex(18)}", time.time() + self.lifetime
        self.tokens[token] = expiry
        self.scopes.append(repositories)
        return 201, {"token": token, "expires_at": f"{datetime.fromtimestamp(expiry, UTC):%FT%TZ}"}

    def _repositories(self):
        return 200, {"total_count": 1, "repositories": [{"full_name": self.repository}]}

    def _details(self, *_):
        return 200, {"full_name": self.repository, "clone_url": self.clone_url}

    def _list_labels(self, *_):
        return 200, self.labels

    def _make_label(self, *_, **label):
        assert label["name"].lower() not in (old["name"].lower() for old in self.labels)
        assert re.fullmatch("[0-9a-f]{6}", label["color"]) and len(label["description"]) <= 100
        self.labels.append(label)
        return 201, label

    def _list_hooks(self, *_):
        return 200, [self._shown(key) for key in self.hooks]

    def _make_hook(self, *_, **hook):
        assert hook["config"]["url"] not in (old["config"]["url"] for old in self.hooks.values())
        self.hooks[key := next(self._ids)] = hook
        return 201, self._shown(key)

    def _edit_hook(self, _owner, _name, key, **hook):
        self.hooks[int(key)] |= hook
        return 200, self._shown(int(key))

    def _shown(self, key):
        hook = self.hooks[key]
        return {**hook, "id": key, "config": hook["config"] | {"secret": "********"}}

    def _ping(self, _owner, _name, key):
        config = self.hooks[int(key)]["config"]
        delivery = signed(
            {"zen": "Keep it logically awesome.", "hook_id": int(key)}, config["secret"]
        )
        delivery["headers"]["X-GitHub-Event"] = "ping"

        def deliver():
            with suppress(httpx.TransportError):
                httpx.post(config["url"], **delivery, timeout=60, trust_env=False)

        threading.Thread(target=deliver, daemon=True).start()
        return 204, None


def _with_git(handler):
    class Handler(handler):
        def do_GET(self):
            server = self.server
            if not self.path.startswith("/api/"):
                return self._git()
            line = f"{self.command} {self.path}"
            if pattern := next((p for p in server.hang_ups if re.search(p, line)), None):
                server.hang_ups.remove(pattern)
                self.wfile = open("/dev/null", "wb")  # noqa: PTH123, SIM115  The handler closes it.
            return super().do_GET()

        do_POST = do_PATCH = do_GET

        def _git(self):
            login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic "))
            if not self.server.is_live(login.decode().removeprefix("x-access-token:")):
                return self.send_error(403)
            parts = urlsplit(self.path)
            env = {
                "GIT_PROJECT_ROOT": str(self.server.folder),
                "GIT_HTTP_EXPORT_ALL": "1",
                "REMOTE_USER": "app",
                "REQUEST_METHOD": self.command,
                "PATH_INFO": parts.path.removeprefix(f"/{self.server.repository}.git"),
                "QUERY_STRING": parts.query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            done = subprocess.run(["git", "http-backend"], input=sent, env=env, capture_output=True)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + done.stdout)
            return None

    return Handler
